"""Shrinkage rules on their own."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from regpath._options import flag, number
from regpath._types import Floats


def soft_threshold(x: ArrayLike, threshold: ArrayLike) -> Floats:
    """Move each value towards 0 by `threshold`, stopping at 0: the proximal step of l1.

    >>> soft_threshold([-3, 0.5, 2], 1)
    array([-2.,  0.,  1.])
    """
    values, limit = np.asarray(x, float), non_negative(threshold)
    return values - np.clip(values, -limit, limit)


def hard_threshold(x: ArrayLike, threshold: ArrayLike) -> Floats:
    """Set the values no larger than `threshold` to 0: the proximal step of l0.

    >>> hard_threshold([-3, 0.5, 2], 1)
    array([-3.,  0.,  2.])
    """
    values = np.asarray(x, float)
    return np.where(np.abs(values) <= non_negative(threshold), 0.0, values)


def james_stein(
    x: ArrayLike, sigma2: float = 1.0, *, target: ArrayLike = 0.0, positive_part: bool = False
) -> Floats:
    """Shrink independent normal estimates of variance `sigma2` towards `target`.

    The factor is 1 - (p - 2) sigma2 / |x - target|^2 over the last axis, of length p >= 3.
    `positive_part` stops it at 0, which lowers the risk further.

    >>> james_stein([2, 0, 0])
    array([1.5, 0. , 0. ])
    """
    gap = np.asarray(x, float) - np.asarray(target, float)
    if not np.isfinite(gap).all():
        raise ValueError("x and target must be finite.")
    if not gap.ndim or gap.shape[-1] < 3:
        raise ValueError(f"James-Stein needs at least 3 estimates; x has shape {gap.shape}.")
    squares = np.sum(gap**2, axis=-1, keepdims=True)
    factor = 1 - (gap.shape[-1] - 2) * number(sigma2, "sigma2") / (squares + (squares == 0))
    if flag(positive_part, "positive_part"):
        factor = np.maximum(factor, 0)
    return np.asarray(target, float) + factor * gap


def non_negative(threshold: ArrayLike) -> Floats:
    limit = np.asarray(threshold, float)
    if not (limit >= 0).all():
        raise ValueError("threshold must be at least 0.")
    return limit
