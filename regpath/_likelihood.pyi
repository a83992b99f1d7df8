from regpath._incumbents import Incumbents
from regpath._neighbours import Neighbours
from regpath._qr import Root
from regpath._tree import Tree

class Likelihood(Tree):
    def __init__(
        self, root: Root, incumbents: Incumbents, fitter: Neighbours, rough: float
    ) -> None: ...
