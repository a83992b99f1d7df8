"""The effective degrees of freedom of models with a ridge term.

They cost more than the path itself, so a result keeps what they need and works them out on demand.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import scipy.linalg
import scipy.sparse as sp

from regpath._runtime import checkpoint, require_memory, running
from regpath._types import Floats, Indices, Mask
from regpath.data.problem import Problem
from regpath.data.rows import RowProblem


def keep(problem: Problem, picks: Indices, ridge: Floats) -> dict[str, Any]:
    """The Gram matrix of the columns in use or, where that is smaller, a square root of it."""
    kept: dict[str, Any] = {"df_ridge": ridge}
    if not isinstance(problem, RowProblem) or len(picks) <= min(
        problem.count, 500 if problem.design.sparse else np.inf
    ):
        return kept | {"df_gram": problem.gram(picks).normal_equations()[0]}
    columns, roots = problem.design.take(picks).gather(), np.sqrt(problem.weights / problem.weight)
    center, factor = problem.scaling.center[picks], problem.scaling.factor[picks]
    if not problem.design.sparse:
        return kept | {"df_root": ((columns - center) * factor * roots[:, None])[roots > 0]}
    columns = sp.csc_array(sp.diags_array(roots) @ columns @ sp.diags_array(factor))
    parts = {"df_data": columns.data, "df_indices": columns.indices, "df_indptr": columns.indptr}
    return kept | parts | {"df_rows": roots, "df_center": center * factor}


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
    # A floor on the ridge makes this the rank of columns that are dependent and unpenalised.
    ridge = np.maximum(strength * kept["df_ridge"][free], 1e-9)
    if "df_gram" in kept:
        matrix = kept["df_gram"][np.ix_(free, free)] / np.sqrt(np.outer(ridge, ridge))
    else:
        scaled = root(kept, free) / np.sqrt(ridge)
        matrix = scaled.T @ scaled if len(scaled) > len(ridge) else scaled @ scaled.T
    factor = scipy.linalg.cholesky(matrix + np.eye(len(matrix)), lower=True)
    return len(matrix) - float(np.sum(scipy.linalg.lapack.dtrtri(factor, lower=True)[0] ** 2))


def effective_df(kept: Mapping[str, Any], free: Mask, strengths: Floats) -> Floats:
    """For models whose free coefficients are marked in (m, columns, classes); no intercept."""
    out = np.zeros(len(free))
    with running("df", free.shape[1] ** 2, threaded_blas=True):
        for m, k in np.argwhere(free.any(axis=1)):
            checkpoint()
            out[m] += trace(kept, free[m, :, k], strengths[m])
    return out
