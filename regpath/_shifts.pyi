from regpath._objective import ColumnObjective
from regpath._workspace import Workspace

class ClassShifts(Workspace):
    def __init__(self, objective: ColumnObjective) -> None: ...
