"""Tables from JSON Lines, or from one JSON array. A record is a row, and a list is a whole sequence.

polars' reader would force each field into one type, which merges long ids and turns a basket among items into text.
"""

import json
import re
from array import array
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import accumulate, chain, islice, repeat
from typing import Any

import polars as pl

from seqsift.data.options import Options
from seqsift.data.source import Source
from seqsift.data.table import Table

_VALUE_START = re.compile(r"\S")
_BATCH, _BATCH_CHARACTERS = 1000, 1 << 17  # so few records that they stay in the cache
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")


def read_json(source: Source, options: Options) -> Table:
    source.refuse_fences(quoted=False)
    text = source.text.decode()
    starts = array("q")
    columns: dict[str, dict[int, pl.Series]] = defaultdict(dict)  # the pieces of each, by their first row

    def line(position: int) -> int:
        return text.count("\n", 0, position) + 1

    try:
        for positions, records in _batches(text):
            if set(map(type, records)) != {dict}:
                for position, record in zip(positions, records, strict=True):
                    if not isinstance(record, dict | list):
                        raise source.error(
                            "expected a JSON record for a row, or a list for a sequence.", line(position)
                        )
                records = [row if type(row) is dict else {"sequence": row} for row in records]
            for name, cells in _fields(records).items():
                columns[name][len(starts)] = _piece(cells)
            starts.extend(positions)
    except json.JSONDecodeError as error:
        raise source.error(f"this is not whole JSON ({error.msg}).", line(min(error.pos, len(text.rstrip())))) from None
    except RecursionError:
        raise source.error("the JSON is nested too deeply.") from None
    frame = pl.DataFrame([_column(pieces, len(starts)).alias(name) for name, pieces in columns.items()])
    if len(starts) > 1 and starts[0] == starts[1]:
        return Table(frame, source.name, lambda row: f"entry {row + 1}")
    return Table(frame, source.name, lambda row: f"line {line(starts[row])}")


def _fields(records: list[dict[str, Any]]) -> dict[str, list[Any]]:
    """The records as columns. The fields of nested records get names such as `user.id`."""
    fields: dict[str, list[Any]] = {}
    for key in dict.fromkeys(chain.from_iterable(records)):
        cells = list(map(dict.get, records, repeat(key)))
        found = {key: cells}
        if dict in (types := set(map(type, cells))):
            inner = _fields([cell if type(cell) is dict else {} for cell in cells])
            found = {f"{key}.{name}": column for name, column in inner.items()}
            if types - {dict, type(None)}:
                found[key] = [None if type(cell) is dict else cell for cell in cells]
        for name, column in found.items():
            earlier = fields.setdefault(name, column)
            if earlier is not column:  # written both as {"a.b": 1} and as {"a": {"b": 1}}
                fields[name] = [old if new is None else new for old, new in zip(earlier, column, strict=True)]
    return fields


def _batches(text: str) -> Iterator[tuple[list[int], list[Any]]]:
    """Where the values that hold some rows start, and those rows, with their numbers as they are spelled."""
    decoder = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None)
    has_surrogates = re.search(r"\\u[dD]", text)

    def check(values: list[Any], starts: list[int]) -> None:
        for start, value in zip(starts, values, strict=True) if has_surrogates else ():
            if _HALF_CHARACTER.search(json.dumps(value, ensure_ascii=False)):
                raise json.JSONDecodeError("a \\u escape is only half of a character", text, start)

    match, is_first = _VALUE_START.search(text), True
    while match:
        start = match.start()
        end = text.find("\n", start + _BATCH_CHARACTERS) + 1 or len(text)
        lines, values = text[start:end].rstrip().split("\n"), []
        if len(lines) > 1:
            with suppress(json.JSONDecodeError):  # one call for many lines is twice as quick, if each is one value
                values = decoder.decode(f"[{','.join(lines)}]")
        if len(values) == len(lines):
            starts = list(accumulate((len(line) + 1 for line in lines[:-1]), initial=start))
            match = _VALUE_START.search(text, end)
        else:
            starts, values = [], []
            while match and match.start() < end:
                value, stop = decoder.raw_decode(text, match.start())
                starts.append(match.start())
                values.append(value)
                match = _VALUE_START.search(text, stop)
        check(values, starts)
        if is_first and not match and len(values) == 1:
            rows = iter(_rows_of_document(values[0]))
            while batch := list(islice(rows, _BATCH)):
                yield [start] * len(batch), batch
        else:
            yield starts, values
        is_first = False


def _rows_of_document(value: Any) -> list[Any]:
    """The rows of a file with just one value: an array, an array of records inside a wrapper, or pandas' columns."""
    if isinstance(value, list) and all(isinstance(row, list | dict) for row in value):
        return value
    if isinstance(value, dict) and value:
        parts = list(value.values())
        arrays = [part for part in parts if isinstance(part, list)]
        if len(arrays) == 1 and set(map(type, arrays[0])) == {dict}:
            return arrays[0]
        if all(isinstance(part, dict) and part.keys() == parts[0].keys() for part in parts) and all(
            map(str.isdecimal, parts[0])
        ):
            return [{name: cells[index] for name, cells in value.items()} for index in parts[0]]
    return [value]


def _column(pieces: dict[int, pl.Series], height: int) -> pl.Series:
    """The pieces, with missing values between them."""
    parts, end = [], 0
    for start, piece in [*pieces.items(), (height, _piece([]))]:
        parts += [piece] if start == end else [_piece([None] * (start - end)), piece]
        end = start + len(piece)
    if any(part.dtype == pl.Object for part in parts):
        return pl.Series([cell for part in parts for cell in part.to_list()], dtype=pl.Object)
    return pl.concat(parts, rechunk=True)


def _piece(cells: list[Any]) -> pl.Series:
    types = set(map(type, cells))
    if bool in types:
        cells = [json.dumps(cell) if type(cell) is bool else cell for cell in cells]
    return pl.Series(cells, dtype=pl.Object if list in types else pl.String)
