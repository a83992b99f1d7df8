"""Proximal gradient paths."""

from __future__ import annotations

from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from regpath._ista import HardRule, ProximalGradient, Rule
from regpath._options import flag, number, one_of
from regpath._runtime import report, running
from regpath._types import Data, Floats, Selection
from regpath.data.building import make_problem, require_one_predictor
from regpath.data.operator import Operator, OperatorLoss
from regpath.data.problem import Problem
from regpath.data.rows import RowProblem
from regpath.families import Family
from regpath.methods.grid import Grid, penalty_ends
from regpath.methods.warm import WarmStart, starting_coefs
from regpath.methods.wrapping import convergence, degrees_of_freedom, make_context, make_path
from regpath.results.path import Path
from regpath.solvers.models import Models
from regpath.solvers.penalty import ElasticNet
from regpath.solvers.unpenalised import Supports

EXPLAINED = 0.999  # of the null deviance, at which an automatic grid ends


def ista_path(
    X: Data,
    y: Data = None,
    *,
    family: str | Family = "gaussian",
    penalty: str = "l1",
    lambdas: ArrayLike | None = None,
    n_lambdas: int = 100,
    lambda_min_ratio: float | None = None,
    accelerate: bool = True,
    step: float | None = None,
    warm_start: WarmStart | None = None,
    history: bool = False,
    tol: float = 1e-6,
    weights: ArrayLike | None = None,
    offset: ArrayLike | None = None,
    intercept: bool = True,
    standardize: bool = True,
    columns: Selection | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Path:
    """Iterative shrinkage and thresholding along a grid of lambdas.

    With "l1" and "l2" it reaches the models of `lasso_path` and `ridge_path`, under the same
    certificate. With "l0" it reaches a fixed point, which need not be the best subset. X may also
    be a SciPy `LinearOperator`, with ``standardize=False``. The options not listed are those of
    `enet_path`.

    Parameters
    ----------
    penalty
        "l1" (soft thresholding), "l0" (hard thresholding, for lam times the number of non-zeros)
        or "l2" (weight decay).
    accelerate
        Whether to use momentum with restarts (FISTA).
    step
        A fixed step length for ``coef * scales``; by default, found by backtracking.
    history
        Whether to keep the objective at each iteration.

    Examples
    --------
    >>> import regpath as rp
    >>> X, y, _ = rp.simulate(100, 30)
    >>> fit = rp.ista_path(X, y, lambdas=[0.5], history=True)[0]
    >>> bool(fit.converged and fit.history[-1] < fit.history[0])
    True
    """
    one_of(penalty, "penalty", ("l1", "l0", "l2"))
    grid, tol = Grid(lambdas, n_lambdas, lambda_min_ratio), number(tol, "tol", 0, 1, strict=True)
    step = None if step is None else number(step, "step", strict=True)
    problem = make_problem(
        X, y, family, weights, offset, intercept, standardize, columns, operators=True
    )
    require_one_predictor(problem, "ista_path")
    with running("ista_path", problem.work, n_jobs, progress):
        solver = Ista(problem, penalty, step, flag(accelerate, "accelerate"), tol)
        return solver.along(grid, warm_start, flag(history, "history"))


class Ista:
    def __init__(
        self, problem: Problem, kind: str, step: float | None, accelerate: bool, tol: float
    ):
        self.implicit = isinstance(problem, RowProblem) and isinstance(problem.design, Operator)
        if self.implicit and problem.standardize:
            raise ValueError("An operator's columns cannot be scaled: pass standardize=False.")
        if not self.implicit:
            problem = problem.condensed()
            problem.require_all_columns()
        self.problem = problem
        self.kind, self.tol, self.picks = kind, tol, np.arange(problem.p)
        self.penalty = ElasticNet(problem, float(kind != "l2"), float(kind == "l2"))
        products = OperatorLoss(cast(RowProblem, problem)).objective() if self.implicit else None
        self.start = Supports(problem, self.picks, objective=products)
        objective = self.start.objective

        # A caller's step is for the penalised coefficients; ours may use the kernels' equal norms.
        self.metric = np.ones(objective.slots + 1)
        if step is not None:
            self.metric[problem.lead : -1] = self.penalty.units**-2
        self.step = step or 1 / objective.curvature
        rule = HardRule if kind == "l0" else Rule
        terms = rule(self.penalty.kernel(self.picks, objective.slots, tol), objective.slots)
        self.kernel = ProximalGradient(
            objective, terms, self.metric, self.step, not step, accelerate
        )

    def ends(self) -> tuple[float, float]:
        problem, objective = self.problem, self.start.objective
        pulls = np.abs(objective.at(self.start.null)[1][problem.lead :])
        if self.kind == "l0":
            top = np.max(pulls**2 * self.metric[problem.lead : -1], initial=0) * self.step / 2
        else:
            top = np.max(pulls / self.penalty.units, initial=0)
        return penalty_ends(problem, self.penalty, float(top), objective.curvature)

    def along(self, grid: Grid, warm_start: WarmStart | None, history: bool) -> Path:
        problem, lambdas = self.problem, grid.falling(self.ends)
        point: Floats = self.start.null.copy()
        if warm_start is not None:
            point[problem.lead :] = starting_coefs(problem, warm_start, lambdas[0])[:, 0]
        objectives: list[float] = []
        parts, spans = [], []
        for lam in lambdas:
            before = len(objectives)
            point, value, kkt = self.kernel.solve(lam, point, objectives if history else None)
            model = Models.unpack(problem, self.picks, point[None], [value], [kkt])
            parts.append(Models.join([model]))
            spans.append((before, len(objectives)))
            report(len(parts), len(lambdas))
            if grid.automatic and value < (1 - EXPLAINED) * self.start.null_value:
                break
        order = grid.order(lambdas[: len(parts)])
        models, lambdas = Models.join(parts).take(order), lambdas[: len(parts)][order]
        path = self.wrap(models, lambdas)
        if history:
            path.context.extras["history"] = np.array(objectives)
            path = path.take(slice(None), history_spans=np.array(spans)[order])
        return path

    def wrap(self, models: Models, lambdas: Floats) -> Path:
        problem = self.problem
        context = make_context(problem, "ista_path", "lambdas", self.start.null_value)
        facts: dict[str, Any] = {"df": problem.parameters(models.sizes)}
        unshrunk = None
        if not self.implicit:
            facts = degrees_of_freedom(problem, context, models, self.penalty, lambdas)
            unshrunk = (models.coefs != 0) & ((lambdas == 0) | (self.kind == "l0"))[:, None, None]
        elif self.kind == "l2":  # the trace would take a product for every column
            facts["df"] *= np.nan
        converged = convergence(problem, models, self.tol, unshrunk)
        return make_path(
            problem, context, models, lambdas=lambdas, kkt=models.kkt, converged=converged, **facts
        )
