"""Splits of the rows into training and test sets."""

from __future__ import annotations

from collections.abc import Iterable
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from regpath._options import one_of, whole_number
from regpath._types import Floats, Indices
from regpath._vectors import check_rows, labels
from regpath.data.rows import DesignProblem

Folds = Any  # a count, "loo", a label for each row, or a splitter


class Split(NamedTuple):
    test: Indices  # sorted
    train: Indices | None = None  # by default, all other rows

    def training_weights(self, weights: Floats) -> Floats:
        if self.train is not None:
            return weights * np.bincount(self.train, minlength=len(weights))
        kept = weights.copy()
        kept[self.test] = 0
        return kept


def make_splits(
    folds: Folds, groups: Any, weights: Floats, strata: NDArray[Any] | None, y: Any, seed: int
) -> list[Split]:
    """The splits that have test rows of positive weight."""
    n = len(weights)
    if groups is not None:
        groups = labels(groups, "groups")
        check_rows(groups, "groups", n)
    if is_splitter(folds):
        pairs = folds.split(np.empty((n, 0)), y if strata is None else strata, groups)
        splits = from_pairs(pairs, n)
    else:
        assigned = assign(folds, groups, weights, strata, seed)
        order = assigned.argsort(kind="stable")
        splits = [
            Split(rows) for rows in np.split(order, np.diff(assigned[order]).nonzero()[0] + 1)
        ]
    splits = [split for split in splits if weights[split.test].any()]
    if not splits or len(splits) == 1 and splits[0].train is None:
        raise ValueError("folds must put rows of positive weight in at least two folds.")
    return splits


def check_training(problem: DesignProblem, splits: list[Split]) -> None:
    """Refuse a training set that has lost a class, every event, or all its weight."""
    for k, split in enumerate(splits):
        if problem.gaussian and split.train is None:
            continue
        weights = split.training_weights(problem.weights)
        try:
            if not weights.any():
                raise ValueError("No row has positive weight.")
            problem.family.check_fit(problem.y, weights, problem.classes)
        except ValueError as error:
            raise ValueError(f"The training rows of fold {k} cannot be fitted. {error}") from None


def is_splitter(folds: Folds) -> bool:
    return hasattr(folds, "split") and not isinstance(folds, str)


def from_pairs(pairs: Iterable[Any], n: int) -> list[Split]:
    rows, splits = np.arange(n), []
    for train, test in pairs:
        train, test = rows[train], np.sort(rows[test])
        complement = np.array_equal(np.sort(np.append(train, test)), rows)
        splits.append(Split(test, None if complement else train))
    return splits if len(splits) != 1 else [Split(test, train)]


def is_partition(splits: list[Split], weights: Floats) -> bool:
    """Whether each row that counts is tested once, by a fit to all the others."""
    tested = np.zeros(len(weights), np.uint32)
    for split in splits:
        tested[split.test] += 1
    return all(split.train is None for split in splits) and not np.any(weights[tested != 1])


def assign(
    folds: Folds, groups: Any, weights: Floats, strata: NDArray[Any] | None, seed: int
) -> Indices:
    """Each row's fold. Units, which are groups or else rows, are dealt out stratum by stratum."""
    n, rng = len(weights), np.random.default_rng(seed)
    if (
        strata is groups is None
        and isinstance(folds, Integral)
        and 2 <= int(folds) <= n
        and weights.all()
    ):
        # One stratum of single rows needs no sorting, which matters with millions of them.
        cards = np.arange(int(folds), dtype=np.min_scalar_type(int(folds)))
        return rng.permutation(np.tile(cards, n // len(cards) + 1)[:n])
    units = np.arange(n) if groups is None else np.unique(groups, return_inverse=True)[1]
    if isinstance(folds, str):
        one_of(folds, "folds (unless a count, labels or a splitter)", ["loo"])
        return units
    if np.ndim(folds):
        given = labels(folds, "folds")
        check_rows(given, "folds", n)
        assigned = np.unique(given, return_inverse=True)[1]
        if len(np.unique(units * (assigned.max() + 1) + assigned)) > units.max() + 1:
            raise ValueError("folds splits a group, which groups asks to keep together.")
        return assigned

    count, totals = whole_number(folds, "folds", 2), np.bincount(units, weights)
    if count > np.count_nonzero(totals):
        what = "rows" if groups is None else "groups"
        raise ValueError(f"folds is {count}, but there are only {np.count_nonzero(totals)} {what}.")
    keys: list[NDArray[Any]] = [rng.permutation(len(totals))]
    if strata is not None:
        keys.append(np.bincount(units, strata) / np.bincount(units))
    dealt = np.empty(len(totals), np.intp)
    dealt[np.lexsort((*keys, totals == 0))] = np.arange(len(totals)) % count
    return dealt[units]
