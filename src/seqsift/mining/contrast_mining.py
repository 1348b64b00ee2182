"""The patterns that tell labels apart, and how significant they are."""

from __future__ import annotations

import logging
import math
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
from numpy.typing import NDArray

from seqsift.data.sequences import Sequences, as_sequences
from seqsift.errors import SeqsiftError, counted
from seqsift.kernels.search.scoring import LONGEST, Scorer
from seqsift.mining.api import Database
from seqsift.mining.contrast_run import ContrastRun
from seqsift.mining.encoding import Encoding
from seqsift.mining.findings import Findings
from seqsift.mining.labels import Labels, Measure, exact_p_values, scorer_for, scores
from seqsift.mining.matcher import Matcher
from seqsift.mining.memory import MemoryGuard
from seqsift.mining.pacing import timely_batches
from seqsift.mining.patterns import Patterns
from seqsift.mining.query import DEFAULT_CANDIDATES, DEFAULT_TOP_K, Options, Progress, Query, Support, positive
from seqsift.mining.run import Run
from seqsift.output.provenance import Provenance

if TYPE_CHECKING:
    import polars as pl

_MOST_COUNTED = 20_000_000
_SECONDS_BEFORE_HINT = 5

_note = logging.getLogger("seqsift").info


@dataclass(frozen=True, repr=False, eq=False)
class Contrast(Findings):
    """Patterns by falling score, then by length, then as `Patterns` orders them.

    Attributes:
        labels, sizes: the labels, sorted by their text, and how many sequences have each.
        supports: [pattern, label].
        by, scores: the measure's name, and its value for each pattern.
        p_values, corrected: before and after correcting for the search; None if they were not asked for.
        tests: the number of patterns that `corrected` is over, if they were counted.
        permutations: the number of shuffles that `corrected` rests on, if it does.
    """

    patterns: Patterns
    labels: tuple[Any, ...]
    sizes: NDArray[np.int64]
    supports: NDArray[np.int64]
    by: Measure
    scores: NDArray[np.float64]
    complete: bool
    p_values: NDArray[np.float64] | None = None
    corrected: NDArray[np.float64] | None = None
    tests: int | None = None
    provenance: Provenance | None = None
    permutations: int | None = None

    _view = "contrast"

    def __len__(self) -> int:
        return len(self.scores)

    @property
    def correction(self) -> str:
        """A sentence on how the p-values were corrected; empty if there are none."""
        if self.corrected is None or not len(self):
            return ""
        if self.permutations is not None:
            basis = f"by shuffling the labels {counted(self.permutations, 'time')}"
        elif self.tests is None:
            basis = "over a bound on the number of patterns of each length, since they were too many to count"
        else:
            basis = f"over all {self.tests:,} patterns that meet the label-blind constraints"
        return f"The p-values are corrected {basis}."

    def favoured(self, rows: slice = slice(None)) -> NDArray[np.intp]:
        """For each pattern, the index of the label in which its share is largest."""
        return np.asarray((self.supports[rows] / self.sizes).argmax(axis=1))

    def take(self, rows: NDArray[np.int64]) -> Contrast:
        """Only these rows, in this order."""
        columns = {name: getattr(self, name) for name in ("patterns", "supports", "scores", "p_values", "corrected")}
        taken = {name: column[rows] for name, column in columns.items() if column is not None}
        return replace(self, **taken, provenance=self.provenance and self.provenance.selection(len(self)))

    def _frame(self, rows: slice) -> pl.DataFrame:
        import polars as pl

        supports = self.supports[rows]
        favoured = pl.Series([str(label) for label in self.labels]).gather(self.favoured(rows))
        columns: dict[str, Any] = {"pattern": self.patterns[rows].to_polars()["pattern"], "label": favoured}
        columns |= {"support": supports.sum(axis=1)}
        columns |= {f"support_{label}": column for label, column in zip(self.labels, supports.T, strict=True)}
        columns[self.by] = self.scores[rows]
        if self.p_values is not None and self.corrected is not None:
            columns |= {"p_value": self.p_values[rows], "p_corrected": self.corrected[rows]}
        return pl.DataFrame(columns)


def contrast(
    db: Database,
    min_support: Support | None = None,
    *,
    labels: Iterable[Any] | None = None,
    by: Measure = "chi2",
    min_support_in: Mapping[Any, Support] | None = None,
    max_support_in: Mapping[Any, Support] | None = None,
    p_values: bool = True,
    permutations: int | None = None,
    **options: Unpack[Options],
) -> Contrast:
    """The patterns of `mine` that tell labels apart, best first. With no threshold and no `top_k`, the best 25.

    >>> contrast([list("abc")] * 8 + [list("bac")] * 8, labels=["won"] * 8 + ["lost"] * 8, top_k=2)
    Contrast: 2 rows
    pattern  label  support  support_lost  support_won     chi2   p_value  p_corrected
    a -> b   won          8             0            8  16.0000  1.55e-04       0.0014
    b -> a   lost         8             8            0  16.0000  1.55e-04       0.0014

    Args:
        min_support: the fewest sequences, whatever their labels.
        labels: one for each sequence; by default, the database's own.
        by: the measure that ranks patterns: "chi2", "information_gain" or "wracc".
        min_support_in, max_support_in: for some labels, bounds on the support, as a count or a share of that label.
        p_values: false spares the work of finding them.
        permutations: correct the p-values by searching again this many times with shuffled labels, rather than by the
            number of patterns that meet the constraints which do not depend on labels.
        options: those of `mine`. `top_k` gives the best by the measure.
    """
    sequences = as_sequences(db)
    classes, permutations = Labels.of(sequences, labels), positive("permutations", permutations)
    if permutations and not p_values:
        raise SeqsiftError("Permutations correct the p-values, so they cannot go with p_values=False (--no-p-values).")
    scorer = scorer_for(by, classes.sizes)._replace(
        labels=classes.codes,
        least=classes.bounds("min_support_in", min_support_in, math.ceil, 0),
        most=classes.bounds("max_support_in", max_support_in, math.floor, classes.sizes),
    )
    has_floor = min_support is not None or bool(scorer.least.any())
    by_default = not has_floor and options.get("top_k") is None
    if by_default:
        options["top_k"] = DEFAULT_TOP_K
    query = Query.of(sequences, 1 if has_floor and min_support is None else min_support, **options)
    search = _Search(sequences, query, time.monotonic() + query.time_limit)
    if by_default:
        search = search.among_frequent()

    hinted = query.progress if has_floor or by_default else _with_hint(query.progress)
    run = ContrastRun(sequences, search.remaining(progress=hinted), scorer)
    patterns = run.patterns()
    supports = search.supports(patterns, classes)
    patterns, complete = patterns[: len(supports)], run.complete and len(supports) == len(patterns)
    values, ranks = scores(by, supports, classes.sizes)
    order = np.lexsort((patterns.lengths, -ranks))[: query.top_k]
    found = Contrast(patterns[order], classes.names, classes.sizes, supports[order], by, values[order], complete)
    own = {"by": by, "min_support_in": min_support_in or None, "max_support_in": max_support_in or None}
    floor = search.query.min_support if by_default else min_support
    provenance = Provenance.of(sequences, "contrast", min_support=floor, **own, permutations=permutations, **options)
    found = replace(found, provenance=replace(provenance, labels=classes.codes, label_names=classes.names))
    if not p_values:
        return found
    found = replace(found, p_values=exact_p_values(found.supports, classes.sizes), corrected=np.empty(0))
    if not len(found):
        return found
    if permutations:
        return search.permuted(found, scorer, ranks[order], permutations)
    lists_all = complete and query.keep == "all" and query.top_k is None and not (min_support_in or max_support_in)
    return _bonferroni(found, len(found)) if lists_all else search.counted(found)


def _with_hint(progress: Progress | None) -> Progress:
    """Also say, once, why a search with no minimum support is taking long."""
    due = time.monotonic() + _SECONDS_BEFORE_HINT

    def report(done: float, found: int) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = math.inf
            _note(
                "This may take long: rarer patterns could still be among the best, and there are very many. "
                "A --max-length, a --max-gap or a --min-support leaves fewer to try."
            )
        if progress is not None:
            progress(done, found)

    return report


def _bonferroni(found: Contrast, tests: int) -> Contrast:
    assert found.p_values is not None
    return replace(found, corrected=np.minimum(found.p_values * max(tests, 1), 1), tests=tests)


@dataclass(frozen=True)
class _Search:
    """The part of a contrast query that does not depend on labels."""

    db: Sequences
    query: Query
    deadline: float

    def remaining(self, **changes: Any) -> Query:
        return replace(self.query, time_limit=self.deadline - time.monotonic(), **changes)

    def supports(self, patterns: Patterns, classes: Labels) -> NDArray[np.int64]:
        """[pattern, label], for as many of the patterns as there is time for."""
        members = np.split(np.argsort(classes.codes, kind="stable"), np.cumsum(classes.sizes)[:-1])
        largest = int(classes.sizes.argmax())
        del members[largest]  # its support is what the others leave
        batches, guard, lengths = [np.empty((0, len(classes.sizes)), np.int64)], MemoryGuard(), patterns.lengths
        for rows in timely_batches(lengths, self.deadline):
            matcher = Matcher(self.db, patterns[rows], self.query.within, self.query.taxonomy, self.query.threads)
            others = np.column_stack([matcher.supports(among) for among in members])
            batches.append(np.insert(others, largest, patterns[rows].supports - others.sum(axis=1), axis=1))
            guard.add(3 * batches[-1].nbytes + 32 * int(lengths[rows].sum()), rows.stop)  # ranking copies both
        return np.concatenate(batches)

    def among_frequent(self) -> _Search:
        """With a minimum support that keeps the search quick. It is blind to labels, so p-values stay valid."""
        frequent = Run(self.db, self.remaining(keep="all", top_k=DEFAULT_CANDIDATES)).patterns()
        floor = frequent[-1].support if len(frequent) == DEFAULT_CANDIDATES else 1
        among = f" with a support of {floor:,} or more" * (floor > 1)
        _note(f"No minimum support or top k was given, so these are the {DEFAULT_TOP_K} best patterns{among}.")
        if 2 * floor > len(self.db) and floor > 1:
            _note("Most sequences share very many patterns. To reach rarer ones, limit the gap or the length.")
        return replace(self, query=replace(self.query, min_support=floor))

    def counted(self, found: Contrast) -> Contrast:
        """Bonferroni's correction, over every solution, whether or not the search came by it."""
        assert found.p_values is not None
        run = Run(self.db, self.remaining(keep="all", top_k=None))
        tests = run.count(most=_MOST_COUNTED)
        if tests <= _MOST_COUNTED and run.complete:
            return _bonferroni(found, tests)
        # The patterns of length n share 1 / (n (n + 1)) of the error rate, and these shares add up to 1.
        encoding, lengths = Encoding.of(self.db, self.query.taxonomy), found.patterns.lengths
        codes = np.count_nonzero(encoding.event_counts >= self.query.min_support) * (1 + encoding.baskets)
        logs = np.log(found.p_values) + lengths * math.log(codes) + np.log(lengths * (lengths + 1))
        return replace(found, corrected=np.exp(np.minimum(logs, 0)))

    def permuted(self, found: Contrast, scorer: Scorer, ranks: NDArray[np.int64], permutations: int) -> Contrast:
        """Westfall and Young's correction: how often shuffled labels give any pattern as good a score."""
        rng, report = np.random.default_rng(0), self.query.progress
        unbounded = scorer._replace(least=np.zeros_like(scorer.sizes), most=scorer.sizes)
        run = ContrastRun(self.db, self.remaining(keep="all", top_k=1, progress=None), unbounded)
        beaten, done = np.zeros(len(found), np.int64), 0
        while done < permutations and time.monotonic() < self.deadline:
            run.planner.scorer, run.bar = unbounded._replace(labels=rng.permutation(scorer.labels)), int(ranks.min())
            is_reached = len(run.patterns()) > 0
            if not run.complete:
                break
            beaten += is_reached & (run.bar | LONGEST >= ranks)
            done += 1
            if report is not None:
                report(done / permutations, len(found))
        complete = found.complete and done == permutations
        return replace(found, corrected=(beaten + 1) / (done + 1), complete=complete, permutations=done)
