"""Good supports of each size, by descent within a size and sweeps across sizes."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from regpath._runtime import checkpoint, report
from regpath._types import Indices

MOST_SWEEPS = 20
BEYOND = 2  # sizes past the last that are fitted too, so that it can be reached from above
GOLDEN = (3 - math.sqrt(5)) / 2


class Sweeps:
    """Drives a `Tableau` or a `LocalModel`. `best` maps each size to its loss and support."""

    def __init__(self, model: Any) -> None:
        self.model, self.least = model, model.size
        self.best: dict[int, tuple[float, Indices]] = {model.size: (model.rss, model.support())}
        self.margin = 1e-10 * abs(model.rss)
        self.polished: dict[bytes, tuple[float, Indices]] = {}  # where each start has led
        self.tried: set[tuple[bytes, int]] = set()

    def polish(self) -> bool:
        """Descend from the model's support; return whether that improved on its size."""
        model, passed = self.model, []
        while (key := (support := model.support()).tobytes()) not in self.polished:
            checkpoint()
            revisited = key in passed  # only rounding error can lead back
            passed.append(key)
            if revisited or not (model.exchange() or model.swap()):
                self.polished[key] = model.rss, model.support()
        found = self.polished[key]
        self.polished.update(dict.fromkeys(passed, found))
        size = len(support)
        if len(found[1]) == size and found[0] < self.best.get(size, (math.inf,))[0] - self.margin:
            self.best[size] = found
            return True
        return False

    def step(self, start: int, size: int) -> bool:
        """Fit `size` from the best support of another, unless that has been done before."""
        support = self.best[start][1]
        if (support.tobytes(), size) in self.tried:
            return False
        self.tried.add((support.tobytes(), size))
        self.model.load(support)
        while self.model.size > size:
            self.model.shrink()
        while self.model.size < size and self.model.grow():
            pass
        return self.polish()

    def sequential(self, largest: int) -> None:
        """Every size up to `largest`, or to the rank."""
        for sweep in range(MOST_SWEEPS):
            improved = False
            for size in range(max(self.best), self.least + 1, -1):
                improved |= self.step(size, size - 1)
            for size in range(self.least, largest + BEYOND):
                improved |= size in self.best and self.step(size, size + 1)
                report(size, largest + BEYOND, f"sweep {sweep + 1}")
            if not improved:
                break

    def restart(self, support: Indices, largest: int) -> None:
        """Descend from the better half of an unrelated support, and pass on any gain."""
        self.model.load(support)
        while self.model.size > max(len(support) // 2, self.least):
            self.model.shrink()
        if self.polish():
            self.sequential(largest)

    def golden(self, largest: int, score: Callable[[float, int], float]) -> None:
        """Only the sizes that a golden-section search for the lowest score visits."""

        def at(size: int) -> float:
            if size not in self.best:
                self.step(max(known for known in self.best if known < size), size)
            return score(self.best[size][0], size) if size in self.best else math.inf

        def winner() -> int:
            return min(sorted(size for size in self.best if size <= largest), key=at)

        low, high = self.least, largest
        while high - low > 3:
            left = low + round(GOLDEN * (high - low))
            right = max(high - round(GOLDEN * (high - low)), left + 1)
            low, high = (low, right) if at(left) <= at(right) else (left, high)
        for size in range(low, high + 1):
            at(size)
        # Scores are not unimodal, so end where the neighbouring sizes can improve nothing.
        while True:
            size, improved = winner(), False
            for other in (size - 1, size + 1):
                if self.least <= other <= largest:
                    improved |= self.step(size, other)
                    improved |= other in self.best and self.step(other, size)
            if not improved:
                break
        sizes = sorted(self.best)
        for smaller, larger in zip(sizes, sizes[1:], strict=False):
            if self.best[larger][0] > self.best[smaller][0]:
                self.step(smaller, larger)
