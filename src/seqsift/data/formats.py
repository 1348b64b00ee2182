"""Tell a file's format from its name or from how it starts."""

import re

from seqsift.data.layout import find_layout, likely_delimiters, sample_of
from seqsift.data.options import Options
from seqsift.data.source import Source

_NAMES = {
    "csv": "csv tsv tab psv",
    "parquet": "parquet pq",
    "xlsx": "xlsx xlsm xlsb xls ods",
    "jsonl": "jsonl ndjson json",
    "lines": "lines",
    "spmf": "spmf",
    "spade": "spade",
    "xes": "xes",
    "fasta": "fasta fa fna faa",
}
FORMATS = tuple(_NAMES)
_XML_START = re.compile(rb"(\xef\xbb\xbf)?\s*<(\?xml|!--|!DOCTYPE|(\w+:)?log\b)")
_SPMF_STEPS = re.compile(r"(?:(?:<\d+> +)?(?:\d+ +)+-1 +)+(?:[\d ]*(?:- )?|#SUP:.*)")


def format_named(name: str) -> str | None:
    """The format that a name or a file extension stands for."""
    return next((format for format, names in _NAMES.items() if name in names.split()), None)


def detect_format(source: Source, options: Options) -> str:
    start = source.head(256)
    if start.startswith(b"PAR1"):
        return "parquet"
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return "xlsx"
    if _XML_START.match(start):
        return "xes"
    return _text_format(source, options)


def _text_format(source: Source, options: Options) -> str:
    sample = sample_of(source.text)
    lines = [stripped for line in sample.split("\n") if (stripped := line.strip())]
    if _XML_START.match(sample.encode()):
        return "xes"
    if re.match(r'\s*(\[\s*)?\{\s*"|\s*\[[\s\[]*("|-?\d+\s*,)', sample):
        return "jsonl"
    if next((line for line in lines if line[0] != ";"), "").startswith(">"):
        return "fasta"
    if _is_spmf(lines):
        return "spmf"
    if _is_spade(lines):
        if len(lines) < 8 and len({len(line.split()) for line in lines}) == 1:  # so few can fit by chance
            raise source.error("this could be plain lines or cSPADE baskets. Say which: --format lines or spade.")
        return "spade"
    if options.columns or options.delimiter or not options.header:
        return "csv"
    if not likely_delimiters(sample, options):
        return "lines"
    layout = find_layout(sample, options)
    if layout.known_names > 1 and (layout.title_lines == 0 or layout.regularity >= 0.5):
        return "csv"
    if options.separator is not None:
        return "lines"
    if layout.delimiter == " ":
        return "csv"
    lines = [line[:1000] for line in lines]
    packed = sum(bool(re.search(r"[^\s\d][,;|]\S|\S[,;|][^\s\d]|^[\d,;|]+[,;|]\d+$", line)) for line in lines)
    listed = sum(bool(re.fullmatch(r"([^\s,;]+[,;] +)+[^\s,;]+", line)) for line in lines)
    return "csv" if layout.regularity >= 0.9 or 2 * max(packed, listed) > len(lines) else "lines"


def _is_spmf(lines: list[str]) -> bool:
    if any(line.startswith(("@ITEM=", "@CONVERTED_FROM")) for line in lines):
        return True
    data = [line for line in lines if line[0] not in "#%@"]
    marked = sum(
        line.rsplit(None, 1)[-1] == "-2" or (" -1" in line and bool(_SPMF_STEPS.fullmatch(line + " "))) for line in data
    )
    return marked > 0 and 2 * marked >= len(data)


def _is_spade(lines: list[str]) -> bool:
    """Lines of sequence, time, size and that many items. One odd line in a few is a fault to report."""
    rows = [line.split(maxsplit=3) for line in lines]
    baskets = sum(len(row) > 3 and row[1].isdigit() and row[2] == str(len(row[3].split())) for row in rows)
    return baskets >= 2 and 3 * baskets >= 2 * len(rows)
