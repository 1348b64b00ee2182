"""How well a classifier does on sequences that it has not seen."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.metrics import precision_recall_fscore_support
from sklearn.model_selection import StratifiedKFold

from seqsift.data.sequences import as_sequences
from seqsift.errors import SeqsiftError, counted
from seqsift.learn.labels import Labels, as_texts, at_least_one
from seqsift.mining.api import Database
from seqsift.mining.query import Progress

if TYPE_CHECKING:
    import polars as pl


def cross_predict(
    estimator: Any, X: Database, y: Any = None, *, folds: int = 10, seed: int = 0, progress: Progress | None = None
) -> NDArray[Any]:
    """Each sequence's class, as predicted by a copy of `estimator` that learned from the other folds only."""
    if not hasattr(estimator, "fit"):
        raise SeqsiftError(
            f"Cross-validation trains a classifier anew, and {estimator!r} cannot be trained. "
            "To test a saved model, use evaluate(model, X, y, folds=None)."
        )
    db = as_sequences(X)
    labels = Labels.to_tell_apart(db, y)
    if at_least_one("folds", folds) < 2:
        raise SeqsiftError("Cross-validation needs at least 2 folds.")
    size = labels.sizes.min()
    if size < folds:
        remedy = f"Use at most {size} folds, or leave" if size > 1 else "Leave"
        raise SeqsiftError(
            f"Class '{labels.classes[labels.sizes.argmin()]}' has only {counted(size, 'sequence')}, and each "
            f"of {folds} folds needs one. {remedy} that class out."
        )
    y, tested, predicted = labels.classes[labels.codes], [], []
    for train, test in StratifiedKFold(folds, shuffle=True, random_state=seed).split(y, y):
        predicted.append(clone(estimator).fit(db[train], y[train]).predict(db[test]))
        tested.append(test)
        if progress is not None:
            progress(len(tested) / folds, sum(map(len, tested)))
    return np.concatenate(predicted)[np.argsort(np.concatenate(tested))]


def label_scores(truth: Any, predicted: Any) -> pl.DataFrame:
    """A row for each label, with its number of sequences, how many were right, and precision, recall and F1.

    Labels are compared by their text.

    >>> label_scores(["x", "x", "y"], ["x", "y", "y"]).row(0)
    ('x', 2, 1, 1.0, 0.5, 0.6666666666666666)
    """
    import polars as pl

    truth, predicted = as_texts(truth, predicted)
    names = np.union1d(truth, predicted)
    precision, recall, f1, sizes = precision_recall_fscore_support(truth, predicted, labels=names, zero_division=0)
    correct = np.bincount(names.searchsorted(truth[truth == predicted]), minlength=len(names))
    figures = {"sequences": sizes.astype(int), "correct": correct, "precision": precision, "recall": recall, "f1": f1}
    return pl.DataFrame({"label": names.tolist(), **figures})
