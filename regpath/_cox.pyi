from regpath._loss import Loss
from regpath._types import Floats, Indices
from regpath._workspace import Workspace

class Risks(Workspace):
    def __init__(self, n: int, times: int, delayed: bool) -> None: ...

class PartialLikelihood(Loss):
    def __init__(
        self,
        weights: Floats,
        event: Floats,
        last: Indices,
        entry: Indices,
        terms: Indices,
        share: Floats,
        linked: Floats,
    ) -> None: ...
    def log_hazards(self, etas: Floats) -> Floats: ...
    def contributions(self, eta: Floats, columns: Floats) -> tuple[Floats, Floats]: ...
