"""Triangular factors that reveal rank: QR from blocks of rows, and Cholesky from moments."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from regpath import _lapack
from regpath._linalg import factorise
from regpath._memory import require_memory
from regpath._runtime import checkpoint
from regpath._types import Floats, Indices
from regpath.data.design import spans
from regpath.data.problem import GramProblem, Problem
from regpath.data.rows import RowProblem

BLOCK = 2**19  # entries of X handled at once
ALIASED = 1e-7  # share of its norm below which a column adds nothing to the others, as in R
DEPENDENT = 1e-13  # the same for its variance, in a Gram matrix
WELL_CONDITIONED = 1e5  # sum of the VIFs up to which the Gram matrix loses no digit that matters


def row_blocks(
    problem: RowProblem, picks: Indices, copies: int = 1
) -> Iterator[tuple[slice, Floats]]:
    """The standardised columns, after a column of ones if the kernels have an intercept.

    The blocks are short enough for the caller to hold `copies` of one.
    """
    design, scaling = problem.design.take(picks), problem.scaling
    for part in spans(design.n, max(BLOCK // (design.p + 1), 2 * design.p) // copies):
        checkpoint()
        block = design.rows(np.arange(part.start, part.stop)).dense() - scaling.center[picks]
        yield part, np.hstack([np.ones((len(block), problem.lead)), block * scaling.factor[picks]])


def triangle(problem: RowProblem, picks: Indices, shares: Floats, y: Floats) -> Floats:
    """R of the QR factorisation of sqrt(shares) * [columns, y]."""
    width = problem.lead + len(picks) + 1
    # The triangle so far sits on a block of twice its height, and QR makes copies of both.
    require_memory(40.0 * width * min(3 * width, len(y)), "The factorisation of X")
    upper: Any = np.empty((0, width))
    for part, block in row_blocks(problem, picks):
        block = np.column_stack([block, y[part]]) * np.sqrt(shares[part, None])
        upper = factorise(np.linalg.qr, np.vstack([upper, block]), mode="r")
    return upper


def square_root(problem: Problem) -> Floats:
    """A short matrix with the inner products of [standardised columns, gaussian response]."""
    if isinstance(problem, RowProblem):
        y = problem.target[0] if problem.gaussian else np.zeros(problem.design.n)
        upper = triangle(problem, np.arange(problem.p), problem.weights / problem.weight, y)
        return upper[problem.lead :, problem.lead :]
    return root_of_moments(problem.gram())


def pivoted_cholesky(gram: Floats) -> tuple[Floats, Indices]:
    """Independent columns of a matrix of unit diagonal, and the lower factor of their block."""
    return factorise(_lapack.pivoted_cholesky, gram, DEPENDENT)


def safe_root(gram: Floats, cross: Floats, total: float) -> Floats | None:
    """The Cholesky factor of the products of [X, y], if it is as good as a QR factor."""
    try:
        lower = factorise(np.linalg.cholesky, gram)
    except np.linalg.LinAlgError:
        return None
    inverse = factorise(_lapack.inverse_of_lower, lower)
    if not 0 < np.sum(inverse**2) < WELL_CONDITIONED:
        return None
    root = np.zeros((len(gram) + 1, len(gram) + 1))
    root[:-1, :-1], root[:-1, -1] = lower.T, inverse @ cross
    rss = total - root[:-1, -1] @ root[:-1, -1]
    root[-1, -1] = max(float(rss), 0) ** 0.5
    return root if rss > 1e-6 * total else None


def root_of_moments(problem: GramProblem) -> Floats:
    gram, cross, total = problem.normal_equations()
    lower, kept = pivoted_cholesky(gram)
    top = factorise(np.linalg.solve, lower, np.column_stack([gram[kept], cross[kept]]))
    last = np.append(np.zeros(problem.p), np.sqrt(max(total - top[:, -1] @ top[:, -1], 0)))
    return np.vstack([top, last])


def independent_root(problem: Problem) -> tuple[Indices, Floats]:
    """The columns that do not depend on earlier ones, and the `square_root` with those alone."""
    root = square_root(problem)
    kept = independent(root[:, :-1])
    if len(kept) < problem.p and not isinstance(problem, RowProblem):
        # Pivoting may have dropped a kept column, and so stood a near copy in for it.
        own = root_of_moments(problem.gram(kept))
        if len(own) > len(kept):
            return kept, own
    return kept, root[:, np.append(kept, problem.p)]


def independent(columns: Floats) -> Indices:
    """Those of some columns of norm 1 or 0 that do not depend on the ones before them."""
    basis = np.empty((min(columns.shape), len(columns)))
    kept: list[int] = []
    for j, column in enumerate(columns.T):
        checkpoint()
        known = basis[: len(kept)]
        for _ in range(2):  # twice is enough to orthogonalise to rounding error
            column = column - (known @ column) @ known
        if (norm := np.linalg.norm(column)) > ALIASED:
            basis[len(kept)] = column / norm
            kept.append(j)
    return np.array(kept, np.intp)
