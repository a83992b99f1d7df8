"""A Dask array as a design. Each block is summarised where it lives, by the code for arrays."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial, reduce
from itertools import pairwise
from typing import Any

import dask
import dask.array as da
import numpy as np
from numpy.typing import NDArray

from regpath._cached import cached_property
from regpath._memory import require_memory
from regpath._types import Floats, Indices
from regpath._vectors import numbers
from regpath.data.dense import Dense, local
from regpath.data.design import Design, Scaling, unsquarable
from regpath.data.moments import Moments
from regpath.data.schema import Schema

FAN_IN = 8  # results merged by one task
SENT_AT_ONCE = 2**22  # bytes of a caller's vector in one graph; Dask warns of larger ones


def merged(parts: Sequence[Any], merge: Callable[[Any, Any], Any]) -> Any:
    """Delayed results reduced on the workers, in a fixed order."""
    while len(parts) > 1:
        groups = [parts[i : i + FAN_IN] for i in range(0, len(parts), FAN_IN)]
        parts = [dask.delayed(reduce)(merge, group) for group in groups]
    return parts[0]


def ranges(lengths: Sequence[int]) -> list[slice]:
    return [slice(*ends) for ends in pairwise([0, *np.cumsum(lengths).tolist()])]


def split(values: Any, lengths: Sequence[int]) -> list[Any]:
    """Values for each row, in delayed pieces that are kept with the workers.

    Dask can remake a lost piece, since its graph holds the values. A constant goes as its first
    row alone, which saves a task for every block, and `on_block` spreads it.
    """
    if isinstance(values, da.Array):
        return list(blocks_of(values.rechunk((tuple(lengths),))))
    if (values == values[:1]).all():
        return [values[:1].copy()] * len(lengths)
    pieces = [dask.delayed(values[rows], traverse=False) for rows in ranges(lengths)]
    step = max(int(SENT_AT_ONCE * len(pieces) / values.nbytes), 1)
    if step >= len(pieces):
        return pieces
    return [p for i in range(0, len(pieces), step) for p in dask.persist(*pieces[i : i + step])]


def blocks_of(array: da.Array) -> Any:
    # Optimising each array alone would fuse a source that X and y share into both: two passes.
    return array.to_delayed(optimize_graph=False)


class Chunked(Design):
    resident = False

    def __init__(self, array: da.Array, schema: Schema, positions: Indices | None = None) -> None:
        super().__init__(schema, positions)
        self.array, self.n = array, array.shape[0]

    def over_strips(
        self,
        function: Callable[..., Floats],
        merge: Callable[..., Floats],
        values: Floats,
        *fields: Floats,
    ) -> Floats:
        """function(block, its rows' values, *its columns' fields), merged down each column."""
        (heights, widths), blocks = self.array.chunks, blocks_of(self.array)
        rows = np.flatnonzero(heights)
        pieces, strips = split(values, [heights[i] for i in rows]), []
        for strip, down in zip(ranges(widths), blocks[rows].T, strict=True):
            if strip.stop > strip.start:
                own = [dask.delayed(field[strip], traverse=False) for field in fields]
                task = partial(dask.delayed(on_block), function, fields=own)
                strips.append(merged(list(map(task, down, pieces)), merge))
        return np.hstack(dask.compute(*strips))

    @cached_property
    def by_rows(self) -> da.Array:
        """The array with whole rows in each block, and no empty block."""
        if len(self.array.chunks[1]) > 1:
            return self.array.rechunk({0: "auto", 1: -1})
        return self.array.rechunk({0: tuple(length for length in self.array.chunks[0] if length)})

    @cached_property
    def row_blocks(self) -> list[Any]:
        return list(blocks_of(self.by_rows).ravel())

    def beside(self, *vectors: Any) -> list[tuple[Any, ...]]:
        """Each block of rows with its part of some vectors, as the arguments of `on_block`."""
        parts = [split(values, self.by_rows.chunks[0]) for values in vectors]
        return list(zip(self.row_blocks, *parts, strict=True))

    def take(self, picks: Indices) -> Chunked:
        return Chunked(self.array[:, picks], self.schema, self.positions[picks])

    def rows(self, rows: Indices) -> Chunked:
        return Chunked(self.array[rows], self.schema, self.positions)

    def gather(self) -> Floats:
        require_memory(16.0 * self.n * self.p, f"Gathering {self.p} columns of a Dask array")
        return np.array(self.array.compute(), float) if self.p else np.empty((self.n, 0))

    def column_moments(self, weights: Floats) -> tuple[Floats, Floats]:
        _, mean, variance = (
            self.over_strips(block_moments, pool, weights) if self.p else np.empty((3, 0))
        )
        self.check(variance)
        return mean, variance

    def second_moments(self, y: Any, weights: Floats) -> Moments:
        return self.moments_of([slice(None)], y, weights)[0]

    def moments_of(self, parts: Sequence[Any], y: Any, weights: Floats) -> list[Moments]:
        """All in one pass. `y` may be a Dask array, and is then never gathered."""
        count = len(parts)
        groups = np.full(self.n, count, np.min_scalar_type(count))
        for k, rows in enumerate(parts):
            groups[rows] = k
        require_memory(8.0 * self.p**2 * count * (FAN_IN + 1), "Merging the Gram matrices")
        summarise = dask.delayed(partial(on_block, partial(block_products, count)))
        products = [summarise(*piece) for piece in self.beside(y, weights, groups)]
        found = merged(products, merge_each).compute()
        if found is None:  # look again, for the error that data in memory would raise
            numbers(y, "y")
            self.column_moments(weights)
            raise unsquarable("y")
        return found

    def correlate(self, vectors: Floats, scaling: Scaling) -> Floats:
        return self.over_strips(
            partial(block_gradients, Dense.correlate), np.add, vectors.T, *scaling
        )

    def project(self, vectors: Floats, scaling: Scaling) -> Floats:
        return self.over_strips(
            partial(block_gradients, Dense.project), np.add, vectors.T, *scaling
        )

    def multiply(self, coefs: Floats, center: Floats | None = None) -> Floats:
        require_memory(16.0 * len(coefs) * self.n, f"{len(coefs)} linear predictors")
        if not self.p:
            return np.zeros((len(coefs), self.n))
        (heights, widths), blocks = self.array.chunks, blocks_of(self.array)
        models = [
            dask.delayed((coefs[:, s], None if center is None else center[s]), traverse=False)
            for s in ranges(widths)
        ]
        predict, filled = dask.delayed(block_predictors), np.flatnonzero(widths)
        sums = [
            merged([predict(across[j], models[j]) for j in filled], add_unless_none)
            for across in blocks[np.flatnonzero(heights)]
        ]
        parts = dask.compute(*sums)
        if any(part is None for part in parts):
            self.column_moments(np.ones(self.n))
        return np.hstack(parts)

    def load(self, storage: Any, slots: Indices, picks: Indices, scaling: Scaling) -> None:
        order = picks.argsort()
        gathered = local(self.take(picks[order]).gather())
        gathered.load(storage, slots[order], np.arange(len(picks)), scaling.take(picks[order]))


def on_block(
    function: Callable[..., Any], block: Any, *vectors: Any, fields: Sequence[Floats] = ()
) -> Any:
    """function(block, *its rows' vectors, *its columns' fields), for vectors from `split`."""
    whole = (np.broadcast_to(v, (len(block), *v.shape[1:])) for v in vectors)
    return function(block, *whole, *fields)


def block_moments(block: NDArray[Any], weights: Floats) -> Floats:
    """Rows of total weight, mean and variance; the last is NaN in a column that is not finite."""
    out = np.zeros((3, block.shape[1]))
    out[0] = weights.sum()
    out[1:] = local(block).unchecked_moments(weights if weights.any() else weights + 1)
    return out


def pool(first: Floats, second: Floats) -> Floats:
    weight = first[0] + second[0]
    share, distance = second[0] / (weight + (weight == 0)), second[1] - first[1]
    with np.errstate(invalid="ignore", over="ignore"):
        variance = (1 - share) * (first[2] + share * distance**2) + share * second[2]
        return np.array(
            [weight, np.where(first[0], first[1] + share * distance, second[1]), variance]
        )


def block_products(count: int, block: Any, y: Any, weights: Floats, groups: Any) -> Any:
    """The moments of each group of rows, or None if some value is not finite."""
    try:
        members = [(groups == k).nonzero()[0] for k in range(count)]
        design = local(block)
        if not weights.all():  # rows that no moment reads are checked all the same
            design.column_moments(np.ones(design.n))
        return design.moments_of(members, numbers(y, "y"), weights)
    except ValueError:
        return None


def merge_each(first: Any, second: Any) -> Any:
    return first and second and [a.merge(b) for a, b in zip(first, second, strict=True)]


def block_gradients(
    product: Callable[..., Floats], block: NDArray[Any], vectors: Floats, *scaling: Floats
) -> Floats:
    return product(local(block), vectors.T, Scaling(*scaling))


def block_predictors(block: NDArray[Any], model: tuple[Floats, Floats | None]) -> Floats | None:
    return local(block).multiply(*model) if np.isfinite(block).all() else None


def add_unless_none(first: Floats | None, second: Floats | None) -> Floats | None:
    return None if first is None or second is None else first + second
