from regpath._types import Floats, Indices
from regpath._workspace import Workspace

class Penalty(Workspace):
    def __init__(
        self,
        slots: int,
        width: int,
        intercept: bool,
        l1_ratio: float,
        l2_ratio: float,
        smallest: float,
        tol: float,
        largest_norm: float,
    ) -> None: ...
    def load(self, slots: Indices, table: Floats) -> None: ...
