"""The inner products of the rows, from which df follows when there are more columns than rows."""

from __future__ import annotations

import numpy as np
import scipy.linalg

from regpath._runtime import checkpoint, interruptible, require_memory
from regpath._types import Floats, Indices, Mask
from regpath.data.design import spans
from regpath.data.rows import RowProblem

BLOCK = 2**21  # entries of X that are standardised at once
LEAST_RIDGE = 1e-9  # makes df the rank of columns that are dependent and unpenalised
MOST_CANCELLED = 1e3  # times what remains that may be subtracted before a fresh sum


class RowProducts:
    """Z ridge^-1 Z' of the free columns, outside the span of the unpenalised ones among them.

    It follows the free set from model to model, and reads only the columns that enter or leave.
    """

    def __init__(self, problem: RowProblem, picks: Indices, ridge: Floats) -> None:
        require_memory(32.0 * problem.count**2, "Working out df")
        self.problem, self.picks, self.ridge = problem, picks, ridge
        self.counted = problem.weights > 0
        self.roots = np.sqrt(problem.weights[self.counted, None] / problem.weight)
        self.restart(np.zeros(len(picks), bool))

    @property
    def rank(self) -> int:
        """Of the unpenalised free columns."""
        return self.span.shape[1]

    def columns(self, which: Indices | Mask) -> Floats:
        return self.problem.standardised(self.picks[which])[self.counted] * self.roots

    def restart(self, free: Mask) -> None:
        self.free, self.subtracted = free & (self.ridge == 0), 0.0
        self.matrix = np.zeros((self.problem.count, self.problem.count))
        self.span = np.empty((self.problem.count, 0))
        if self.free.any():
            self.span = scipy.linalg.orth(self.columns(self.free), LEAST_RIDGE**0.5)

    def products(self, chosen: Mask) -> Floats:
        out, which = np.zeros(self.matrix.shape), chosen.nonzero()[0]
        for part in spans(len(which), max(BLOCK // self.problem.design.n, 64)):
            checkpoint()
            block = self.columns(which[part]) / np.sqrt(self.ridge[which[part]])
            if self.rank:
                block -= self.span @ (self.span.T @ block)
            out += block @ block.T
        return out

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
    values = interruptible(10.0 * len(products) ** 3, np.linalg.eigvalsh, products)
    values = values[values > len(values) * np.finfo(float).eps * values[-1]]
    return np.sum(values / (values + strengths[:, None]), axis=1)
