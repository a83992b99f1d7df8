"""Checks of scalar options, each with an error that names the option and its valid values."""

from __future__ import annotations

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any, TypeVar

import numpy as np

from regpath._types import Floats

T = TypeVar("T")


def one_of(value: T, name: str, valid: Collection[Any]) -> T:
    if not (isinstance(value, str | None) and value in valid):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, valid))}; got {value!r}.")
    return value


def whole_number(value: Any, name: str, least: int = 0) -> int:
    if isinstance(value, bool) or not isinstance(value, int | Integral) or value < least:
        raise ValueError(f"{name} must be an integer of at least {least}; got {value!r}.")
    return int(value)


def number(
    value: Any, name: str, low: float = 0, high: float = math.inf, *, strict: bool = False
) -> float:
    """A finite number from `low` to `high`, or with `strict` between them."""
    if not (
        isinstance(value, float | int | Real)
        and math.isfinite(value)
        and (low < float(value) < high if strict else low <= float(value) <= high)
    ):
        opening, closing = "(" if strict else "[", ")" if strict or high == math.inf else "]"
        raise ValueError(
            f"{name} must be a number in {opening}{low:g}, {high:g}{closing}; got {value!r}."
        )
    return float(value)


def flag(value: Any, name: str) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False; got {value!r}.")
    return bool(value)


def non_negative_values(values: Any, name: str) -> Floats:
    """A caller's grid, as a new array."""
    try:
        grid = np.array(values, dtype=float, ndmin=1)
    except (TypeError, ValueError):
        raise ValueError(f"{name} must be numbers; got {values!r}.") from None
    if grid.ndim != 1 or not grid.size:
        raise ValueError(f"{name} must be a number or a flat, non-empty list of numbers.")
    valid = (grid >= 0) & (grid < np.inf)
    if not valid.all():
        raise ValueError(f"{name} must be finite and at least 0; got {grid[~valid][0]}.")
    return grid
