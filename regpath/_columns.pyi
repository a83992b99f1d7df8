import numpy as np
from numpy.typing import NDArray

from regpath._types import Floats, Indices
from regpath._workspace import Workspace

class Columns(Workspace):
    @property
    def n(self) -> int: ...
    def products(self, slots: Indices, vectors: Floats) -> Floats: ...

class DenseColumns(Columns):
    def __init__(self, n: int, intercept: bool) -> None: ...
    def room(self, slots: int) -> Floats: ...

class SparseColumns(Columns):
    def __init__(self, n: int, slots: int) -> None: ...
    def load(
        self,
        slots: Indices,
        values: Floats,
        rows: NDArray[np.intc],
        starts: Indices,
        columns: Indices,
        center: Floats,
        factor: Floats,
    ) -> None: ...

def sparse_moments(
    values: Floats, rows: NDArray[np.intc], starts: Indices, shares: Floats
) -> tuple[Floats, Floats]: ...
