"""A 16-bit copy of X, a quarter of its size, that rules most columns out of a model."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from regpath._runtime import parallel, thread_count
from regpath._simd import vectorised
from regpath._types import Floats
from regpath.data.design import Scaling, Survey

scan = vectorised("_scan")


class Rounded:
    """Column j of X - center is units[j] * (entries[j] + e), with no entry of e beyond 1/2."""

    def __init__(self, n: int, center: Floats) -> None:
        self.center, self.units = center, np.empty(len(center))
        self.entries = padded(len(center), n)
        # By Cauchy and Schwarz, on the rounding errors of both factors.
        self.error = scan.LENGTH * math.sqrt(n) + n / 4

    def fill(self, strip: slice, block: Floats) -> None:
        scan.round_columns(block, self.center[strip], self.entries[strip], self.units[strip])

    def survey(self, vectors: Floats, scaling: Scaling) -> Survey:
        (m, n), p = vectors.shape, len(self.units)
        entries, row_units = padded(m, n), np.empty(m)
        scan.round_columns(vectors.T, np.zeros(n + m), entries, row_units)
        units, out = self.units * scaling.factor, np.empty((m, p))
        width = -(-p // (4 * thread_count())) * 4

        def multiply(start: int) -> None:
            part = slice(start, start + width)
            scan.integer_products(self.entries[part], units[part], entries, row_units, out[:, part])

        for _ in parallel(multiply, range(0, p, width)):
            pass
        error = units * self.error
        if scaling.center is not self.center:
            # Residuals sum to almost 0 wherever columns are centred, so this term is only bounded.
            drift = np.max(np.abs(vectors.sum(axis=1)) / (row_units + (row_units == 0)))
            error += drift * np.abs(scaling.center - self.center) * scaling.factor
        return Survey(out, row_units, error)


def padded(rows: int, length: int) -> NDArray[np.int16]:
    """Zeros in whole tiles, each row beginning on a cache line."""
    rows, length = -(-rows // 4) * 4, -(-length // 32) * 32
    memory = np.zeros(rows * length + 32, np.int16)
    start = -memory.__array_interface__["data"][0] % 64 // 2
    return memory[start : start + rows * length].reshape(rows, length)
