"""Iterative refinement, on the rows, of least-squares models that came from their Gram matrix."""

from __future__ import annotations

import numpy as np

from regpath._linalg import factorise, reciprocal
from regpath._newton import Newton
from regpath._objective import GramObjective
from regpath._types import Floats, Mask
from regpath.data.problem import GramProblem, Problem
from regpath.data.rows import RowProblem
from regpath.solvers.models import Models
from regpath.solvers.penalty import ElasticNet
from regpath.solvers.triangular import row_blocks, triangle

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
    factor = gram.scaling.factor
    products, values, kkt = gram.products.copy(), models.values.copy(), models.kkt.copy()
    objective = GramObjective(products, gram.index, factor, gram.response)
    newton = Newton(objective, penalty.kernel(picks, rows.p, tol))
    values[rough], gradients = loss_of_rows(rows.scaled_like(gram), points[rough])
    for m, gradient in zip(rough, gradients, strict=True):
        error = objective.at(points[m])[1] - gradient
        products[gram.response, gram.index] += error * reciprocal(factor)
        points[m], *_, kkt[m] = newton.fit(lambdas[m], points[m], picks)
    return Models.join([Models.unpack(gram, picks, points, values, kkt)])


def refit_by_qr(rows: RowProblem, solved: Problem, models: Models, members: Mask) -> None:
    """Redo, in place, the unpenalised fits of `solved` whose nearly dependent columns cancel."""
    norms = np.abs(models.coefs).sum(axis=(1, 2))
    rough = (norms > CANCELLING * solved.response_variance**0.5).nonzero()[0]
    if not rough.size:
        return
    rows = rows.scaled_like(solved)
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


def loss_of_rows(rows: RowProblem, coefs: Floats) -> tuple[Floats, Floats]:
    """The losses of some least-squares models (m, p), and their gradients, with no copy of X."""
    picks = np.arange(rows.p)
    if rows.design.sparse:
        values, gradients = map(np.array, zip(*map(rows.objective(picks).at, coefs), strict=True))
        return values, gradients
    values, gradients = np.zeros(len(coefs)), np.zeros(coefs.shape)
    for part, block in row_blocks(rows, picks):
        errors = coefs @ block.T - rows.target[0][part]
        weighted = errors * rows.weights[part] / rows.weight
        values += np.sum(errors * weighted, axis=1) / 2
        gradients += weighted @ block
    return values, gradients
