"""Linear algebra that SciPy would do while holding the GIL, and so deaf to Ctrl-C."""

from __future__ import annotations

import numpy as np
from scipy.linalg import lapack

from regpath._types import Floats

BRIEF = 1500  # rows of a triangle that LAPACK inverts in a tenth of a second


def inverse_of_lower(lower: Floats) -> Floats:
    """The inverse of a lower triangle, by halves."""
    if len(lower) <= BRIEF:
        return lapack.dtrtri(lower, lower=True)[0]
    half, out = len(lower) // 2, np.zeros(lower.shape)
    first = out[:half, :half] = inverse_of_lower(lower[:half, :half])
    second = out[half:, half:] = inverse_of_lower(lower[half:, half:])
    out[half:, :half] = -second @ (lower[half:, :half] @ first)
    return out
