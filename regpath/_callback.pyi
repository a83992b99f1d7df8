from typing import Protocol

from regpath._columns import Columns
from regpath._loss import Loss
from regpath._objective import ColumnObjective, Objective
from regpath._types import Floats, Indices
from regpath.data.paged import Pager

class _Source(Protocol):
    def evaluate(self, b: Floats, /) -> tuple[float, Floats, float]: ...
    def freeze(self, b: Floats, /) -> float: ...
    def hessian(self, coordinates: Indices, /) -> Floats: ...

class CallbackObjective(Objective):
    @property
    def measured_noise(self) -> float: ...
    def __init__(
        self,
        source: _Source,
        slots: int,
        width: int,
        intercept: int,
        quadratic: bool,
        magnitude: float,
    ) -> None: ...

class PagedColumns(Columns):
    @property
    def pager(self) -> Pager: ...
    def __init__(self, pager: Pager) -> None: ...

class PagedObjective(ColumnObjective): ...

def row_terms(loss: Loss, eta: Floats, reach: float) -> tuple[float, Floats, Floats]: ...
def value_and_gradient(loss: Loss, eta: Floats) -> tuple[float, Floats]: ...
