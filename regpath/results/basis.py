"""Polynomials that are orthonormal over the rows of a fit."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from regpath._types import Data, Floats
from regpath.data.design import Design
from regpath.data.reading import read
from regpath.data.schema import Schema, Source
from regpath.results.context import Context, schema_from


class Basis(NamedTuple):
    """q[0] = 1, and (x - center) q[k] = sum of recurrence[j, k] q[j] over j <= k + 1.

    With no intercept, q[0] is proportional to x instead, and no polynomial has a constant.
    """

    schema: Schema  # of the caller's X
    position: int  # of the predictor in it
    center: float
    recurrence: Floats
    first: tuple[float, float]  # q[0] = first[0] + first[1] * x

    @classmethod
    def fit(
        cls, schema: Schema, position: int, x: Floats, shares: Floats, count: int, constant: bool
    ) -> Basis:
        """Up to `count` polynomials by Arnoldi's process: fewer if x has too few values."""
        center = float(shares @ x)
        first = (1.0, 0.0) if constant else (0.0, 1 / (float(shares @ x**2) ** 0.5 or 1))
        distinct = np.unique(x[(shares > 0) & (constant | (x != 0))])
        count = max(min(count, len(distinct)), 1)
        columns, recurrence = np.empty((count, len(x))), np.zeros((count, count - 1))
        columns[0] = first[0] + first[1] * x
        for k in range(count - 1):
            column = (x - center) * columns[k]
            for _ in range(2):  # twice is enough to orthogonalise to rounding error
                overlap = columns[: k + 1] @ (shares * column)
                column -= overlap @ columns[: k + 1]
                recurrence[: k + 1, k] += overlap
            recurrence[k + 1, k] = np.sqrt(shares @ column**2)
            columns[k + 1] = column / recurrence[k + 1, k]
        return cls(schema, position, center, recurrence, first)

    @classmethod
    def of(cls, context: Context) -> Basis:
        schema, *fields = context.extras["basis"]
        return cls(schema_from(*schema), *fields)

    def extras(self) -> dict[str, Any]:
        return {"basis": [[self.schema.width, self.schema.sources], *self[1:]]}

    @property
    def name(self) -> str:
        return self.schema.name(self.position)

    def term_schema(self, count: int) -> Schema:
        return Schema.of([Source(f"poly({self.name}, {k + 1})") for k in range(count)])

    def predictor(self, X: Data) -> Design:
        return read(X, self.schema)[0].take(np.array([self.position]))

    def evaluate(self, x: Floats) -> Floats:
        """Shape (len(x), polynomials)."""
        out = np.empty((len(self.recurrence), len(x)))
        out[0] = self.first[0] + self.first[1] * x
        for k, weights in enumerate(self.recurrence.T):
            product = (x - self.center) * out[k]
            out[k + 1] = (product - weights[: k + 1] @ out[: k + 1]) / weights[k + 1]
        return out.T

    def powers(self) -> Floats:
        """Each polynomial's coefficients of 1, x, x^2, ..., one polynomial to a row."""
        out = np.zeros((len(self.recurrence), len(self.recurrence) + 1))
        out[0, :2] = self.first
        for k, weights in enumerate(self.recurrence.T):
            product = np.roll(out[k], 1) - self.center * out[k]
            out[k + 1] = (product - weights[: k + 1] @ out[: k + 1]) / weights[k + 1]
        return out
