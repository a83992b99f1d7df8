"""The full model's estimate of a free dispersion, which Cp and other criteria need."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cache, partial

import numpy as np
from scipy.linalg import solve_triangular

from regpath.data.problem import GramProblem, Problem
from regpath.data.rows import SHORT_GRAM, DesignProblem
from regpath.solvers.triangular import DEPENDENT, pivoted_cholesky
from regpath.solvers.unpenalised import Supports


def least_squares_variance(problem: GramProblem) -> float:
    gram, cross, total = problem.normal_equations()
    lower, kept = pivoted_cholesky(gram)
    explained = solve_triangular(lower, cross[kept], lower=True) if kept.size else cross[:0]
    spare = problem.count - problem.intercept - len(kept)
    left = float(total - explained @ explained)
    return problem.weight * left / spare if spare > 0 and left > DEPENDENT * total else math.nan


def pearson_dispersion(problem: DesignProblem) -> float:
    everything = np.arange(problem.p)
    full = Supports(problem, everything).fit(np.ones((1, problem.p, 1), bool))
    counted = problem.weights > 0
    eta = problem.linear(everything, full.coefs, full.intercepts)[0, counted]
    with np.errstate(all="ignore"):  # a full model that is not finite has no estimate
        mean = problem.family.mean(eta)
        squares = (problem.y[counted] - mean) ** 2 / problem.family.variance(mean)
    rank = len(pivoted_cholesky(problem.gram().normal_equations()[0])[1])
    pearson = problem.weights[counted] @ squares if np.isfinite(squares).all() else math.nan
    return float(pearson / (problem.count - problem.intercept - rank))


def dispersion(problem: Problem) -> Callable[[], float]:
    """A function that gives the estimate, or NaN if there is none. It keeps no rows alive."""
    if not problem.family.free_dispersion:
        return partial(float, 1)
    if problem.rank_bound >= problem.count - problem.intercept:
        return partial(float, math.nan)
    if isinstance(problem, GramProblem):
        return cache(partial(least_squares_variance, problem))
    if problem.p > SHORT_GRAM or not isinstance(problem, DesignProblem):
        return partial(float, math.nan)
    if problem.gaussian:
        return dispersion(problem.gram())
    return partial(float, pearson_dispersion(problem))
