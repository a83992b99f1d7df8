"""The effective degrees of freedom of models with a ridge term.

They cost more than the path itself, so a result keeps what they need and works them out on demand.
Where that would be columns of a map or a Dask array, they are worked out with the fit.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import scipy.sparse as sp

from regpath._lapack import inverse_of_lower
from regpath._memory import require_memory
from regpath._runtime import checkpoint, interruptible, running
from regpath._types import Floats, Indices, Mask
from regpath.data.problem import Problem
from regpath.data.rows import RowProblem
from regpath.solvers.products import LEAST_RIDGE, RowProducts, shrunk_rank

SPARSE_GRAM = 500  # sparse columns up to which their Gram matrix is kept instead


def prepare(
    problem: Problem, picks: Indices, ridge: Floats, free: Mask, strengths: Floats
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The facts and the extras from which a path has its df."""
    facts = {"free": free, "ridge": strengths}
    if not isinstance(problem, RowProblem) or len(picks) <= min(
        problem.count, SPARSE_GRAM if problem.design.sparse else np.inf
    ):
        return facts, kept_gram(problem, picks, ridge)
    if not problem.design.sparse and (free == free[:1, :, :1]).all():
        products = RowProducts(problem, picks, ridge)
        matrix = products.move_to(free[0, :, 0])
        return facts, {"df_products": matrix, "df_rank": products.rank}
    if problem.design.resident:
        return facts, kept_columns(problem, picks, ridge)
    if not problem.needs_df:
        return {"df": np.full(len(free), np.nan)}, {}
    df = df_by_blocks(problem, picks, ridge, free, strengths)
    return {"df": df + problem.parameters(0)}, {}


def kept_gram(problem: Problem, picks: Indices, ridge: Floats) -> dict[str, Any]:
    return {"df_ridge": ridge, "df_gram": problem.gram(picks).normal_equations()[0]}


def kept_columns(problem: RowProblem, picks: Indices, ridge: Floats) -> dict[str, Any]:
    """A square root of the Gram matrix, which is smaller than the matrix."""
    kept: dict[str, Any] = {"df_ridge": ridge}
    columns, roots = problem.design.take(picks).gather(), np.sqrt(problem.weights / problem.weight)
    center, factor = problem.scaling.center[picks], problem.scaling.factor[picks]
    if not problem.design.sparse:
        return kept | {"df_root": ((columns - center) * factor * roots[:, None])[roots > 0]}
    columns = sp.csc_array(sp.diags_array(roots) @ columns @ sp.diags_array(factor))
    parts = {"df_data": columns.data, "df_indices": columns.indices, "df_indptr": columns.indptr}
    return kept | parts | {"df_rows": roots, "df_center": center * factor}


def df_by_blocks(
    problem: RowProblem, picks: Indices, ridge: Floats, free: Mask, strengths: Floats
) -> Floats:
    """The small models share a Gram matrix, and the rest follow the rows' products."""
    out, order = np.zeros(len(free)), free.sum(axis=(1, 2)).argsort(kind="stable")
    seen = np.logical_or.accumulate(free[order].any(axis=2))
    small, large = np.split(order, [np.count_nonzero(seen.sum(axis=1) <= problem.count)])
    if (used := free[small].any(axis=(0, 2))).any():
        kept = kept_gram(problem, picks[used], ridge[used])
        out[small] = effective_df(kept, free[small][:, used], strengths[small])
    products = RowProducts(problem, picks, ridge)
    for k in range(free.shape[2]):
        for m in large:
            matrix = products.move_to(free[m, :, k])
            out[m] += products.rank + shrunk_rank(matrix, strengths[[m]])[0]
    return out


def root(kept: Mapping[str, Any], free: Mask) -> Floats:
    if "df_root" in kept:
        return kept["df_root"][:, free]
    rows, center = kept["df_rows"], kept["df_center"]
    require_memory(24.0 * len(rows) * free.sum(), "Working out df")
    parts = kept["df_data"], kept["df_indices"], kept["df_indptr"]
    columns = sp.csc_array(parts, shape=(len(rows), len(center)))
    columns.check_format(full_check=True)
    return columns[:, free].toarray() - np.outer(rows, center[free])


def trace(kept: Mapping[str, Any], free: Mask, strength: float) -> float:
    """tr G (G + strength * ridge)^-1 on the free columns."""
    ridge = np.maximum(strength * kept["df_ridge"][free], LEAST_RIDGE)
    if "df_gram" in kept:
        matrix = kept["df_gram"][np.ix_(free, free)] / np.sqrt(np.outer(ridge, ridge))
    else:
        scaled = root(kept, free) / np.sqrt(ridge)
        matrix = scaled.T @ scaled if len(scaled) > len(ridge) else scaled @ scaled.T
    factor = np.linalg.cholesky(matrix + np.eye(len(matrix)))
    return len(matrix) - float(np.sum(inverse_of_lower(factor) ** 2))


def effective_df(kept: Mapping[str, Any], free: Mask, strengths: Floats) -> Floats:
    """For models whose free coefficients are marked in (m, columns, classes); no intercept."""
    out = np.zeros(len(free))
    with running("df", free.shape[1] ** 2, threaded_blas=True):
        if "df_products" in kept:
            return free.shape[2] * (kept["df_rank"] + shrunk_rank(kept["df_products"], strengths))
        for m, k in np.argwhere(free.any(axis=1)):
            checkpoint()
            own = free[m, :, k]
            out[m] += interruptible(float(own.sum()) ** 3, trace, kept, own, strengths[m])
    return out
