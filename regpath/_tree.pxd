from regpath._incumbents cimport Incumbents
from regpath._qr cimport Root
from regpath._workspace cimport Workspace


cdef struct Node:
    # The subsets of `low` to `high` columns that hold the tree's first `included` chosen columns
    # and otherwise only free ones.
    Py_ssize_t included, free, low, high
    Py_ssize_t* columns  # the free ones
    Py_ssize_t branch  # the place in `columns` of the one that the child includes, or -1
    double bound
    void* state  # the subclass's


cdef inline bint trim(Node* node, const double* cutoff) noexcept nogil:
    """Give up the sizes at either end that the bound rules out; return whether any is left."""
    node.low = max(node.low, node.included)
    node.high = min(node.high, node.included + node.free)
    while node.high >= node.low and node.bound >= cutoff[node.high]:
        node.high -= 1
    while node.low <= node.high and node.bound >= cutoff[node.low]:
        node.low += 1
    return node.low <= node.high


cdef class Tree(Workspace):
    cdef readonly Incumbents incumbents
    cdef readonly Py_ssize_t depth, visited
    cdef Root root
    cdef Node* nodes
    cdef Py_ssize_t* chosen
    cdef readonly double effort

    cdef Node* reach(self, Py_ssize_t level) except NULL nogil
    cdef void* make_state(self, Py_ssize_t free) except NULL nogil
    cdef int begin(self, Node* node) except -1 nogil
    cdef Py_ssize_t examine(self, Node* node) except -2 nogil
    cdef int take_in(self, Node* node, Py_ssize_t place, Node* child) except -1 nogil
    cdef int leave_out(self, Node* node, Py_ssize_t place) except -1 nogil
    cdef double bound_at(self, Node* node, Py_ssize_t size) noexcept nogil
    cdef int consider(self, const Py_ssize_t* members, Py_ssize_t size) except -1 nogil
