"""Depth-first branch and bound over subsets, which can pause and give work away.

A node branches on one free column: its child includes it, and when the child is done the node
itself goes on without it. A subclass supplies the bounds.
"""

from libc.string cimport memcpy


cdef class Tree(Workspace):
    def __init__(self, Root root, Incumbents incumbents):
        self.root, self.incumbents = root, incumbents
        self.nodes = <Node*>self.take((root.p + 2) * sizeof(Node))
        self.chosen = self.indices(root.p + 2)

    cdef Node* reach(self, Py_ssize_t level) except NULL nogil:
        cdef Node* node = self.nodes + level
        if not node.state:
            node.columns = self.indices(self.root.p - level + 1)
            node.state = self.make_state(self.root.p - level + 1)
        node.branch = -1
        return node

    cdef void* make_state(self, Py_ssize_t free) except NULL nogil:
        with gil:
            raise NotImplementedError

    cdef int begin(self, Node* node) except -1 nogil:
        """Set up the state of a node that has no parent."""
        raise NotImplementedError

    cdef Py_ssize_t examine(self, Node* node) except -2 nogil:
        """Settle or rule out what can be; return the place to branch on, or -1 if that is all."""
        raise NotImplementedError

    cdef int take_in(self, Node* node, Py_ssize_t place, Node* child) except -1 nogil:
        """Make `child` the node with one more column included."""
        raise NotImplementedError

    cdef int leave_out(self, Node* node, Py_ssize_t place) except -1 nogil:
        raise NotImplementedError

    cdef double bound_at(self, Node* node, Py_ssize_t size) noexcept nogil:
        """The node's bound on one of its sizes."""
        return node.bound

    cdef int consider(self, const Py_ssize_t* members, Py_ssize_t size) except -1 nogil:
        """Offer a subset at its exact value."""
        raise NotImplementedError

    def suggest(self, const Py_ssize_t[::1] members):
        cdef Py_ssize_t size = members.shape[0]
        with nogil:
            self.consider(&members[0] if size else NULL, size)

    def load(self, included, free, low, high, bound):
        cdef Node* node = self.reach(0)
        cdef Py_ssize_t i
        node.included, node.free, node.low, node.high = len(included), len(free), low, high
        node.bound, self.depth = bound, 1
        for i in range(node.included):
            self.chosen[i] = included[i]
        for i in range(node.free):
            node.columns[i] = free[i]
        self.begin(node)

    def run(self, double effort):
        """Search until done, or for about this many arithmetic steps."""
        cdef Node* node
        cdef Node* child
        cdef Py_ssize_t place
        self.effort = 0
        with nogil:
            while self.depth and self.effort < effort:
                node = self.nodes + self.depth - 1
                place, node.branch = node.branch, -1
                if place >= 0 and node.low <= node.high:
                    self.leave_out(node, place)
                place = self.examine(node) if node.low <= node.high else -1
                self.visited += 1
                if place < 0:
                    self.depth -= 1
                    continue
                node.branch, child = place, self.reach(self.depth)
                child.low, child.high, child.bound = node.low, node.high, node.bound
                child.included, child.free = node.included, node.free
                memcpy(child.columns, node.columns, node.free * sizeof(Py_ssize_t))
                self.take_in(node, place, child)
                self.depth += 1

    def spare(self):
        """The number of free columns in the largest branch that `donate` could give away."""
        for level in range(self.depth - 1):
            if self.nodes[level].low <= self.nodes[level].high:
                return self.nodes[level].free
        return 0

    def donate(self):
        """Give up that branch, as the arguments of `load`."""
        cdef Node* node = self.nodes
        while node.low > node.high:
            node += 1
        task = (
            [self.chosen[i] for i in range(node.included)],
            [node.columns[i] for i in range(node.free) if i != node.branch],
            node.low, node.high, node.bound,
        )
        node.high = -1
        return task

    def lower(self, double[::1] bounds):
        """Bring each size's bound down to those of the nodes still open."""
        cdef Py_ssize_t level, size
        for level in range(self.depth):
            for size in range(self.nodes[level].low, self.nodes[level].high + 1):
                bounds[size] = min(bounds[size], self.bound_at(self.nodes + level, size))
