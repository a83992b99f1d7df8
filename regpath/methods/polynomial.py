"""Polynomials of rising degree in one predictor."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from regpath._options import whole_number
from regpath._runtime import running
from regpath._types import Data, Floats, Selection
from regpath.data.building import make_problem, require_one_predictor, require_rows
from regpath.data.dense import Dense
from regpath.data.rows import RowProblem
from regpath.data.schema import Schema, Source
from regpath.families import Family
from regpath.families.influence import of_single_rows
from regpath.methods.wrapping import convergence, make_context, make_path
from regpath.results.basis import Basis
from regpath.results.path import Path
from regpath.solvers import unpenalised
from regpath.solvers.models import Models
from regpath.solvers.recovery import fit_or_recover
from regpath.solvers.triangular import row_blocks


def polynomial_path(
    X: Data,
    y: Data = None,
    *,
    max_degree: int = 10,
    family: str | Family = "gaussian",
    weights: ArrayLike | None = None,
    offset: ArrayLike | None = None,
    intercept: bool = True,
    standardize: bool = True,
    columns: Selection | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Path:
    """Unpenalised polynomials of degree 0 to `max_degree`, or as high as x's values allow.

    `coefs` holds the coefficients of x, x^2, ... Fitting and `predict` use an orthogonal basis,
    and stay accurate where those would not. Cox's risks are relative to the mean log risk of the
    rows fitted. The other options are those of `enet_path`.

    Examples
    --------
    >>> import numpy as np, regpath as rp
    >>> x = np.linspace(-1, 1, 200)
    >>> y = x**3 + 0.1 * np.random.default_rng(0).normal(size=200)
    >>> rp.polynomial_path(x, y).select("bic").degree
    3
    """
    max_degree = whole_number(max_degree, "max_degree")
    problem = require_rows(
        make_problem(
            X, y, family, weights, offset, intercept, standardize, columns, penalised=False
        ),
        "polynomial_path",
    )
    require_one_predictor(problem, "polynomial_path")
    if problem.p != 1:
        raise ValueError(f"polynomial_path takes one predictor, and X has {problem.p} columns.")
    with running("polynomial_path", problem.work * max_degree, n_jobs, progress):
        return solve(problem, max_degree)


def solve(given: RowProblem, max_degree: int) -> Path:
    x, constant = given.design.dense()[:, 0], int(given.centred)
    given.design.check(np.array([x @ x]))
    shares = given.weights / given.weight
    max_degree *= bool(x[shares > 0].any())
    basis = Basis.fit(
        given.schema, int(given.positions[0]), x, shares, max_degree + constant, given.centred
    )
    terms = basis.evaluate(x)[:, constant : constant + max_degree]
    top, name = terms.shape[1], basis.name
    schema = Schema.of([Source(f"{name}^{k}" if k > 1 else name) for k in range(1, top + 1)])
    problem = given.like(design=Dense(np.asfortranarray(terms), schema))

    degrees, picks = np.arange(top + 1), np.arange(top)
    nested = (picks < degrees[:, None])[:, :, None]
    supports = unpenalised.Supports(problem, picks)
    models = fit_or_recover(supports, nested)
    facts: dict[str, Any] = {
        "degrees": degrees,
        "sizes": degrees,
        "df": problem.parameters(degrees),
        "converged": convergence(problem, models, unpenalised.TOL, nested),
    }
    if problem.gaussian:
        facts["press"] = press(problem, models)
    context = make_context(problem, "polynomial_path", "degrees", supports.null_value)
    return in_powers(make_path(problem, context, models, **facts), basis, constant)


def in_powers(orthogonal: Path, basis: Basis, constant: int) -> Path:
    """The same models with coefficients of x, x^2, ..., and those of the basis to predict by."""
    context, top = orthogonal.context, len(orthogonal) - 1
    basis_coefs = np.zeros((top + 1, len(basis.recurrence)))
    basis_coefs[:, :constant] = orthogonal.levels
    basis_coefs[:, constant : constant + top] = orthogonal.coefs
    with np.errstate(over="ignore", invalid="ignore"):
        powers = basis_coefs @ basis.powers()
    if not np.isfinite(powers).all():
        raise ValueError(f"The coefficients of {basis.name}'s powers overflow; rescale it.")
    context = replace(context, scales=np.ones(top), extras=context.extras | basis.extras())
    levels = powers[:, :1] * context.intercept
    facts = {**orthogonal.facts, "basis_coefs": basis_coefs}
    return Path(context, orthogonal.used, powers[:, 1 : top + 1, None], levels, facts)


def press(problem: RowProblem, models: Models) -> Floats:
    """On orthonormal terms, each degree adds its term's square to a row's leverage."""
    total = np.zeros(len(models.coefs))
    for part, terms in row_blocks(problem, models.picks):
        weights = problem.weights[part]
        squares = np.vstack([np.full(len(terms), float(problem.intercept)), terms.T**2])
        leverages = np.cumsum(squares, axis=0) * weights / problem.weight
        errors = weights * (problem.target[0][part] - models.coefs[:, :, 0] @ terms.T) ** 2
        total += [of_single_rows(*rows).press for rows in zip(errors, leverages, strict=True)]
    return total
