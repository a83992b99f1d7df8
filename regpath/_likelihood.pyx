"""Branch and bound for any other loss.

A node's bound is a proven lower bound on the fit of all its columns. The quadratic model at that
fit only orders the branches and starts the next fit.
"""

from libc.math cimport INFINITY
from libc.stdlib cimport qsort
from libc.string cimport memcpy, memset

from regpath._neighbours cimport Neighbours
from regpath._tree cimport Node, Tree, trim


cdef struct State:
    double* b
    double* gradient
    double* scores  # by coordinate: the quadratic model's cost of dropping it
    double value
    bint fitted


cdef int compare(const void* a, const void* b) noexcept nogil:
    return <int>((<const Py_ssize_t*>a)[0] - (<const Py_ssize_t*>b)[0])


cdef class Likelihood(Tree):
    """Values are twice the fitter's objective. A rough fit is within `rough` of its minimum."""

    cdef Neighbours fitter
    cdef Py_ssize_t lead
    cdef Py_ssize_t* live
    cdef double rough

    def __init__(self, root, incumbents, Neighbours fitter, double rough):
        super().__init__(root, incumbents)
        self.fitter, self.lead, self.rough = fitter, fitter.objective.intercept, rough
        self.live = self.indices(fitter.size + 1)

    cdef void* make_state(self, Py_ssize_t free) except NULL nogil:
        cdef State* state = <State*>self.take(sizeof(State))
        state.b = self.doubles(3 * self.fitter.size)
        state.gradient, state.scores = state.b + self.fitter.size, state.b + 2 * self.fitter.size
        return state

    cdef int begin(self, Node* node) except -1 nogil:
        cdef State* state = <State*>node.state
        state.fitted, state.value = False, INFINITY
        return 0

    cdef int fit(
        self, const Py_ssize_t* members, Py_ssize_t size, State* start, double cutoff,
        double accuracy,
    ) except -1 nogil:
        cdef Py_ssize_t count = self.lead + size, i
        if start and start.value == INFINITY:
            start = NULL
        self.live[0] = 0
        for i in range(size):
            self.live[self.lead + i] = self.lead + members[i]
        qsort(self.live, count, sizeof(Py_ssize_t), compare)
        self.fitter.cutoff, self.fitter.accuracy = cutoff / 2, accuracy
        self.effort += 10 * self.fitter.objective.pass_cost(self.live, count) + 2e4
        if start:
            return self.fitter.refit(self.live, count, start.b, start.gradient)
        return self.fitter.refit(self.live, count, NULL, NULL)

    cdef int settle(
        self, const Py_ssize_t* members, Py_ssize_t size, State* start, double known
    ) except -1 nogil:
        """Offer a subset, unless it proves to be no better. `known` is a bound on it already."""
        cdef double* cutoff = self.incumbents.cutoff + size
        self.fit(members, size, start, cutoff[0], 0)
        cdef double value = 2 * self.fitter.objective_value(), bound = 2 * self.fitter.bound
        if bound >= cutoff[0] or self.root.rss(members, size) == INFINITY:
            return 0
        if bound < value:
            self.incumbents.doubt[size] = min(self.incumbents.doubt[size], max(bound, known))
        return self.incumbents.offer(members, size, value)

    cdef int consider(self, const Py_ssize_t* members, Py_ssize_t size) except -1 nogil:
        return self.settle(members, size, NULL, INFINITY)

    cdef int take_in(self, Node* node, Py_ssize_t place, Node* child) except -1 nogil:
        cdef State* old = <State*>node.state
        cdef State* new = <State*>child.state
        self.chosen[child.included] = child.columns[place]
        child.included, child.free = child.included + 1, child.free - 1
        child.columns[place] = child.columns[child.free]
        memcpy(new.b, old.b, 3 * self.fitter.size * 8)
        new.value, new.fitted = old.value, old.fitted
        return 0

    cdef int leave_out(self, Node* node, Py_ssize_t place) except -1 nogil:
        node.free -= 1
        node.columns[place] = node.columns[node.free]
        (<State*>node.state).fitted = False
        return 0

    cdef int fit_all(self, Node* node) except -1 nogil:
        """Fit all the node's columns, far enough to rule out the sizes that this can."""
        cdef State* state = <State*>node.state
        cdef const double* cutoff = self.incumbents.cutoff
        cdef Py_ssize_t size = node.included + node.free, i, j
        cdef double highest = -INFINITY
        for i in range(node.low, node.high + 1):
            highest = max(highest, cutoff[i])
        self.fit(self.chosen, size, state, highest, self.rough)
        node.bound, state.fitted = max(node.bound, 2 * self.fitter.bound), True
        if node.bound >= highest:
            return 0
        state.value = 2 * self.fitter.objective_value()
        if state.value >= cutoff[node.high]:  # the node lives on, but its larger sizes need not
            self.fitter.cutoff = -INFINITY
            for i in range(node.low, node.high + 1):
                if cutoff[i] <= state.value:
                    self.fitter.cutoff = max(self.fitter.cutoff, cutoff[i] / 2)
            self.fitter.converge()
            node.bound = max(node.bound, 2 * self.fitter.bound)
        memset(state.b, 0, 3 * self.fitter.size * 8)
        self.fitter.inverse_diagonal(state.scores)
        for i in range(self.fitter.count):
            j = self.fitter.live[i]
            state.b[j], state.gradient[j] = self.fitter.b[j], self.fitter.gradient[j]
            state.scores[j] = state.b[j] ** 2 / state.scores[j] if state.scores[j] else 0.0
        return 0

    cdef Py_ssize_t examine(self, Node* node) except -2 nogil:
        cdef State* state = <State*>node.state
        cdef Py_ssize_t size = node.included + node.free, best = 0, j
        cdef const double* scores = state.scores + self.lead
        if not trim(node, self.incumbents.cutoff):
            return -1
        if node.high == node.included:
            self.settle(self.chosen, node.included, state, node.bound)
            return -1
        memcpy(self.chosen + node.included, node.columns, node.free * sizeof(Py_ssize_t))
        if not state.fitted:
            self.fit_all(node)
        if trim(node, self.incumbents.cutoff) and node.high == size:
            self.settle(self.chosen, size, state, node.bound)
            node.high -= 1
        if node.low > node.high:
            return -1
        for j in range(node.free):
            best = j if scores[node.columns[j]] > scores[node.columns[best]] else best
        return best
