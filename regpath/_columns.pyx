"""Standardised columns in numbered slots: all that a kernel knows of how X is stored."""

from libc.string cimport memcpy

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
        """out = weights' Z[:, slots]^2; for a swept column, at least what it is uncentred."""

    cdef void sweep(
        self, const Py_ssize_t* slots, Py_ssize_t count, Sweep sweep, bint backward, double* z
    ) noexcept nogil:
        """One Gauss-Seidel sweep over the uncentred columns, for storage where that is cheap.

        z[j] -= inverse[j] * sum of (x_j' diag(weights) x_i) z[i] over the i already swept.
        """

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
        simd.combine(self.pick(slots, count, rows), weights, out)

    cdef void project(
        self, const Py_ssize_t* slots, Py_ssize_t count, Rows rows, const double* v,
        Py_ssize_t stride, Py_ssize_t vectors, double* out, Py_ssize_t out_stride,
    ) noexcept nogil:
        simd.project(self.pick(slots, count, rows), v, stride, vectors, out, out_stride)

    cdef void squares(
        self, const Py_ssize_t* slots, Py_ssize_t count, const double* weights, double* out
    ) noexcept nogil:
        cdef const double* column
        cdef Py_ssize_t j
        for j in range(count):
            column = self.matrix.data + slots[j] * self.matrix.stride
            simd.scale(weights, column, self.spare, self.n)
            out[j] = simd.dot(column, self.spare, self.n)


cdef struct Stored:
    const double* values
    const int* rows
    Py_ssize_t count
    double center, factor


cdef class SparseColumns(Columns):
    """Pointers into a CSC matrix. Centring stays implicit, and `rows` is always all of them."""

    cdef Stored* stored
    cdef Stored* original  # as loaded, while `stored` may point into `packed`
    cdef Py_ssize_t used
    cdef Matrix packed
    cdef object owners

    def __init__(self, Py_ssize_t n, Py_ssize_t slots):
        self.n, self.owners, self.packed, self.used = n, {}, Matrix(), 1
        # Longer columns cost more to sweep than they save, and sweeps ignore centring.
        self.short = min(8, n // 100)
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

    cdef void sweep(
        self, const Py_ssize_t* slots, Py_ssize_t count, Sweep sweep, bint backward, double* z
    ) noexcept nogil:
        cdef double product, step
        cdef Stored column
        cdef Py_ssize_t i, j, row, turn
        for turn in range(count):
            j = count - 1 - turn if backward else turn
            column, product = self.stored[slots[j]], 0
            for i in range(column.count):
                product += column.values[i] * sweep.image[column.rows[i]]
            z[j] -= sweep.inverse[j] * column.factor * product
            step = z[j] * column.factor
            for i in range(column.count):
                row = column.rows[i]
                sweep.image[row] += step * column.values[i] * sweep.weights[row]

    cdef int pack(self, const Py_ssize_t* slots, Py_ssize_t count) except -1 nogil:
        cdef Py_ssize_t size = 0, j
        cdef Stored* column
        memcpy(self.stored, self.original, self.used * sizeof(Stored))
        for j in range(count):
            size += self.stored[slots[j]].count
        self.packed.reserve(8, size // 5 + 1, 0)  # twelve bytes to an entry
        cdef double* values = self.packed.data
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
            out[j] = max(x, plain if column.count <= self.short else 0.0) * column.factor ** 2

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
