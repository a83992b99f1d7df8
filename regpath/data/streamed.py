"""Tall data that is never held: losses and Hessians are summed a block of rows at a time."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial, reduce
from operator import add
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from regpath._cached import cached_property
from regpath._callback import CallbackObjective, row_terms
from regpath._loss import Loss
from regpath._memory import require_memory
from regpath._objective import ColumnObjective, Objective
from regpath._runtime import checkpoint, parallel
from regpath._types import Floats, Indices
from regpath.data.dense import Dense, local
from regpath.data.design import NEAR, Scaling, spans
from regpath.data.problem import GramProblem
from regpath.data.rows import DesignProblem
from regpath.families import Family

HELD = 2**20  # entries of a block that are converted or standardised at once
CACHED = 2**18  # entries that stay in cache between the two halves of a gradient


class StreamedProblem(DesignProblem):
    """For gaussian, the Gram matrix answers everything."""

    @cached_property
    def whole_gram(self) -> GramProblem:
        return super().gram()

    @cached_property
    def level(self) -> float:  # type: ignore[override]
        return self.whole_gram.level if self.gaussian else 0.0

    @property
    def response_variance(self) -> float:
        return self.whole_gram.response_variance

    def gram(self, picks: Indices | None = None) -> GramProblem:
        return self.whole_gram.gram(picks)

    def condenses(self, short: bool = False) -> bool:
        return self.gaussian

    def column_moments(self) -> tuple[Floats, Floats]:
        return self.whole_gram.column_moments() if self.gaussian else super().column_moments()

    def cross(self, picks: Indices) -> Floats:
        return self.whole_gram.cross(picks)

    def response_products(self) -> Floats:
        return self.whole_gram.response_products()

    def objective(self, picks: Indices, room: int = 0) -> Objective:
        if self.gaussian:
            return self.whole_gram.objective(picks)
        slots = self.lead + len(picks)
        require_memory(32.0 * (slots * self.width) ** 2, "The Hessian")
        loss, magnitude = StreamedLoss(self, picks), self.constants[1]
        return CallbackObjective(loss, slots, self.width, self.lead, False, magnitude)

    def total(self, function: Callable[..., Floats], picks: Indices, points: Floats) -> Floats:
        """The sum over the blocks of function(model, points, block, y, weights, offset)."""
        model = Model(self.family, self.width, self.lead, picks, self.scaling.take(picks))
        return self.over_blocks(partial(function, model, points)) / self.weight

    def over_blocks(self, function: Callable[..., Floats]) -> Floats:
        design = self.design
        assert isinstance(design, Dense)

        def part(rows: slice) -> Floats:
            checkpoint()
            vectors = self.y[rows], self.weights[rows], self.offset.T[rows]
            return function(design.block(rows, slice(None)), *vectors)

        return reduce(add, parallel(part, spans(design.n, HELD // (design.p + 1))))

    def mean_curvatures(self, picks: Indices, coefs: Floats, intercepts: Floats) -> Floats:
        points = np.concatenate([intercepts[:, None][:, : self.lead], coefs], axis=1)
        return self.total(curvatures, picks, points) / self.width


class StreamedLoss:
    """What a `CallbackObjective` asks for, each answer in one pass."""

    def __init__(self, problem: StreamedProblem, picks: Indices) -> None:
        self.problem, self.picks = problem, picks

    def evaluate(self, b: Floats) -> tuple[float, Floats, float]:
        problem = self.problem
        sums = problem.total(loss_and_gradient, self.picks, b.reshape(-1, problem.width))
        gradient, squares = np.split(sums[1:], [len(b)])
        return sums[0] - problem.constants[0] / problem.weight, gradient, squares.min() ** 0.5

    def freeze(self, b: Floats) -> float:
        problem = self.problem
        sums = problem.total(curvature_and_hessian, self.picks, b.reshape(-1, problem.width))
        self.frozen = sums[1:].reshape(len(b), len(b))
        return sums[0] / problem.width

    def hessian(self, coordinates: Indices) -> Floats:
        return self.frozen[np.ix_(coordinates, coordinates)]


class Model(NamedTuple):
    """What turns a kernel's point, (slots, width), into a block's linear predictors."""

    family: Family
    width: int
    lead: int
    picks: Indices
    scaling: Scaling

    def columns(self, block: NDArray[Any]) -> Dense:
        return local(block) if len(self.picks) == block.shape[1] else local(block).take(self.picks)

    def loss(self, y: Any, weights: Floats) -> Loss:
        return self.family.kernel(
            np.ascontiguousarray(y), np.ascontiguousarray(weights), self.width
        )

    @property
    def shift(self) -> Floats:
        """What `pieces` subtracts. Means near 0 are left to be taken off after a product."""
        return self.scaling.center * (self.scaling.distances > NEAR).any()

    def pieces(self, block: NDArray[Any]) -> Iterator[tuple[slice, Floats]]:
        design, shift = self.columns(block), self.shift
        shifted = shift.any()
        for rows in spans(design.n, max(CACHED // (design.p + 1), 64)):
            piece = design.block(rows, slice(None))
            yield rows, piece - shift if shifted else piece

    def terms(self, point: Floats) -> tuple[Floats, Floats]:
        """The coefficients of a piece's columns, (width, p), and the constants, (width, 1)."""
        coefs = point[self.lead :].T * self.scaling.factor
        level = point[: self.lead].sum(axis=0) - coefs @ (self.scaling.center - self.shift)
        return coefs, level[:, None]


def loss_and_gradient(
    model: Model, point: Floats, block: Any, y: Any, weights: Floats, offset: Floats
) -> Floats:
    """The value, the gradient, and each class's squared rounding error, from one reading."""
    (coefs, level), reach = model.terms(point), np.abs(point[model.lead :]).sum(axis=0).max()
    value, products, (totals, squares) = 0.0, np.zeros(coefs.shape), np.zeros((2, model.width))
    base = np.add(offset.T, level, order="C")
    for rows, piece in model.pieces(block):
        eta = np.add(coefs @ piece.T, base[:, rows], order="C")
        loss, residuals, noise = row_terms(model.loss(y[rows], weights[rows]), eta, reach)
        value += loss
        products += residuals @ piece
        totals += residuals.sum(axis=1)
        squares += noise
    products -= np.outer(totals, model.scaling.center - model.shift)
    gradient = (products * model.scaling.factor).T.ravel()
    return np.concatenate([[value], totals[: model.lead * model.width], gradient, squares])


def curvature_and_hessian(
    model: Model, point: Floats, block: Any, y: Any, weights: Floats, offset: Floats
) -> Floats:
    slots, out = len(point), np.zeros(1 + point.size**2)
    for rows in spans(len(y), max(HELD // slots, 1024)):
        design = model.columns(block[rows])
        storage = design.storage(slots, bool(model.lead))
        if design.p:
            design.load(storage, np.arange(model.lead, slots), np.arange(design.p), model.scaling)
        loss = model.loss(y[rows], weights[rows])
        objective = ColumnObjective(
            storage, loss, offset[rows].T.ravel(), slots, bool(model.lead), 1, 0, 1
        )
        out[1:] += objective.derivatives(point.ravel(), np.arange(point.size))[2].ravel()
        out[0] += objective.curvature * model.width
    return out


def curvatures(
    model: Model, points: Floats, block: Any, y: Any, weights: Floats, offset: Floats
) -> Floats:
    coefs, levels = map(np.array, zip(*map(model.terms, points), strict=True))
    out = np.zeros(len(points))
    for rows, piece in model.pieces(block):
        etas = np.add(coefs @ piece.T, levels + offset[rows].T, order="C")
        out += model.loss(y[rows], weights[rows]).total_curvatures(etas.reshape(len(points), -1))
    return out
