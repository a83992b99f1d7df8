"""Turn whatever a caller passed as X into a design with a schema."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.sparse as sp

from regpath._types import Data
from regpath._vectors import numbers, to_floats
from regpath.data.dense import Dense
from regpath.data.design import Design
from regpath.data.operator import Operator
from regpath.data.schema import Schema
from regpath.data.sparse import Sparse, canonical


def is_lazy(X: Data) -> bool:
    return hasattr(X, "__dask_graph__") and type(X).__module__.startswith("dask")


def collected(X: Data) -> Data:
    """A lazy frame of Polars as an eager one; anything else as it is."""
    return X.collect() if hasattr(type(X), "collect") else X


def read(
    X: Data, schema: Schema | None = None, drop_first: bool = False, operators: bool = False
) -> tuple[Design, Schema]:
    """X as a design. With a fit's `schema`, it must have that fit's columns."""
    kind: Callable[[Any, Schema], Design] = Dense
    found = None
    if isinstance(X, np.ndarray | list | tuple):
        X = as_matrix(X, schema)
    elif sp.issparse(X):
        kind = Sparse
    elif is_lazy(X):
        from regpath.data import chunked, lazy

        (X, found), kind = lazy.as_matrix(X, schema, drop_first), chunked.Chunked
    elif hasattr(X, "rmatvec"):
        if not operators:
            raise ValueError("Only ista_path takes a LinearOperator as X.")
        kind = Operator
    else:
        from regpath.data import frames

        if (frame := frames.as_frame(X)) is not None:
            X, found = frames.read_frame(frame, schema, drop_first)
        X = as_matrix(X, schema)
    if X.ndim != 2:
        raise ValueError(f"X must have two dimensions, rows and columns; got shape {X.shape}.")
    if X.dtype.kind not in "biuf":
        raise ValueError(f"X must hold real numbers; got {X.dtype}.")
    if not X.shape[0] or not X.shape[1]:
        raise ValueError(f"X has no {'columns' if X.shape[0] else 'rows'}: its shape is {X.shape}.")
    if schema is not None and X.shape[1] != schema.width:
        raise ValueError(f"X has {X.shape[1]} columns, but the fit has {schema.width}.")
    schema = schema or found or Schema(X.shape[1])
    return kind(canonical(X) if kind is Sparse else X, schema), schema


def as_matrix(X: Any, schema: Schema | None) -> Any:
    if isinstance(X, np.ma.MaskedArray):
        X = np.where(np.ma.getmaskarray(X), np.nan, to_floats(X.data))
    elif not isinstance(X, np.memmap):
        try:
            X = np.asarray(X)
        except ValueError:
            raise ValueError("X must have the same number of columns in every row.") from None
    if X.dtype == object and X.ndim:
        X = to_floats(X)
    if X.ndim == 1:  # one column, or one row for a fit that has several
        return X[:, None] if schema is None or schema.width == 1 else X[None]
    return X


def response_for(design: Design, y: Data) -> Any:
    """A numeric response. Beside Dask's X, a Dask array stays lazy: one pass then reads both."""
    beside = is_lazy(y) and is_lazy(getattr(design, "array", None))
    if beside and hasattr(y, "chunks") and y.dtype.kind not in "SUT":
        from regpath.data.lazy import sized

        return sized(y[:, 0] if y.shape[1:] == (1,) else y)
    return numbers(y, "y")


def check_alignment(X: Data, **vectors: Any) -> None:
    """Rows are matched by position, so pandas indexes that disagree signal a mistake."""
    pandas = sys.modules.get("pandas")
    if pandas is None or not isinstance(X, pandas.DataFrame | pandas.Series):
        return
    for name, values in vectors.items():
        if (
            isinstance(values, pandas.DataFrame | pandas.Series)
            and len(values) == len(X)
            and not values.index.equals(X.index)
        ):
            raise ValueError(
                f"X and {name} have different indexes, so their rows may not match. "
                f"Use {name}.loc[X.index], or {name}.to_numpy() to match by position."
            )
