"""Run branch-and-bound trees side by side until every size is proven, or time is up.

The search goes in rounds. In each, a fixed number of trees do a fixed amount of work from the same
incumbents, and then pool what they found in a fixed order. Threads only decide how many run at
once, so they cannot change the result.
"""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from regpath._incumbents import Incumbents
from regpath._runtime import parallel, report
from regpath._types import Floats, Indices

ROUND = 4e7  # arithmetic steps for a tree in one round: some milliseconds
TREES = 16
SMALLEST_GIFT = 8  # free columns; a smaller branch is not worth setting up elsewhere


class Task(NamedTuple):
    included: Any
    free: Any
    low: int
    high: int
    bound: float


class Search:
    """`make_tree` builds a tree around its own copy of the incumbents."""

    def __init__(self, make_tree: Callable[[Incumbents], Any], incumbents: Incumbents) -> None:
        self.make_tree, self.incumbents = make_tree, incumbents
        self.trees = [make_tree(incumbents.blank())]
        self.queue: deque[Task] = deque()

    def suggest(self, supports: Iterable[Indices]) -> None:
        tree = self.trees[0]
        tree.incumbents.copy_from(self.incumbents)
        for support in supports:
            tree.suggest(support)
        self.incumbents.absorb(tree.incumbents)

    def run(self, tasks: Iterable[Task], deadline: float, most_trees: int = TREES) -> None:
        self.queue.extend(tasks)
        spent = 0.0
        while busy := self.share_out():
            for tree in busy:
                tree.incumbents.copy_from(self.incumbents)
            for tree in parallel(advance, busy):
                self.incumbents.absorb(tree.incumbents)
                spent += tree.effort
            if time.monotonic() > deadline:
                break
            if spent > 4 * ROUND:
                while len(self.trees) < min(most_trees, spent / ROUND):
                    self.trees.append(self.make_tree(self.incumbents.blank()))
                self.show_gap()

    def share_out(self) -> list[Any]:
        """Give each idle tree a waiting task, or else another tree's largest open branch."""
        for tree in self.trees:
            if not tree.depth and self.queue:
                tree.load(*self.queue.popleft())
            elif not tree.depth:
                donor = max(self.trees, key=lambda other: other.spare())
                if donor.spare() >= SMALLEST_GIFT:
                    tree.load(*donor.donate())
        return [tree for tree in self.trees if tree.depth]

    def open_bounds(self) -> Floats:
        """For each size, a bound on what is still unsearched; infinity if nothing can win."""
        cutoffs, bounds = self.incumbents.limits()
        for tree in self.trees:
            tree.lower(bounds)
        for task in self.queue:
            sizes = slice(task.low, task.high + 1)
            bounds[sizes] = np.minimum(bounds[sizes], task.bound)
        return np.where(bounds < cutoffs, bounds, np.inf)

    def show_gap(self) -> None:
        bounds, cutoffs = self.open_bounds(), self.incumbents.limits()[0]
        unproven = (bounds < np.inf) & np.isfinite(cutoffs) & (cutoffs > 0)
        gap = np.max(1 - np.maximum(bounds[unproven], 0) / cutoffs[unproven], initial=0)
        report(np.sum(bounds == np.inf), len(bounds), f"sizes proven; gap {gap:.2%}")


def advance(tree: Any) -> Any:
    tree.run(ROUND)
    return tree
