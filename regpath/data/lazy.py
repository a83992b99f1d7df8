"""Read Dask arrays and frames, and predict on them lazily."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import dask
import dask.array as da
import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from regpath._types import Floats, Indices
from regpath._vectors import check_rows, read_offset
from regpath.data import frames
from regpath.data.chunked import ranges
from regpath.data.dense import Dense
from regpath.data.schema import Schema, Source


def as_matrix(X: Any, schema: Schema | None, drop_first: bool) -> tuple[da.Array, Schema | None]:
    """An array whose chunks have known sizes, and a frame's schema."""
    if not isinstance(X, da.Array):
        return from_frame(X.to_frame() if X.ndim == 1 else X, schema, drop_first)
    if sp.issparse(X._meta) or not isinstance(X._meta, np.ndarray):
        raise ValueError("A Dask array's blocks must be NumPy arrays; pass a sparse X whole.")
    if isinstance(X._meta, np.ma.MaskedArray):
        X = da.ma.filled(X.astype(float), np.nan)
    X = sized(X)
    return X[:, None] if X.ndim == 1 else X, None


def sized(array: da.Array) -> da.Array:
    return array.copy().compute_chunk_sizes() if np.isnan(array.shape).any() else array


def take_rows(values: Any, rows: Indices) -> Any:
    """Some rows of an array, a frame or a series, still lazy."""
    if isinstance(values, da.Array):
        return sized(values)[rows]
    import dask.dataframe as dd

    partitions, lengths = partitions_of(values)
    starts = np.cumsum([0, *lengths])
    owners = starts.searchsorted(rows, side="right") - 1
    runs = np.split(np.arange(len(rows)), np.flatnonzero(np.diff(owners)) + 1)
    local = rows - starts[owners]
    parts = [partitions[owners[run[0]]].take(local[run]) for run in runs]
    return dd.from_delayed(parts, meta=values._meta, verify_meta=False)


def declare_levels(frame: Any, levels: dict[str, tuple[str, ...]]) -> Any:
    """The frame with each text column that lacks one of its `levels` made a categorical of them."""
    from pandas import CategoricalDtype

    keys = [key for key in frame.columns if str(key) in levels and frame[key].dtype != "category"]
    counts = dask.compute(*(frame[key].nunique() for key in keys))
    lacking = [
        key for key, count in zip(keys, counts, strict=True) if count < len(levels[str(key)])
    ]
    types = {key: CategoricalDtype(levels[str(key)]) for key in lacking}
    return frame.astype(dict.fromkeys(types, "string")).astype(types) if types else frame


def partitions_of(frame: Any) -> tuple[list[Any], tuple[int, ...]]:
    partitions = frame.to_delayed()
    return partitions, dask.compute(*map(dask.delayed(len), partitions))


def from_frame(frame: Any, schema: Schema | None, drop_first: bool) -> tuple[da.Array, Schema]:
    empty = frames.as_frame(frame._meta)
    if schema is None or schema.sources is None:
        numeric = zip(frame.columns, frames.is_numeric(empty, empty.columns), strict=True)
        schema = Schema.of(
            [
                Source(str(key)) if plain else describe(frame[key], drop_first)
                for key, plain in numeric
            ]
        )
    frames.read_frame(empty, schema, drop_first)  # missing columns are an error at once
    partitions, lengths = partitions_of(frame)
    blocks = [
        da.from_delayed(dask.delayed(encode)(part, schema), (length, schema.width), float)
        for part, length in zip(partitions, lengths, strict=True)
    ]
    return da.concatenate(blocks), schema


def describe(column: Any, drop_first: bool) -> Source:
    """Only this column is gathered, and as one small code for each row."""
    name, declared = str(column.name), column.dtype == "category"
    if column.dtype.kind in "mM":
        return frames.describe(frames.as_frame(column._meta).get_column(column.name), name, False)
    values = column.astype("category").compute()
    if not declared:
        values = values.cat.reorder_categories(sorted(values.cat.categories, key=str))
        frames.check_text(name, list(map(str, values.cat.categories)), values.cat.codes.to_numpy())
    seen = frames.as_frame(values.drop_duplicates().to_frame(name))
    return frames.describe(seen.get_column(name), name, drop_first)


def encode(partition: Any, schema: Schema) -> Floats:
    return np.asarray(frames.read_frame(frames.as_frame(partition), schema, False)[0], float)


def map_rows(
    function: Callable[[Dense, Floats], NDArray[Any]], design: Any, offset: Any, width: int
) -> da.Array:
    """`function` of each block of rows and its offset, as a Dask array."""
    sample = function(
        Dense(np.zeros((1, design.p)), design.schema, design.positions), np.zeros((width, 1))
    )
    spans = ranges(design.by_rows.chunks[0])
    offsets: list[Any] = [None] * len(spans)
    if offset is not None:
        offset = sized(offset) if isinstance(offset, da.Array) else np.asarray(offset)
        check_rows(offset, "offset", design.n, width)
        offsets = [offset[rows] for rows in spans]
    shared = dask.delayed((function, design.schema, design.positions, width), traverse=False)
    return da.concatenate(
        [
            da.from_delayed(
                dask.delayed(apply)(shared, block, part, rows.start),
                (rows.stop - rows.start, *sample.shape[1:]),
                sample.dtype,
            )
            for block, part, rows in zip(design.row_blocks, offsets, spans, strict=True)
        ]
    )


def apply(shared: tuple[Any, ...], block: NDArray[Any], offset: Any, first_row: int) -> Any:
    function, schema, positions, width = shared
    design = Dense(block, schema, positions)
    design.first_row = first_row
    return function(design, read_offset(offset, design.n, width))
