from regpath._objective import Objective
from regpath._penalty import Penalty
from regpath._types import Floats
from regpath._workspace import Workspace

class Rule(Workspace):
    def __init__(self, penalty: Penalty, size: int) -> None: ...

class HardRule(Rule): ...

class ProximalGradient(Workspace):
    def __init__(
        self,
        objective: Objective,
        rule: Rule,
        metric: Floats,
        step: float,
        backtrack: bool,
        accelerate: bool,
    ) -> None: ...
    def solve(
        self, lam: float, start: Floats, history: list[float] | None
    ) -> tuple[Floats, float, float]: ...
