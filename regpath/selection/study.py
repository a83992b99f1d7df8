"""Score one setting of a method after another, on the same folds."""

from __future__ import annotations

import inspect
import math
from typing import Any, NamedTuple

import numpy as np

from regpath._memory import require_memory
from regpath._runtime import parallel, report
from regpath._types import Data, Floats, Indices
from regpath._vectors import numbers
from regpath.data.building import make_problem
from regpath.data.rows import DesignProblem, RowProblem
from regpath.families.metrics import Metric, check_metric
from regpath.methods.enet import enet_path, lasso_path
from regpath.methods.ista import ista_path
from regpath.methods.l0 import l0_path
from regpath.methods.polynomial import polynomial_path
from regpath.methods.ridge import ridge_path
from regpath.methods.stepwise import stepwise
from regpath.methods.subsets import best_subsets
from regpath.results.path import Path
from regpath.results.prediction import convert
from regpath.results.validation import summarise
from regpath.selection.folds import (
    Folds,
    Split,
    check_training,
    is_partition,
    is_splitter,
    make_splits,
)
from regpath.selection.handover import check_room
from regpath.selection.trials import CallerTrials, GramTrials, Method, RowTrials, Trials

# The methods that take a `Problem` in place of X, and whether each keeps every level of a factor.
PENALISED: dict[Method, bool] = {
    enet_path: True,
    lasso_path: True,
    ridge_path: True,
    ista_path: True,
    polynomial_path: False,
    best_subsets: False,
    l0_path: False,
    stepwise: False,
}
# Only the rows give a leave-one-out error, or an exact fit of nearly dependent columns.
NEED_ROWS = (ridge_path, best_subsets, l0_path, stepwise)
OF_THE_PROBLEM = ("family", "weights", "offset", "intercept", "standardize", "columns")
FOLD_GRAMS = 2**25  # entries that the folds' Gram matrices may take together
EXTENSION, MOST_EXTENSIONS = 25, 8  # lambdas added to a grid whose best model is its last


class Outcome(NamedTuple):
    options: dict[str, Any]
    path: Path
    scores: Floats
    weights: Floats
    predictions: Floats | None


class Study:
    """The data, folds and metric that all settings share."""

    def __init__(
        self,
        method: Method,
        X: Data,
        y: Data,
        folds: Folds,
        groups: Any,
        metric: Metric,
        keep: bool,
        seed: int,
    ) -> None:
        self.method, self.X, self.y, self.metric, self.keep = method, X, y, metric, keep
        self.folds, self.groups, self.seed = folds, groups, seed
        self.splits: list[Split] = []
        self.shared: dict[str, Any] | None = None
        self.trials: Trials | None = None

    def prepare(self, options: dict[str, Any]) -> float:
        """Build the problem, unless the last setting's serves. Returns the size of the work."""
        shared = {name: options[name] for name in OF_THE_PROBLEM if name in options}
        if self.method not in PENALISED:  # only its result says which family it fits
            check_room(self.X)
            self.whole = self.method(self.X, self.y, **options)
            if not isinstance(self.whole, Path):
                raise ValueError(f"method must return a Path, not {type(self.whole).__name__}.")
            self.shared, shared["family"] = None, self.whole.family
        if self.shared is None or any(v is not self.shared[name] for name, v in shared.items()):
            self.shared, self.trials = shared, None
            penalised = PENALISED.get(self.method, True)
            problem = make_problem(
                self.X, self.y, **shared, penalised=penalised, operators=self.method is ista_path
            )
            if not isinstance(problem, DesignProblem):
                raise ValueError("cross_validate needs rows to hold out, and a Gram has none.")
            self.problem = problem
            self.sign = check_metric(self.metric, self.problem.family)
        return 10 * self.problem.work

    def make_trials(self, options: dict[str, Any]) -> Trials:
        problem = self.problem
        if not self.splits:
            strata = problem.family.strata(problem.y)
            self.splits = make_splits(
                self.folds, self.groups, problem.weights, strata, problem.y, self.seed
            )
        check_training(problem, self.splits)
        if self.method in PENALISED and self.suits_grams():
            return GramTrials.of(self.method, problem, self.splits)
        if problem.gaussian:  # these trials need a response that is in memory
            problem.y = numbers(problem.y, "y")
        rows = RowTrials(self.method, problem, self.splits, self.metric)
        if self.method not in PENALISED:
            arrays = {
                name: options[name]
                for name in ("weights", "offset")
                if options.get(name) is not None
            }
            return CallerTrials(rows, self.X, self.y, arrays, self.whole)
        return rows

    def suits_grams(self) -> bool:
        """Whether the folds' moments are enough, and the folds hold each row that counts once."""
        problem = self.problem
        return bool(
            problem.condenses()
            and self.method is not polynomial_path
            and self.metric in ("deviance", "mse")
            and not self.keep
            and len(self.splits) * problem.p**2 <= FOLD_GRAMS
            and (not is_splitter(self.folds) or is_partition(self.splits, problem.weights))
        )

    def run(
        self, setting: dict[str, Any], options: dict[str, Any], done: int, total: int
    ) -> Outcome:
        if done:
            self.prepare(options)
        trials = self.trials = self.trials or self.make_trials(options)
        ours = self.method in PENALISED
        passed = OF_THE_PROBLEM if ours else ("weights", "offset")
        options = {name: value for name, value in options.items() if name not in passed}
        if self.method in NEED_ROWS and isinstance(self.problem, RowProblem):
            path = answer(self.method(self.problem, **options))
        else:
            path = answer(trials.fit(None, options))
        scores, etas = self.cross(trials, path, options, done, total)
        count = options.get("n_lambdas", 100)
        for _ in range(MOST_EXTENSIONS if ours and extends(self.method, options) else 0):
            mean = self.sign * summarise(scores, trials.weights)[0]
            if len(path) < max(count, 2) or not mean[-1] <= np.nanmin(mean, initial=np.inf):
                break
            ratio = (path.lambdas[1] / path.lambdas[0]) ** (count + EXTENSION - 1)
            count += EXTENSION
            longer = trials.fit(None, options | {"n_lambdas": count, "lambda_min_ratio": ratio})
            if len(longer) > len(path):
                added = longer.take(slice(len(path), None))
                more, more_etas = self.cross(trials, added, options, done, total)
                path, scores, etas = longer, np.hstack([scores, more]), np.vstack([etas, more_etas])
        with np.errstate(invalid="ignore"):
            predictions = convert(path.context, etas, "response") if self.keep else None
        return Outcome(setting, path, scores, trials.weights, predictions)

    def cross(
        self, trials: Trials, path: Path, options: dict[str, Any], done: int, total: int
    ) -> tuple[Floats, Floats]:
        """Scores (folds, m), and out-of-fold predictors (m, width, n) with no rows unless kept."""
        count, options = len(self.splits), fold_options(options, path)
        require_memory(32.0 * count * len(path), f"Scoring {count} folds")
        scores = np.empty((count, len(path)))
        shape = len(path), self.problem.width, self.problem.design.n * self.keep
        require_memory(16.0 * math.prod(shape), "Keeping the predictions")
        etas = np.full(shape, np.nan)

        def trial(k: int) -> tuple[Indices, Floats, Floats | None]:
            fitted = answer(trials.fit(k, options))
            values, eta = trials.score(k, fitted)
            return match(path, fitted), values, eta if self.keep else None

        folds = map(trial, range(count)) if trials.in_turn else parallel(trial, range(count))
        for k, (places, values, eta) in enumerate(folds):
            solved = places >= 0
            # A fold of nothing but NaN would be left out, as if its metric were undefined.
            scores[k] = np.where(
                solved, values[places], np.nan if solved.any() else self.sign * np.inf
            )
            if eta is not None:
                etas[:, :, self.splits[k].test] = np.where(
                    solved[:, None, None], eta[places], np.nan
                )
            report(done * count + k + 1, total * count)
        return scores, etas


def extends(method: Method, options: dict[str, Any]) -> bool:
    fixed = any(
        options.get(name) is not None for name in ("lambdas", "l1_norms", "lambda_min_ratio")
    )
    return not fixed and "lambda_min_ratio" in inspect.signature(method).parameters


def answer(path: Path) -> Path:
    """The one model that a self-stopping search arrives at, or else the whole path."""
    return path.take([path.context.extras["answer"]]) if path.context.key == "answer" else path


def fold_options(options: dict[str, Any], path: Path) -> dict[str, Any]:
    """The options that make a fold solve the keys of the full fit."""
    key = path.context.key
    if key in ("lambdas", "l1_norms"):
        dropped = ("max_size", "lambda_min_ratio", "warm_start")
        return {k: v for k, v in options.items() if k not in dropped} | {key: getattr(path, key)}
    if key == "sizes" and options.get("sizes") is None:
        return options | {"max_size": int(path.sizes.max())}
    return options


def match(path: Path, fold: Path) -> Indices:
    """For each model of the full fit, its place in a fold's path; -1 if absent or unsolved."""
    if path.context.key == "answer":
        return np.where(fold.converged, 0, -1)
    wanted, found = (p.facts.get("keys", getattr(p, p.context.key, None)) for p in (path, fold))
    places = {key: i for i, key in enumerate(found.tolist()) if fold.converged[i]}
    return np.array([places.get(key, -1) for key in wanted.tolist()])
