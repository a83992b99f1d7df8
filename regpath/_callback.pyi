from typing import Protocol

from regpath._loss import Loss
from regpath._objective import Objective
from regpath._types import Floats, Indices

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

def row_terms(loss: Loss, eta: Floats, reach: float) -> tuple[float, Floats, Floats]: ...
