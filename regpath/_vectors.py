"""Read a caller's per-row values (responses, weights, offsets, labels) and check them."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from regpath._types import Floats, Mask


def as_array(values: Any, name: str) -> NDArray[Any]:
    """An array with no masked entries; a single column becomes a vector."""
    if isinstance(values, np.ma.MaskedArray):
        reject(np.ma.getmaskarray(values), name, "is masked")
    array = np.asarray(values)
    return array[:, 0] if array.ndim == 2 and array.shape[1] == 1 else array


def reject(
    bad: Mask, name: str, fault: str, values: NDArray[Any] | None = None, advice: str = ""
) -> None:
    """Raise for the first row that is marked bad."""
    if bad.any():
        place = tuple(np.argwhere(np.atleast_1d(bad))[0])
        shown = "" if values is None else f" ({np.atleast_1d(values)[place]})"
        raise ValueError(f"{name} {fault} in row {place[0]}{shown}. {advice}".strip())


def is_missing(value: Any) -> bool:
    """None, NaN, NaT and pandas' NA, the last of which does not even compare to a bool."""
    return value is None or not isinstance(same := value == value, bool | np.bool_) or not same


def to_floats(array: NDArray[Any]) -> Floats:
    """Numbers as float64, with NaN for whatever is missing or is not a real number."""
    if array.dtype.kind in "biuf":
        return np.asarray(array, dtype=float)

    def convert(value: Any) -> float:
        try:
            return np.nan if isinstance(value, str | bytes) else float(value)
        except (TypeError, ValueError):
            return np.nan

    return np.vectorize(convert, otypes=[float])(array.astype(object))


def numbers(values: Any, name: str) -> Floats:
    """Finite float64 values, contiguous."""
    array = as_array(values, name)
    floats = np.ascontiguousarray(to_floats(array))
    reject(
        ~np.isfinite(floats),
        name,
        "is missing, infinite or not a number",
        array,
        "Drop or fill in such rows first.",
    )
    return floats


def labels(values: Any, name: str) -> NDArray[Any]:
    """One label per row, none missing, all text or all numbers."""
    array = as_array(values, name)
    if array.dtype.kind == "U" and isinstance(values, list | tuple):
        array = as_array(np.array(values, dtype=object), name)  # or NaN would become "nan"
    if array.ndim != 1 or not array.size:
        raise ValueError(f"{name} must have one value per row; got shape {array.shape}.")
    if array.dtype == object:
        reject(np.array([is_missing(value) for value in array], dtype=bool), name, "is missing")
        array = np.array(array.tolist())
    if array.dtype.kind == "f":
        reject(~np.isfinite(array), name, "is missing or infinite", array)
    return array


def check_rows(array: Any, name: str, n: int, width: int = 1) -> None:
    expected = (n,) if width == 1 else (n, width)
    if array.shape != expected:
        raise ValueError(f"{name} must have shape {expected} to match X; got {array.shape}.")


def read_weights(weights: Any, n: int) -> Floats:
    if weights is None:
        return np.ones(n)
    array = numbers(weights, "weights")
    check_rows(array, "weights", n)
    reject(array < 0, "weights", "is negative", array)
    if not array.any():
        raise ValueError("weights are all zero; at least one row needs a positive weight.")
    return array


def read_offset(offset: Any, n: int, width: int) -> Floats:
    """The offset as (width, n)."""
    if offset is None:
        return np.zeros((width, n))
    array = numbers(offset, "offset")
    check_rows(array, "offset", n, width)
    return np.ascontiguousarray(array.reshape(n, width).T)
