"""The full model's estimate of a free dispersion, which Cp and other criteria need."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cache, partial

import numpy as np
from scipy.linalg import solve_triangular

from regpath.data.problem import GramProblem, Problem
from regpath.data.rows import SHORT_GRAM, DesignProblem
from regpath.solvers.models import Models
from regpath.solvers.triangular import DEPENDENT, pivoted_cholesky
from regpath.solvers.unpenalised import Supports


def least_squares_variance(problem: GramProblem) -> float:
    gram, cross, total = problem.normal_equations()
    lower, kept = pivoted_cholesky(gram)
    explained = solve_triangular(lower, cross[kept], lower=True) if kept.size else cross[:0]
    spare = problem.count - problem.intercept - len(kept)
    left = float(total - explained @ explained)
    return problem.weight * left / spare if spare > 0 and left > DEPENDENT * total else 0.0


def pearson_dispersion(problem: Problem, model: Models, rank: int) -> float:
    """The mean squared Pearson residual of one model of `rank` columns, or NaN if it has none."""
    squares = 2 * problem.weight * model.values[0]
    if isinstance(problem, DesignProblem) and not problem.gaussian:
        with np.errstate(all="ignore"):  # of a model that is not finite
            eta = problem.linear(*model[:3])[0]
            squares = problem.family.pearson(problem.y, problem.weights, eta).sum()
    spare = problem.count - problem.intercept - rank
    return float(squares / spare) if spare > 0 and np.isfinite(squares) else math.nan


def dispersion(problem: Problem, needed: bool = False) -> Callable[[], float]:
    """A function that gives the estimate, and keeps no rows alive.

    It is 0 if the full model fits exactly, and NaN if that is not finite or was not fitted. With
    many columns it would cost more than most paths, so it is fitted only if sure to be `needed`.
    """
    if not problem.family.free_dispersion:
        return partial(float, 1)
    if problem.rank_bound >= problem.count - problem.intercept:
        return partial(float, 0)
    if isinstance(problem, GramProblem):
        return cache(partial(least_squares_variance, problem))
    if not isinstance(problem, DesignProblem) or (problem.p > SHORT_GRAM and not needed):
        return partial(float, math.nan)
    if problem.gaussian:
        return dispersion(problem.gram())
    full = Supports(problem, np.arange(problem.p)).fit(np.ones((1, problem.p, 1), bool))
    rank = len(pivoted_cholesky(problem.gram().normal_equations()[0])[1])
    return partial(float, pearson_dispersion(problem, full, rank))
