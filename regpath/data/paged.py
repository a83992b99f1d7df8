"""The columns of a map or a Dask array, of which only those in use are in memory."""

from __future__ import annotations

import numpy as np

from regpath._columns import DenseColumns
from regpath._memory import spare_memory
from regpath._types import Floats, Indices
from regpath.data.design import Design, Scaling

PAGE = 2**21  # entries of X that may be held whatever the model
SHARE = 4  # a working set takes at most one column in this many; it is copied as it grows
NARROWEST = 32  # columns in a page: as many as the vectors from which a kernel forms a Hessian


def page_width(design: Design) -> int:
    return max(PAGE // design.n, NARROWEST)


def most_held(design: Design) -> int:
    """The columns that may be in memory at once. More are read at each use."""
    return (
        design.p if design.resident else min(max(page_width(design), design.p // SHARE), design.p)
    )


class Pager:
    """What `PagedColumns` asks for: columns brought into `held`, or products from a pass over X.

    `columns` names each slot's column, and `places` its place in `held`, or -1. The intercept has
    slot 0 and place 0.
    """

    def __init__(self, design: Design, scaling: Scaling, slots: int, lead: int) -> None:
        self.design, self.scaling, self.lead = design, scaling, lead
        self.held = DenseColumns(design.n, bool(lead))
        self.columns, self.places = np.full((2, slots), -1, np.intp)
        self.places[:lead] = 0
        self.tenants = np.empty(0, np.intp)  # the slot last put in each place after the lead
        self.most, self.page = most_held(design), page_width(design)
        if self.most > self.page:  # a third of the memory, since `held` is copied as it grows
            self.most = max(min(self.most, int(spare_memory() / 24 / design.n)), self.page)

    def assign(self, slots: Indices, picks: Indices) -> None:
        self.columns[slots], self.places[slots] = picks, -1

    def hold(self, slots: Indices) -> bool:
        """Bring these slots into memory, unless they are too many."""
        wanted = np.unique(slots[slots >= self.lead])
        missing = wanted[self.places[wanted] < 0]
        if len(wanted) > self.most or not missing.size:
            return not missing.size
        size = max(min(len(wanted) + self.page // 2, self.most), self.page)
        self.tenants = np.append(self.tenants, np.full(max(size - len(self.tenants), 0), -1))
        places = self.lead + np.arange(len(self.tenants))
        occupied = (self.tenants >= 0) & (self.places[self.tenants] == places)
        spare = np.flatnonzero(~(occupied & np.isin(self.tenants, wanted)))
        if len(missing) == 1:  # a search that tries the columns in turn will want the next ones
            ahead = np.arange(missing[0], min(missing[0] + self.page // 2, len(self.places)))
            missing = ahead[(self.places[ahead] < 0) & (self.columns[ahead] >= 0)][: len(spare)]
        taken = spare[occupied[spare].argsort(kind="stable")[: len(missing)]]
        self.places[self.tenants[taken[occupied[taken]]]] = -1
        self.held.room(self.lead + len(self.tenants))
        self.design.load(self.held, places[taken], self.columns[missing], self.scaling)
        self.tenants[taken], self.places[missing] = missing, places[taken]
        return True

    def combine(self, slots: Indices, weights: Floats) -> Floats:
        """Z[:, slots] weights."""
        real, coefs = slots >= self.lead, np.zeros(self.design.p)
        coefs[self.columns[slots[real]]] = weights[real]
        eta = self.design.multiply(coefs[None] * self.scaling.factor, self.scaling.center)[0]
        return eta + weights[~real].sum()

    def project(self, slots: Indices, vectors: Floats) -> Floats:
        """vectors @ Z[:, slots]."""
        products = self.design.project(vectors, self.scaling)[:, self.columns[slots]]
        products[:, slots < self.lead] = vectors.sum(axis=1, keepdims=True)
        return products

    def squares(self, slots: Indices, weights: Floats) -> Floats:
        """weights' Z[:, slots]^2, nearly: it only preconditions."""
        total, scaling = weights.sum(), self.scaling
        mean, variance = self.design.column_moments(np.maximum(weights / (total or 1), 1e-20))
        squares = (variance + (mean - scaling.center) ** 2) * scaling.factor**2
        return total * np.where(slots < self.lead, 1, squares[self.columns[slots]])
