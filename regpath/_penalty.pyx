"""The elastic-net penalty on a working set, and the certificate that goes with it."""

from libc.math cimport INFINITY, isnan


cdef class Penalty(Workspace):
    """lam sum_j factor_j (l1_ratio |c_j| + l2_ratio c_j^2 / 2), where c = b * unit.

    Coordinate slot * width + k belongs to the column in that slot. With an intercept, it has
    slot 0. `smallest` is the least positive factor, by which unpenalised columns are judged.
    No solver steps beyond an l1 norm of `largest_norm`.
    """

    def __init__(
        self, Py_ssize_t slots, Py_ssize_t width, bint intercept, double l1_ratio,
        double l2_ratio, double smallest, double tol, double largest_norm,
    ):
        self.columns = <Column*>self.take(slots * width * sizeof(Column))
        self.terms = <Term*>self.take(slots * width * sizeof(Term))
        self.width, self.intercepts = width, width * intercept
        self.l1_ratio, self.l2_ratio, self.smallest, self.tol = l1_ratio, l2_ratio, smallest, tol
        self.largest_norm = largest_norm
        for k in range(self.intercepts):
            self.columns[k] = Column(0, 1, -INFINITY, INFINITY)

    def load(self, const Py_ssize_t[::1] slots, const double[:, :] table):
        """Describe the columns in `slots` by the four rows factor, unit, lower and upper."""
        cdef Py_ssize_t i, k
        for i in range(slots.shape[0]):
            for k in range(self.width):
                self.columns[slots[i] * self.width + k] = Column(
                    table[0, i], table[1, i], table[2, i], table[3, i]
                )

    cdef void set_lambda(self, double lam, const Py_ssize_t* live, Py_ssize_t count) noexcept nogil:
        cdef Py_ssize_t i
        cdef Column* column
        cdef Term* term
        self.lam = lam
        for i in range(count):
            column, term = self.columns + live[i], self.terms + live[i]
            term.l1 = lam * self.l1_ratio * column.factor * column.unit
            term.l2 = lam * self.l2_ratio * column.factor * column.unit * column.unit
            term.lower, term.upper = column.lower, column.upper

    cdef double change(
        self, const double* old, const double* new, const Py_ssize_t* live, Py_ssize_t count
    ) noexcept nogil:
        cdef double result = 0
        cdef Py_ssize_t i
        for i in range(count):
            result += term_change(self.terms + live[i], old[live[i]], new[live[i]])
        return result

    cdef double kkt(
        self, const double* b, const double* gradient, const Py_ssize_t* live, Py_ssize_t count,
        double noise,
    ) noexcept nogil:
        """The largest violation relative to the size of its penalty; sets the tolerances too.

        No tolerance falls below `noise`, the rounding error of the gradient.
        """
        cdef double largest = 0, worst = 0, least = INFINITY, size, violation, check = 0
        cdef Py_ssize_t i, j
        cdef Term* term
        if self.l2_ratio:
            for i in range(count):
                if live[i] >= self.intercepts:
                    largest = max(largest, fabs(b[live[i]]) * self.columns[live[i]].unit)
        size = self.tol * self.lam * (self.l1_ratio + self.l2_ratio * largest)
        for i in range(count):
            j = live[i]
            term = self.terms + j
            term.tolerance = max(
                size * max(self.columns[j].factor, self.smallest) * self.columns[j].unit, noise
            )
            violation = fabs(slope(term, b[j], gradient[j]))
            check += gradient[j]
            least = min(least, term.tolerance)
            if violation > worst * term.tolerance:
                worst = violation / term.tolerance
        self.floored = least == noise
        return INFINITY if isnan(check) else worst * self.tol
