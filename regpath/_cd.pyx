"""The elastic net of a quadratic on a working set: a direct finish, guarded by coordinate descent.

On a fixed support with fixed signs the minimiser solves a linear system. Each round adds the
coordinates that violate their optimality condition, solves, drops every coordinate that changed
sign or left its bounds, and solves again. That is quick but need not descend. When it does not,
the round is taken back and redone as a coordinate sweep and steps that stop at the first kink.
"""

from libc.math cimport INFINITY, fabs
from libc.string cimport memcpy, memset

from regpath._penalty cimport clip, is_free, piece, proximal, slope, term_change
from regpath._simd cimport simd
from regpath._vector cimport Picked

cdef double SOLVES_PER_COLUMN = 1.0 / 24  # what a new factor costs, counted in solves
cdef double STALEST_RIDGE = 0.3  # relative drift of a diagonal that a factor still steers well
cdef double LEAST_RIDGE = 1e-13  # share of a diagonal that keeps a factor clear of rounding error


cdef class Quadratic(Workspace):
    """The objective's second-order model on some coordinates, plus the penalty.

    `b`, `gradient`, `step`, `terms` and `pieces` follow the order of `coordinates`.
    """

    def __init__(self, Objective objective, Penalty penalty):
        cdef Py_ssize_t size = objective.slots * objective.width
        self.objective, self.penalty = objective, penalty
        self.coordinates = self.indices(size + 1)
        self.terms = <Term*>self.take(size * sizeof(Term))
        self.pieces = <Piece*>self.take(size * sizeof(Piece))
        self.b, self.gradient = self.doubles(size), self.doubles(size)
        self.step, self.expected, self.stretch = self.doubles(size), <char*>self.take(size), 1

    cdef int cover(self, const Py_ssize_t* coordinates, Py_ssize_t count) except -1 nogil:
        """Make sure that the model includes these coordinates."""
        raise NotImplementedError

    cdef void move(self) noexcept nogil:
        """Add the Hessian times `step` to the gradient."""

    cdef int minimise(self, double accuracy) except -1 nogil:
        """Bring each violation within accuracy * tolerance; return whether that was reached."""
        raise NotImplementedError

    cdef int solve(
        self, const double* center, const double* gradient, double* b, double accuracy
    ) except -1 nogil:
        """Minimise, from b, the model that has this gradient at `center`."""
        cdef Py_ssize_t i, j
        cdef double stretch = self.stretch
        cdef bint moved = False, solved
        cdef Term* term
        for i in range(self.count):
            j = self.coordinates[i]
            term = self.penalty.terms + j
            self.terms[i] = Term(stretch * term.l1, stretch * term.l2, term.lower, term.upper,
                                 stretch * term.tolerance)
            self.b[i], self.step[i] = b[j], b[j] - center[j]
            self.gradient[i] = stretch * gradient[j]
            self.expected[i] = center[j] == 0 and fabs(gradient[j]) > term.l1
            moved |= self.step[i] != 0
        if moved:
            self.move()
        solved = self.minimise(accuracy)
        self.bend = 0
        for i in range(self.count):
            j = self.coordinates[i]
            b[j] = self.b[i]
            self.bend += (b[j] - center[j]) * (self.gradient[i] - stretch * gradient[j])
        return solved


cdef class GramQuadratic(Quadratic):
    """A model that keeps its block of the Hessian, and the factor of the free coordinates."""

    def __init__(self, Objective objective, Penalty penalty):
        cdef Py_ssize_t size = objective.slots * objective.width
        super().__init__(objective, penalty)
        self.gram, self.factor = Matrix(), Cholesky(size)
        self.position, self.listed = self.indices(size), self.indices(size)
        self.wanted = <char*>self.take(size)
        self.target, self.direction = self.doubles(size), self.doubles(size)
        self.saved, self.best = self.doubles(2 * size), self.doubles(size)
        self.ridges, self.ceiling = self.doubles(size), INFINITY

    cdef int cover(self, const Py_ssize_t* coordinates, Py_ssize_t count) except -1 nogil:
        cdef Py_ssize_t first = self.count, i, j
        for i in range(count):
            if not self.position[coordinates[i]]:
                self.coordinates[self.count] = coordinates[i]
                self.count += 1
                self.position[coordinates[i]] = self.count
        if self.count == first:
            return 0
        self.gram.reserve_square(self.count, first)
        cdef double* gram = self.gram.data
        cdef Py_ssize_t stride = self.gram.stride
        self.objective.hessian(self.coordinates, first, self.count, gram, stride)
        for i in range(self.count):
            for j in range(max(first, i + 1), self.count):
                gram[i * stride + j] = gram[j * stride + i]
        return 0

    cdef void forget(self) noexcept nogil:
        """The objective has frozen a new Hessian."""
        cdef Py_ssize_t i
        for i in range(self.count):
            self.position[self.coordinates[i]] = 0
        self.count, self.stretch = 0, 1
        self.factor.truncate(0)

    cdef int release(self, const char* leaving) except -1 nogil:
        """Let go of the marked coordinates; the last of the block takes each one's place."""
        cdef double* gram = self.gram.data
        cdef Py_ssize_t stride = self.gram.stride, last, i, j
        for j in range(self.count):
            self.wanted[j] = not leaving[self.coordinates[j]]
        self.factor.retain(self.wanted)
        for j in range(self.count - 1, -1, -1):
            if self.wanted[j]:
                continue
            self.position[self.coordinates[j]] = 0
            last = self.count = self.count - 1
            if j < last:
                self.coordinates[j] = self.coordinates[last]
                self.position[self.coordinates[j]] = j + 1
                self.factor.rename(last, j)
                self.ridges[j] = self.ridges[last]
                memcpy(gram + j * stride, gram + last * stride, last * 8)
                gram[j * stride + j] = gram[last * stride + last]
                for i in range(last):
                    gram[i * stride + j] = gram[j * stride + i]
        return 0

    cdef void move(self) noexcept nogil:
        cdef Py_ssize_t j
        for j in range(self.count):
            if self.step[j]:
                simd.axpy(self.step[j], self.gram.data + j * self.gram.stride, self.gradient,
                          self.count)

    cdef void move_one(self, Py_ssize_t j, double value) noexcept nogil:
        if value != self.b[j]:
            simd.axpy(value - self.b[j], self.gram.data + j * self.gram.stride, self.gradient,
                      self.count)
            self.b[j] = value

    cdef void sweep(self) noexcept nogil:
        """Minimise over each coordinate in turn."""
        cdef double curvature, violation
        cdef Py_ssize_t j
        for j in range(self.count):
            curvature = self.gram.data[j * (self.gram.stride + 1)]
            violation = slope(self.terms + j, self.b[j], self.gradient[j])
            if curvature > 0 and fabs(violation) > 1e-3 * self.terms[j].tolerance:
                self.move_one(
                    j, proximal(self.terms + j, self.b[j] - self.gradient[j] / curvature, curvature)
                )

    cdef int update_factor(self) except -1 nogil:
        """Make the factor's members the wanted coordinates, less those that depend on others.

        Pure ridge uses dependent columns too, so there they all join at once.
        """
        cdef Py_ssize_t stride = self.gram.stride, count = 0, j
        cdef bint entering, ridge = not self.penalty.l1_ratio and self.penalty.lam > 0
        self.factor.retain(self.wanted)
        for entering in range(2):  # newcomers last: they are the likeliest to be deleted
            for j in range(self.count):
                if self.wanted[j] and not self.factor.row[j] and (
                    is_free(self.terms + j, self.b[j]) != entering
                ):
                    self.ridges[j] = self.terms[j].l2
                    self.factor.shift[j] = max(
                        self.ridges[j], ridge * LEAST_RIDGE * self.gram.data[j * (stride + 1)]
                    )
                    self.listed[count] = j
                    count += 1
        self.factor.append(self.gram.data, stride, self.listed, count, ridge)
        for j in range(count):  # the dependent ones wait for the next round
            self.wanted[self.listed[j]] = self.factor.row[self.listed[j]] > 0
        return 0

    cdef void advance(self, double length) noexcept nogil:
        """Move along `direction`. The members' gradients follow from the system just solved."""
        cdef Py_ssize_t outside = 0, i, j
        memset(self.step, 0, self.count * 8)
        for i in range(self.factor.size):
            j = self.factor.members[i]
            self.step[j] = length * self.direction[i]
            self.gradient[j] += length * self.target[i] - self.factor.shift[j] * self.step[j]
            self.b[j] = clip(self.b[j] + self.step[j], self.pieces[j].lower, self.pieces[j].upper)
        for j in range(self.count):
            self.listed[outside], self.target[outside] = j, 0
            outside += not self.factor.row[j]
        simd.project(Picked(self.gram.data, self.gram.stride, self.listed, outside, self.count),
                     self.step, 0, 1, self.target, 0)
        for i in range(outside):
            self.gradient[self.listed[i]] += self.target[i]

    cdef int finish(self, bint bold) except -1 nogil:
        """Minimise over the members within their pieces; return whether any had to leave."""
        cdef Py_ssize_t first, i, j
        cdef double length, end, edge = 0, limit
        cdef bint dropped = False
        while True:
            for i in range(self.factor.size):
                j = self.factor.members[i]
                self.target[i] = -(
                    self.gradient[j] + self.terms[j].l2 * self.b[j] + self.pieces[j].l1
                )
                self.direction[i] = self.target[i]
            self.factor.solve(self.direction)
            self.spend(self.factor.size * self.factor.size)
            first, length = -1, 2
            for i in range(self.factor.size):
                j = self.factor.members[i]
                end = self.b[j] + self.direction[i]
                limit = clip(end, self.pieces[j].lower, self.pieces[j].upper)
                if end < limit or end > limit:
                    if (limit - self.b[j]) / self.direction[i] < length:
                        first, edge, length = j, limit, (limit - self.b[j]) / self.direction[i]
                    if bold or limit == self.b[j]:
                        self.move_one(j, limit)
                        self.wanted[j] = False
            if first < 0:
                self.advance(1)
                return dropped
            if self.wanted[first]:
                self.advance(length)
                self.b[first], self.wanted[first] = edge, False
            dropped = True
            self.update_factor()

    cdef bint descended(self) noexcept nogil:
        cdef double change = 0, old
        cdef Py_ssize_t j
        for j in range(self.count):
            old = self.saved[j]
            change += 0.5 * (self.gradient[j] + self.saved[self.count + j]) * (self.b[j] - old)
            change += term_change(self.terms + j, old, self.b[j])
        return change < 0

    cdef int minimise(self, double accuracy) except -1 nogil:
        cdef Py_ssize_t count = self.count, worst, rounds, j
        cdef double violation, largest, drift, norm, least = INFINITY
        cdef bint bold = True, settled
        cdef Term* term
        if self.penalty.l2_ratio and not self.penalty.lam:  # the factor may hold a ridge, now gone
            for j in range(count):
                if self.factor.row[j] and self.factor.shift[j]:
                    self.factor.truncate(0)
        for rounds in range(100 + 4 * count):
            worst, largest, drift, norm = -1, accuracy, 0, 0
            for j in range(count):
                term = self.terms + j
                violation = slope(term, self.b[j], self.gradient[j])
                self.pieces[j] = piece(term, self.b[j], violation)
                # A start moved off its center makes many others violate, until the rest catch up.
                self.wanted[j] = is_free(term, self.b[j]) or (
                    fabs(violation) > accuracy * term.tolerance and (rounds or self.expected[j])
                )
                self.target[j] = fabs(violation) / term.tolerance
                norm += fabs(self.b[j])
                if self.target[j] > largest:
                    worst, largest = j, self.target[j]
                if self.factor.row[j] and self.ridges[j] != term.l2 and term.l2:
                    drift = max(drift, fabs(self.ridges[j] / term.l2 - 1))
            if worst < 0:
                return True
            if self.ceiling < INFINITY:
                if not norm < self.ceiling:
                    break
                if largest < least:
                    least = largest
                    memcpy(self.best, self.b, count * 8)
                elif largest * self.terms[worst].tolerance <= 0.9 * self.objective.noise(norm):
                    return True  # the tolerances' floor has risen with the norm

            # The ridge moves with lambda. An old factor still steers, at the price of more solves.
            self.stale_solves += drift > 0
            if drift > STALEST_RIDGE or self.stale_solves > SOLVES_PER_COLUMN * count:
                self.factor.truncate(0)
                self.stale_solves = 0
            self.update_factor()

            settled = True
            for j in range(self.factor.size):
                settled &= self.target[self.factor.members[j]] <= accuracy
            if settled and not rounds:
                continue
            if settled:
                # Only dependent columns violate. One is forced in, which opens a direction of
                # almost no curvature; the step along it ends where another coordinate leaves.
                if largest <= 0.5:
                    return True
                self.factor.append(self.gram.data, self.gram.stride, &worst, 1, True)
                self.wanted[worst] = True
            memcpy(self.saved, self.b, count * 8)
            memcpy(self.saved + count, self.gradient, count * 8)
            if self.finish(bold and not settled) and bold and not settled and not self.descended():
                memcpy(self.b, self.saved, count * 8)
                memcpy(self.gradient, self.saved + count, count * 8)
                self.sweep()
                bold = False
        if least < INFINITY:
            memcpy(self.b, self.best, count * 8)
            self.factor.truncate(0)
        return False
