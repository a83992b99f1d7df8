"""Passes over a dense block of X, compiled once per instruction set.

A block is float64 and contiguous along its rows or along its columns.
"""

from libc.math cimport INFINITY

from regpath cimport _team as team
from regpath._blas cimport add_gram
from regpath._simd cimport simd
from regpath._vector cimport LANES, ZERO, Picked, load, prefetch, store, total, vec

import numpy as np

cdef enum:
    GRAM_ROWS = 384  # rows shifted for each rank update: they stay in cache, and BLAS runs at peak
    STRIP = 64  # columns that stay in cache while every residual meets them
    SIDE = 16  # of the tiles in which a block is transposed


cdef inline bint by_columns(const double[:, :] X) noexcept nogil:
    return X.strides[0] == 8


cdef inline Py_ssize_t tiles(Py_ssize_t count) noexcept nogil:
    return (count + SIDE - 1) // SIDE


def shifted_sums(
    const double[:, :] X, const double[::1] weights, const double[::1] origin,
    double[::1] first, double[::1] second,
):
    """Add the weighted sums of X - origin and of its square to `first` and `second`."""
    cdef Py_ssize_t n = X.shape[0], p = X.shape[1], whole = n - n % LANES, i, j, k
    cdef const double* x
    cdef const double* rows[4]
    cdef double shares[4]
    cdef const double* w = &weights[0]
    cdef const double* shift = &origin[0]
    cdef double* ones = &first[0]
    cdef double* twos = &second[0]
    cdef vec sums, squares, gap
    cdef double d
    with nogil:
        for j in range(p if by_columns(X) else 0):
            x, sums, squares = &X[0, j], ZERO, ZERO
            i = 0
            while i < whole:
                gap = load(x + i) - shift[j]
                sums += load(w + i) * gap
                squares += load(w + i) * gap * gap
                i += LANES
            ones[j] += total(sums)
            twos[j] += total(squares)
            for i in range(whole, n):
                d = x[i] - shift[j]
                ones[j] += w[i] * d
                twos[j] += w[i] * d * d
        for i in range(0 if by_columns(X) else n, 0, -4):  # four rows to each update of the sums
            for k in range(4):
                rows[k], shares[k] = &X[n - i + min(k, i - 1), 0], w[n - i + k] if k < i else 0.0
            add_rows(rows, shares, shift, p, ones, twos)


cdef inline void add_rows(
    const double** rows, const double* weights, const double* shift, Py_ssize_t p, double* ones,
    double* twos,
) noexcept nogil:
    cdef Py_ssize_t j = 0, k
    cdef vec sums, squares, gap
    while j + LANES <= p:
        sums, squares = load(ones + j), load(twos + j)
        for k in range(4):
            gap = load(rows[k] + j) - load(shift + j)
            sums += weights[k] * gap
            squares += weights[k] * gap * gap
        store(ones + j, sums)
        store(twos + j, squares)
        j += LANES
    for j in range(j, p):
        for k in range(4):
            ones[j] += weights[k] * (rows[k][j] - shift[j])
            twos[j] += weights[k] * (rows[k][j] - shift[j]) * (rows[k][j] - shift[j])


def sample_means(const double[:, :] X, const double[::1] y, const double[::1] weights):
    """The weighted means of [X, y]; exactly the value of a constant column."""
    cdef Py_ssize_t n = X.shape[0], p = X.shape[1], i, j
    cdef double[::1] out = np.zeros(p + 1)
    cdef double weight = 0
    for i in range(n):
        weight += weights[i]
        for j in range(p):
            out[j] += weights[i] * (X[i, j] - X[0, j])
        out[p] += weights[i] * (y[i] - y[0])
    for j in range(p + 1):
        out[j] = out[j] / weight + (X[0, j] if j < p else y[0])
    return out.base


def add_products(
    const double[:, :] X, const double[::1] y, const double[::1] roots, const double[::1] origin,
    double[:, ::1] out, const Py_ssize_t[::1] index=None,
):
    """Add A'A to one triangle of `out`, where A = roots * [X[index] - origin, y, 1]."""
    cdef const Py_ssize_t* picked = NULL
    if index is not None:
        picked = &index[0]
    cdef Py_ssize_t n = y.shape[0], p = X.shape[1], height = min(n, <Py_ssize_t>GRAM_ROWS)
    cdef Py_ssize_t stride = 8 * ((((height if by_columns(X) else p + 2) + 7) // 8) | 1)
    cdef double[::1] scratch = np.empty(stride * (p + 2 if by_columns(X) else height))
    cdef Py_ssize_t start = 0, rows, row, i, j
    cdef const double* x
    cdef const double* root
    cdef const double* shift = &origin[0]
    cdef double* a
    cdef double value
    with nogil:
        while start < n:
            rows, root = min(height, n - start), &roots[start]
            if by_columns(X):
                for j in range(p + 1):
                    x, a, value = &X[0, j] if j < p else &y[0], &scratch[j * stride], shift[j]
                    if picked != NULL and j < p:
                        for i in range(rows):
                            a[i] = (x[picked[start + i]] - value) * root[i]
                    else:
                        for i in range(rows):
                            a[i] = (x[start + i] - value) * root[i]
                for i in range(rows):
                    scratch[(p + 1) * stride + i] = root[i]
            else:
                for i in range(rows):
                    row = picked[start + i] if picked else start + i
                    for j in range(p // 8 if picked != NULL and i + 2 < rows else 0):
                        prefetch(&X[picked[start + i + 2], 8 * j])
                    x = &X[row, 0] if p else <const double*>NULL
                    a, value = &scratch[i * stride], root[i]
                    for j in range(p):
                        a[j] = (x[j] - shift[j]) * value
                    a[p], a[p + 1] = (y[start + i] - shift[p]) * value, value
            add_gram(1, &scratch[0], rows, p + 2, stride, not by_columns(X), &out[0, 0], p + 2)
            start += rows


def center_products(double[:, ::1] sums):
    """The means and covariances from what `add_products` left, and the first column, if any,
    whose squares are not finite or have vanished.
    """
    cdef Py_ssize_t p = sums.shape[0] - 1, faulty = -1, a, b, i, j
    cdef double[::1] means = np.empty(p)
    cdef double[:, ::1] out = np.empty((p, p))
    cdef double scale = 1 / sums[p, p]
    with nogil:
        for j in range(p - 1, -1, -1):
            means[j] = sums[j, p] * scale
            if not sums[j, j] < INFINITY or means[j] and sums[j, j] * scale < 1e-290:
                faulty = j
        for a in range(tiles(p)):
            for b in range(a, tiles(p)):
                for j in range(a * SIDE, min((a + 1) * SIDE, p)):
                    for i in range(max(b * SIDE, j), min((b + 1) * SIDE, p)):
                        out[j, i] = out[i, j] = sums[j, i] * scale - means[i] * means[j]
    return means.base, out.base, faulty


cdef struct Gathering:
    const double* source
    Py_ssize_t rows, row_stride, column_stride
    const Py_ssize_t* columns
    const double* center
    const double* factor
    double* out
    Py_ssize_t out_stride
    const Py_ssize_t* slots


cdef void standardise_some(void* job, Py_ssize_t first, Py_ssize_t last) noexcept nogil:
    cdef Gathering g = (<Gathering*>job)[0]
    cdef Py_ssize_t height = g.rows if g.row_stride == 1 else SIDE, start = 0, i, j
    cdef const double* x
    cdef double* z
    cdef double shift, scale
    while start < g.rows:
        for j in range(first, last):
            x, z = g.source + g.columns[j] * g.column_stride, g.out + g.slots[j] * g.out_stride
            shift, scale = g.center[j], g.factor[j]
            for i in range(start, min(start + height, g.rows)):
                z[i] = (x[i * g.row_stride] - shift) * scale
        start += height


def standardise(
    const double[:, :] X, const Py_ssize_t[::1] columns, const double[::1] center,
    const double[::1] factor, double[:, :] out, const Py_ssize_t[::1] slots,
):
    """out[slots] = ((X[:, columns] - center) * factor)', where the rows of `out` are contiguous."""
    cdef Gathering job = Gathering(
        &X[0, 0], X.shape[0], X.strides[0] // 8, X.strides[1] // 8, &columns[0], &center[0],
        &factor[0], &out[0, 0], out.strides[0] // 8, &slots[0],
    )
    with nogil:
        team.share(standardise_some, &job, columns.shape[0], 1, 4.0 * job.rows * columns.shape[0])


def add_correlations(const double[:, :] X, const double[:, :] vectors, double[:, :] out):
    """out += vectors X, where X is contiguous along its columns and the others along their rows.

    For a few vectors this is about twice as quick as BLAS, which first copies X.
    """
    cdef Py_ssize_t index[STRIP]
    cdef Py_ssize_t p = X.shape[1], t
    with nogil:
        for t in range(STRIP):
            index[t] = t
        for t in range((p + STRIP - 1) // STRIP):
            simd.project(
                Picked(&X[0, t * STRIP], X.strides[1] // 8, &index[0], min(p - t * STRIP, STRIP),
                       X.shape[0]),
                &vectors[0, 0], vectors.strides[0] // 8, vectors.shape[0], &out[0, t * STRIP],
                out.strides[0] // 8,
            )
