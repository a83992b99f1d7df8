"""Branch and bound for least squares, compiled once per instruction set.

A node with included columns I and free columns F keeps both halves of a sweep on F:

- `gram`: the products G and c after regressing out I, with the RSS of I;
- `inverse`: C = G^-1 and t = C c, with the RSS of I and F together.

Including a column is a rank-one update of the first and a deletion from the second; excluding it
is the reverse. Dropping d more columns costs at least the d-th smallest t^2 / diag C. Up to two
additions are settled straight from G. A search for one size may add the bound of `_perspective`.

Every value carries a `slack` for rounding error, and one that wins only within it is recomputed
by QR. Where F is dependent or nearly so, C does not exist: the node is then rebuilt by QR, and
branches on a column of the dependence until it is gone.
"""

from libc.float cimport DBL_EPSILON
from libc.math cimport INFINITY, fabs, sqrt
from libc.string cimport memcpy, memset

from regpath._perspective cimport Bound, Relaxation, choose_delta, evaluate, relax, subtract
from regpath._simd cimport simd
from regpath._sweep cimport Half, Shape, count_below, eliminate, padded
from regpath._tree cimport Node, Tree, trim
from regpath._vector cimport Picked
from regpath._workspace cimport Matrix

cdef enum:
    SWEEPS = 3  # towards the diagonal bound, from the parent's: a better bound against its cost
    FEWEST_RELAXED = 12  # free columns, below which branching is cheaper than that bound

cdef double SHRUNK = 0.9  # share of the free columns at which a larger delta is worth finding
cdef double WORST_TRACE = 1e10  # of C; beyond it the slack would swamp the bounds
cdef double VANISHED = 1e-13  # what is left of a column that depends exactly on others
cdef double NOISIEST = 1e-9  # error in the entries of G at which it is rebuilt


cdef struct State:
    Half gram, inverse
    Relaxation relaxation
    Py_ssize_t stride
    bint stale  # whether it must be rebuilt
    bint invertible
    Py_ssize_t culprit  # if not: the place of a column in the worst dependence, or -1
    double noise  # if not: the error in the entries of G
    double slack, rebuilt_rss


cdef class LeastSquares(Tree):
    """With `diagonal`, a node that has one size left also tries the diagonal bound."""

    cdef public bint diagonal
    cdef Matrix work
    cdef double* spare
    cdef double* scores
    cdef double* residual
    cdef Py_ssize_t* order

    def __init__(self, root, incumbents):
        super().__init__(root, incumbents)
        width = padded(self.root.p + 1)
        self.spare, self.scores = self.doubles(3 * width), self.doubles(width)
        self.residual, self.order, self.work = self.doubles(width), self.indices(width), Matrix()

    cdef void* make_state(self, Py_ssize_t free) except NULL nogil:
        cdef Py_ssize_t width = padded(free)
        cdef State* state = <State*>self.take(sizeof(State))
        cdef double* rows = self.doubles(6 * width)
        state.gram = Half(self.doubles(free * width), rows, rows + width, 0)
        state.inverse = Half(self.doubles(free * width), rows + 2 * width, rows + 3 * width, 0)
        state.relaxation = Relaxation(rows + 4 * width, rows + 5 * width, 0, 0)
        return state

    cdef inline Shape shape(self, Node* node) noexcept nogil:
        return Shape(node.free, (<State*>node.state).stride, self.diagonal)

    cdef int begin(self, Node* node) except -1 nogil:
        (<State*>node.state).stale = True
        return 0

    cdef int consider(self, const Py_ssize_t* members, Py_ssize_t size) except -1 nogil:
        self.effort += self.root.rows * size * size
        return self.incumbents.offer(members, size, self.root.rss(members, size))

    cdef int propose(self, Node* node, Py_ssize_t size, double rss) except -1 nogil:
        """Offer the first `size` chosen columns, trusting `rss` only if its error is negligible."""
        cdef State* state = <State*>node.state
        if state.invertible and state.slack < 0.05 * self.incumbents.tolerance:
            return self.incumbents.offer(self.chosen, size, rss)
        return self.consider(self.chosen, size)

    cdef int rebuild(self, Node* node) except -1 nogil:
        """Compute the node afresh, its free columns rescaled to norm 1 and dependent ones gone."""
        cdef State* state = <State*>node.state
        cdef Py_ssize_t k = node.included, rows = self.root.rows, m = 0, i, j
        self.root.gather(self.chosen, k, node.columns, node.free)
        self.effort += rows * (k + node.free) * (k + node.free)
        for i in range(k):
            if not self.root.normalise(i) > self.root.dependent:
                node.high = -1
                return 0
            for j in range(i + 1, k + node.free + 1):
                self.root.remove(i, j)
        for j in range(node.free):
            self.scores[m] = self.root.normalise(k + j)
            if self.scores[m] > self.root.dependent:
                node.columns[m], self.order[m] = node.columns[j], k + j
                m += 1
        cdef Py_ssize_t response = k + node.free
        cdef double* y = self.root.column(response)
        cdef Picked free = Picked(self.root.work.data, self.root.work.stride, self.order, m, rows)
        node.free, state.stride = m, padded(m)
        memset(state.gram.matrix, 0, m * state.stride * 8)
        memset(state.gram.vector, 0, m * 8)
        for j in range(m):
            simd.project(free, self.root.column(self.order[j]), 0, 1,
                         state.gram.matrix + j * state.stride, 0)
            state.gram.diagonal[j] = state.gram.matrix[j * (state.stride + 1)]
        simd.project(free, y, 0, 1, state.gram.vector, 0)
        state.gram.rss = state.rebuilt_rss = simd.dot(y, y, rows)
        state.stale = state.invertible = False
        state.noise, state.culprit, state.relaxation.fitted = 16 * DBL_EPSILON, -1, 0
        state.slack = state.noise * state.rebuilt_rss
        if self.worth_inverting(node):
            self.invert(node, response)
        return 0

    cdef inline bint worth_inverting(self, Node* node) noexcept nogil:
        return node.high > node.included + 2 and node.included + node.free < self.root.rows

    cdef int invert(self, Node* node, Py_ssize_t response) except -1 nogil:
        """Go on from `rebuild` by pivoted QR: a bound in any case, and C if it is accurate."""
        cdef State* state = <State*>node.state
        cdef Py_ssize_t m = node.free, stride = state.stride, step, best, i, j
        cdef double* left = self.spare  # squared norms; -1 once a column has been the pivot
        cdef double* signal = self.residual
        cdef double* upper = state.inverse.matrix  # R, by step and place
        cdef double norm, smallest = 1, trace = 0
        cdef double* y = self.root.column(response)
        self.work.reserve(m, 2 * m + 1, 0)
        cdef Py_ssize_t* pivots = <Py_ssize_t*>(self.work.data + 2 * m * self.work.stride)
        for j in range(m):
            left[j] = 1
        for step in range(m):
            best = 0
            for j in range(m):
                best = j if left[j] > left[best] else best
            pivots[step], left[best] = best, -1
            norm = upper[step * stride + best] = self.root.normalise(self.order[best])
            trace = max(trace, 1 / (norm * norm))
            if not norm * self.scores[best] > VANISHED:
                trace = INFINITY
                continue
            smallest = min(smallest, norm * self.scores[best])
            for j in range(m):
                if left[j] >= 0:
                    upper[step * stride + j] = self.root.remove(self.order[best], self.order[j])
                    left[j] = simd.dot(self.root.column(self.order[j]),
                                       self.root.column(self.order[j]), self.root.rows)
            signal[step] = self.root.remove(self.order[best], response)
        state.inverse.rss = simd.dot(y, y, self.root.rows)
        node.bound = max(node.bound, state.inverse.rss - state.slack / smallest)
        state.culprit = pivots[m - 1] if m else -1
        if not trace < WORST_TRACE:
            return 0

        cdef Py_ssize_t ld = self.work.stride
        cdef double* lower = self.work.data
        cdef double* columns = lower + m * ld  # of R^-T, by place
        memset(columns, 0, m * ld * 8)
        for step in range(m):
            for i in range(step, m):
                lower[step * ld + i] = upper[step * stride + pivots[i]]
        for step in range(m):
            columns[pivots[step] * ld + step] = 1
            simd.forward(lower + step * (ld + 1), ld, m - step, columns + pivots[step] * ld + step)
            self.order[step] = step
        memset(upper, 0, m * stride * 8)
        simd.project(Picked(columns, ld, self.order, m, m), columns, ld, m, upper, stride)
        trace = 0
        for j in range(m):
            state.inverse.vector[j] = simd.dot(columns + j * ld, signal, m)
            state.inverse.diagonal[j] = upper[j * (stride + 1)]
            trace += state.inverse.diagonal[j]
        if trace < WORST_TRACE:
            state.invertible, state.slack, state.noise = True, state.slack * (1 + trace), 0
        return 0

    cdef void shrink(self, Node* node, Py_ssize_t j, bint taken, Node* child) noexcept nogil:
        """Include or exclude the column in place j. `child` may be the node itself."""
        cdef State* old = <State*>node.state
        cdef State* new = <State*>child.state
        cdef Shape before = self.shape(node)
        cdef Py_ssize_t last = node.free - 1
        if taken:
            self.chosen[node.included] = node.columns[j]
            child.included += 1
        child.free, child.columns[j] = last, node.columns[last]
        if new != old:
            new.stride, new.stale, new.invertible = padded(last), old.stale, old.invertible
            new.noise, new.slack, new.rebuilt_rss = old.noise, old.slack, old.rebuilt_rss
            new.relaxation.fitted = old.relaxation.fitted
        self.effort += 100 + last * last
        if not old.invertible:
            new.stale |= old.culprit >= 0 or self.worth_inverting(child)
            if taken:
                new.noise *= (1 + 1 / sqrt(fabs(old.gram.diagonal[j]))) ** 2
                new.slack = new.noise * new.rebuilt_rss
                new.stale |= not new.noise < NOISIEST
            new.culprit = -1
        if new.stale:
            return
        eliminate(&old.gram, before, j, -1 if taken else 0, &new.gram, self.shape(child),
                  self.spare)
        if old.invertible and child.high > child.included + 2:
            eliminate(&old.inverse, before, j, 0 if taken else 1, &new.inverse,
                      self.shape(child), self.spare)
        if old.relaxation.fitted:
            if new != old:
                memcpy(new.relaxation.b, old.relaxation.b, last * 8)
                memcpy(new.relaxation.delta, old.relaxation.delta, last * 8)
                new.relaxation.root_tau = old.relaxation.root_tau
            new.relaxation.b[j] = old.relaxation.b[last]
            new.relaxation.delta[j] = old.relaxation.delta[last]
        # Near an exact fit, a slack that is relative to an earlier RSS would prune nothing.
        new.stale = (
            new.gram.rss < 1e-3 * new.rebuilt_rss and new.slack > 0.05 * self.incumbents.tolerance
        )

    cdef int take_in(self, Node* node, Py_ssize_t place, Node* child) except -1 nogil:
        self.shrink(node, place, True, child)
        return 0

    cdef int leave_out(self, Node* node, Py_ssize_t place) except -1 nogil:
        cdef State* state = <State*>node.state
        if state.invertible:
            node.bound = max(node.bound, state.inverse.rss - state.slack
                             + state.inverse.vector[place] ** 2 / state.inverse.diagonal[place])
        if trim(node, self.incumbents.cutoff):
            self.shrink(node, place, False, node)
        return 0

    cdef int add_few(self, Node* node, Py_ssize_t adds) except -1 nogil:
        """Settle the size that is `adds` (0, 1 or 2) beyond the included columns.

        A pair beats the cutoff when G - c c' / gap is indefinite on it, where gap is the RSS that
        it has to remove. That test needs no division, and passes on any pair that is in doubt.
        """
        cdef State* state = <State*>node.state
        cdef Py_ssize_t k = node.included, m = node.free, hits, i, j
        cdef const double* c = state.gram.vector
        cdef const double* row
        cdef double* cutoff = self.incumbents.cutoff + k + adds
        cdef double* d = self.scores
        cdef double rss = state.gram.rss, known = -INFINITY, inverse = 0, weight, cross, own
        if not adds:
            return self.propose(node, k, rss) if rss - state.slack < cutoff[0] else 0
        self.effort += m * m * (adds - 1)
        for i in range(m):
            if cutoff[0] != known:
                known = cutoff[0]
                inverse = 1 / (rss - state.slack - known)
                for j in range(m):
                    d[j] = state.gram.diagonal[j] - state.noise - c[j] * c[j] * inverse
                    d[j] = d[j] if 0 < inverse < INFINITY and d[j] > 0 else 0.0
            self.chosen[k] = node.columns[i]
            if adds == 1:
                if not d[i]:
                    self.propose(node, k + 1, rss - c[i] * c[i] / state.gram.diagonal[i])
                continue
            row, weight, own, hits = state.gram.matrix + i * state.stride, c[i] * inverse, d[i], 0
            for j in range(padded(i)):
                cross = row[j] - weight * c[j]
                hits += (j < i) & (not cross * cross < own * d[j])
            for j in range(i if hits else 0):
                cross = row[j] - weight * c[j]
                if not cross * cross < own * d[j]:
                    self.chosen[k + 1] = node.columns[j]
                    self.propose(node, k + 2, rss - pair_gain(&state.gram, row[j], i, j))
        return 0

    cdef int drop_few(self, Node* node, Py_ssize_t drops) except -1 nogil:
        """Settle the size that is `drops` (0 or 1) short of all the node's columns."""
        cdef State* state = <State*>node.state
        cdef Py_ssize_t size = node.included + node.free - drops, j
        cdef double rss
        for j in range(node.free if drops else 1):
            rss = state.inverse.rss + drops * self.scores[j]
            if rss - state.slack < self.incumbents.cutoff[size]:
                memcpy(self.chosen + node.included, node.columns, node.free * sizeof(Py_ssize_t))
                self.chosen[node.included + j] = node.columns[node.free - 1 if drops else j]
                self.propose(node, size, rss)
        return 0

    cdef inline bint can_drop_to(self, Node* node, Py_ssize_t size) noexcept nogil:
        cdef State* state = <State*>node.state
        cdef double room = self.incumbents.cutoff[size] - state.inverse.rss + state.slack
        return count_below(self.scores, node.free, room) >= node.included + node.free - size

    cdef int narrow(self, Node* node) except -1 nogil:
        """Score the free columns by the cost of dropping them, and rule out sizes by it."""
        cdef Half* inverse = &(<State*>node.state).inverse
        cdef Py_ssize_t m = node.free, j
        for j in range(padded(m)):
            self.scores[j] = (
                inverse.vector[j] * inverse.vector[j] / inverse.diagonal[j] if j < m else INFINITY
            )
        while node.high >= node.low:
            if node.high >= node.included + m - 1:
                self.drop_few(node, node.included + m - node.high)
            elif self.can_drop_to(node, node.high):
                break
            node.high -= 1
        while node.low < node.high and not self.can_drop_to(node, node.low):
            node.low += 1
        return 0

    cdef int tighten(self, Node* node) except -1 nogil:
        """Apply the diagonal bound; return whether it closed the node or fixed a column."""
        cdef State* state = <State*>node.state
        cdef Relaxation* relaxation = &state.relaxation
        cdef Shape shape = self.shape(node)
        cdef Py_ssize_t m = node.free, adds = node.low - node.included, sweeps = SWEEPS, j
        cdef double* w = self.residual
        cdef double* s = self.spare + 2 * padded(m)
        cdef double room = self.incumbents.cutoff[node.low] + state.slack
        cdef Bound bound
        self.work.reserve(shape.stride, m + 3, 0)
        if not relaxation.fitted:
            choose_delta(&state.gram, &state.inverse, shape, relaxation, self.work.data)
            memcpy(relaxation.b, state.inverse.vector, m * 8)
            relaxation.root_tau, sweeps = 0, 8 * sweeps
            for j in range(m):
                if count_below(self.scores, m, self.scores[j]) <= m - adds:
                    relaxation.root_tau = max(relaxation.root_tau, sqrt(self.scores[j]) + 1e-150)
        memcpy(w, state.gram.vector, m * 8)
        for j in range(m):
            if relaxation.b[j]:
                subtract(relaxation.b[j], state.gram.matrix + j * shape.stride, w, m)
        while True:
            relax(&state.gram, shape, relaxation, adds, sweeps, w, self.work.data)
            bound = evaluate(&state.gram, shape, relaxation, adds, w, s)
            self.effort += 4 * sweeps * m * m
            if bound.value >= room or m >= SHRUNK * relaxation.fitted:
                break
            choose_delta(&state.gram, &state.inverse, shape, relaxation, self.work.data)
        node.bound = max(node.bound, bound.value - state.slack)
        if not bound.value < room:
            return bound.value >= room

        # Forcing a column in or out raises the bound by its distance from the other side.
        room -= bound.value
        memcpy(w, s, m * 8)
        for j in range(m - 1, -1, -1):
            if bound.inside - w[j] > room:
                self.shrink(node, j, False, node)
            elif w[j] - bound.outside > room:
                self.shrink(node, j, True, node)
        return node.free < m

    cdef Py_ssize_t examine(self, Node* node) except -2 nogil:
        cdef State* state = <State*>node.state
        cdef Py_ssize_t best, j
        cdef double top
        while trim(node, self.incumbents.cutoff):
            for j in range(0 if state.invertible or state.stale else node.free):
                state.stale |= not state.gram.diagonal[j] > 1e4 * state.noise
            if state.stale:
                self.rebuild(node)
                continue
            while node.low <= min(node.high, node.included + 2):
                self.add_few(node, node.low - node.included)
                node.low += 1
            if state.invertible and node.low <= node.high:
                self.narrow(node)
            if node.low > node.high:
                break
            if not state.invertible:
                if state.culprit >= 0:
                    return state.culprit
                for j in range(node.free):
                    self.scores[j] = state.gram.vector[j] ** 2 / state.gram.diagonal[j]
            elif self.diagonal and node.low == node.high and node.free >= FEWEST_RELAXED:
                if self.tighten(node):
                    continue
            best, top = 0, self.scores[0]
            for j in range(1, node.free):
                best, top = j if self.scores[j] > top else best, max(top, self.scores[j])
            return best
        return -1


cdef inline double pair_gain(
    const Half* gram, double cross, Py_ssize_t i, Py_ssize_t j
) noexcept nogil:
    cdef double ratio = cross / gram.diagonal[i]
    cdef double rest = gram.vector[j] - ratio * gram.vector[i]
    return gram.vector[i] ** 2 / gram.diagonal[i] + rest * rest / (gram.diagonal[j] - ratio * cross)
