from regpath._objective import ColumnObjective
from regpath._workspace import Workspace

class IncompleteCholesky(Workspace):
    def __init__(self, objective: ColumnObjective) -> None: ...
