"""A 16-bit copy of X, a quarter of its size, that rules most columns out of a model."""

from __future__ import annotations

import numpy as np

from regpath._runtime import recruit
from regpath._simd import vectorised
from regpath._types import Floats
from regpath.data.design import Scaling, Survey, Surveyor

rounding = vectorised("_rounding")

DRIFT = 0.01  # a residual's sum adds to its error only beyond 1 / DRIFT of its units


class Rounded:
    """The columns less `center`, which problems with other weights can share."""

    def __init__(self, n: int, center: Floats) -> None:
        self.center, self.size = center, n * len(center)
        self.columns = rounding.RoundedColumns(n, len(center))

    def fill(self, strip: slice, block: Floats) -> None:
        self.columns.fill(strip.start, block, self.center[strip])

    def surveyor(self, weight: float, scaling: Scaling) -> Surveyor:
        factor = scaling.factor / weight
        units = self.columns.units * factor
        # Residuals sum to almost 0 wherever columns are centred, so another center is only error.
        shifts = np.abs(scaling.center - self.center) * factor
        error, drift = units * self.columns.error + shifts / DRIFT, DRIFT * bool(shifts.any())

        def survey(vectors: Floats) -> Survey:
            recruit(self.size / 8)
            gradients, sizes = self.columns.products(vectors, units, drift)
            return Survey(gradients, sizes, error)

        return survey
