"""Tables in Markdown: whole, or a row at a time."""

from collections.abc import Iterable, Sequence


def _line(cells: Iterable[object]) -> str:
    return "| " + " | ".join(str(cell).replace("|", "\\|") for cell in cells) + " |"


def markdown(header: Sequence[str], lines: Iterable[Sequence[object]]) -> str:
    rule = ["---", *["---:"] * (len(header) - 1)]
    return "\n".join(map(_line, [header, rule, *lines]))


def heading(*columns: str) -> None:
    print("\n" + markdown(columns, []))


def row(*cells: object) -> None:
    print(_line(cells), flush=True)
