"""Set up an exact search: the data in the trees' form, first incumbents, and the tasks."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from regpath._incumbents import Incumbents
from regpath._lapack import pivoted_qr
from regpath._likelihood import Likelihood
from regpath._linalg import factorise, product
from regpath._qr import Root
from regpath._simd import vectorised
from regpath._types import Floats, Indices
from regpath.data.problem import GramProblem, Problem
from regpath.solvers.active import dense_tableau, lock, make_fitter, row_reach
from regpath.solvers.exact import TREES, Search, Task
from regpath.solvers.sweeps import Sweeps
from regpath.solvers.triangular import ALIASED, safe_root, square_root
from regpath.solvers.unpenalised import Supports

LeastSquares = vectorised("_bnb").LeastSquares

TOLERANCE = 4e-10  # of the null deviance; with the trees' slack, within the promised 1e-9
DEPENDENT = 1e-10  # share of its norm below which least squares finds nothing new in a column
VANISHED = 1e-13  # what is left of a column that depends exactly on others
SURPLUS = 5  # columns beyond the rank, from which it pays to treat the data as wide
WINDOW = 8  # sizes that share a tree under the diagonal bound, which is sharp for only a few
TREE_MEMORY = 2**31  # bytes that all the trees together should keep to


class Subset(NamedTuple):
    support: Indices
    rank: int  # among those of its size, or of the criterion
    proven: bool
    value: float
    bound: float


class Subsets(ABC):
    """Values are deviances over the total weight, with any ridge term."""

    problem: Problem
    null_value: float
    floor = 0.0  # a bound on every subset
    diagonal = False  # whether the trees use the diagonal bound
    faithful = True  # whether the root has the data's inner products, as a proof needs

    def __init__(self, root: Floats, l2: float, include: Indices, dependent: float) -> None:
        self.include, self.l2, self.data = include, l2, root
        p = self.problem.p
        if l2:
            ridge = np.sqrt(l2) * self.problem.scaling.units
            stacked = np.vstack([root, np.eye(p, p + 1) * ridge[:, None]])
            root = factorise(np.linalg.qr, stacked, mode="r")
        pivots, self.crowded = np.abs(root.diagonal()[:p]), False
        if p and (len(pivots) < p or pivots.min() < 1e-4):
            upper, order = factorise(pivoted_qr, root[:, :p])
            pivots = np.abs(upper.diagonal())
            span = int(np.count_nonzero(pivots > VANISHED))
            self.crowded = is_crowded(upper[:span])
            if self.crowded:
                root = shortened(root, order, span)
        self.matrix = np.asfortranarray(root)
        self.root = Root(self.matrix, dependent)
        self.rank = max(int(np.count_nonzero(pivots > dependent)), len(include))

    @abstractmethod
    def make_tree(self, incumbents: Incumbents) -> Any: ...

    @abstractmethod
    def quadratic(self) -> Any:
        """A tableau whose good subsets are good for the problem too."""

    def size_ranges(self, low: int, high: int) -> Iterable[tuple[int, int]]:
        """A tree for each. Small sizes go first, so that a time limit still proves them."""
        middle = min(low + 4, high)
        return [(low, middle), (middle + 1, high)] if self.problem.p > 60 else [(low, high)]

    def distinct(self) -> Indices:
        """The columns that do not repeat an earlier or an included one, up to sign."""
        order = np.append(self.include, np.setdiff1d(np.arange(self.problem.p), self.include))
        if self.rank == self.problem.p or self.l2:
            return order[len(self.include) :]
        columns = self.matrix[:, order]
        products = np.triu(product(columns.T, columns), 1)
        repeats = [
            j
            for i, j in np.argwhere(np.abs(products) > 1 - 1e-12)
            if np.linalg.norm(columns[:, j] - np.sign(products[i, j]) * columns[:, i]) < 1e-14
        ]
        return np.setdiff1d(np.delete(order, repeats), self.include)

    def search(
        self, largest: int, n_best: int, ranking: tuple[Floats, Floats] | None, deadline: float
    ) -> list[Subset]:
        p, least = self.problem.p, len(self.include)
        tolerance = max(TOLERANCE * 2 * abs(self.null_value), 1e-300)
        incumbents = Incumbents(largest + 1, n_best, tolerance, *(ranking or ()))
        search = Search(self.make_tree, incumbents)

        tableau = self.quadratic()
        lock(tableau, self.problem, self.include)
        sweeps = Sweeps(tableau)
        sweeps.sequential(largest)
        search.suggest(support for k, (_, support) in sorted(sweeps.best.items()) if k <= largest)

        free = self.distinct() if n_best == 1 else np.setdiff1d(np.arange(p), self.include)
        ranges = self.size_ranges(least, largest)
        tasks = [Task(self.include, free, low, high, self.floor) for low, high in ranges]
        most = TREE_MEMORY / (tree_bytes(p, largest, self.diagonal) + 1)
        search.run(tasks, deadline, int(min(most, TREES)))
        return self.winners(incumbents.found, search.open_bounds(), n_best, ranking)

    def winners(
        self, found: list[Any], bounds: Floats, n_best: int, ranking: tuple[Floats, Floats] | None
    ) -> list[Subset]:
        found = list({support.tobytes(): (value, support) for value, support in found}.values())
        best = np.full(len(bounds), np.inf)
        for value, support in found:
            best[len(support)] = min(best[len(support)], value)
        bounds = bounds if self.faithful else np.zeros(len(bounds))
        lowest, closed = np.maximum(np.minimum(best, bounds), 0), bounds == np.inf
        if ranking is None:
            if not self.l2:  # more columns never fit worse, so a larger size's bound serves too
                larger = np.maximum.accumulate(np.nan_to_num(lowest, posinf=0)[::-1])[::-1]
                lowest = np.minimum(np.maximum(best, 0), larger)
            groups = [[f for f in found if len(f[1]) == size] for size in range(len(bounds))]
            groups = [sorted(group, key=lambda f: f[0]) for group in groups]
            proven = closed
        else:
            slopes, penalties = ranking
            noise = TOLERANCE * 2 * abs(self.null_value)

            def score(subset: tuple[float, Indices]) -> tuple[float, int]:
                size = len(subset[1])
                return slopes[size] * max(subset[0], noise) + penalties[size], size

            groups = [sorted(found, key=score)]
            proven = np.full(len(bounds), closed.all())
        return [
            Subset(support, rank, bool(proven[len(support)]), value, float(lowest[len(support)]))
            for group in groups
            for rank, (value, support) in enumerate(group[:n_best])
        ]


class LeastSquaresSubsets(Subsets):
    def __init__(self, problem: Problem, l2: float, include: Indices) -> None:
        root = None
        if problem.count > problem.p + 1:
            gram = problem.gram()
            if (root := safe_root(*gram.normal_equations())) is not None:
                problem = gram
        self.problem, self.null_value = problem, problem.response_variance / 2
        super().__init__(square_root(problem) if root is None else root, l2, include, DEPENDENT)
        self.products = product(self.matrix.T, self.matrix)
        if isinstance(problem, GramProblem):  # its root drops what little is new in a column
            total = problem.response_variance
            lost = np.abs(self.products[-1] - np.append(problem.response_products(), total))
            self.faithful = bool(
                (lost[:-1] <= DEPENDENT * total**0.5).all() and lost[-1] <= TOLERANCE * total
            )
        if not self.matrix[-1, :-1].any():
            self.floor = self.matrix[-1, -1] ** 2 - 1e-10 * self.null_value
        self.diagonal = self.rank == problem.p and suits_diagonal(problem, l2)

    def make_tree(self, incumbents: Incumbents) -> Any:
        tree = LeastSquares(self.root.twin(), incumbents)
        tree.diagonal = self.diagonal
        return tree

    def quadratic(self) -> Any:
        gram, cross = self.products[:-1, :-1], self.products[-1, :-1]
        return dense_tableau(gram, cross, self.products[-1, -1], np.zeros(len(cross)))

    def size_ranges(self, low: int, high: int) -> Iterable[tuple[int, int]]:
        if not self.diagonal:
            return super().size_ranges(low, high)
        return [(size, min(size + WINDOW - 1, high)) for size in range(low, high + 1, WINDOW)]

    def losses(self, picks: Indices, coefs: Floats) -> Floats:
        residuals = coefs @ self.data[:, picks].T - self.data[:, -1]
        return np.einsum("ij,ij->i", residuals, residuals) / 2


def tree_bytes(p: int, largest: int, diagonal: bool) -> float:
    return 8.0 * (2 + diagonal) * p * p * min(largest + 2, p / 3 + 2)


def is_crowded(upper: Floats) -> bool:
    """Whether the columns of a pivoted factor are dependent for want of distinct rows.

    Each surplus column then needs nearly all the others, so no branch can remove the dependence.
    """
    rank, p = upper.shape
    if not 0 < rank <= p - SURPLUS:
        return False
    needs = np.abs(factorise(np.linalg.solve, upper[:, :rank], upper[:, rank:])) > 1e-8
    return bool(np.count_nonzero(needs.mean(axis=0) > 0.9) >= SURPLUS)


def shortened(root: Floats, order: Indices, rank: int) -> Floats:
    """The same inner products in the fewest rows, given the columns' pivoted order and rank."""
    order = np.append(order, len(order))
    upper = factorise(np.linalg.qr, root[:, order], mode="r")
    short = np.zeros((rank + 1, len(order)))
    short[:rank, order], short[rank, -1] = upper[:rank], np.linalg.norm(upper[rank:, -1])
    return short


def suits_diagonal(problem: Problem, l2: float) -> bool:
    """Whether the diagonal bound applies and repays its cost, by the measured break-even."""
    return problem.gaussian and problem.p >= 45 and (l2 > 0 or problem.count >= 1.25 * problem.p)


class LikelihoodSubsets(Subsets):
    def __init__(self, problem: Problem, l2: float, include: Indices) -> None:
        self.problem = problem
        super().__init__(square_root(problem), l2, include, ALIASED)
        self.supports = Supports(problem, np.arange(problem.p), l2)
        self.null_value, self.reach = self.supports.null_value, row_reach(problem)
        self.floor = 0.0 if problem.family.can_diverge and problem.lead else -np.inf

    def make_tree(self, incumbents: Incumbents) -> Any:
        fitter = make_fitter(Supports(self.problem, self.supports.picks, self.l2), self.reach)
        return Likelihood(self.root.twin(), incumbents, fitter, 0.1 / self.problem.weight)

    def quadratic(self) -> Any:
        """The quadratic model at a lightly shrunken fit of all the columns, less its intercept."""
        problem, objective = self.problem, self.supports.objective
        live, lead = np.arange(objective.slots), problem.lead
        shrinkage = self.l2 + 1e-3 * objective.curvature
        b = self.supports.newton.fit(shrinkage, self.supports.null, live)[0]
        _, gradient, hessian = objective.derivatives(b, live)
        cross = hessian @ b - gradient
        if lead:
            weights = hessian[0, 1:] / hessian[0, 0]
            hessian, cross = (
                hessian[1:, 1:] - np.outer(weights, hessian[0, 1:]),
                cross[1:] - weights * cross[0],
            )
        total = 2 * abs(self.null_value) + abs(float(b[lead:] @ cross))
        return dense_tableau(hessian, cross, total, self.l2 * problem.scaling.units**2)
