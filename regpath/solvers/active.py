"""Models on an active set that can grow, shrink and swap columns."""

from __future__ import annotations

from typing import Any

import numpy as np

from regpath._cached import cached_property
from regpath._neighbours import Neighbours
from regpath._simd import vectorised
from regpath._types import Floats, Indices
from regpath.data.design import spans
from regpath.data.paged import page_width
from regpath.data.problem import Problem
from regpath.data.rows import RowProblem
from regpath.solvers.penalty import ElasticNet
from regpath.solvers.unpenalised import TOL, Supports

Tableau = vectorised("_pdas").Tableau

FETCHED = 16  # Gram columns to a pass over X: the one needed and the likeliest to follow
IN_CACHE = 2**20  # entries of X up to which a pass is cheap, so that fewer are fetched
ALL_AT_ONCE = 10**7  # multiplications up to which the whole matrix is cheaper than choosing
CACHED = 2**25  # entries of the Gram matrix that are kept
CANDIDATES = 32  # columns with the largest gradients, which join a local quadratic model
ALIKE = 3  # for each member, the columns most correlated with it, which join it too
TRIED = 3  # of the moves that the model ranks first, those that are fitted
ACCURACY = 1e-10  # of a fit during a search, relative to the null model's loss


class GramColumns:
    """Columns of the Gram matrix, computed many at a time."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.known: dict[int, Floats] = {}

    def __call__(self, tableau: Any, j: int) -> Floats:
        if not self.known and self.problem.work * self.problem.p < ALL_AT_ONCE:
            self.fetch(np.arange(self.problem.p))
        if j not in self.known:
            gains = tableau.gains()
            gains[list(self.known)] = -1
            count = min(FETCHED if self.problem.work > IN_CACHE else FETCHED // 4, len(gains))
            likely = np.argpartition(gains, -count)[-count:]
            self.fetch(np.union1d(likely[gains[likely] > 0], [j]))
        return self.known[j]

    def expect(self, picks: Indices) -> None:
        """Have these columns ready, which their gains would not foretell."""
        missing = np.setdiff1d(picks, list(self.known))
        for part in spans(len(missing), FETCHED):
            self.fetch(missing[part])

    def fetch(self, picks: Indices) -> None:
        if len(self.known) * self.problem.p > CACHED:
            self.known.clear()
        self.known.update(zip(picks.tolist(), self.problem.cross(picks), strict=True))


def make_tableau(problem: Problem, l2: float = 0, columns: GramColumns | None = None) -> Any:
    """Least squares with no members yet. For another family it only tracks dependence."""
    present = (problem.scaling.factor > 0).astype(float)
    cross: Floats = np.zeros(problem.p)
    total = 1.0
    if problem.gaussian:
        cross, total = problem.response_products(), problem.response_variance
    ridge = l2 * problem.scaling.units**2
    return Tableau(columns or GramColumns(problem), cross, present, ridge, total)


def dense_tableau(gram: Floats, cross: Floats, total: float, ridge: Floats) -> Any:
    return Tableau(lambda _, j: gram[j], cross, gram.diagonal().copy(), ridge, total)


def lock(tableau: Any, problem: Problem, include: Indices) -> None:
    for j in include:
        if not tableau.add(j):
            name = problem.schema.name(problem.positions[j])
            raise ValueError(f"include has {name!r}, which is constant or depends on the others.")
    tableau.locked = len(include)


def make_fitter(supports: Supports, reach: float = np.inf) -> Neighbours:
    """With `reach`, the largest norm of a row, its fits come with lower bounds."""
    problem, objective = supports.problem, supports.objective
    penalty = ElasticNet(problem, 0, 1).kernel(supports.picks, objective.slots, TOL)
    concordance = problem.family.concordance if isinstance(problem, RowProblem) else 0
    return Neighbours(
        objective, penalty, supports.l2, supports.null, supports.null_value, concordance, reach
    )


class LocalModel:
    """Any other loss, behind the interface of a `Tableau`.

    The tableau of its quadratic model on some promising columns proposes moves; fits decide.
    """

    def __init__(self, problem: Problem, l2: float, include: Indices) -> None:
        self.problem, self.include, self.lead = problem, include, problem.lead
        self.supports = Supports(problem, np.arange(problem.p), l2)
        self.fitter = make_fitter(self.supports)
        self.accuracy = ACCURACY * abs(self.supports.null_value)
        self.ridge = np.append(np.zeros(self.lead), l2 * problem.scaling.units**2)
        self.alike: dict[int, Indices] = {}
        self.points: dict[bytes, Floats] = {}  # the live coordinates of each support visited
        self.members = np.full(1, -1)
        self.load(include)

    @property
    def size(self) -> int:
        return len(self.members)

    def support(self) -> Indices:
        return self.members

    def live(self, support: Indices) -> Indices:
        return np.concatenate([self.supports.leading, self.lead + support])

    def load(self, support: Indices) -> None:
        if not np.array_equal(support, self.members):
            self.members, live = support, self.live(support)
            value, self.point, self.gradient = self.fitter.settle(live, self.accuracy)
            self.rss, self.points[support.tobytes()] = 2 * value, self.point[live]
            vars(self).pop("quadratic", None)

    def promising(self) -> Indices:
        problem, pulls = self.problem, np.abs(self.gradient[self.lead :])
        if problem.p <= CANDIDATES + (ALIKE + 1) * self.size:
            return np.arange(problem.p)
        top = np.argpartition(pulls, -CANDIDATES)[-CANDIDATES:]
        if any(j not in self.alike for j in self.members.tolist()):
            likely = top[pulls[top].argsort()[-FETCHED // 2 :]].tolist()
            new = [j for j in {*self.members.tolist(), *likely} if j not in self.alike]
            nearest = np.argpartition(-np.abs(problem.cross(np.array(new))), ALIKE)[:, : ALIKE + 1]
            self.alike.update(zip(new, nearest.copy(), strict=True))
        return np.unique(np.concatenate([top, self.members, *map(self.alike.get, self.members)]))

    @cached_property
    def quadratic(self) -> tuple[Any, Indices]:
        """The tableau at the present fit, and the column that each of its own stands for."""
        live = self.live(self.promising())
        hessian, b, g = self.supports.objective.block(live), self.point[live], self.gradient[live]
        cross = hessian @ b - g
        total = abs(self.rss) + float(b @ (cross - g))
        tableau, columns = dense_tableau(hessian, cross, total, self.ridge[live]), live - self.lead
        tableau.load(live.searchsorted(self.live(self.include)))
        tableau.locked = tableau.size
        tableau.load(live.searchsorted(self.live(self.members)))
        return tableau, columns

    def take_best(self, supports: list[Indices], below: float = np.inf) -> bool:
        if len(supports) > 1 or below < np.inf:
            values = [2 * self.fitter.attempt(self.live(s), self.accuracy) for s in supports]
            supports = [supports[np.argmin(values)]] if min(values, default=below) < below else []
        for support in supports:
            self.load(support)
        return bool(supports)

    def changed(self, leaving: int = -1, *entering: int) -> Indices:
        return np.array(sorted([*self.members[self.members != leaving], *entering]), np.intp)

    def grow(self) -> bool:
        tableau, columns = self.quadratic
        gains = tableau.gains()
        gains[np.isin(columns, self.members) | (columns < 0)] = -1
        best = [j for j in np.argsort(-gains)[:TRIED] if gains[j] >= 0.7 * max(gains.max(), 0)]
        if best:
            return self.take_best([self.changed(-1, columns[j]) for j in best])
        # The loss has gone flat, or the promising columns are all dependent: any other will do.
        others = make_tableau(self.problem, self.supports.l2)
        others.load(self.members)
        return self.take_best([self.changed(-1, j) for j in (others.gains() >= 0).nonzero()[0][:1]])

    def shrink(self) -> None:
        tableau, columns = self.quadratic
        b, inverse = tableau.fit()
        with np.errstate(all="ignore"):  # where the loss has gone flat, a drop costs nothing
            losses = np.nan_to_num(b**2 / inverse.diagonal())
        costs = dict(zip(columns[tableau.order()].tolist(), losses, strict=True))
        spare = [j for j in self.members.tolist() if j not in self.include]
        self.load(self.changed(min(spare, key=lambda j: costs.get(j, 0))))

    def exchange(self) -> bool:
        tableau, columns = self.quadratic
        before = tableau.support()
        if tableau.size != self.lead + self.size or not tableau.exchange():
            return False
        proposal = columns[tableau.support()[self.lead :]]
        tableau.load(before)
        return self.take_best([proposal], self.rss - 100 * self.accuracy)

    def swap(self) -> bool:
        tableau, columns = self.quadratic
        # The model errs by a share of what the dropped column costs, so near misses are tried too.
        moves = [
            self.changed(columns[i], columns[j])
            for gain, cost, i, j in tableau.swaps()[:TRIED]
            if gain > -0.1 * cost and columns[j] >= 0 and columns[j] not in self.members
        ]
        return self.take_best(moves, self.rss - 100 * self.accuracy)


def row_reach(problem: Problem) -> float:
    """The largest norm of a standardised row, with its 1 for the intercept, if it is known."""
    if not isinstance(problem, RowProblem):
        return np.inf
    squares = np.ones(problem.design.n)
    for part in spans(problem.p, page_width(problem.design)):
        columns = problem.standardised(np.arange(part.start, part.stop))
        squares += np.einsum("ij,ij->i", columns, columns)
    return float(np.sqrt(squares[problem.weights > 0].max()))
