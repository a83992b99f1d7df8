"""Standardised columns in numbered slots: all that a kernel knows of how X is stored."""

from regpath cimport _team as team
from regpath._simd cimport simd
from regpath._vector cimport Picked
from regpath._workspace cimport Matrix

import numpy as np


cdef class Columns(Workspace):
    """Columns z = (x - center) * factor. Vectors over rows begin at `rows.start`."""

    cdef void combine(
        self, const Py_ssize_t* slots, Py_ssize_t count, Rows rows, const double* weights,
        double* out,
    ) noexcept nogil:
        """out += Z[rows, slots] weights."""

    cdef void project(
        self, const Py_ssize_t* slots, Py_ssize_t count, Rows rows, const double* v,
        Py_ssize_t stride, Py_ssize_t vectors, double* out, Py_ssize_t out_stride,
    ) noexcept nogil:
        """out[k] += Z[rows, slots]' v[k] for each of `vectors` vectors."""

    cdef void squares(
        self, const Py_ssize_t* slots, Py_ssize_t count, const double* weights, double* out
    ) noexcept nogil:
        """out = weights' Z[:, slots]^2."""

    cdef int pack(self, const Py_ssize_t* slots, Py_ssize_t count) except -1 nogil:
        """Prepare for many products with these slots, in this order."""
        return 0

    cdef Py_ssize_t entries(self, Py_ssize_t slot) noexcept nogil:
        return self.n

    def products(self, const Py_ssize_t[::1] slots, const double[:, ::1] vectors):
        """vectors @ Z[:, slots]."""
        cdef double[:, ::1] out = np.zeros((vectors.shape[0], slots.shape[0]))
        if out.size:
            with nogil:
                self.project(&slots[0], slots.shape[0], Rows(0, self.n), &vectors[0, 0], self.n,
                             vectors.shape[0], &out[0, 0], slots.shape[0])
        return out.base


cdef class DenseColumns(Columns):
    """A standardised copy of the columns."""

    cdef Matrix matrix
    cdef Py_ssize_t used
    cdef double* spare

    def __init__(self, Py_ssize_t n, bint intercept):
        cdef Py_ssize_t i
        self.n, self.dense, self.matrix, self.used = n, True, Matrix(), intercept
        self.spare = self.doubles(n)
        self.matrix.reserve(n, 1, 0)
        for i in range(n):
            self.matrix.data[i] = 1

    def room(self, Py_ssize_t slots):
        """A view of the first `slots` columns, one to a row, for the caller to fill."""
        self.matrix.reserve(self.n, slots, self.used)
        self.used = max(self.used, slots)
        return np.asarray(<double[:slots, :self.matrix.stride]>self.matrix.data)[:, :self.n]

    cdef inline Picked pick(
        self, const Py_ssize_t* slots, Py_ssize_t count, Rows rows
    ) noexcept nogil:
        return Picked(self.matrix.data + rows.start, self.matrix.stride, slots, count, rows.count)

    cdef void combine(
        self, const Py_ssize_t* slots, Py_ssize_t count, Rows rows, const double* weights,
        double* out,
    ) noexcept nogil:
        team.combine(self.pick(slots, count, rows), weights, out)

    cdef void project(
        self, const Py_ssize_t* slots, Py_ssize_t count, Rows rows, const double* v,
        Py_ssize_t stride, Py_ssize_t vectors, double* out, Py_ssize_t out_stride,
    ) noexcept nogil:
        team.project(self.pick(slots, count, rows), v, stride, vectors, out, out_stride)

    cdef void squares(
        self, const Py_ssize_t* slots, Py_ssize_t count, const double* weights, double* out
    ) noexcept nogil:
        cdef const double* column
        cdef Py_ssize_t j
        for j in range(count):
            column = self.matrix.data + slots[j] * self.matrix.stride
            simd.scale(weights, column, self.spare, self.n)
            out[j] = simd.dot(column, self.spare, self.n)
