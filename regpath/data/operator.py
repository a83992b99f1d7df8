"""An X that exists only as products with vectors."""

from __future__ import annotations

from typing import Any

import numpy as np

from regpath._callback import CallbackObjective, row_terms
from regpath._memory import require_memory
from regpath._types import Floats, Indices
from regpath.data.dense import Dense
from regpath.data.design import Design, Scaling
from regpath.data.moments import Moments
from regpath.data.rows import RowProblem
from regpath.data.schema import Schema


class Operator(Design):
    """A SciPy `LinearOperator`. Its columns' norms are unknown, so all count as the mean one."""

    def __init__(self, operator: Any, schema: Schema, positions: Indices | None = None) -> None:
        super().__init__(schema, positions)
        self.operator, self.n = operator, operator.shape[0]

    def take(self, picks: Indices) -> Operator:
        return Operator(self.operator, self.schema, self.positions[picks])

    def in_memory(self) -> Dense:
        return Dense(self.gather(), self.schema, self.positions)

    def rows(self, rows: Indices) -> Dense:
        return self.in_memory().rows(rows)

    def gather(self) -> Floats:
        require_memory(8.0 * self.p * (self.n + self.schema.width), "A copy of the operator")
        return self.multiply(np.eye(self.p)).T

    def column_moments(self, weights: Floats) -> tuple[Floats, Floats]:
        shares = weights / weights.sum()
        mean = self.transposed(shares)
        probes = np.random.default_rng(0).choice([-1.0, 1.0], (4, self.p))
        variance = np.mean(self.multiply(probes, mean) ** 2 @ shares) / max(self.p, 1)
        if not np.isfinite(variance):
            raise ValueError("The operator X returned NaN or infinity.")
        return mean, np.full(self.p, variance)

    def second_moments(self, y: Floats, weights: Floats) -> Moments:
        return self.in_memory().second_moments(y, weights)

    def transposed(self, vector: Floats) -> Floats:
        return np.asarray(self.operator.rmatvec(vector), float).ravel()[self.positions]

    def correlate(self, vectors: Floats, scaling: Scaling) -> Floats:
        products = [self.transposed(vector) - vector.sum() * scaling.center for vector in vectors]
        return np.array(products) * scaling.factor

    def multiply(self, coefs: Floats, center: Floats | None = None) -> Floats:
        out, whole = np.empty((len(coefs), self.n)), np.zeros(self.schema.width)
        for row, coef in zip(out, coefs, strict=True):
            whole[self.positions] = coef
            row[:] = np.ravel(self.operator.matvec(whole))
        return out if center is None else out - (coefs @ center)[:, None]

    def load(self, storage: Any, slots: Indices, picks: Indices, scaling: Scaling) -> None:
        self.take(picks).in_memory().load(
            storage, slots, np.arange(len(picks)), scaling.take(picks)
        )


class OperatorLoss:
    """A problem's loss over all its columns, with a Hessian for the intercept alone."""

    def __init__(self, problem: RowProblem) -> None:
        self.problem, self.loss = problem, problem.loss()

    def objective(self) -> CallbackObjective:
        problem = self.problem
        slots, magnitude = problem.lead + problem.p, problem.constants[1]
        return CallbackObjective(self, slots, 1, problem.lead, problem.gaussian, magnitude)

    def eta(self, b: Floats) -> Floats:
        problem, scaling = self.problem, self.problem.scaling
        eta = problem.design.multiply(b[None, problem.lead :] * scaling.factor, scaling.center)
        return eta + problem.target[1] + b[: problem.lead].sum()

    def evaluate(self, b: Floats) -> tuple[float, Floats, float]:
        problem, reach = self.problem, np.abs(b[self.problem.lead :]).sum()
        value, residual, squares = row_terms(self.loss, self.eta(b), reach)
        gradient = problem.design.correlate(residual, problem.scaling)[0]
        gradient = np.concatenate([[residual.sum()][: problem.lead], gradient])
        noise = float(squares[0] / problem.weight) ** 0.5
        return (value - problem.constants[0]) / problem.weight, gradient / problem.weight, noise

    def freeze(self, b: Floats) -> float:
        self.curvature = float(self.loss.total_curvatures(self.eta(b))[0]) / self.problem.weight
        return self.curvature

    def hessian(self, coordinates: Indices) -> Floats:
        assert list(coordinates) == [0]
        return np.array([[self.curvature]])
