"""Tall Dask data, whose rows never leave the workers."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from operator import add
from typing import Any

import dask
import numpy as np

from regpath._cached import cached_property
from regpath._types import Floats
from regpath.data.chunked import FAN_IN, Chunked, is_constant, merged
from regpath.data.streamed import StreamedProblem


class ClusterProblem(StreamedProblem):
    """A gaussian response may be a Dask array too."""

    design: Chunked

    @cached_property
    def pieces(self) -> list[tuple[Any, ...]]:
        """Each block with its vectors, of which a constant one is sent as its first row."""
        design, count = self.design, len(self.design.row_blocks)
        vectors = [
            [values[:1].copy()] * count if is_constant(values) else design.alongside(values)
            for values in (self.y, self.weights, self.offset.T)
        ]
        return list(zip(design.row_blocks, *vectors, strict=True))

    def over_blocks(self, function: Callable[..., Floats]) -> Floats:
        """One task for each block. A path takes hundreds of passes, so every other task tells."""
        parts = [dask.delayed(on_block)(function, *piece) for piece in self.pieces]
        return reduce(add, dask.compute(*parts if len(parts) <= FAN_IN else [merged(parts, add)]))


def on_block(function: Callable[..., Floats], block: Any, *vectors: Any) -> Floats:
    return function(block, *(np.broadcast_to(v, (len(block), *v.shape[1:])) for v in vectors))
