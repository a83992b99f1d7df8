"""Dense linear algebra that Ctrl-C need not wait for."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from regpath._runtime import interruptible
from regpath._types import Floats


def factorise(function: Callable[..., Any], matrix: Floats, *args: Any, **options: Any) -> Any:
    """Call a function that takes about as long as a decomposition of its first argument."""
    return interruptible(10.0 * matrix.size * min(matrix.shape), function, matrix, *args, **options)


def product(left: Floats, right: Floats) -> Floats:
    return interruptible(2.0 * len(left) * right.size, np.matmul, left, right)


def orthonormal_basis(columns: Floats, least: float) -> Floats:
    """Of their span, less the directions that are weaker than `least` times the strongest."""
    if not columns.size:
        return columns
    left, singular, _ = factorise(np.linalg.svd, columns, full_matrices=False)
    return left[:, singular > least * singular[0]]


def reciprocal(values: Floats) -> Floats:
    """1 / x for values that are not negative, with 0 for 0."""
    return (values > 0) / (values + (values == 0))
