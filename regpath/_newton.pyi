from regpath._objective import Objective
from regpath._penalty import Penalty
from regpath._types import Floats, Indices
from regpath._workspace import Workspace

class Newton(Workspace):
    @property
    def objective(self) -> Objective: ...
    @property
    def penalty(self) -> Penalty: ...
    def __init__(self, objective: Objective, penalty: Penalty, aim: float = 1) -> None: ...
    def release(self, slots: Indices) -> None: ...
    def fit(
        self, lam: float, start: Floats, live: Indices, solve: bool = True
    ) -> tuple[Floats, Floats, Floats, float, float]: ...
    def path(
        self,
        known: int,
        lambdas: Floats,
        coefs: Floats,
        gradients: Floats,
        residuals: Floats,
        facts: Floats,
        max_size: int,
        null_value: float,
        top_value: float,
    ) -> tuple[int, bool]: ...
