from regpath._objective import Objective
from regpath._penalty import Penalty
from regpath._workspace import Workspace

class Quadratic(Workspace):
    def __init__(self, objective: Objective, penalty: Penalty) -> None: ...

class GramQuadratic(Quadratic): ...
