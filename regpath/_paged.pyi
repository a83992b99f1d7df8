from regpath._columns import Columns
from regpath._objective import ColumnObjective
from regpath.data.paged import Pager

class PagedColumns(Columns):
    @property
    def pager(self) -> Pager: ...
    def __init__(self, pager: Pager) -> None: ...

class PagedObjective(ColumnObjective): ...
