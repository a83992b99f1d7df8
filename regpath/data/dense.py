"""An array of any real type and memory order, in memory or mapped, read a block at a time."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from regpath._memory import require_memory
from regpath._runtime import checkpoint, interruptible, parallel, recruit, thread_count
from regpath._simd import vectorised
from regpath._types import Floats, Indices
from regpath.data.design import NEAR, Design, Scaling, Surveyor, spans, unsquarable
from regpath.data.moments import Moments
from regpath.data.rounded import Rounded
from regpath.data.schema import Schema

scan = vectorised("_scan")

CONVERTED = 2**18  # entries in a block that has to be copied: it should stay in cache
VIEWED = 2**24  # entries in a block that is only viewed: Ctrl-C waits for one
PIECE = 2**20  # entries of a map that are copied at once, where a block would be too short
FEW_VECTORS = 32  # beyond this, BLAS repays the copy that it makes of X
DISTANT = 100  # deviations from 0 at which a column is centred before any product
SAMPLE = 16  # rows from which a first guess at the means is taken
ROUNDED_ROWS = 16384  # beyond this, a 16-bit copy is too coarse to rule columns out


class Dense(Design):
    def __init__(
        self,
        array: NDArray[Any],
        schema: Schema,
        positions: Indices | None = None,
        picks: Indices | None = None,
    ) -> None:
        """`picks` are the columns of `array` in use; by default, all."""
        super().__init__(schema, positions)
        self.resident = not isinstance(array, np.memmap)
        self.array, self.picks, self.n = np.asarray(array), picks, len(array)
        self.by_columns = abs(array.strides[0]) < abs(array.strides[1]) or array.shape[1] == 1
        self.plain = is_plain(self.array)
        self.rounded: Rounded | None = None
        self.lock = threading.Lock()

    def take(self, picks: Indices) -> Dense:
        inner = picks if self.picks is None else self.picks[picks]
        taken = Dense(self.array, self.schema, self.positions[picks], inner)
        taken.resident = self.resident
        return taken

    def rows(self, rows: Indices) -> Dense:
        if self.picks is not None and self.by_columns:
            return Dense(self.array.T[np.ix_(self.picks, rows)].T, self.schema, self.positions)
        if self.picks is not None:
            return Dense(self.array[np.ix_(rows, self.picks)], self.schema, self.positions)
        array = self.array.T.take(rows, axis=1).T if self.by_columns else self.array[rows]
        return Dense(array, self.schema, self.positions)

    def pieces(self, rows: Indices) -> list[Indices]:
        height = len(rows) if self.resident else PIECE // (self.p + 1)
        return [rows[part] for part in spans(len(rows), height)] or [rows]

    def block(self, rows: Any, columns: slice) -> Floats:
        """Float64, contiguous along one axis; a view where the array allows."""
        if self.picks is not None and not isinstance(rows, slice):
            block = self.array[np.ix_(rows, self.picks[columns])]
        elif self.picks is None:
            block = self.array[rows][:, columns]
        elif self.by_columns:
            block = self.array[rows].T[self.picks[columns]].T
        else:
            block = self.array[rows][:, self.picks[columns]]
        return block if is_plain(block) else block.astype(float, "F" if self.by_columns else "C")

    @property
    def entries(self) -> int:
        return VIEWED if self.plain and self.picks is None else CONVERTED

    def each_strip(self, work: Callable[[slice], None], whole_columns: bool = False) -> None:
        """Do some work on every range of columns, in threads."""
        width = max(self.entries // self.n, 16 if self.by_columns or whole_columns else 4096)
        width = min(width, -(-self.p // thread_count()))

        def checked(strip: slice) -> None:
            checkpoint()
            work(strip)

        for _ in parallel(checked, spans(self.p, -(-width // 16) * 16)):
            pass

    def row_spans(self, strip: slice) -> list[slice]:
        return spans(self.n, self.entries // max(strip.stop - strip.start, 1))

    def gather(self) -> Floats:
        require_memory(8.0 * self.n * self.p, "A copy of these columns")
        return np.array(self.block(slice(None), slice(None)))

    def column_moments(self, weights: Floats) -> tuple[Floats, Floats]:
        mean, variance = self.unchecked_moments(weights)
        self.check(variance)
        return mean, variance

    def unchecked_moments(self, weights: Floats) -> tuple[Floats, Floats]:
        """A column that cannot be used has a variance that is not finite."""
        heaviest = int(weights.argmax())
        origin = np.array(self.block(slice(heaviest, heaviest + 1), slice(None))[0])
        shares = weights / weights.sum()
        first, second = np.zeros((2, self.p))

        def add(strip: slice) -> None:
            for rows in self.row_spans(strip):
                block = self.block(rows, strip)
                scan.shifted_sums(block, shares[rows], origin[strip], first[strip], second[strip])

        self.each_strip(add)
        with np.errstate(invalid="ignore", over="ignore"):
            vanished = (second < 1e-290) & (first != 0)
            return origin + first, np.where(vanished, np.nan, second - first**2)

    def second_moments(self, y: Floats, weights: Floats) -> Moments:
        return self.moments_at(None, y, weights)

    def moments_at(self, index: Indices | None, y: Floats, weights: Floats) -> Moments:
        require_memory(8.0 * (self.p + 2) ** 2 * (thread_count() + 1), "The Gram matrix")
        counted = weights.nonzero()[0]
        sample = counted[:: len(counted) // SAMPLE + 1]
        block = self.block(sample if index is None else index[sample], slice(None))
        origin = scan.sample_means(block, y[sample], weights[sample])
        in_place = index is not None and self.entries == VIEWED
        roots = np.sqrt(weights)
        # A block's arithmetic grows with the square of its width; keep it to a third of a second.
        height = max(min(self.entries // (self.p + 1), 2**33 // (self.p + 1) ** 2), 256)
        least = 128.0 * self.p**2  # the work in the shortest block

        def add(part: slice) -> Floats:
            sums = np.zeros((self.p + 2, self.p + 2))
            for start in range(part.start, part.stop, height):
                checkpoint()
                rows = slice(start, min(start + height, part.stop))
                picked: Any = rows if index is None else index[rows]
                block = self.array if in_place else self.block(picked, slice(None))
                arrays = block, y[rows], roots[rows], origin, sums, picked if in_place else None
                interruptible(least, scan.add_products, *arrays)
            return sums

        sums, *others = parallel(add, spans(len(y), -(-len(y) // thread_count())))
        for other in others:
            sums += other
        gap, covariance, faulty = interruptible(least, scan.center_products, sums)
        if faulty == self.p:
            raise unsquarable("y")
        if faulty >= 0:
            self.blame(faulty)
        return Moments(len(counted), float(sums[-1, -1]), origin, gap, covariance)

    def project(self, vectors: Floats, scaling: Scaling) -> Floats:
        return self.correlate(vectors, scaling, NEAR)

    def correlate(self, vectors: Floats, scaling: Scaling, farthest: float = DISTANT) -> Floats:
        vectors, out = np.ascontiguousarray(vectors), np.zeros((len(vectors), self.p))
        distant = scaling.distances > farthest
        totals = vectors.sum(axis=1, keepdims=True)

        def add(strip: slice) -> None:
            center, shift = scaling.center[strip], distant[strip].any()
            for rows in spans(self.n, CONVERTED // len(center)) if shift else self.row_spans(strip):
                block = self.block(rows, strip)
                if shift:  # centring after the product would lose their digits
                    block = block - center
                if block.strides[0] == 8 and len(vectors) <= FEW_VECTORS:
                    scan.add_correlations(block, vectors[:, rows], out[:, strip])
                else:
                    out[:, strip] += vectors[:, rows] @ block
            if not shift:
                out[:, strip] -= totals * center

        self.each_strip(add)
        out *= scaling.factor
        return out

    def surveyor(self, weights: Floats, scaling: Scaling) -> Surveyor:
        if not self.resident or self.n > ROUNDED_ROWS:
            return super().surveyor(weights, scaling)
        with self.lock:  # the folds of a cross-validation share one copy
            if self.rounded is None:
                rounded = Rounded(self.n, scaling.center)
                self.each_strip(lambda s: rounded.fill(s, self.block(slice(None), s)), True)
                self.rounded = rounded
        return self.rounded.surveyor(weights.sum(), scaling)

    def multiply(self, coefs: Floats, center: Floats | None = None) -> Floats:
        out = np.empty((len(coefs), self.n))
        # At least 256 rows at a time, which of wide data are taken in strips.
        width = (VIEWED if self.resident else PIECE) // min(self.n, 256)
        strips = spans(self.p, width) or [slice(0, 0)]
        for rows in spans(self.n, max(CONVERTED // (self.p + 1), 256)):
            sums = np.empty(self.p)
            for strip in strips:
                checkpoint()
                block = self.block(rows, strip)
                with np.errstate(invalid="ignore", over="ignore"):
                    part = coefs[:, strip] @ (block if center is None else block - center[strip]).T
                    out[:, rows] = out[:, rows] + part if strip.start else part
                    sums[strip] = block.sum(axis=0)
            self.check(sums)
        return out

    def load(self, storage: Any, slots: Indices, picks: Indices, scaling: Scaling) -> None:
        room = storage.room(int(slots.max()) + 1)
        center, factor = scaling.center[picks], scaling.factor[picks]

        recruit(room.size)
        for part in spans(len(picks), max((VIEWED // 4 if self.resident else PIECE) // self.n, 8)):
            source, where = self.array, picks[part]
            if not self.plain:
                source = self.take(where).block(slice(None), slice(None))
                where = np.arange(len(where))
            elif self.picks is not None:
                where = self.picks[where]
            scan.standardise(source, where, center[part], factor[part], room, slots[part])


def local(block: NDArray[Any]) -> Dense:
    """A block of a larger X, as a design of its own."""
    return Dense(block, Schema(block.shape[1]))


def is_plain(array: NDArray[Any]) -> bool:
    """Whether the kernels can read it in place."""
    return (
        array.dtype == np.float64
        and array.flags.aligned
        and min(array.strides) == 8
        and max(array.strides) % 8 == 0
    )
