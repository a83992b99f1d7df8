"""Cross-validation of any method."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from regpath._options import flag, whole_number
from regpath._runtime import one_warning, running
from regpath._types import Data
from regpath.families.metrics import Metric
from regpath.results.validation import CrossValidation, summarise
from regpath.selection.folds import Folds
from regpath.selection.study import Study
from regpath.selection.trials import Method


def cross_validate(
    method: Method,
    X: Data,
    y: Data = None,
    *,
    folds: Folds = 10,
    groups: ArrayLike | None = None,
    metric: Metric = "deviance",
    grid: Mapping[str, Sequence[Any]] | None = None,
    keep: bool = False,
    seed: int = 0,
    n_jobs: int | None = None,
    progress: bool | None = None,
    **options: Any,
) -> CrossValidation:
    """Score each model of ``method(X, y, **options)`` on rows that it was not fitted to.

    Scaling and selection are redone inside each fold. A search that stops itself, such as
    `stepwise` with a criterion, is scored as one procedure.

    Parameters
    ----------
    method
        One of regpath's methods, or your own function that returns a `Path`. Your own gets
        a copy of each fold's training rows, even from a memory map.
    folds
        A count, a label for each row, a scikit-learn splitter, or "loo". A count deals the rows
        out at random, evenly within each class or censoring status.
    groups
        A label for each row; rows that share one stay in the same fold.
    metric
        As for `Path.score`. Lower is better for a function, unless it has the attribute
        ``higher_is_better = True``.
    grid
        Other options, each with the values to try. Every combination meets the same folds.
    keep
        Whether to keep the out-of-fold predictions.
    seed
        Of the random folds.

    Examples
    --------
    >>> import regpath as rp
    >>> X, y, _ = rp.simulate(100, 30)
    >>> cv = rp.cross_validate(rp.enet_path, X, y, grid={"l1_ratio": [0.5, 1]})
    >>> cv.select("1se").lam >= cv.select("min").lam
    True
    """
    if not callable(method):
        raise ValueError(f"method must be a function, such as lasso_path; got {method!r}.")
    settings = expand({} if grid is None else grid, options)
    study = Study(
        method, X, y, folds, groups, metric, flag(keep, "keep"), whole_number(seed, "seed")
    )
    with one_warning() as notes:
        work = study.prepare(options | settings[0])
    with running("cross_validate", work, n_jobs, progress, notes=notes):
        outcomes = [
            study.run(setting, options | setting, number, len(settings))
            for number, setting in enumerate(settings)
        ]
    curves = [summarise(outcome.scores, outcome.weights) for outcome in outcomes]
    lowest = [np.nanmin(study.sign * mean, initial=np.inf) for mean, _ in curves]
    name = metric if isinstance(metric, str) else getattr(metric, "__name__", "score")
    if not np.isfinite(lowest).any():
        raise ValueError(
            f"No model has a finite {name!r} in every fold. Folds may be too small for this "
            "metric, or no fit converged."
        )
    winner = int(np.argmin(lowest))
    return CrossValidation.of(outcomes, winner, name, study.sign)


def expand(grid: Mapping[str, Sequence[Any]], options: dict[str, Any]) -> list[dict[str, Any]]:
    if not isinstance(grid, Mapping):
        raise ValueError('grid must map options to their values, as in {"l1_ratio": [0.5, 1]}.')
    if "weights" in grid:
        raise ValueError(
            "grid cannot vary weights: they weigh the scores, which would not compare."
        )
    for name, values in grid.items():
        if name in options:
            raise ValueError(f"{name} is both an option and in grid; pass it once.")
        if isinstance(values, str) or not hasattr(values, "__len__") or not len(values):
            raise ValueError(f"grid[{name!r}] must be a list of the values to try.")
    return [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
