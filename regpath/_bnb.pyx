"""Branch and bound for least squares, compiled once per instruction set.

A node with included columns I and free columns F keeps both halves of a sweep on F:

- `gram`: the products G and c after regressing out I, with the RSS of I;
- `inverse`: C = G^-1 and t = C c, with the RSS of I and F together.

Including a column is a rank-one update of the first and a deletion from the second; excluding it
is the reverse. Dropping d more columns costs at least the d-th smallest t^2 / diag C. Up to two
additions are settled straight from G. A tree for a few sizes may add the bound of `_perspective`.

Every value carries a `slack` for rounding error, and one that wins only within it is recomputed
by QR. Where F is dependent or nearly so, C does not exist: the node is then rebuilt by QR, and
branches on a column of the dependence until it is gone.
"""

from libc.float cimport DBL_EPSILON
from libc.math cimport INFINITY, fabs, sqrt
from libc.string cimport memcpy, memset

from regpath._perspective cimport (
    Alone,
    Relaxation,
    alone,
    cost_to_exclude,
    cost_to_include,
    decide,
    improve,
    reprice,
    set_up,
    variance_sum,
)
from regpath._simd cimport simd
from regpath._sweep cimport Half, Shape, Update, count_below, eliminate, padded, sweep_out
from regpath._tree cimport Node, Tree, trim
from regpath._vector cimport Picked
from regpath._workspace cimport Matrix

cdef enum:
    SWEEPS = 3  # towards the diagonal bound, from the parent's: a better bound against its cost
    FIRST_SWEEPS = 8  # the same where there is no parent's
    PANEL = 48  # rows of C that are formed between looks for Ctrl-C
    FEWEST_RELAXED = 12  # free columns, below which branching is cheaper than that bound

cdef double LEAST_MOVE = 0.1  # of a pull, towards its limit, that is worth an update
cdef double PATIENCE = 5  # sweeps within which their pace must close a node, or they end
cdef double FAR = 7  # prices for each add by which the diagonal bound may fall short and be of use
cdef double NOISE = 16 * DBL_EPSILON  # in the entries of a fresh G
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
    """With `diagonal`, nodes also try the diagonal bound."""

    cdef public bint diagonal
    cdef Matrix work
    cdef double* spare
    cdef double* scores
    cdef double* signal
    cdef Py_ssize_t* order

    def __init__(self, root, incumbents):
        super().__init__(root, incumbents)
        width = padded(self.root.p + 1)
        self.spare, self.scores = self.doubles(2 * width), self.doubles(width)
        self.signal, self.order, self.work = self.doubles(width), self.indices(width), Matrix()

    cdef void* make_state(self, Py_ssize_t free) except NULL nogil:
        cdef Py_ssize_t width = padded(free)
        cdef State* state = <State*>self.take(sizeof(State))
        cdef double* rows = self.doubles(7 * width)
        state.gram = Half(self.doubles(free * width), rows, rows + width, 0)
        state.inverse = Half(self.doubles(free * width), rows + 2 * width, rows + 3 * width, 0)
        if self.diagonal:
            state.relaxation.half = Half(
                self.doubles(free * width), rows + 4 * width, rows + 5 * width, 0
            )
            state.relaxation.pulls = rows + 6 * width
        return state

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
            if not self.root.regress_out(i, k + node.free, NULL):
                node.high = -1
                return 0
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
            self.spend(m * rows)
        simd.project(free, y, 0, 1, state.gram.vector, 0)
        state.gram.rss = state.rebuilt_rss = simd.dot(y, y, rows)
        state.stale = state.invertible = False
        state.noise, state.culprit, state.relaxation.price = NOISE, -1, 0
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
            self.signal[step] = self.root.remove(self.order[best], response)
            self.spend(m * self.root.rows)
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
            self.spend((m - step) * (m - step))
        memset(upper, 0, m * stride * 8)
        for step in range((m + PANEL - 1) // PANEL):
            j = step * PANEL
            simd.project(Picked(columns, ld, self.order, m, m), columns + j * ld, ld,
                         min(m - j, <Py_ssize_t>PANEL), upper + j * stride, stride)
            self.spend(m * m * PANEL / 4.0)
        trace = 0
        for j in range(m):
            state.inverse.vector[j] = simd.dot(columns + j * ld, self.signal, m)
            state.inverse.diagonal[j] = upper[j * (stride + 1)]
            trace += state.inverse.diagonal[j]
        if trace < WORST_TRACE:
            state.invertible, state.slack, state.noise = True, state.slack * (1 + trace), 0
        return 0

    cdef void shrink(self, Node* node, Py_ssize_t j, bint taken, Node* child) noexcept nogil:
        """Include or exclude the column in place j. `child` may be the node itself."""
        cdef State* old = <State*>node.state
        cdef State* new = <State*>child.state
        cdef Shape before = shape_of(node)
        cdef Update kept = Update(0, 0, 0)
        cdef Py_ssize_t last = node.free - 1
        if taken:
            self.chosen[node.included] = node.columns[j]
            child.included += 1
        child.free, child.columns[j] = last, node.columns[last]
        if new != old:
            new.stride, new.stale, new.invertible = padded(last), old.stale, old.invertible
            new.noise, new.slack, new.rebuilt_rss = old.noise, old.slack, old.rebuilt_rss
            new.relaxation.price = old.relaxation.price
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
        eliminate(&old.gram, before, j, sweep_out(&old.gram, j, -1) if taken else kept, &new.gram,
                  shape_of(child), self.spare)
        if old.invertible and child.high > child.included + 2:
            eliminate(&old.inverse, before, j, kept if taken else sweep_out(&old.inverse, j, 1),
                      &new.inverse, shape_of(child), self.spare)
        else:
            new.relaxation.price = 0
        if new.relaxation.price:
            before.full = True
            decide(&old.relaxation, before, j, taken, &new.relaxation, shape_of(child, True),
                   self.spare)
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

    cdef double bound_at(self, Node* node, Py_ssize_t size) noexcept nogil:
        cdef State* state = <State*>node.state
        if state.stale or not state.relaxation.price:
            return node.bound
        return max(node.bound, self.relaxed(node, size))

    cdef inline double relaxed(self, Node* node, Py_ssize_t size) noexcept nogil:
        """The diagonal bound on one size."""
        cdef State* state = <State*>node.state
        cdef double slack = state.slack + state.relaxation.drift * NOISE * state.rebuilt_rss
        return state.relaxation.half.rss - state.relaxation.price * (size - node.included) - slack

    cdef double shortfall(self, Node* node) noexcept nogil:
        """Rule out sizes by the diagonal bound. Returns how far it must rise to close the node."""
        cdef const double* cutoff = self.incumbents.cutoff
        cdef double most = 0
        cdef Py_ssize_t size
        while node.low <= node.high and self.relaxed(node, node.low) >= cutoff[node.low]:
            node.low += 1
        while node.low <= node.high and self.relaxed(node, node.high) >= cutoff[node.high]:
            node.high -= 1
        for size in range(node.low, node.high + 1):
            most = max(most, cutoff[size] - self.relaxed(node, size))
        return most

    cdef double relax(self, Node* node) except -1 nogil:
        """Raise the diagonal bound while that is quick. Returns the shortfall that remains."""
        cdef State* state = <State*>node.state
        cdef Relaxation* relaxation = &state.relaxation
        cdef Shape shape = shape_of(node, True)
        cdef Py_ssize_t m = node.free, moves, sweep, j
        cdef bint first = not relaxation.price, settled
        cdef double price = self.incumbents.tolerance, gap, before, goal
        if first:  # the price is what the last column of the middle size would cost to drop
            for j in range(m):
                if count_below(self.scores, m, self.scores[j]) <= m - middle_adds(node):
                    price = max(price, self.scores[j])
            set_up(relaxation, &state.inverse, shape, price)
        gap = self.shortfall(node)
        for sweep in range(FIRST_SWEEPS if first else SWEEPS):
            settled = sweep >= 2 or not first  # a first guess at the price can be far too low
            if not (is_near(node, gap) if settled else 0 < gap < INFINITY):
                break
            before, goal, moves = gap, relaxation.half.rss + gap, 1
            for j in range(m):
                if improve(relaxation, shape, j, 0 if first else LEAST_MOVE, self.spare):
                    moves += 1
                    self.spend(m * m)
                    if relaxation.half.rss > goal:
                        break
            if relaxation.half.rss <= goal:
                reprice(relaxation, shape, middle_adds(node), self.spare)
            relaxation.drift += moves * variance_sum(&relaxation.half, shape)
            self.effort += moves * m * m + 100 * m
            gap = self.shortfall(node)
            if not first and PATIENCE * (before - gap) < gap:
                break
        return gap

    cdef int tighten(self, Node* node) except -1 nogil:
        """Apply the diagonal bound; return whether it closed the node or fixed a column.

        If it came near, the columns are scored by their part in the relaxed fit.
        """
        cdef State* state = <State*>node.state
        cdef Py_ssize_t m = node.free, j
        cdef double gap = self.relax(node)
        cdef Alone column
        if node.low > node.high:
            return True
        node.bound = max(node.bound, self.relaxed(node, node.high))
        if not is_near(node, gap):
            return False
        gap /= state.relaxation.price
        for j in range(m):
            column = alone(&state.relaxation, j)
            self.order[j] = (cost_to_exclude(column) > gap) - (cost_to_include(column) > gap)
            self.scores[j] = state.relaxation.half.vector[j] ** 2 * state.gram.diagonal[j]
        for j in range(m - 1, -1, -1):
            if self.order[j]:
                self.shrink(node, j, self.order[j] > 0, node)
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
            elif self.diagonal and node.free >= FEWEST_RELAXED:
                if self.tighten(node):
                    continue
            best, top = 0, self.scores[0]
            for j in range(1, node.free):
                best, top = j if self.scores[j] > top else best, max(top, self.scores[j])
            return best
        return -1


cdef inline Shape shape_of(const Node* node, bint full=False) noexcept nogil:
    return Shape(node.free, (<State*>node.state).stride, full)


cdef inline double middle_adds(const Node* node) noexcept nogil:
    return 0.5 * (node.low + node.high) - node.included


cdef inline bint is_near(const Node* node, double gap) noexcept nogil:
    return 0 < gap < FAR * middle_adds(node) * (<State*>node.state).relaxation.price


cdef inline double pair_gain(
    const Half* gram, double cross, Py_ssize_t i, Py_ssize_t j
) noexcept nogil:
    cdef double ratio = cross / gram.diagonal[i]
    cdef double rest = gram.vector[j] - ratio * gram.vector[i]
    return gram.vector[i] ** 2 / gram.diagonal[i] + rest * rest / (gram.diagonal[j] - ratio * cross)
