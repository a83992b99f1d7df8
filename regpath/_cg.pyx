"""The elastic net of a quadratic that is too large to factor: projected conjugate gradients.

Each iteration is one product with the columns and one with their transpose. Coordinates enter
through the violation and leave by being clipped, and Polak and Ribiere's rule lets the recurrence
run on through both.
"""

from libc.float cimport DBL_MIN
from libc.math cimport INFINITY, fabs
from libc.string cimport memcpy, memset

from regpath._penalty cimport Penalty, Term, clip, is_free, piece, slope
from regpath._simd cimport simd
from regpath._sparse cimport SparseColumns

cdef enum:
    LONG = 100  # entries from which one wrong guess at a column's end no longer matters
    STALEST = 6  # solves that one preconditioner steers


cdef class ProductQuadratic(Quadratic):
    """A model that knows its Hessian only through products."""

    def __init__(self, ColumnObjective objective, Penalty penalty):
        cdef Py_ssize_t size = objective.slots * objective.width
        super().__init__(objective, penalty)
        self.source = objective
        if isinstance(objective.columns, SparseColumns):
            self.incomplete = IncompleteCholesky(objective)
        if objective.width > 1:
            self.shifts = ClassShifts(objective)
        self.inverse_pivots, self.violation = self.doubles(size), self.doubles(size)
        self.direction, self.excess = self.doubles(size), self.doubles(size)
        self.preconditioned, self.movable = self.doubles(size), self.doubles(size)
        self.clipped, self.covered = self.indices(size), <char*>self.take(size)
        self.image = self.doubles(objective.n_residuals)
        self.curved = self.doubles(objective.n_residuals)

    cdef void forget(self) noexcept nogil:
        """The coordinates in use are about to change much."""
        cdef Py_ssize_t j
        for j in range(self.count):
            self.covered[self.coordinates[j]] = False
        self.count = self.prepared = self.solves = 0

    cdef int cover(self, const Py_ssize_t* coordinates, Py_ssize_t count) except -1 nogil:
        cdef Py_ssize_t i
        if self.incomplete is None:  # nothing is dear to set up, so cover no more than is asked
            self.forget()
        if not self.count:
            self.arrange(coordinates, count)
        for i in range(count):
            self.coordinates[self.count] = coordinates[i]
            self.count += not self.covered[coordinates[i]]
            self.covered[coordinates[i]] = True
        return 0

    cdef int arrange(self, const Py_ssize_t* coordinates, Py_ssize_t count) except -1 nogil:
        """Sort the columns by length, so that the processor can predict where each one ends."""
        cdef Py_ssize_t starts[LONG + 2]
        cdef Py_ssize_t* lengths = self.clipped
        cdef Py_ssize_t i
        memset(starts, 0, sizeof(starts))
        for i in range(count):
            lengths[i] = min(self.source.columns.entries(coordinates[i] // self.source.width), LONG)
            starts[lengths[i] + 1] += 1
        for i in range(LONG):
            starts[i + 1] += starts[i]
        for i in range(count):
            self.coordinates[starts[lengths[i]]] = coordinates[i]
            starts[lengths[i]] += 1
        self.count = count
        for i in range(count):
            self.covered[coordinates[i]] = True
            lengths[i] = self.coordinates[i] // self.source.width
        return self.source.columns.pack(lengths, count)

    cdef double curve(self) noexcept nogil:
        """Apply the loss's Hessian to `image`; return the curvature along it."""
        self.source.loss.multiply(self.image, self.curved)
        return self.source.scale * simd.dot(self.image, self.curved, self.source.n_residuals)

    cdef void move(self) noexcept nogil:
        memset(self.image, 0, self.source.n_residuals * 8)
        self.source.combine(self.coordinates, self.count, self.step, self.image)
        self.curve()
        self.source.project(self.coordinates, self.count, self.curved, self.gradient)

    cdef int prepare(self) except -1 nogil:
        """Extend the preconditioner to the coordinates that are new to it."""
        cdef Py_ssize_t first = self.prepared, j
        cdef double* pivots = self.inverse_pivots
        self.source.diagonal(self.coordinates + first, self.count - first, pivots + first)
        if self.shifts is not None and first < self.count:
            self.shifts.describe(self.coordinates, first, self.count, pivots)
        for j in range(first, self.count):
            pivots[j] = max(pivots[j] + self.terms[j].l2, 1e-12 * self.source.curvature, 1e-100)
            self.expected[j] |= is_free(self.terms + j, self.b[j])
        if self.incomplete is not None and not first:
            self.incomplete.factor(self.coordinates, self.count, self.expected, pivots)
        for j in range(first, self.count):
            pivots[j] = 1 / pivots[j]
        self.prepared = self.count
        return 0

    cdef void precondition(self) noexcept nogil:
        if self.incomplete is None:
            simd.scale(self.movable, self.violation, self.preconditioned, self.count)
        else:
            memcpy(self.preconditioned, self.violation, self.count * 8)
            self.incomplete.solve(self.movable, self.preconditioned, self.count)
        if self.shifts is not None:
            self.shifts.add(self.terms, self.b, self.violation, self.count, self.preconditioned)

    cdef double choose_direction(self, double accuracy, double* norm) noexcept nogil:
        """Update `direction` and return the slope along it: 0 once nothing violates.

        `norm` carries the preconditioned squared norm of the violations between calls.
        """
        cdef double previous = norm[0], worst = 0, overlap, descent, beta, new, d
        cdef double* z = self.preconditioned
        cdef Term* term
        cdef Py_ssize_t j
        for j in range(self.count):
            term = self.terms + j
            new = self.violation[j] = slope(term, self.b[j], self.gradient[j])
            worst = max(worst, fabs(new) - accuracy * term.tolerance)
            self.movable[j] = self.inverse_pivots[j] if new else 0.0
        if not worst > 0:
            return 0
        overlap = simd.dot(self.violation, z, self.count)
        self.precondition()
        norm[0] = simd.dot(self.violation, z, self.count)
        beta = max((norm[0] - overlap) / previous, 0.0)
        while True:
            for j in range(self.count):
                if is_free(self.terms + j, self.b[j]):
                    d = beta * self.direction[j] - z[j]
                else:
                    d = -z[j] if z[j] * self.violation[j] > 0 else 0.0
                self.direction[j] = d
            descent = simd.dot(self.direction, self.violation, self.count)
            if descent < 0 or beta == 0:
                return descent
            beta = 0

    cdef void line_search(self, double descent) noexcept nogil:
        """Step to the minimum along `direction`, clipped to the pieces, and update the gradient."""
        cdef double curvature, length, end, limit, first, change
        cdef Py_ssize_t clips, i, j
        memset(self.image, 0, self.source.n_residuals * 8)
        self.source.combine(self.coordinates, self.count, self.direction, self.image)
        curvature = self.curve()
        for j in range(self.count):
            curvature += self.terms[j].l2 * self.direction[j] * self.direction[j]
            self.pieces[j] = piece(self.terms + j, self.b[j], self.violation[j])
        length = -descent / max(curvature, -1e-12 * descent, DBL_MIN)

        while True:
            clips, first, change = 0, INFINITY, 0
            for j in range(self.count):
                end = self.b[j] + length * self.direction[j]
                limit = clip(end, self.pieces[j].lower, self.pieces[j].upper)
                self.step[j] = limit
                change += (limit - self.b[j]) * (
                    self.violation[j] + 0.5 * self.terms[j].l2 * (limit - self.b[j])
                )
                if end < limit or end > limit:
                    first = min(first, (limit - self.b[j]) / self.direction[j])
                    self.clipped[clips] = self.coordinates[j]
                    self.excess[clips] = (limit - end) / length
                    clips += 1
            if not clips:
                break
            self.source.combine(self.clipped, clips, self.excess, self.image)
            if change + 0.5 * length * length * self.curve() < 0 or length < 1.001 * first:
                break
            for i in range(clips):
                self.excess[i] = -self.excess[i]
            self.source.combine(self.clipped, clips, self.excess, self.image)
            self.curve()
            length = max(0.25 * length, 1.000001 * first)

        memcpy(self.b, self.step, self.count * 8)
        memset(self.step, 0, self.count * 8)
        self.source.project(self.coordinates, self.count, self.curved, self.step)
        simd.axpy(length, self.step, self.gradient, self.count)

    cdef int minimise(self, double accuracy) except -1 nogil:
        cdef double cost = self.source.pass_cost(self.coordinates, self.count)
        cdef double norm = INFINITY, descent
        self.solves += 1
        if self.solves == 2 or self.solves % STALEST == 0:  # the first solve moves the support most
            self.prepared = 0
        self.prepare()
        memset(self.direction, 0, self.count * 8)
        memset(self.preconditioned, 0, self.count * 8)
        self.used = 0
        while self.used < self.limit:
            self.used += 1
            descent = self.choose_direction(accuracy, &norm)
            if not descent < 0:
                return True
            self.line_search(descent)
            self.spend(cost)
        return False
