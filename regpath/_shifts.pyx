"""The part of a preconditioner that moves all of a column's free classes together.

Softmax ignores a constant added to every class. So raising a column's free classes is lowering its
others, and the curvature of that move is only theirs: far below what the diagonal suggests.
"""

from libc.string cimport memset

from regpath._penalty cimport is_free
from regpath._simd cimport simd

cdef double LEAST = 0.05  # of a column's curvature; with less, a shift overshoots the kinks


cdef class ClassShifts(Workspace):
    def __init__(self, ColumnObjective objective):
        cdef Py_ssize_t size = objective.slots * objective.width
        self.source, self.slots = objective, self.indices(size)
        self.shifts = <Shift*>self.take(objective.slots * sizeof(Shift))
        self.summed = self.doubles(objective.loss.n)
        self.own, self.squares = self.doubles(size), self.doubles(objective.slots)
        self.listed = self.indices(objective.slots + 1)

    cdef void describe(
        self, const Py_ssize_t* coordinates, Py_ssize_t first, Py_ssize_t count,
        const double* diagonal,
    ) noexcept nogil:
        """Take in the coordinates from `first` on, with the loss's Hessian's diagonal."""
        cdef Py_ssize_t n = self.source.loss.n, found = 0, j, k
        memset(self.summed, 0, n * 8)
        for k in range(self.source.width):
            simd.axpy(self.source.scale, self.source.loss.curvature + k * n, self.summed, n)
        for j in range(first, count):
            self.slots[j], self.own[j] = coordinates[j] // self.source.width, diagonal[j]
            self.shifts[self.slots[j]].whole = -1
        for j in range(first, count):  # each column once
            self.listed[found] = self.slots[j]
            found += self.shifts[self.slots[j]].whole < 0
            self.shifts[self.slots[j]].whole = 0
        self.source.columns.squares(self.listed, found, self.summed, self.squares)
        for j in range(found):
            self.shifts[self.listed[j]].whole = self.squares[j]

    cdef void add(
        self, const Term* terms, const double* b, const double* violation, Py_ssize_t count,
        double* out,
    ) noexcept nogil:
        """Add each column's Newton step along its shift to `out`."""
        cdef Shift* shift
        cdef Py_ssize_t j
        for j in range(count):
            shift = self.shifts + self.slots[j]
            shift.slope, shift.curvature = 0, shift.whole
        for j in range(count):
            if is_free(terms + j, b[j]):
                shift = self.shifts + self.slots[j]
                shift.slope += violation[j]
                shift.curvature += terms[j].l2 - self.own[j]
        for j in range(count):
            shift = self.shifts + self.slots[j]
            if is_free(terms + j, b[j]) and shift.whole > 1e-12 * self.source.curvature:
                out[j] += shift.slope / (max(shift.curvature, 0.0) + LEAST * shift.whole)
