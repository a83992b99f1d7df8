"""Run one method on all the rows and on each training set, and score it on the rest."""

from __future__ import annotations

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable
from itertools import accumulate
from typing import Any

import numpy as np

from regpath._types import Data, Floats, Indices
from regpath.data.moments import Moments
from regpath.data.problem import GramProblem
from regpath.data.rows import DesignProblem
from regpath.families import Cox
from regpath.families.metrics import Metric, deviances, scores
from regpath.results.path import Path
from regpath.results.prediction import linear_predictors, predictors
from regpath.selection.folds import Split
from regpath.selection.handover import declare_levels, indexable, knowing_levels, take_rows

Method = Callable[..., Path]


class Trials(ABC):
    """Fold k, or with None the whole data."""

    weights: Floats  # of each fold's test rows
    in_turn = False  # whether only one fold may be fitted at a time

    @abstractmethod
    def fit(self, k: int | None, options: dict[str, Any]) -> Path: ...

    @abstractmethod
    def score(self, k: int, path: Path) -> tuple[Floats, Floats | None]:
        """Each model's score on fold k's test rows, and its predictors if they were needed."""


class RowTrials(Trials):
    """A training set is the same problem with zero weights on the other rows."""

    def __init__(self, method: Method, problem: DesignProblem, splits: list[Split], metric: Metric):
        self.method, self.problem, self.splits, self.metric = method, problem, splits, metric
        self.weights = np.array([problem.weights[split.test].sum() for split in splits])

    def fit(self, k: int | None, options: dict[str, Any]) -> Path:
        if k is None:
            return self.method(self.problem, **options)
        fold = self.problem.like(self.splits[k].training_weights(self.problem.weights))
        fold.needs_df = False
        return self.method(fold, **options)

    def predictors(self, path: Path, rows: Indices) -> Floats:
        parts = [self.predict(path, piece) for piece in self.problem.design.pieces(rows)]
        return np.concatenate(parts, axis=2) if parts[1:] else parts[0]

    def predict(self, path: Path, rows: Indices) -> Floats:
        """The linear predictors of few enough rows to copy."""
        problem, design = self.problem, self.problem.design
        if "basis" not in path.context.extras:
            design = design.take(problem.positions.searchsorted(path.used))
        return linear_predictors(path, design.rows(rows), problem.offset[:, rows])

    def score(self, k: int, path: Path) -> tuple[Floats, Floats | None]:
        problem, test = self.problem, self.splits[k].test
        family, y = problem.family, problem.y
        if not (isinstance(family, Cox) and self.metric == "deviance"):
            eta = self.predictors(path, test)
            return scores(
                self.metric, family, y[test], problem.classes, problem.weights[test], eta
            ), eta
        # A small fold has no risk sets to speak of, so score what it adds to the training rows.
        eta = self.predictors(path, np.arange(len(y)))
        train = self.splits[k].training_weights(problem.weights)
        both = train.copy()
        both[test] = problem.weights[test]
        added = deviances(family, y, both, eta) - deviances(family, y, train, eta)
        return added / self.weights[k], eta[:, :, test]


class CallerTrials(RowTrials):
    """A caller's own method gets the training rows as it would get any data."""

    def __init__(
        self, rows: RowTrials, X: Data, y: Data, arrays: dict[str, Any], whole: Path
    ) -> None:
        super().__init__(rows.method, rows.problem, rows.splits, rows.metric)
        self.X, self.y, self.arrays = indexable(X), y, arrays
        self.whole = whole
        self.in_turn = isinstance(X, np.memmap)  # each fold copies its rows
        parameters = inspect.signature(self.method).parameters.values()
        self.open = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters)
        self.names = {parameter.name for parameter in parameters}

    def fit(self, k: int | None, options: dict[str, Any]) -> Path:
        if k is None:
            return self.whole
        if "lambdas" in options and not (self.open or "lambdas" in self.names):
            raise ValueError("method must take lambdas=, so that every fold solves the same grid.")
        options = {name: v for name, v in options.items() if self.open or name in self.names}
        rows = self.splits[k].train
        if rows is None:
            rows = np.delete(np.arange(self.problem.design.n), self.splits[k].test)
        arrays = {name: take_rows(values, rows) for name, values in self.arrays.items()}
        X = declare_levels(take_rows(self.X, rows), self.problem.schema)
        return self.method(X, take_rows(self.y, rows), **options, **arrays)

    def predict(self, path: Path, rows: Indices) -> Floats:
        offset = take_rows(self.arrays["offset"], rows) if "offset" in self.arrays else None
        path = knowing_levels(path, self.problem.schema)
        return predictors(path, take_rows(self.X, rows), offset)


class GramTrials(Trials):
    """Least squares from each fold's moments: one pass over the data serves every fit and score.

    A training set merges the other folds. Subtracting from the whole would leave rounding error
    as the variance of a column that is constant there.
    """

    def __init__(
        self, method: Method, parts: list[Moments], wrap: Callable[[Moments], GramProblem]
    ):
        self.method, self.parts, self.wrap = method, parts, wrap
        self.weights = np.array([part.weight for part in parts])
        self.before = list(accumulate(parts, Moments.merge))
        self.after = list(accumulate(parts[:0:-1], Moments.merge))[::-1]

    @classmethod
    def of(cls, method: Method, problem: DesignProblem, splits: list[Split]) -> GramTrials:
        tests = [split.test for split in splits]
        parts = problem.design.moments_of(tests, problem.net_response(), problem.weights)
        return cls(method, parts, problem.with_moments)

    def fit(self, k: int | None, options: dict[str, Any]) -> Path:
        sides = self.before[-1:] if k is None else self.before[k - 1 : k] + self.after[k : k + 1]
        return self.method(
            self.wrap(sides[0].merge(sides[1]) if sides[1:] else sides[0]), **options
        )

    def score(self, k: int, path: Path) -> tuple[Floats, None]:
        test = self.wrap(self.parts[k])
        index = np.append(test.positions.searchsorted(path.used), test.response)
        weights = np.column_stack([path.values[:, :, 0], -np.ones(len(path))])
        bias = weights @ test.means[index] + path.intercepts
        spread = np.sum((weights @ test.moments.covariance[np.ix_(index, index)]) * weights, axis=1)
        return np.maximum(spread, 0) + bias**2, None
