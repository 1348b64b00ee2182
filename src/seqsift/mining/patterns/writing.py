"""Stored patterns as frames and as files."""

from __future__ import annotations

import io
import time
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import takewhile
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from seqsift.mining.patterns.layouts import LAYOUTS, bare
from seqsift.mining.patterns.runs import Runs
from seqsift.output import PATTERN_FORMATS, FilePath, choose_format, open_output

if TYPE_CHECKING:
    import polars as pl

_GROUP_ROWS = 50_000  # polars holds several row groups in memory at once
_SECONDS_TO_SETTLE = 0.25  # an interrupted polars returns at once, and has no way to wait for its threads


def write_runs(
    results: Iterable[Runs],
    vocabulary: Sequence[str],
    sequence_count: int,
    path: FilePath | None,
    format: str | None,
    threads: int,
) -> None:
    """Write the results as they come, in bounded memory."""
    format = choose_format(path, format, PATTERN_FORMATS)
    with open_output(path) as file:
        if format == "parquet":
            _write_parquet(frames(results, vocabulary, sequence_count, threads), file)
        else:
            layout = LAYOUTS[format](vocabulary, sequence_count)
            file.write(layout.header.encode())
            for _, text in layout.lines(results, threads):
                file.write(text)


def figures(runs: Runs, sequence_count: int) -> dict[str, NDArray[Any]]:
    """The columns of a frame that follow the pattern."""
    supports = np.repeat(runs.supports, runs.counts)
    return {
        "length": np.repeat(runs.lengths, runs.counts),
        "support": supports,
        "share": supports / (sequence_count or 1),
    }


def frames(
    results: Iterable[Runs], vocabulary: Sequence[str], sequence_count: int, threads: int
) -> Iterator[pl.DataFrame]:
    """The results in batches. The first frame is empty, so that there is always one that gives the columns."""
    import polars as pl

    yield pl.DataFrame(schema={"pattern": pl.String, "length": pl.Int64, "support": pl.Int64, "share": pl.Float64})
    for runs, text in bare(vocabulary).lines(results, threads):
        # Reading the lines is the fastest way to a column of strings. A tab in an item is always escaped.
        texts = pl.read_csv(bytes(text), has_header=False, separator="\t", quote_char=None, infer_schema=False)
        yield pl.DataFrame({"pattern": texts.to_series(), **figures(runs, sequence_count)})


def whole_frame(runs: Runs, vocabulary: Sequence[str], sequence_count: int, threads: int) -> pl.DataFrame:
    import polars as pl

    return pl.concat(frames([runs], vocabulary, sequence_count, threads))


def _write_parquet(batches: Iterator[pl.DataFrame], file: BinaryIO) -> None:
    """Polars calls back for batches and to write, and would wrap the errors of both in its own."""
    from polars.io.plugins import register_io_source

    failures: list[BaseException] = []

    @contextmanager
    def noting_failure() -> Iterator[None]:
        try:
            yield
        except Exception as error:
            # Raised later: polars would return with its threads still calling back, which aborts Python as it exits.
            failures.append(error)

    def source(*_: object) -> Iterator[pl.DataFrame]:
        with noting_failure():
            yield from takewhile(lambda _: not failures, batches)

    class Sink(io.BytesIO):
        def write(self, data: Any) -> int:
            with noting_failure():
                if not failures:
                    file.write(data)
            return len(data)

    scan = register_io_source(source, schema=next(batches).schema)
    # Ctrl-C interrupts both polars and Python. With polars off this thread, neither lands in the other's clean-up.
    with ThreadPoolExecutor(1) as pool:
        try:
            pool.submit(scan.sink_parquet, Sink(), row_group_size=_GROUP_ROWS).result()
        except BaseException as error:
            failures.append(error)  # which also ends the source
            time.sleep(_SECONDS_TO_SETTLE)
    if failures:
        raise failures[0] from None
