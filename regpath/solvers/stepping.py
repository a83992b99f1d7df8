"""A model that knows what adding or dropping each term would do to its deviance."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from regpath._runtime import checkpoint
from regpath._types import Floats, Indices, Mask
from regpath.data.problem import Problem
from regpath.data.terms import Terms, make_terms
from regpath.solvers.active import ACCURACY, GramColumns, dense_tableau, make_fitter, make_tableau
from regpath.solvers.unpenalised import Supports

LEAST_RSS = 1e-13  # of the total; all fits that are closer than this are equally exact


class Moves(NamedTuple):
    terms: Indices
    columns: Indices  # the independent columns gained, or lost if negative
    deviances: Floats


class Stepper:
    """Least squares. A term holds those of its columns that were independent when it entered."""

    def __init__(self, problem: Problem, terms: Terms | None) -> None:
        self.problem, self.gram = problem, GramColumns(problem)
        self.tableau = make_tableau(problem, 0, self.gram)
        self.term_of, self.names = np.arange(problem.p), None
        self.groups: dict[int, Indices] = {}  # the terms of several columns
        sources = problem.schema.sources or ()
        if terms is not None or any(source.levels for source in sources):
            named = make_terms(problem.schema, terms, problem.positions)
            self.names = {int(columns[0]): name for name, columns in named.items()}
            self.groups = {int(c[0]): c for c in named.values() if len(c) > 1}
            for term, columns in self.groups.items():
                self.term_of[columns] = term  # a term goes by its first column
        self.null_value = problem.response_variance / 2 if problem.gaussian else 0.0

    def name(self, term: int) -> str:
        problem = self.problem
        return (
            problem.schema.name(problem.positions[term]) if self.names is None else self.names[term]
        )

    def columns(self, term: int) -> Indices:
        return self.groups.get(term, np.array([term]))

    def present(self) -> list[int]:
        return list(dict.fromkeys(self.term_of[self.tableau.order()].tolist()))

    @property
    def deviance(self) -> float:
        return float(self.scaled(self.tableau.rss))

    def scaled(self, rss: Floats) -> Floats:
        return self.problem.weight * np.maximum(rss, 2 * LEAST_RSS * self.null_value)

    def add(self, terms: list[int]) -> None:
        for term in terms:
            for j in self.columns(term):
                self.tableau.add(j)

    def drop(self, term: int) -> None:
        support = self.tableau.support()
        self.tableau.load(support[self.term_of[support] != term])

    def entering(self, term: int) -> tuple[Indices, float]:
        """The columns that a group would add, and their gain."""
        columns, members = self.groups[term], self.tableau.order()
        products, weights = self.tableau.residuals(columns)
        rows = np.array([self.gram(self.tableau, j) for j in columns.tolist()])
        block = rows[:, columns] - rows[:, members] @ weights
        partial = dense_tableau(block, products, 0, np.zeros(len(columns)))
        partial.load((self.tableau.gains()[columns] >= 0).nonzero()[0])
        return columns[partial.support()], -partial.rss

    def moves(self, locked: Mask | None, room: int) -> Moves:
        """To stay; the drops, unless `locked` is None; and the adds of at most `room` columns."""
        found = [Moves(np.array([-1]), np.array([0]), np.array([self.deviance]))]
        if locked is not None:
            found.append(self.drops(locked))
        if room > 0:
            found.append(self.adds())
        terms, columns, deviances = map(np.concatenate, zip(*found, strict=True))
        allowed = columns <= max(room, 0)
        return Moves(terms[allowed], columns[allowed], deviances[allowed])

    def adds(self) -> Moves:
        gains, counts = self.tableau.gains(), np.ones(self.problem.p, np.intp)
        present = self.present()
        for term, columns in self.groups.items():
            gains[columns] = -1
            if term not in present and (found := self.entering(term))[0].size:
                counts[term], gains[term] = len(found[0]), found[1]
        terms = (gains >= 0).nonzero()[0]
        return Moves(terms, counts[terms], self.scaled(self.tableau.rss - gains[terms]))

    def drops(self, locked: Mask) -> Moves:
        """For the terms in the model that are not `locked`."""
        b, inverse = self.tableau.fit()
        owners, costs = self.term_of[self.tableau.order()], b**2 / inverse.diagonal()
        terms, first, counts = np.unique(owners, return_index=True, return_counts=True)
        costs = costs[first]
        for i in (counts > 1).nonzero()[0]:
            own = owners == terms[i]
            costs[i] = b[own] @ np.linalg.solve(inverse[np.ix_(own, own)], b[own])
        free = ~locked[terms]
        return Moves(terms[free], -counts[free], self.scaled(self.tableau.rss + costs[free]))

    def start_for_fit(self) -> list[Floats]:
        return []


class LikelihoodStepper(Stepper):
    """Any other loss: each move is fitted, starting from the present model's quadratic."""

    def __init__(self, problem: Problem, terms: Terms | None) -> None:
        problem.require_all_columns()
        super().__init__(problem, terms)
        self.supports = Supports(problem, np.arange(problem.p))
        self.fitter, self.null_value = make_fitter(self.supports), self.supports.null_value
        self.accuracy = ACCURACY * abs(self.null_value)
        self.held = np.ones(problem.lead + problem.p, bool)

    def settle(self) -> None:
        lead = self.problem.lead
        self.held[lead:] = False
        self.held[lead + self.tableau.order()] = True
        self.value, self.point, _ = self.fitter.settle(self.held.nonzero()[0], 1e-3 * self.accuracy)

    @property
    def deviance(self) -> float:
        return 2 * self.problem.weight * self.value

    def add(self, terms: list[int]) -> None:
        super().add(terms)
        self.settle()

    def drop(self, term: int) -> None:
        super().drop(term)
        self.settle()

    def fitted(self, moves: Moves, entering: bool) -> Moves:
        values = np.empty(len(moves.terms))
        for i, term in enumerate(moves.terms.tolist()):
            checkpoint()
            held = self.held.copy()
            if term in self.groups:
                columns = self.entering(term)[0] if entering else self.groups[term]
                held[self.problem.lead + columns] = entering
            else:
                held[self.problem.lead + term] = entering
            values[i] = self.fitter.attempt(held.nonzero()[0], 100 * self.accuracy)
        return moves._replace(deviances=2 * self.problem.weight * values)

    def adds(self) -> Moves:
        return self.fitted(super().adds(), True)

    def drops(self, locked: Mask) -> Moves:
        return self.fitted(super().drops(locked), False)

    def start_for_fit(self) -> list[Floats]:
        return [self.point[self.held]]
