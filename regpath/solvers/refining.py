"""Iterative refinement, on the rows, of least-squares models that came from their Gram matrix."""

from __future__ import annotations

import numpy as np

from regpath._newton import Newton
from regpath._objective import GramObjective
from regpath._types import Floats, Mask
from regpath.data.problem import GramProblem, Problem
from regpath.data.rows import RowProblem
from regpath.solvers.models import Models
from regpath.solvers.penalty import ElasticNet
from regpath.solvers.triangular import factorise, triangle

# A generous bound on a Gram matrix's error in a gradient, relative to the terms that cancel in it.
GRAM_ERROR = 64 * np.finfo(float).eps
# The l1 norm, in deviations of y, up to which normal equations give fitted values to about 1e-11.
CANCELLING = 300


def refine(
    rows: RowProblem, penalty: ElasticNet, lambdas: Floats, models: Models, tol: float
) -> Models:
    """Solve again the models whose tolerance is finer than the matrix, as at lambda 0.

    The error of each one's gradient is measured on the rows and moved into Z'y.
    """
    gram, rough = penalty.problem, too_fine(penalty, lambdas, models, tol)
    assert isinstance(gram, GramProblem)
    if not rough:
        return models

    picks = np.arange(rows.p)
    points = np.zeros((len(lambdas), rows.p))
    points[:, models.picks] = models.coefs[:, :, 0]
    rows, factor = rows.like(), gram.scaling.factor
    rows.scaling = gram.scaling
    products, values, kkt = gram.products.copy(), models.values.copy(), models.kkt.copy()
    objective = GramObjective(products, gram.index, factor, gram.response)
    newton = Newton(objective, penalty.kernel(picks, rows.p, tol))
    for m in rough:
        values[m], gradient = on_rows(rows, points[m])
        error = objective.at(points[m])[1] - gradient
        products[gram.response, gram.index] += error / (factor + (factor == 0))
        points[m], *_, kkt[m] = newton.fit(lambdas[m], points[m], picks)
    return Models.join([Models.unpack(gram, picks, points, values, kkt)])


def refit_by_qr(rows: RowProblem, solved: Problem, models: Models, members: Mask) -> None:
    """Redo, in place, the unpenalised fits of `solved` whose nearly dependent columns cancel."""
    norms = np.abs(models.coefs).sum(axis=(1, 2))
    rough = (norms > CANCELLING * solved.response_variance**0.5).nonzero()[0]
    if not rough.size:
        return
    rows = rows.like()
    rows.scaling = solved.scaling
    upper = triangle(rows, models.picks, rows.weights / rows.weight, rows.target[0])
    for m in rough:
        columns = upper[:, :-1][:, members[m]]
        coefs = factorise(np.linalg.lstsq, columns, upper[:, -1], rcond=None)[0]
        models.coefs[m, members[m], 0] = coefs
        models.values[m] = np.sum((upper[:, -1] - columns @ coefs) ** 2) / 2


def too_fine(penalty: ElasticNet, lambdas: Floats, models: Models, tol: float) -> list[int]:
    """The models whose tolerance is within the Gram matrix's error."""
    sizes, spread = np.abs(models.coefs[:, :, 0]), penalty.problem.response_variance**0.5
    least = tol * penalty.smallest * penalty.units.min(initial=1)
    if least * penalty.l1_ratio * lambdas.min() >= GRAM_ERROR * (spread + sizes.sum()):
        return []
    largest = (sizes * penalty.units[models.picks]).max(axis=1, initial=0)
    allowed = least * lambdas * (penalty.l1_ratio + penalty.l2_ratio * largest)
    errors = GRAM_ERROR * (spread + sizes.sum(axis=1))
    return ((allowed < errors) & (largest > 0)).nonzero()[0].tolist()


def on_rows(rows: RowProblem, point: Floats) -> tuple[float, Floats]:
    """The loss and its gradient, with no copy of X."""
    design, scaling = rows.design, rows.scaling
    if design.sparse:
        return rows.objective(np.arange(rows.p)).at(point)
    errors = design.multiply(point[None] * scaling.factor, scaling.center) - rows.target[0]
    weighted = errors * rows.weights / rows.weight
    return float(np.vdot(errors, weighted)) / 2, design.project(weighted, scaling)[0]
