"""Second moments that stand for both X and y in a gaussian fit."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from regpath._linalg import factorise
from regpath._options import number, whole_number
from regpath._runtime import running
from regpath._types import Data, Floats, Selection
from regpath._vectors import check_rows, numbers, read_weights
from regpath.data.moments import Moments
from regpath.data.reading import check_alignment, read, response_for
from regpath.data.schema import Schema, Source


@dataclass(frozen=True, eq=False, repr=False)
class Gram:
    """The count, means and centred second moments of some columns, one of them the response.

    Pass it as X, with no y, to any gaussian method. Two of them add, as if their rows were stacked.
    """

    moments: Moments
    schema: Schema
    response: int | None = None

    @classmethod
    def from_data(
        cls, X: Data, y: ArrayLike | None = None, weights: ArrayLike | None = None
    ) -> Gram:
        """Summarise X, and y if given, in one pass."""
        check_alignment(X, y=y, weights=weights)
        design, schema = read(X)
        response = np.zeros(design.n) if y is None else response_for(design, y)
        check_rows(response, "y", design.n)
        with running("Gram", design.n * design.p):
            moments = design.second_moments(response, read_weights(weights, design.n))
        if y is None:
            return cls(moments.without_last(), schema)
        return cls(moments, schema, schema.width)

    @classmethod
    def from_covariance(
        cls,
        S: ArrayLike,
        n: int,
        means: ArrayLike | None = None,
        names: Sequence[str] | None = None,
        *,
        ddof: float = 0,
    ) -> Gram:
        """Wrap a covariance matrix of `n` rows, whose divisor was n - `ddof`.

        Pass `ddof=1` for the output of `numpy.cov`. Choose a response with `with_response`.
        """
        names = list(getattr(S, "columns", ())) or None if names is None else list(names)
        n = whole_number(n, "n", 1)
        S = np.atleast_2d(numbers(S, "S")) * (1 - number(ddof, "ddof", 0, n - 1) / n)
        p = len(S)
        if S.shape != (p, p):
            raise ValueError(f"S must be a square matrix; got shape {S.shape}.")
        check_covariance(S)
        center = np.zeros(p) if means is None else numbers(means, "means").copy()
        if center.shape != (p,) or names is not None and len(names) != p:
            raise ValueError(f"means and names need one entry for each of the {p} columns of S.")
        schema = Schema(p) if names is None else Schema.of([Source(str(name)) for name in names])
        return cls(Moments(n, float(n), center, np.zeros(p), (S + S.T) / 2), schema)

    def with_response(self, column: Selection) -> Gram:
        """Make one column the response, with no copy. Its own coefficient is always 0."""
        found = self.schema.resolve(column, "with_response")
        if len(found) != 1:
            raise ValueError(f"with_response needs exactly one column; got {len(found)}.")
        return replace(self, response=int(found[0]))

    @property
    def count(self) -> int:
        """The rows of positive weight."""
        return self.moments.count

    @property
    def means(self) -> Floats:
        """The weighted means; y's is last, if the Gram was made with one."""
        return self.moments.means

    @property
    def covariance(self) -> Floats:
        """The centred second moments over the total weight, in the order of `means`."""
        view = self.moments.covariance.view()
        view.flags.writeable = False
        return view

    def __add__(self, other: Any) -> Gram:
        if not isinstance(other, Gram):
            return NotImplemented
        if (self.schema, self.response) != (other.schema, other.response):
            raise ValueError("Two Grams add only if they have the same columns and response.")
        return replace(self, moments=self.moments.merge(other.moments))

    def __radd__(self, other: Any) -> Gram:
        return self if isinstance(other, int) and other == 0 else NotImplemented

    def __repr__(self) -> str:
        response = "no response" if self.response is None else "a response"
        return f"Gram({self.count} rows, {self.schema.width} columns, {response})"


def check_covariance(S: Floats) -> None:
    variances = np.diag(S)
    if (variances < 0).any():
        raise ValueError(f"S has a negative variance in column {np.argmin(variances)}.")
    deviations = np.sqrt(np.where(variances > 0, variances, 1))
    correlations = S / deviations / deviations[:, None]
    if np.abs(correlations - correlations.T).max() > 1e-8:
        raise ValueError("S is not symmetric.")
    try:
        factorise(np.linalg.cholesky, correlations + 1e-8 * np.eye(len(S)))
    except np.linalg.LinAlgError:
        raise ValueError("S is not positive semidefinite, so it is no covariance.") from None
