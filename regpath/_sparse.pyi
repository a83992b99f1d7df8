import numpy as np
from numpy.typing import NDArray

from regpath._columns import Columns
from regpath._types import Floats, Indices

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
def sparse_products(
    values: Floats,
    rows: NDArray[np.intc],
    starts: Indices,
    vectors: Floats,
    center: Floats,
    factor: Floats,
) -> Floats: ...
