from regpath._cd import Quadratic
from regpath._objective import ColumnObjective
from regpath._penalty import Penalty

class ProductQuadratic(Quadratic):
    def __init__(self, objective: ColumnObjective, penalty: Penalty) -> None: ...
