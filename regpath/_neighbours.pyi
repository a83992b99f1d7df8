from regpath._newton import Newton
from regpath._objective import Objective
from regpath._penalty import Penalty
from regpath._types import Floats, Indices

class Neighbours(Newton):
    def __init__(
        self,
        objective: Objective,
        penalty: Penalty,
        lam: float,
        null: Floats,
        null_value: float,
        concordance: float = 0,
        reach: float = 0,
    ) -> None: ...
    def settle(self, live: Indices, accuracy: float) -> tuple[float, Floats, Floats]: ...
    def attempt(self, live: Indices, accuracy: float) -> float: ...
