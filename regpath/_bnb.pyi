from regpath._incumbents import Incumbents
from regpath._qr import Root
from regpath._tree import Tree

class LeastSquares(Tree):
    diagonal: bool
    def __init__(self, root: Root, incumbents: Incumbents) -> None: ...
