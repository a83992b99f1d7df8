"""pandas, Polars and Arrow frames as numeric columns with names."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

from regpath._memory import require_memory
from regpath._types import Floats, Indices
from regpath.data.design import bad_entry
from regpath.data.schema import Schema, Source

FEW_ROWS = 20  # up to here, a text column may have a level for every row


def as_frame(X: Any) -> Any:
    """X in narwhals' wrapper, or None if it is no frame."""
    try:
        frame = nw.from_native(X, pass_through=True, allow_series=True)
    except nw.exceptions.DuplicateError:
        raise repeated_name(getattr(X, "column_names", None) or X.columns) from None
    if isinstance(frame, nw.Series):
        return frame.rename(str(frame.name or "x0")).to_frame()
    if isinstance(frame, nw.LazyFrame):
        return frame.collect()
    return frame if isinstance(frame, nw.DataFrame) else None


def repeated_name(keys: Iterable[Any]) -> ValueError:
    name = Counter(map(str, keys)).most_common(1)[0][0]
    return ValueError(f"X has more than one column named {name!r}.")


def read_frame(frame: Any, schema: Schema | None, drop_first: bool) -> tuple[NDArray[Any], Schema]:
    """The frame's columns, or those of a fit's `schema` matched by name.

    Missing values become NaN, for the design to report if their column is used.
    """
    given = frame.columns
    keys = {str(key): key for key in given}
    if len(keys) < len(given):
        raise repeated_name(given)
    numeric = is_numeric(frame, given)
    if schema is None or schema.sources is None:
        sources = [
            Source(name) if plain else describe(frame.get_column(key), name, drop_first)
            for (name, key), plain in zip(keys.items(), numeric, strict=True)
        ]
        schema = Schema.of(sources)
    assert schema.sources is not None
    wanted = [source.name for source in schema.sources]
    if wanted == list(keys) and all(numeric) and all(s.levels is None for s in schema.sources):
        if frame.implementation.is_pyarrow():  # its own conversion transposes, which is slow
            columns = [column.to_numpy() for column in frame.to_native().columns]
            array = np.concatenate(columns or [[]]).reshape(len(columns), len(frame)).T
        else:
            array = frame.to_numpy()
        if array.dtype.kind in "biuf":
            return array, schema

    absent = [name for name in wanted if name not in keys]
    if absent:
        raise ValueError(
            f"X lacks the column(s) {', '.join(map(repr, absent[:12]))} of the fit."
            + " For one row of a frame, pass X.iloc[[i]]." * (len(keys) == 1)
        )
    require_memory(8.0 * len(frame) * schema.width, "X with its indicators")
    array = np.zeros((len(frame), schema.width), order="F")
    for source, (_, span) in zip(schema.sources, schema.groups, strict=True):
        column = frame.get_column(keys[source.name])
        if source.levels is None:
            array[:, span.start] = floats(column, source.name)
        else:
            fill_indicators(array[:, span.start : span.stop], column, source)
    return array, schema


def is_numeric(frame: Any, keys: list[Any]) -> list[bool]:
    native = frame.to_native()
    if nw.dependencies.is_pandas_dataframe(native):  # far quicker on thousands of columns
        return [dtype.kind in "biuf" for dtype in native.dtypes.to_numpy()]
    types = native.schema.types if frame.implementation.is_pyarrow() else native.dtypes
    examples = dict(zip(types, keys, strict=True))  # translating each one is slow
    dtypes = {kind: frame.get_column(name).dtype for kind, name in examples.items()}
    numeric = {kind: dtype.is_numeric() or dtype == nw.Boolean for kind, dtype in dtypes.items()}
    return [numeric[kind] for kind in types]


def floats(column: Any, name: str) -> Floats:
    if not (column.dtype.is_numeric() or column.dtype == nw.Boolean or column.is_null().all()):
        if column.dtype == nw.Object:
            return np.array([as_number(value) for value in column.to_list()])
        raise ValueError(f"Column {name!r} must be numeric, as in the fit; it is {column.dtype}.")
    return column.cast(nw.Float64).fill_null(np.nan).to_numpy()


def as_number(value: Any) -> float:
    try:
        return float(value.replace(",", ".") if isinstance(value, str) else value)
    except (TypeError, ValueError):
        return np.nan


def text(column: Any) -> tuple[list[str], Indices]:
    """The distinct values as text, and each row's position among them, or -1 if it is missing."""
    present = ~column.is_null().to_numpy().astype(bool)
    found: dict[Any, int] = {}
    codes = np.full(len(column), -1)
    codes[present] = [found.setdefault(v, len(found)) for v in column.drop_nulls().to_list()]
    return [str(value) for value in found], codes


def describe(column: Any, name: str, drop_first: bool) -> Source:
    """Decide what a column that is not plainly numeric becomes."""
    dtype, native = column.dtype, column.to_native()
    if dtype == nw.Enum:
        levels = [str(level) for level in dtype.categories]
    elif dtype == nw.Categorical and column.implementation.is_polars():
        levels = sorted(text(column)[0])  # Polars declares an order only for an Enum
    elif dtype == nw.Categorical:
        levels = [str(level) for level in column.cat.get_categories().to_list()]
    elif dtype == nw.Object and not any(isinstance(value, str) for value in native):
        return Source(name)
    elif dtype in (nw.String, nw.Object):
        levels, codes = text(column)
        check_text(name, levels, codes)
        levels = sorted(levels)
    else:
        raise ValueError(f"Column {name!r} has type {dtype}; convert it to numbers or categories.")
    if drop_first:  # an unused first level would leave the others summing to the intercept
        seen = set(text(column)[0])
        levels = [level for level in levels if level in seen]
    if not levels:
        raise bad_entry(name, 0, None)
    return Source(name, tuple(levels), int(len(levels) == 2 or drop_first and len(levels) > 1))


def check_text(name: str, levels: list[str], codes: Indices) -> None:
    rows = codes[codes >= 0]
    is_number = ~np.isnan([as_number(level) for level in levels])
    if len(rows) and is_number[rows].mean() > 0.5:
        odd = [v for v, ok in zip(levels, is_number, strict=True) if not ok or "," in v] or levels
        row = int(np.argmax(codes == levels.index(odd[0])))
        raise ValueError(
            f"Column {name!r} is text, but mostly numbers (row {row} is {odd[0]!r}). "
            "Convert it to numbers, or declare it categorical."
        )
    if len(rows) > FEW_ROWS and len(levels) > 0.5 * len(rows):
        raise ValueError(
            f"Column {name!r} looks like an identifier: {len(levels)} distinct values in "
            f"{len(rows)} rows. Drop it, or declare it categorical."
        )


def fill_indicators(out: Floats, column: Any, source: Source) -> None:
    assert source.levels is not None
    seen, codes = text(column)
    place = {level: i for i, level in enumerate(source.levels)}
    for code, level in enumerate(seen):
        if level not in place:
            raise ValueError(
                f"Column {source.name!r} has the level {level!r} in row "
                f"{np.argmax(codes == code)}, which the fit has not seen; "
                f"it knows {', '.join(source.levels[:12])}."
            )
    targets = np.array([place[level] - source.skip for level in seen] + [-1])[codes]
    rows = np.flatnonzero(targets >= 0)
    out[rows, targets[rows]] = 1
    out[codes < 0] = np.nan
