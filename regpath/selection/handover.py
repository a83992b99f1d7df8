"""Some rows of a caller's data, in the form that the caller's own method was given."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import scipy.sparse as sp

from regpath._memory import require_memory
from regpath._types import Data, Indices
from regpath.data.reading import collected, is_lazy
from regpath.data.schema import Schema, Source
from regpath.results.path import Path


def check_room(X: Data) -> None:
    if isinstance(X, np.memmap):
        what = "Your own method gets a copy of the map's rows, unlike regpath's methods. That"
        require_memory(X.nbytes, what)


def indexable(X: Data) -> Data:
    return X.tocsr() if sp.issparse(X) else collected(X)


def take_rows(values: Any, rows: Indices) -> Any:
    if is_lazy(values):
        from regpath.data import lazy

        return lazy.take_rows(values, rows)
    if hasattr(values, "iloc"):
        return values.iloc[rows]
    if isinstance(values, list | tuple):
        return np.asarray(values)[rows]
    return values.take(rows) if type(values).__module__.startswith("pyarrow") else values[rows]


def levels_of(schema: Schema) -> dict[str, tuple[str, ...]]:
    return {source.name: source.levels for source in schema.sources or () if source.levels}


def declare_levels(X: Data, schema: Schema) -> Data:
    """X with each column that lacks one of the schema's levels made a categorical of them all."""
    levels = levels_of(schema)
    if not levels:
        return X
    if is_lazy(X):
        from regpath.data import lazy

        return lazy.declare_levels(X, levels)
    import narwhals.stable.v2 as nw

    frame = nw.from_native(X, pass_through=True, eager_only=True)
    for key in frame.columns if isinstance(frame, nw.DataFrame) else ():
        own = levels.get(str(key))
        if own and frame.get_column(key).n_unique() < len(own):
            native = categorical(frame.get_column(key), own)
            frame = frame.with_columns(nw.from_native(native, series_only=True).alias(key))
    return nw.to_native(frame, pass_through=True)


def categorical(column: Any, levels: tuple[str, ...]) -> Any:
    library, native = column.implementation.to_native_namespace(), column.to_native()
    if column.implementation.is_polars():
        return native.cast(library.String).cast(library.Enum(levels))
    if column.implementation.is_pyarrow():
        place = {level: i for i, level in enumerate(levels)}
        codes = library.array([place.get(str(v)) for v in native.to_pylist()], library.int32())
        return library.chunked_array([library.DictionaryArray.from_arrays(codes, list(levels))])
    if native.dtype == "category":
        return native
    return native.map(str, na_action="ignore").astype(library.CategoricalDtype(levels))


def knowing_levels(path: Path, schema: Schema) -> Path:
    """The path with the coefficient 0 for each of the schema's levels that it has not seen.

    An unpenalised method drops a level that has no rows, even a declared one.
    """
    levels, own = levels_of(schema), path.context.schema
    if not levels or own.sources is None:
        return path

    def widen(source: Source) -> Source:
        if source.levels is None:
            return source
        seen = set(source.levels)
        unseen = tuple(level for level in levels.get(source.name, ()) if level not in seen)
        return Source(source.name, unseen + source.levels, len(unseen) + source.skip)

    context = replace(path.context, schema=Schema.of(list(map(widen, own.sources))))
    return Path(context, path.used, path.values, path.levels, path.facts)
