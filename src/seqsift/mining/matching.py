"""Looking for given patterns: in how many sequences they occur, in which, and where."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from seqsift.constraints import Within
from seqsift.constraints.arguments import as_steps
from seqsift.data.sequences import as_sequences
from seqsift.errors import SeqsiftError
from seqsift.mining.api import Database
from seqsift.mining.matcher import Cover, Matcher, Parents
from seqsift.mining.patterns import Pattern, Patterns
from seqsift.mining.query import as_taxonomy, check_known
from seqsift.output.provenance import Provenance

if TYPE_CHECKING:
    import polars as pl


def cover(
    db: Database,
    patterns: Iterable[Any],
    *,
    within: Within | None = None,
    taxonomy: Parents = None,
    count_ends: bool = False,
    threads: int | None = None,
) -> Cover:
    """The sequences that support each pattern, as the arrays of a sparse matrix. Items are matched by their text.

    >>> cover([list("abab"), list("ba"), list("ab")], [["a", "b"], ["z"]], count_ends=True)
    Cover(offsets=array([0, 2, 2]), sequences=array([0, 2], dtype=int32), end_counts=array([2, 1], dtype=int32))
    """
    return Matcher(as_sequences(db), as_patterns(patterns), within, taxonomy, threads, count_ends).cover()


def recount(
    db: Database,
    patterns: Iterable[Any],
    *,
    within: Within | None = None,
    taxonomy: Parents = None,
    threads: int | None = None,
) -> Patterns:
    """The patterns in the same order, with their supports in `db`. A pattern with an item that it lacks gets 0.

    >>> recount([list("abc"), list("acb")], [["b", "c"], ["a", "b"], ["z"]])
    3 patterns in 2 sequences
    support    share  pattern
          1   50.00%  b -> c
          2  100.00%  a -> b
          0    0.00%  z
    """
    sequences, given = as_sequences(db), as_patterns(patterns)
    supports = Matcher(sequences, given, within, taxonomy, threads).supports()
    counted = Patterns.from_arrays(given.codes, given.offsets, supports, given.vocabulary, len(sequences))
    counted.provenance = Provenance.of(sequences, "recount", within=within, taxonomy=taxonomy)
    return counted


def find(
    db: Database,
    pattern: Any,
    *,
    within: Within | None = None,
    taxonomy: Parents = None,
    allow_unknown: bool = False,
    show: Iterable[str] = (),
) -> pl.DataFrame:
    """A row for each sequence that supports the pattern: its id or index, its label if any, and `positions`.

    Those are the steps, counted from 0, of the first occurrence that meets `within`. `show` names sequence
    attributes to add as columns.

    >>> from seqsift import gap
    >>> find([list("cbba"), list("ac"), list("cbbca")], ["c", "a"], within=gap(max=1)).rows()
    [(2, [3, 4])]
    """
    import polars as pl

    sequences, given = as_sequences(db), as_patterns([pattern])
    if not allow_unknown:
        check_known(given.vocabulary, sequences, as_taxonomy(taxonomy))
    supporters, positions = Matcher(sequences, given, within, taxonomy, None).first_occurrences()
    columns = [_column("sequence", supporters if sequences.ids is None else sequences.ids[supporters])]
    if sequences.labels is not None:
        columns.append(_column("label", sequences.labels[supporters]))
    columns.append(pl.Series("positions", positions).arr.to_list())
    for name in [show] if isinstance(show, str) else show:
        if all(column.name != name for column in columns):
            columns.append(_column(name, sequences.sequence_attribute(name)[supporters]))
    return pl.DataFrame(columns)


def _column(name: str, values: NDArray[Any]) -> pl.Series:
    import polars as pl

    if values.dtype != object:
        column = pl.Series(name, values, nan_to_null=True)
        is_whole = column.dtype.is_float() and ((column % 1 == 0) & (column.abs() < 2**53)).all()
        return column.cast(pl.Int64) if is_whole else column  # attributes hold an age of 70 as 70.0
    plain = {type(value) for value in values} - {type(None)} in ({int}, {bool}, {float})
    objects = [value if plain or value is None else str(value) for value in values]
    return pl.Series(name, objects, None if plain else pl.String, strict=False)


def as_patterns(patterns: Iterable[Any]) -> Patterns:
    """`Patterns`, in the order given, from `Pattern` objects, lists of steps, or a result that has `patterns`."""
    if isinstance(patterns := getattr(patterns, "patterns", patterns), Patterns):
        return patterns
    if hasattr(patterns, "columns") or hasattr(patterns, "to_polars"):  # its columns or rows would pass for steps
        raise SeqsiftError(f"Expected Patterns or lists of steps, not a {type(patterns).__name__}.")
    listed = (pattern.steps if isinstance(pattern, Pattern) else as_steps(pattern) for pattern in patterns)
    return Patterns.in_order([Pattern(steps, 0) for steps in listed], 0)


def mined_with(patterns: object) -> dict[str, Any]:
    """The `within` and `taxonomy` that a result remembers, as keywords."""
    arguments = provenance.arguments if (provenance := getattr(patterns, "provenance", None)) else {}
    return {name: arguments[name] for name in ("within", "taxonomy") if name in arguments}
