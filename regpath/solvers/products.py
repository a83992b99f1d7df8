"""The inner products of the rows, which stand in for a Gram matrix of more columns than rows."""

from __future__ import annotations

import numpy as np

from regpath._linalg import factorise, orthonormal_basis, product
from regpath._memory import require_memory
from regpath._runtime import checkpoint
from regpath._types import Floats, Indices, Mask
from regpath.data.design import spans
from regpath.data.rows import RowProblem
from regpath.data.sparse import inner_products

BLOCK = 2**19  # entries of X that are standardised at once
FAR_MEAN = 10  # standard deviations from 0 at which a sparse column is treated as dense
LEAST_RIDGE = 1e-9  # makes df the rank of columns that are dependent and unpenalised
MOST_CANCELLED = 1e3  # times what remains that may be subtracted before a fresh sum


Rows = Mask | slice


def weighted_columns(problem: RowProblem, picks: Indices, rows: Rows = slice(None)) -> Floats:
    """Some standardised columns, with each row times the root of its share of the weight."""
    columns = problem.standardised(picks)[rows]
    columns *= np.sqrt(problem.weights[rows, None] / problem.weight)
    return columns


def row_products(
    problem: RowProblem,
    picks: Indices,
    stretch: Floats,
    rows: Rows = slice(None),
    span: Floats | None = None,
) -> Floats:
    """A A', where A is the `weighted_columns`, each times its `stretch`.

    The orthonormal columns `span` are first regressed out of them.
    """
    roots = np.sqrt(problem.weights[rows] / problem.weight)
    out = np.zeros((len(roots), len(roots)))
    if problem.design.sparse and span is None:
        # Centring after the product cancels where a mean dwarfs its spread. Such a column
        # has hardly any zeros, so it goes the dense way.
        scaling = problem.scaling.take(picks)
        thin = scaling.distances < FAR_MEAN
        scale = (stretch * scaling.factor)[thin]
        center = scaling.center[thin] * scale
        columns = problem.design.take(picks[thin]).gather().multiply(scale).tocsr()[rows]
        shift = columns @ center
        out += inner_products(columns.T) - shift - shift[:, None] + center @ center
        out *= np.outer(roots, roots)
        picks, stretch = picks[~thin], stretch[~thin]
    # A block as wide as it is tall costs no more memory than the products do.
    for part in spans(len(picks), max(BLOCK // problem.design.n, min(len(roots), 512))):
        checkpoint()
        block = weighted_columns(problem, picks[part], rows)
        block *= stretch[part]
        if span is not None and span.size:
            block -= product(span, product(span.T, block))
        out += product(block, block.T)
    return out


class RowProducts:
    """Z ridge^-1 Z' of the free columns, outside the span of the unpenalised ones among them.

    It follows the free set from model to model, and reads only the columns that enter or leave.
    """

    def __init__(self, problem: RowProblem, picks: Indices, ridge: Floats) -> None:
        require_memory(32.0 * problem.count**2, "Working out df")
        self.problem, self.picks, self.ridge = problem, picks, ridge
        self.counted = problem.weights > 0
        self.restart(np.zeros(len(picks), bool))

    @property
    def rank(self) -> int:
        """Of the unpenalised free columns."""
        return self.span.shape[1]

    def restart(self, free: Mask) -> None:
        self.free, self.subtracted = free & (self.ridge == 0), 0.0
        self.matrix = np.zeros((self.problem.count, self.problem.count))
        columns = weighted_columns(self.problem, self.picks[self.free], self.counted)
        self.span = orthonormal_basis(columns, LEAST_RIDGE**0.5)

    def products(self, chosen: Mask) -> Floats:
        stretch = 1 / np.sqrt(self.ridge[chosen])
        return row_products(self.problem, self.picks[chosen], stretch, self.counted, self.span)

    def move_to(self, free: Mask) -> Floats:
        if (free != self.free)[self.ridge == 0].any():
            self.restart(free)
        if (leaving := self.free & ~free).any():
            lost = self.products(leaving)
            self.matrix -= lost
            self.subtracted += lost.trace()
            if self.subtracted > MOST_CANCELLED * self.matrix.trace():
                self.restart(free)
        self.matrix += self.products(free & ~self.free)
        self.free = free
        return self.matrix


def shrunk_rank(products: Floats, strengths: Floats) -> Floats:
    """tr K (K + strength)^-1 for each strength, where K is the rows' products."""
    values = factorise(np.linalg.eigvalsh, products)
    values = values[values > len(values) * np.finfo(float).eps * values[-1]]
    return np.sum(values / (values + strengths[:, None]), axis=1)
