"""One unpenalised fit, with standard errors and diagnostics."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from regpath._runtime import running
from regpath._types import Data, Floats, Indices, Selection
from regpath._vectors import numbers
from regpath.data.building import make_problem, require_rows
from regpath.data.dense import Dense
from regpath.data.gram import Gram
from regpath.data.problem import Problem
from regpath.data.rows import RowProblem
from regpath.families import Cox, Family
from regpath.methods.wrapping import convergence, make_context, make_path
from regpath.results.basis import Basis
from regpath.results.fit import Fit
from regpath.results.path import Path
from regpath.results.regression import Regression
from regpath.solvers import unpenalised
from regpath.solvers.dispersion import pivoted_cholesky
from regpath.solvers.models import Models
from regpath.solvers.triangular import independent, row_blocks, square_root, triangle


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
    columns: Any = [basis.position] if basis else fit.support
    if isinstance(X, Gram) and not basis and X.schema.names != schema.names:
        if X.schema.sources and schema.sources:
            columns = fit.selected
        elif X.schema.width != schema.width:
            raise ValueError(f"X has {X.schema.width} columns, but the fit has {schema.width}.")
    problem = make_problem(
        X, y, fit.family, weights, offset, context.intercept, True, columns, schema=schema
    )
    with running("refit", problem.work, threaded_blas=True):
        if basis:
            return Regression(on_basis(require_rows(problem, "refit"), basis, fit.size))
        return Regression(solve(problem))


def on_basis(problem: RowProblem, basis: Basis, degree: int) -> Path:
    """A polynomial on its orthogonal terms, since raw powers would be too collinear."""
    constant = int(problem.centred)
    terms = np.asfortranarray(basis.evaluate(numbers(problem.design.dense(), "X"))[:, constant:])
    design = Dense(terms, basis.term_schema(terms.shape[1])).take(np.arange(degree))
    path = solve(problem.like(design=design))
    path.context.extras.update(basis.extras())
    return path.take([0], basis_coefs=np.column_stack([path.levels[:, :constant], path.coefs]))


def solve(problem: Problem) -> Path:
    root = square_root(problem)
    kept = independent(root[:, :-1])
    if problem.gaussian:
        models, covariance, facts = least_squares(problem, kept, root)
        null_value = problem.response_variance / 2
    else:
        supports = unpenalised.Supports(problem, kept)
        if isinstance(problem.family, Cox) and len(known := identified(supports)) < len(kept):
            kept = kept[known]
            supports = unpenalised.Supports(problem, kept)
        models, covariance, facts = likelihood(problem, supports)
        null_value = supports.null_value

    df = (len(kept) + problem.intercept) * max(problem.width - 1, 1)
    pearson = facts.pop("pearson", 2 * problem.weight * models.values[0])
    dispersion = 1.0
    if problem.family.free_dispersion:
        dispersion = np.sum(pearson) / (problem.count - df) if problem.count > df else np.nan
    if "leverage" in facts:
        with np.errstate(divide="ignore", invalid="ignore"):
            errors = (
                pearson / np.where(facts["leverage"] > 1 - 1e-10, 0, 1 - facts["leverage"]) ** 2
            )
            facts["cooks_distance"] = errors * facts["leverage"] / (df * dispersion)
        facts["press"] = np.nan_to_num(errors, nan=np.inf, posinf=np.inf).sum()
    facts["std_errors"] = standard_errors(problem, kept, covariance * (dispersion / problem.weight))
    facts |= {"df": float(df), "sizes": len(kept), "members": np.ones(len(kept), bool)}

    context = make_context(problem, "regress", "sizes", null_value, partial(float, dispersion))
    aliased = np.delete(problem.positions, kept)
    context.extras.update(aliased=aliased, residual_df=problem.count - df)
    return make_path(problem, context, models, **{k: np.asarray(v)[None] for k, v in facts.items()})


def identified(supports: unpenalised.Supports) -> Indices:
    """Cox compares rows only within risk sets, so a column can be aliased there alone."""
    hessian = supports.objective.derivatives(supports.null, np.arange(len(supports.null)))[2]
    lower, pivots = pivoted_cholesky(hessian)
    return independent(np.linalg.solve(lower, hessian[pivots]))


def least_squares(problem: Problem, kept: Indices, root: Floats) -> tuple[Models, Floats, dict]:
    basis, upper = np.linalg.qr(root[:, kept])
    inverse, signal = np.linalg.inv(upper), basis.T @ root[:, -1]
    value = np.sum((root[:, -1] - basis @ signal) ** 2) / 2
    coefs = np.linalg.solve(upper, signal)[None, :, None]
    models = Models(kept, coefs, np.zeros((1, 1)), np.array([value]), np.zeros(1))
    facts: dict[str, Any] = {"converged": True}
    if isinstance(problem, RowProblem):
        residuals = problem.target[0] - problem.linear(*models[:3])[0]
        shares = problem.weights / problem.weight
        facts |= {
            "fitted": problem.y - residuals,
            "residuals": residuals,
            "pearson": problem.weights * residuals**2,
            "leverage": shares * (problem.intercept + squared_lengths(problem, kept, inverse)),
        }
    covariance = np.eye(problem.intercept + len(kept))
    covariance[problem.intercept :, problem.intercept :] = inverse @ inverse.T
    return models, covariance, facts


def likelihood(problem: Problem, supports: unpenalised.Supports) -> tuple[Models, Floats, dict]:
    family, kept = problem.family, supports.picks
    free = np.ones((1, len(kept), problem.width), bool)
    models = supports.fit(free)
    facts: dict[str, Any] = {"converged": convergence(problem, models, unpenalised.TOL, free)[0]}
    if problem.width > 1:  # a constant added to every class changes nothing
        models = models._replace(coefs=models.coefs - models.coefs.mean(axis=2, keepdims=True))
    if isinstance(problem, RowProblem):
        eta = problem.linear(*models[:3])[0]
        if problem.width == 1 and not isinstance(family, Cox):
            return models, *weighted_least_squares(problem, kept, eta, facts)
        gradient = (
            supports.residual(models.point(0, kept, problem.lead)).reshape(problem.width, -1).T
        )
        residuals = -gradient / (problem.weights + (problem.weights == 0))[:, None]
        with np.errstate(over="ignore"):  # a fit that is not finite has been warned of
            fitted = family.mean(eta.reshape(problem.width, -1).T)
        several = slice(None) if problem.width > 1 else 0
        facts |= {"fitted": fitted[:, several], "residuals": residuals[:, several]}
    point = models.point(0, kept, problem.lead)
    hessian = supports.objective.derivatives(point, np.arange(len(point)))[2]
    return models, np.linalg.pinv(hessian, 1e-13, hermitian=True), facts


def weighted_least_squares(
    problem: RowProblem, kept: Indices, eta: Floats, facts: dict[str, Any]
) -> tuple[Floats, dict]:
    """The covariance and diagnostics of the last step of Fisher scoring."""
    family, y, weights = problem.family, problem.y, problem.weights
    with np.errstate(over="ignore"):
        fitted = family.mean(eta)
    eta = np.where(weights > 0, eta, 0)  # a row that does not count can be predicted anywhere
    information = np.maximum(family.information(y, eta), 1e-300)
    shares = weights * information / problem.weight
    upper = triangle(problem, kept, shares, 0 * eta)[:, :-1]
    inverse = np.linalg.pinv(upper, 1e-15)
    loss, gradient, _ = problem.loss().rows(eta)
    deviances = np.maximum(2 * weights * (loss - family.least_loss(y)), 0)
    return inverse @ inverse.T, facts | {
        "fitted": fitted,
        "residuals": -np.sign(gradient) * np.sqrt(deviances),
        "pearson": weights * gradient**2 / information,
        "leverage": shares * squared_lengths(problem, kept, inverse),
    }


def squared_lengths(problem: RowProblem, kept: Indices, inverse: Floats) -> Floats:
    blocks = row_blocks(problem, kept)
    return np.concatenate([np.sum((block @ inverse) ** 2, axis=1) for _, block in blocks])


def standard_errors(problem: Problem, kept: Indices, covariance: Floats) -> Floats:
    """In the caller's units, (terms, width) with the intercept first."""
    lead, factor = int(problem.intercept), problem.scaling.factor[kept]
    change = np.diag(np.append(np.ones(lead), factor))
    change[:lead, lead:] = -problem.scaling.center[kept] * factor
    change = np.kron(change, np.eye(problem.width))
    variances = np.sum((change @ covariance) * change, axis=1)
    return np.sqrt(np.maximum(variances, 0)).reshape(-1, problem.width)
