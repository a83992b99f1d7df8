"""The effective degrees of freedom of models with a ridge term.

They cost more than the path itself, so a result keeps what they need and works them out on demand.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import scipy.linalg
import scipy.sparse as sp

from regpath._linalg import inverse_of_lower
from regpath._runtime import checkpoint, interruptible, require_memory, running
from regpath._types import Floats, Indices, Mask
from regpath.data.design import spans
from regpath.data.problem import Problem
from regpath.data.rows import RowProblem

BLOCK = 2**21  # entries of X that are standardised at once
LEAST_RIDGE = 1e-9  # makes df the rank of columns that are dependent and unpenalised


def keep(problem: Problem, picks: Indices, ridge: Floats, free: Mask) -> dict[str, Any]:
    """The Gram matrix of the columns in use or, where that is smaller, the rows' products.

    Those serve only models that are free in every column. Others need a square root.
    """
    kept: dict[str, Any] = {"df_ridge": ridge}
    if not isinstance(problem, RowProblem) or len(picks) <= min(
        problem.count, 500 if problem.design.sparse else np.inf
    ):
        return kept | {"df_gram": problem.gram(picks).normal_equations()[0]}
    if not problem.design.sparse and free.all():
        return row_products(problem, picks, ridge)
    columns, roots = problem.design.take(picks).gather(), np.sqrt(problem.weights / problem.weight)
    center, factor = problem.scaling.center[picks], problem.scaling.factor[picks]
    if not problem.design.sparse:
        return kept | {"df_root": ((columns - center) * factor * roots[:, None])[roots > 0]}
    columns = sp.csc_array(sp.diags_array(roots) @ columns @ sp.diags_array(factor))
    parts = {"df_data": columns.data, "df_indices": columns.indices, "df_indptr": columns.indptr}
    return kept | parts | {"df_rows": roots, "df_center": center * factor}


def row_products(problem: RowProblem, picks: Indices, ridge: Floats) -> dict[str, Any]:
    """Z ridge^-1 Z' outside the span of the unpenalised columns, and the rank of those."""
    counted = problem.weights > 0
    roots = np.sqrt(problem.weights[counted, None] / problem.weight)
    fixed = problem.standardised(picks[ridge == 0])[counted] * roots
    fixed = scipy.linalg.orth(fixed, LEAST_RIDGE**0.5) if fixed.size else fixed
    picks, stretch = picks[ridge > 0], ridge[ridge > 0] ** -0.5
    products = np.zeros((problem.count, problem.count))
    for part in spans(len(picks), max(BLOCK // problem.design.n, 64)):
        checkpoint()
        block = problem.standardised(picks[part])[counted] * (roots * stretch[part])
        if fixed.size:
            block -= fixed @ (fixed.T @ block)
        products += block @ block.T
    return {"df_products": products, "df_rank": fixed.shape[1]}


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
            products = kept["df_products"]
            values = interruptible(10.0 * len(products) ** 3, np.linalg.eigvalsh, products)
            values = values[values > len(values) * np.finfo(float).eps * values[-1]]
            shares = values / (values + strengths[:, None])
            return free.shape[2] * (kept["df_rank"] + shares.sum(axis=1))
        for m, k in np.argwhere(free.any(axis=1)):
            checkpoint()
            own = free[m, :, k]
            out[m] += interruptible(float(own.sum()) ** 3, trace, kept, own, strengths[m])
    return out
