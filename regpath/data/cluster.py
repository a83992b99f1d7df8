"""Tall Dask data, whose rows never leave the workers."""

from __future__ import annotations

from collections.abc import Callable
from operator import add
from typing import Any

import dask

from regpath._cached import cached_property
from regpath._types import Floats
from regpath.data.chunked import Chunked, merged
from regpath.data.streamed import StreamedProblem


class ClusterProblem(StreamedProblem):
    """A gaussian response may be a Dask array too."""

    design: Chunked

    @cached_property
    def pieces(self) -> list[tuple[Any, ...]]:
        design = self.design
        vectors = map(design.alongside, (self.y, self.weights, self.offset.T))
        return list(zip(design.row_blocks, *vectors, strict=True))

    def over_blocks(self, function: Callable[..., Floats], *shared: Any) -> Floats:
        sent = [dask.delayed(value, traverse=False) for value in shared]
        return merged(
            [dask.delayed(function)(*sent, *piece) for piece in self.pieces], add
        ).compute()
