"""The lasso and the elastic net."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from regpath._options import non_negative_values, number, whole_number
from regpath._runtime import running
from regpath._types import Data, Floats, PerColumn, Selection
from regpath.data.building import make_problem
from regpath.data.problem import Problem
from regpath.data.rows import RowProblem
from regpath.families import Family
from regpath.methods.grid import Grid, penalty_ends
from regpath.methods.warm import WarmStart, starting_coefs
from regpath.methods.wrapping import convergence, degrees_of_freedom, make_context, make_path
from regpath.results.path import Path
from regpath.solvers import unpenalised
from regpath.solvers.constrained import solve_norms
from regpath.solvers.convex import ConvexSolver
from regpath.solvers.models import Models
from regpath.solvers.penalty import Bounds, ElasticNet
from regpath.solvers.refining import refine

# The l1 norm, in deviations of y, up to which a Gram matrix gives the deviance to about 1e-7.
GRAM_REACH = 2e4


def enet_path(
    X: Data,
    y: Data = None,
    *,
    family: str | Family = "gaussian",
    l1_ratio: float = 0.5,
    lambdas: ArrayLike | None = None,
    n_lambdas: int = 100,
    lambda_min_ratio: float | None = None,
    penalty_factor: PerColumn | None = None,
    bounds: Bounds | None = None,
    max_size: int | None = None,
    relax: float = 0,
    warm_start: WarmStart | None = None,
    tol: float = 1e-6,
    weights: ArrayLike | None = None,
    offset: ArrayLike | None = None,
    intercept: bool = True,
    standardize: bool = True,
    columns: Selection | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Path:
    """The elastic net along a grid of lambdas, each model with its certificate.

    Minimises the weighted mean loss plus ``lam * sum(f * (l1_ratio * |b| + (1 - l1_ratio) *
    b**2 / (2 * s)))``, where ``b = coef * scales``, f is `penalty_factor`, and s is the standard
    deviation of a gaussian y when `standardize` is set, else 1.

    Parameters
    ----------
    X
        An array, sparse matrix, frame, memory map, Dask collection or `Gram`.
    y
        The response; none with a `Gram`.
    family
        "gaussian", "binomial", "poisson", "multinomial", "cox", "gamma" or a `Family`.
    l1_ratio
        1 is the lasso and 0 is ridge.
    lambdas
        The penalties to solve, in any order. By default, `n_lambdas` fall geometrically from the
        smallest that selects nothing, and end early once the fit stops improving.
    n_lambdas
        The length of the automatic grid.
    lambda_min_ratio
        Its last lambda over its first: by default 0.01 with more columns than rows, else 0.0001.
    penalty_factor
        For each column, used as given. 0 keeps a column in and unshrunk; infinity keeps it out.
    bounds
        (lower, upper) for the coefficients, in the units of X. They must contain 0.
    max_size
        End the path before its first model with more columns than this.
    relax
        1 refits each support unpenalised, and values between 0 and 1 blend the two fits.
    warm_start
        A `Fit`, `Path` or coefficients to start from. It never changes the answer.
    tol
        The largest violation of optimality allowed, relative to the penalty.
    weights
        For each row.
    offset
        Added to the linear predictor.
    intercept
        Whether to fit one. It is never penalised.
    standardize
        Whether to penalise coefficients in units of their column's standard deviation.
    columns
        Use only these, by position or name. The coefficients keep the full width.
    n_jobs
        Threads: by default one for small problems, else all that the process may use.
    progress
        Whether to show a bar; by default, after two seconds on a terminal or in a notebook.

    Examples
    --------
    >>> import regpath as rp
    >>> X, y, _ = rp.simulate(100, 30)
    >>> path = rp.enet_path(X, y, l1_ratio=0.8)
    >>> bool(path.converged.all())
    True
    """
    options = Options(l1_ratio, penalty_factor, bounds, max_size, relax, warm_start, tol)
    grid = Grid(lambdas, n_lambdas, lambda_min_ratio)
    problem = make_problem(X, y, family, weights, offset, intercept, standardize, columns)
    with running("enet_path", problem.work, n_jobs, progress):
        return ElasticNetPath("enet_path", problem, options, grid.automatic).along(grid)


def lasso_path(
    X: Data,
    y: Data = None,
    *,
    family: str | Family = "gaussian",
    lambdas: ArrayLike | None = None,
    l1_norms: ArrayLike | None = None,
    n_lambdas: int = 100,
    lambda_min_ratio: float | None = None,
    penalty_factor: PerColumn | None = None,
    bounds: Bounds | None = None,
    max_size: int | None = None,
    relax: float = 0,
    warm_start: WarmStart | None = None,
    tol: float = 1e-6,
    weights: ArrayLike | None = None,
    offset: ArrayLike | None = None,
    intercept: bool = True,
    standardize: bool = True,
    columns: Selection | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Path:
    """The lasso: `enet_path` with ``l1_ratio=1``, whose other options it shares.

    Parameters
    ----------
    l1_norms
        In place of `lambdas`, minimise the loss subject to ``sum(f * |coef * scales|) <= t`` for
        each t given. The path's `lambdas` are then the multipliers: 0 where a bound is slack.

    Examples
    --------
    >>> import regpath as rp
    >>> X, y, _ = rp.simulate(100, 30)
    >>> fit = rp.lasso_path(X, y, l1_norms=[2.0])[0]
    >>> round(float(abs(fit.coef * fit.scales).sum()), 6)
    2.0
    """
    if lambdas is not None and l1_norms is not None:
        raise ValueError("Pass lambdas or l1_norms, not both.")
    options = Options(1, penalty_factor, bounds, max_size, relax, warm_start, tol)
    grid = Grid(lambdas, n_lambdas, lambda_min_ratio)
    norms = None if l1_norms is None else non_negative_values(l1_norms, "l1_norms")
    problem = make_problem(X, y, family, weights, offset, intercept, standardize, columns)
    with running("lasso_path", problem.work, n_jobs, progress):
        if norms is None:
            return ElasticNetPath("lasso_path", problem, options, grid.automatic).along(grid)
        # A norm is found by a secant search, which needs solutions sharper than it is.
        return ElasticNetPath("lasso_path", problem, options, aim=1e-4).within(norms)


class Options:
    def __init__(
        self,
        l1_ratio: float,
        penalty_factor: PerColumn | None = None,
        bounds: Bounds | None = None,
        max_size: int | None = None,
        relax: float = 0,
        warm_start: WarmStart | None = None,
        tol: float = 1e-6,
    ) -> None:
        self.l1_ratio = number(l1_ratio, "l1_ratio", 0, 1)
        self.penalty_factor, self.bounds, self.warm_start = penalty_factor, bounds, warm_start
        self.max_size = None if max_size is None else whole_number(max_size, "max_size")
        self.relax = number(relax, "relax", 0, 1)
        self.tol = number(tol, "tol", 0, 1, strict=True)


class ElasticNetPath:
    """One call's problem, penalty and solver."""

    def __init__(
        self,
        method: str,
        problem: Problem,
        options: Options,
        automatic: bool = False,
        aim: float = 1,
    ) -> None:
        short = options.max_size is not None and 4 * options.max_size < problem.p
        self.method, self.options, self.automatic, self.aim = method, options, automatic, aim
        self.given = problem
        self.prepare(problem.condensed(short))

    def prepare(self, problem: Problem) -> None:
        self.problem, options, method = problem, self.options, self.method
        if not options.l1_ratio:
            problem.require_all_columns()
        elif self.automatic:
            size = problem.count if options.max_size is None else options.max_size
            problem.require_columns(min(size, problem.count), " (max_size limits that)")
        l2_ratio = 1 - options.l1_ratio
        if l2_ratio and problem.gaussian and problem.standardize and method != "ridge_path":
            l2_ratio /= math.sqrt(problem.response_variance) or 1
        self.penalty = ElasticNet(
            problem, options.l1_ratio, l2_ratio, options.penalty_factor, options.bounds
        )
        self.solver = ConvexSolver(problem, self.penalty, options.tol, self.aim)

    def needs_rows(self, models: Models) -> bool:
        """Whether any model takes more digits than the Gram matrix of these rows holds."""
        if self.problem is self.given or not isinstance(self.given, RowProblem):
            return False
        norm = np.abs(models.coefs).sum(axis=(1, 2)).max(initial=0)
        stalled = not (models.kkt <= self.options.tol).all()
        return stalled or norm > GRAM_REACH * self.problem.response_variance**0.5

    def along(self, grid: Grid) -> Path:
        problem, solver, options = self.problem, self.solver, self.options
        curvature = solver.newton.objective.curvature
        lambdas = grid.falling(
            lambda: penalty_ends(problem, self.penalty, solver.lambda_max, curvature)
        )
        if options.warm_start is not None:
            solver.warm(starting_coefs(problem, options.warm_start, lambdas[0]), lambdas[0])
        models = solver.solve(lambdas, options.max_size, grid.automatic)
        if self.needs_rows(models):
            self.prepare(self.given)
            return self.along(grid)
        lambdas = lambdas[: len(models.values)]
        order = grid.order(lambdas)
        return self.wrap(models.take(order), "lambdas", lambdas=lambdas[order])

    def within(self, norms: Floats) -> Path:
        rising, order = np.unique(norms, return_inverse=True)
        lambdas, models = solve_norms(self.solver, rising)
        if self.needs_rows(models):
            self.prepare(self.given)
            return self.within(norms)
        if self.options.max_size is not None:
            kept = np.logical_and.accumulate(models.sizes <= self.options.max_size)[order]
            norms, order = norms[kept], order[kept]
        return self.wrap(models.take(order), "l1_norms", lambdas=lambdas[order], l1_norms=norms)

    def wrap(self, models: Models, key: str, **facts: Any) -> Path:
        problem, penalty, lambdas = self.problem, self.penalty, facts["lambdas"]
        if not len(lambdas):
            raise ValueError(
                f"Every model asked for is larger than max_size={self.options.max_size}."
            )
        if problem is not self.given and isinstance(self.given, RowProblem):
            models = refine(self.given, penalty, lambdas, models, self.options.tol)
        context = make_context(problem, self.method, key, self.solver.null_value)
        facts |= degrees_of_freedom(problem, context, models, penalty, lambdas)
        unshrunk = None
        if problem.family.can_diverge:
            unshrunk = penalty.is_free(models.picks, models.coefs)
            unshrunk &= (np.outer(lambdas, penalty.factor[models.picks]) == 0)[:, :, None]
        facts |= {
            "kkt": models.kkt,
            "converged": convergence(problem, models, self.options.tol, unshrunk),
        }
        if self.options.relax:
            models, finite = self.relaxed(models)
            facts["converged"] &= finite
        return make_path(problem, context, models, **facts)

    def relaxed(self, models: Models) -> tuple[Models, Any]:
        """Blend each model with the unpenalised fit on its support."""
        problem, share = self.problem, self.options.relax
        supports = unpenalised.Supports(problem, models.picks, 0, self.penalty)
        refits = supports.fit(models.coefs != 0, models)
        free = self.penalty.is_free(refits.picks, refits.coefs)
        finite = convergence(problem, refits, unpenalised.TOL, free)
        blend = models._replace(
            coefs=models.coefs + share * (refits.coefs - models.coefs),
            intercepts=models.intercepts + share * (refits.intercepts - models.intercepts),
        )
        return blend._replace(values=supports.values(blend)), finite
