"""One unpenalised fit, with standard errors and diagnostics."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from regpath._runtime import running
from regpath._types import Data, Selection
from regpath._vectors import numbers
from regpath.data.building import make_problem, require_rows
from regpath.data.dense import Dense
from regpath.data.gram import Gram
from regpath.data.problem import Problem
from regpath.data.rows import RowProblem
from regpath.families import Family
from regpath.families.base import counted
from regpath.methods.wrapping import convergence, make_context, make_path
from regpath.results.basis import Basis
from regpath.results.fit import Fit
from regpath.results.path import Path
from regpath.results.regression import Regression
from regpath.solvers import unpenalised
from regpath.solvers.dispersion import pearson_dispersion
from regpath.solvers.inference import (
    Estimate,
    Whitened,
    least_squares,
    maximum_likelihood,
    predictor,
)
from regpath.solvers.models import Models


def regress(
    X: Data,
    y: Data = None,
    *,
    family: str | Family = "gaussian",
    columns: Selection | None = None,
    weights: ArrayLike | None = None,
    offset: ArrayLike | None = None,
    intercept: bool = True,
    standardize: bool = True,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Regression:
    """Fit one model with no penalty, as R's `lm`, `glm` and `coxph` do.

    A column that depends on earlier ones gets the coefficient 0 and is named in `aliased`. If the
    same rows were used to choose the columns, the p-values and intervals are optimistic. The
    options are those of `enet_path`; `standardize` only sets `scales`.

    Examples
    --------
    >>> import regpath as rp
    >>> X, y, _ = rp.simulate(100, 3)
    >>> fit = rp.regress(X, y)
    >>> round(float(fit.leverage.sum()), 6)
    4.0
    """
    problem = make_problem(
        X, y, family, weights, offset, intercept, standardize, columns, penalised=False
    )
    with running("regress", problem.work, n_jobs, progress, threaded_blas=True):
        return Regression(solve(problem))


def refit(fit: Fit, X: Data, y: Data, weights: Any, offset: Any) -> Regression:
    context = fit.path.context
    for name, used, given in (
        ("weights", context.weighted, weights),
        ("offset", context.has_offset, offset),
    ):
        if used and given is None and y is not None:
            raise ValueError(f"This fit used {name}, so its refit needs them too: pass {name}=.")
    basis = Basis.of(context) if "basis" in context.extras else None
    schema = basis.schema if basis else context.schema
    columns = [basis.position] if basis else support_in(X, fit)
    problem = make_problem(
        X, y, fit.family, weights, offset, context.intercept, True, columns, schema=schema
    )
    with running("refit", problem.work, threaded_blas=True):
        if basis:
            return Regression(on_basis(require_rows(problem, "refit"), basis, fit.size))
        return Regression(solve(problem))


def support_in(X: Data, fit: Fit) -> Selection:
    """A `Gram` may hold the fit's columns in other places, if both have names."""
    schema = fit.path.context.schema
    if isinstance(X, Gram) and X.schema.names != schema.names:
        if X.schema.sources and schema.sources:
            return fit.selected
        if X.schema.width != schema.width:
            raise ValueError(f"X has {X.schema.width} columns, but the fit has {schema.width}.")
    return fit.support


def on_basis(problem: RowProblem, basis: Basis, degree: int) -> Path:
    """A polynomial on its orthogonal terms, since raw powers would be too collinear."""
    constant = int(problem.centred)
    terms = np.asfortranarray(basis.evaluate(numbers(problem.design.dense(), "X"))[:, constant:])
    design = Dense(terms, basis.term_schema(terms.shape[1])).take(np.arange(degree))
    path = solve(problem.like(design=design))
    path.context.extras.update(basis.extras())
    return path.take([0], basis_coefs=np.column_stack([path.levels[:, :constant], path.coefs]))


def solve(problem: Problem) -> Path:
    estimate = least_squares(problem) if problem.gaussian else maximum_likelihood(problem)
    models, kept = estimate.models, estimate.models.picks
    df = int(problem.parameters(len(kept)))
    dispersion = 1.0
    if problem.family.free_dispersion:
        dispersion = pearson_dispersion(problem, models, len(kept))
    facts: dict[str, Any] = {
        "converged": problem.gaussian or is_finite_optimum(problem, models),
        "std_errors": estimate.standard_errors(dispersion),
        "df": float(df),
        "sizes": len(kept),
        "members": np.ones(len(kept), bool),
    }
    if isinstance(problem, RowProblem):
        facts |= diagnostics(problem, estimate, df * dispersion)

    null_value = estimate.null_value
    context = make_context(problem, "regress", "sizes", null_value, partial(float, dispersion))
    aliased = np.delete(problem.positions, kept)
    context.extras.update(aliased=aliased, residual_df=problem.count - df)
    return make_path(problem, context, models, **{k: np.asarray(v)[None] for k, v in facts.items()})


def is_finite_optimum(problem: Problem, models: Models) -> bool:
    return convergence(problem, models, unpenalised.TOL, np.ones(models.coefs.shape, bool))[0]


def diagnostics(problem: RowProblem, estimate: Estimate, cooks_unit: float) -> dict[str, Any]:
    family, eta = problem.family, predictor(problem, estimate.models)
    rows = problem.target[0], problem.weights, eta
    influence = family.influence(*rows, Whitened(problem, estimate))
    residuals = family.residuals(*rows)
    with np.errstate(all="ignore"):  # of a fit that is saturated, or not finite and warned of
        facts = {
            "fitted": problem.y - residuals if problem.gaussian else family.mean(eta),
            "residuals": residuals,
            "leverage": influence.leverage,
            "cooks_distance": influence.displacement / cooks_unit,
            "press": influence.press,
        }
        if family.diagonal and not problem.gaussian:
            information = family.information(problem.y, counted(eta, problem.weights))
            if (information > 0).all():
                facts["pearson_residuals"] = np.sign(residuals) * np.sqrt(family.pearson(*rows))
    return facts
