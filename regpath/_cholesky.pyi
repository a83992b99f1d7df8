from regpath._workspace import Workspace

class Cholesky(Workspace):
    def __init__(self, items: int) -> None: ...
