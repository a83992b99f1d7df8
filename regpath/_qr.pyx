"""Least squares on subsets by modified Gram-Schmidt, which loses no digits to collinearity."""

from libc.math cimport INFINITY, sqrt
from libc.string cimport memcpy

from regpath._simd cimport simd

import numpy as np


cdef class Root(Workspace):
    """A short matrix with the inner products of p columns of norm 1 and, last, the response.

    A column of which less than `dependent` is new makes its subset inadmissible.
    """

    def __init__(self, root, dependent):
        self.root, self.dependent, self.work = root, dependent, Matrix()
        self.rows, self.p = root.shape[0], root.shape[1] - 1

    def twin(self):
        """The same matrix with room of its own, for another thread."""
        return Root(self.root, self.dependent)

    cdef double* column(self, Py_ssize_t j) noexcept nogil:
        return self.work.data + j * self.work.stride

    cdef int gather(
        self, const Py_ssize_t* first, Py_ssize_t count, const Py_ssize_t* rest, Py_ssize_t others
    ) except -1 nogil:
        """Copy two lists of columns, and then the response, to work on."""
        cdef Py_ssize_t j, source
        self.work.reserve(self.rows, count + others + 1, 0)
        for j in range(count + others + 1):
            source = first[j] if j < count else rest[j - count] if j < count + others else self.p
            memcpy(self.column(j), &self.root[0, source], self.rows * 8)
        return 0

    cdef double normalise(self, Py_ssize_t j) noexcept nogil:
        cdef double* x = self.column(j)
        cdef double norm = sqrt(simd.dot(x, x, self.rows)), inverse = 1 / norm if norm else 0.0
        cdef Py_ssize_t i
        for i in range(self.rows):
            x[i] *= inverse
        return norm

    cdef double remove(self, Py_ssize_t unit, Py_ssize_t j) noexcept nogil:
        """Take from column j its part along a normalised column, and return that part."""
        cdef double overlap = simd.dot(self.column(unit), self.column(j), self.rows)
        simd.axpy(-overlap, self.column(unit), self.column(j), self.rows)
        return overlap

    cdef int regress_out(self, Py_ssize_t i, Py_ssize_t last, double* row) except -1 nogil:
        """Take column i from those after it, up to `last`; return whether it was independent.

        `row`, unless NULL, gets that row of the triangular factor.
        """
        cdef double norm = self.normalise(i), overlap
        cdef Py_ssize_t j
        for j in range(i, last + 1):
            overlap = self.remove(i, j) if j > i else norm
            if row:
                row[j] = overlap
        self.spend(self.rows * (last - i))
        return norm > self.dependent

    cdef double rss(self, const Py_ssize_t* members, Py_ssize_t size) except? -1 nogil:
        """Infinite if the members are dependent."""
        cdef Py_ssize_t i
        self.gather(members, size, NULL, 0)
        for i in range(size):
            if not self.regress_out(i, size, NULL):
                return INFINITY
        return simd.dot(self.column(size), self.column(size), self.rows)

    def coefficients(self, const Py_ssize_t[::1] members):
        cdef Py_ssize_t size = members.shape[0], i
        cdef double[:, ::1] upper = np.empty((size + 1, size + 1))
        cdef double[::1] out = np.empty(size)
        if size:
            with nogil:
                self.gather(&members[0], size, NULL, 0)
                for i in range(size):
                    self.regress_out(i, size, &upper[i, 0])
                    out[i] = upper[i, size]
                simd.backward(&upper[0, 0], size + 1, size, &out[0])
        return out.base
