"""The columns of a CSC matrix, read where they lie."""

from libc.string cimport memcpy

from regpath._columns cimport Rows

import numpy as np

cdef enum:
    TOGETHER = 8  # vectors whose entries for a row fill a cache line


cdef class SparseColumns(Columns):
    """Pointers into a CSC matrix. Centring stays implicit, and `rows` is always all of them."""

    def __init__(self, Py_ssize_t n, Py_ssize_t slots):
        self.n, self.owners, self.packed, self.used = n, {}, Matrix(), 1
        self.original = <Stored*>self.take((slots + 1) * sizeof(Stored))
        self.stored = <Stored*>self.take((slots + 1) * sizeof(Stored))
        # The intercept, unless it is overwritten.
        self.stored[0] = self.original[0] = Stored(NULL, NULL, 0, -1, 1)

    def load(
        self, const Py_ssize_t[::1] slots, const double[::1] values, const int[::1] rows,
        const Py_ssize_t[::1] starts, const Py_ssize_t[::1] columns, const double[::1] center,
        const double[::1] factor,
    ):
        cdef Py_ssize_t i, start, count
        self.owners[id(values.base), id(rows.base)] = values.base, rows.base
        for i in range(slots.shape[0]):
            start = starts[columns[i]]
            count = starts[columns[i] + 1] - start
            self.stored[slots[i]] = Stored(NULL, NULL, count, center[i], factor[i])
            if count:
                self.stored[slots[i]].values = &values[start]
                self.stored[slots[i]].rows = &rows[start]
            self.original[slots[i]] = self.stored[slots[i]]
            self.used = max(self.used, slots[i] + 1)

    cdef int pack(self, const Py_ssize_t* slots, Py_ssize_t count) except -1 nogil:
        cdef Py_ssize_t size = 0, j
        cdef Stored* column
        memcpy(self.stored, self.original, self.used * sizeof(Stored))
        for j in range(count):
            size += self.stored[slots[j]].count
        cdef double* values = <double*>self.packed.room(size * (sizeof(double) + sizeof(int)), 0)
        cdef int* rows = <int*>(values + size)
        for j in range(count):
            column = self.stored + slots[j]
            if column.count:
                column.values = <double*>memcpy(values, column.values, column.count * 8)
                column.rows = <int*>memcpy(rows, column.rows, column.count * 4)
                values += column.count
                rows += column.count
        return 0

    cdef void combine(
        self, const Py_ssize_t* slots, Py_ssize_t count, Rows rows, const double* weights,
        double* out,
    ) noexcept nogil:
        cdef double weight, constant = 0
        cdef Stored column
        cdef Py_ssize_t i, j
        for j in range(count):
            column = self.stored[slots[j]]
            weight = weights[j] * column.factor
            constant -= weight * column.center
            sparse_axpy(weight, &column, out)
        for i in range(self.n if constant else 0):
            out[i] += constant

    cdef void project(
        self, const Py_ssize_t* slots, Py_ssize_t count, Rows rows, const double* v,
        Py_ssize_t stride, Py_ssize_t vectors, double* out, Py_ssize_t out_stride,
    ) noexcept nogil:
        cdef double whole
        cdef Stored* column
        cdef Py_ssize_t j, k
        for k in range(vectors):
            whole = vector_sum(v + k * stride, self.n)
            for j in range(count):
                column = self.stored + slots[j]
                out[k * out_stride + j] += column.factor * (
                    sparse_dot(column, v + k * stride) - column.center * whole
                )

    cdef void squares(
        self, const Py_ssize_t* slots, Py_ssize_t count, const double* weights, double* out
    ) noexcept nogil:
        cdef double whole = vector_sum(weights, self.n), plain, first, x
        cdef Stored* column
        cdef Py_ssize_t i, j
        for j in range(count):
            column = self.stored + slots[j]
            plain = first = 0
            for i in range(column.count):
                x = weights[column.rows[i]] * column.values[i]
                first += x
                plain += x * column.values[i]
            x = plain + column.center * (whole * column.center - 2 * first)
            out[j] = max(x, 0.0) * column.factor ** 2

    cdef Py_ssize_t entries(self, Py_ssize_t slot) noexcept nogil:
        return self.stored[slot].count


def sparse_moments(
    const double[::1] values, const int[::1] rows, const Py_ssize_t[::1] starts,
    const double[::1] shares,
):
    """The means and variances of a CSC matrix, for weights that sum to 1."""
    cdef Py_ssize_t p = starts.shape[0] - 1, counted = np.count_nonzero(shares), seen, i, j
    cdef double[::1] means = np.empty(p), variances = np.empty(p)
    cdef double origin, first, second, covered, share, gap
    with nogil:
        for j in range(p):
            seen, origin, first, second, covered = 0, 0, 0, 0, 0
            for i in range(starts[j], starts[j + 1]):
                share = shares[rows[i]]
                if share and not seen:
                    origin = values[i]
                seen += share > 0
                covered += share
                first += share * (values[i] - origin)
            covered = 1 if seen == counted else min(covered, 1.0)
            means[j] = origin * covered + first
            for i in range(starts[j], starts[j + 1]):
                gap = values[i] - means[j]
                second += shares[rows[i]] * gap * gap
            variances[j] = second + (1 - covered) * means[j] * means[j]
    return means.base, variances.base


def sparse_products(
    const double[::1] values, const int[::1] rows, const Py_ssize_t[::1] starts,
    const double[:, ::1] vectors, const double[::1] center, const double[::1] factor,
):
    """vectors @ ((X - center) * factor). Each entry of X meets several vectors at once."""
    cdef Py_ssize_t m = vectors.shape[0], n = vectors.shape[1], p = center.shape[0]
    cdef Py_ssize_t group, first, i, j, k
    cdef double[:, ::1] out = np.empty((m, p)), by_rows = np.zeros((n, TOGETHER))
    cdef double wholes[TOGETHER]
    cdef double sums[TOGETHER]
    cdef const double* row
    with nogil:
        for group in range((m + TOGETHER - 1) // TOGETHER):
            first = group * TOGETHER
            for k in range(min(m - first, <Py_ssize_t>TOGETHER)):
                wholes[k] = vector_sum(&vectors[first + k, 0], n)
                for i in range(n):
                    by_rows[i, k] = vectors[first + k, i]
            for j in range(p):
                for k in range(TOGETHER):
                    sums[k] = 0
                for i in range(starts[j], starts[j + 1]):
                    row = &by_rows[rows[i], 0]
                    for k in range(TOGETHER):
                        sums[k] += values[i] * row[k]
                for k in range(min(m - first, <Py_ssize_t>TOGETHER)):
                    out[first + k, j] = (sums[k] - wholes[k] * center[j]) * factor[j]
    return out.base


cdef inline void sparse_axpy(double weight, const Stored* column, double* out) noexcept nogil:
    cdef double sums[4]
    cdef int rows[4]
    cdef Py_ssize_t i, k, whole = column.count - column.count % 4
    for i in range(0, whole, 4):  # rows are distinct, so four loads can go before the stores
        for k in range(4):
            rows[k] = column.rows[i + k]
            sums[k] = out[rows[k]] + weight * column.values[i + k]
        for k in range(4):
            out[rows[k]] = sums[k]
    for i in range(whole, column.count):
        out[column.rows[i]] += weight * column.values[i]


cdef inline double sparse_dot(const Stored* column, const double* v) noexcept nogil:
    cdef double sums[4]
    cdef Py_ssize_t i, k, whole = column.count - column.count % 4
    sums[:] = [0, 0, 0, 0]
    for i in range(0, whole, 4):
        for k in range(4):
            sums[k] += column.values[i + k] * v[column.rows[i + k]]
    for i in range(whole, column.count):
        sums[0] += column.values[i] * v[column.rows[i]]
    return (sums[0] + sums[1]) + (sums[2] + sums[3])


cdef double vector_sum(const double* x, Py_ssize_t n) noexcept nogil:
    cdef double sums[8]
    cdef double result = 0
    cdef Py_ssize_t i, k, whole = n - n % 8
    sums[:] = [0, 0, 0, 0, 0, 0, 0, 0]
    for i in range(0, whole, 8):
        for k in range(8):
            sums[k] += x[i + k]
    for i in range(whole, n):
        result += x[i]
    for k in range(8):
        result += sums[k]
    return result
