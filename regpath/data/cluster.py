"""Tall Dask data, whose rows never leave the workers."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from operator import add
from typing import Any

import dask

from regpath._cached import cached_property
from regpath._types import Floats
from regpath.data.chunked import FAN_IN, Chunked, merged, on_block
from regpath.data.streamed import StreamedProblem


class ClusterProblem(StreamedProblem):
    """A gaussian response may be a Dask array too."""

    design: Chunked

    @cached_property
    def pieces(self) -> list[tuple[Any, ...]]:
        return self.design.beside(self.y, self.weights, self.offset.T)

    def over_blocks(self, function: Callable[..., Floats]) -> Floats:
        """One task for each block. A path takes hundreds of passes, so every other task tells."""
        parts = [dask.delayed(on_block)(function, *piece) for piece in self.pieces]
        return reduce(add, dask.compute(*parts if len(parts) <= FAN_IN else [merged(parts, add)]))
