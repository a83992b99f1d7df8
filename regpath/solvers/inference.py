"""The unpenalised fit on all independent columns, and its covariance."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.linalg import helmert

from regpath._linalg import factorise, product
from regpath._runtime import checkpoint
from regpath._types import Floats, Indices
from regpath.data.design import spans
from regpath.data.problem import Problem
from regpath.data.rows import DesignProblem, RowProblem
from regpath.solvers.models import Models
from regpath.solvers.recovery import fit_or_recover
from regpath.solvers.triangular import (
    BLOCK,
    independent,
    independent_root,
    pivoted_cholesky,
    row_blocks,
    triangle,
)
from regpath.solvers.unpenalised import Supports

FLAT = 1e-15  # share of the largest curvature that rounding error leaves in any direction
LEAST_STEPS = 16  # to a pass over X: more use more memory, and fewer more passes


class Estimate(NamedTuple):
    """One model. `root @ root.T` is the inverse of its information per unit of weight.

    The rows of `root` are the kernels' coordinates, after any intercept's.
    """

    problem: Problem
    models: Models
    root: Floats
    null_value: float

    def steps(self) -> Floats:
        """The root of the inverse of the whole information, as (terms, width, steps)."""
        terms = self.problem.intercept + len(self.models.picks)
        shape = terms, self.problem.width, self.root.shape[1]
        return self.root.reshape(shape) / np.sqrt(self.problem.weight)

    def standard_errors(self, dispersion: float) -> Floats:
        """In the caller's units, (terms, width) with the intercept first."""
        lead, scaling, kept = int(self.problem.intercept), self.problem.scaling, self.models.picks
        steps = self.steps()
        steps[lead:] *= scaling.factor[kept, None, None]
        steps[:lead] -= np.tensordot(scaling.center[kept], steps[lead:], 1)
        return np.linalg.norm(steps, axis=2) * np.sqrt(max(dispersion, 0))


class Whitened:
    """The `Directions` of an estimate."""

    def __init__(self, problem: RowProblem, estimate: Estimate) -> None:
        self.problem, self.picks = problem, estimate.models.picks
        steps, lead = estimate.steps(), int(problem.intercept)
        self.levels, self.slopes = steps[:lead].sum(axis=0), steps[lead:]

    def by_rows(self) -> Iterator[tuple[slice, Floats]]:
        problem = self.problem
        slopes = self.slopes.reshape(len(self.picks), self.levels.size)
        for part, block in row_blocks(problem, self.picks, problem.width**2):
            changes = product(block[:, problem.lead :], slopes)
            yield part, changes.reshape(len(block), *self.levels.shape) + self.levels

    def by_steps(self) -> Iterator[Floats]:
        design, scaling = self.problem.design.take(self.picks), self.problem.scaling
        for part in spans(self.levels.shape[1], max(BLOCK // design.n, LEAST_STEPS)):
            checkpoint()
            coefs = self.slopes[:, 0, part].T * scaling.factor[self.picks]
            yield design.multiply(coefs, scaling.center[self.picks]) + self.levels[0, part, None]


def predictor(problem: DesignProblem, models: Models) -> Floats:
    """The linear predictor of the only model: (n,), or (n, width) if there are several."""
    eta = problem.linear(*models[:3])[0]
    return eta if problem.width == 1 else eta.reshape(problem.width, -1).T


def least_squares(problem: Problem) -> Estimate:
    kept, short = independent_root(problem)
    basis, upper = factorise(np.linalg.qr, short[:, :-1])
    signal = basis.T @ short[:, -1]
    value = np.sum((short[:, -1] - basis @ signal) ** 2) / 2
    coefs = factorise(np.linalg.solve, upper, signal)[None, :, None]
    models = Models(kept, coefs, np.zeros((1, 1)), np.array([value]), np.zeros(1))
    root = np.eye(problem.intercept + len(kept))
    root[problem.intercept :, problem.intercept :] = factorise(np.linalg.inv, upper)
    return Estimate(problem, models, root, problem.response_variance / 2)


def maximum_likelihood(problem: Problem) -> Estimate:
    kept = independent_root(problem)[0]
    supports = Supports(problem, kept)
    if not problem.family.has_intercept and len(known := identified(supports)) < len(kept):
        kept = kept[known]
        supports = Supports(problem, kept)
    models = fit_or_recover(supports, np.ones((1, len(kept), problem.width), bool))
    if problem.width > 1:  # a constant added to every class changes nothing
        models = models._replace(coefs=models.coefs - models.coefs.mean(axis=2, keepdims=True))
    if problem.family.diagonal and isinstance(problem, DesignProblem):
        root = expected_root(problem, models)
    else:
        root = observed_root(supports, models.point(0, kept, problem.lead))
    return Estimate(problem, models, root, supports.null_value)


def identified(supports: Supports) -> Indices:
    """Cox compares rows only within risk sets, so a column can be aliased there alone."""
    hessian = supports.objective.derivatives(supports.null, np.arange(len(supports.null)))[2]
    lower, pivots = pivoted_cholesky(hessian)
    return independent(factorise(np.linalg.solve, lower, hessian[pivots]))


def expected_root(problem: DesignProblem, models: Models) -> Floats:
    """From the weighted least squares of one more step of Fisher scoring."""
    eta, picks = predictor(problem, models), models.picks
    shares = problem.family.working_weights(problem.y, problem.weights, eta) / problem.weight
    if isinstance(problem, RowProblem):
        upper = triangle(problem, picks, shares, np.zeros(len(eta)))[:, :-1]
        return factorise(np.linalg.pinv, upper, 1e-15)
    return inverse_root(streamed_products(problem, picks, shares))


def streamed_products(problem: DesignProblem, picks: Indices, shares: Floats) -> Floats:
    """Z' diag(shares) Z, where Z is any intercept and the standardised columns."""
    lead, center, factor = problem.lead, problem.scaling.center, problem.scaling.factor[picks]
    design = problem.design.take(picks)
    moments = design.second_moments(np.zeros(design.n), shares).without_last()
    means = np.append(np.ones(lead), (moments.origin - center[picks] + moments.gap) * factor)
    products = np.outer(means, means)
    products[lead:, lead:] += moments.covariance * np.outer(factor, factor)
    return moments.weight * products


def observed_root(supports: Supports, point: Floats) -> Floats:
    """With several classes, only their contrasts are estimated."""
    hessian = supports.objective.derivatives(point, np.arange(len(point)))[2]
    width = supports.problem.width
    contrasts = np.kron(np.eye(len(point) // width), helmert(width).T if width > 1 else 1)
    return product(contrasts, inverse_root(product(product(contrasts.T, hessian), contrasts)))


def inverse_root(information: Floats) -> Floats:
    values, vectors = factorise(np.linalg.eigh, information)
    return vectors / np.sqrt(np.maximum(values, FLAT * values.max(initial=FLAT)))
