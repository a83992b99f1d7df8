"""Columns rounded to 16 bits, and their products, compiled once per instruction set."""

from libc.float cimport DBL_MIN
from libc.math cimport fabs, rint, sqrt
from libc.stdint cimport int16_t, int32_t

from regpath cimport _team as team
from regpath._vector cimport LANES, ZERO, load, prefetch, total, vec
from regpath._workspace cimport Workspace

import numpy as np

cdef enum:
    STRIP = 64  # columns that stay in cache while every residual meets them
    SIDE = 32  # columns of a row-major block that are transposed together
    AHEAD = 24  # rows by which it is fetched early, since no processor predicts so long a stride
    LINE = 32  # entries in a cache line, to which each column is padded

# Two vectors this long, rounded to integers, have entries that fit 16 bits and a product that
# fits 32, by Cauchy and Schwarz.
cdef double LENGTH = 32767


cdef double scaled_norm(const double* x, double shift, Py_ssize_t n) noexcept nogil:
    """The length of x - shift, where its squares would overflow or vanish."""
    cdef double largest = 0, squares = 0, ratio
    cdef Py_ssize_t i
    for i in range(n):
        largest = max(largest, fabs(x[i] - shift))
    for i in range(n if largest else 0):
        ratio = (x[i] - shift) / largest
        squares += ratio * ratio
    return largest * sqrt(squares)


cdef double round_vector(const double* x, double shift, Py_ssize_t n, int16_t* out) noexcept nogil:
    """Write x - shift as a unit, which is returned, times integers at most a half off."""
    cdef Py_ssize_t whole = n - n % LANES, i = 0
    cdef vec sums = ZERO, gap
    while i < whole:
        gap = load(x + i) - shift
        sums += gap * gap
        i += LANES
    cdef double squares = total(sums)
    for i in range(whole, n):
        squares += (x[i] - shift) * (x[i] - shift)
    cdef double norm = sqrt(squares) if 1e-280 < squares < 1e280 else scaled_norm(x, shift, n)
    cdef double unit = max(norm / LENGTH, DBL_MIN) if norm else 0.0
    cdef double scale = 1 / unit if norm else 0.0
    for i in range(n):
        out[i] = <int16_t><int32_t>rint((x[i] - shift) * scale)
    return unit


cdef inline void integer_tile(
    const int16_t* x, const int16_t* v, Py_ssize_t n, int32_t* out
) noexcept nogil:
    """out[a STRIP + b] = v[a] . x[b], for four consecutive rows of each."""
    cdef int32_t sums[16]
    cdef Py_ssize_t i, a, b
    for a in range(16):
        sums[a] = 0
    for i in range(n // LINE * LINE):
        for a in range(4):
            for b in range(4):
                sums[4 * a + b] += v[a * n + i] * x[b * n + i]
    for a in range(4):
        for b in range(4):
            out[a * STRIP + b] = sums[4 * a + b]


cdef struct Vectors:
    # The k-th is units[k] * entries[k * length:], and zeros pad them to a multiple of four.
    const int16_t* entries
    const double* units
    Py_ssize_t count, length


cdef struct Product:
    Vectors x, v
    double* out


cdef void multiply(void* job, Py_ssize_t first, Py_ssize_t last) noexcept nogil:
    cdef Vectors x = (<Product*>job).x, v = (<Product*>job).v
    cdef Py_ssize_t n = x.length, width, k, j, a
    cdef Py_ssize_t lines = n // (8 * ((v.count + 3) // 4))  # of the next strip, for each tile
    cdef int32_t sums[4][STRIP]
    cdef const int16_t* ahead
    cdef double* row
    cdef double unit
    while first < last:
        width, ahead = min(<Py_ssize_t>STRIP, last - first), x.entries + (first + STRIP) * n
        for k in range(0, v.count, 4):
            for j in range(0, width, 4):
                for a in range(lines):
                    prefetch(ahead + LINE * a)
                ahead += LINE * lines
                integer_tile(x.entries + (first + j) * n, v.entries + k * n, n, &sums[0][j])
            for a in range(min(4, v.count - k)):
                row, unit = (<Product*>job).out + (k + a) * x.count + first, v.units[k + a]
                for j in range(width):
                    row[j] = sums[a][j] * x.units[first + j] * unit
        first += STRIP


cdef class RoundedColumns:
    """Column j is units[j] * (entries[j] + e), with no entry of e beyond 1/2."""

    cdef readonly object units
    cdef readonly double error  # of a product, in the units of both factors
    cdef Py_ssize_t n, length
    cdef object memory
    cdef int16_t* entries

    def __init__(self, Py_ssize_t n, Py_ssize_t p):
        self.n, self.length, self.units = n, (n + LINE - 1) // LINE * LINE, np.empty(p)
        self.error = LENGTH * sqrt(n) + n / 4.0  # by Cauchy and Schwarz, on both factors' errors
        self.memory = np.zeros((p + 3) * self.length + LINE, np.int16)
        cdef int16_t[::1] memory = self.memory
        self.entries = &memory[0] + (-<size_t>&memory[0]) % 64 // 2

    def fill(self, Py_ssize_t start, const double[:, :] X, const double[::1] center):
        """Round X - center, contiguous along either axis, into the columns from `start` on."""
        cdef Py_ssize_t n = self.n, p = X.shape[1], tile_number, first, i, j
        cdef bint by_rows = X.strides[0] != 8
        cdef double[:, ::1] tile = np.empty((SIDE * by_rows, n + 8))
        cdef double[::1] units = self.units
        cdef const double* x
        with nogil:
            for tile_number in range((p + SIDE - 1) // SIDE):
                first = tile_number * SIDE
                for i in range(n * by_rows):
                    for j in range(first, min(first + SIDE, p), 8):
                        prefetch(&X[min(i + AHEAD, n - 1), j])
                    for j in range(first, min(first + SIDE, p)):
                        tile[j - first, i] = X[i, j]
                for j in range(first, min(first + SIDE, p)):
                    x = &X[0, j] if not by_rows else &tile[j - first, 0]
                    units[start + j] = round_vector(
                        x, center[j], n, self.entries + (start + j) * self.length
                    )

    def products(self, const double[:, ::1] vectors, const double[::1] units, double drift):
        """vectors @ columns, were these their `units`, and the size of each vector's error.

        That is its unit or, if larger, `drift` times its sum.
        """
        cdef Py_ssize_t m = vectors.shape[0], p = units.shape[0], i, k
        cdef double[:, ::1] out = np.empty((m, p))
        cdef double[::1] sizes = np.empty(m)
        cdef Workspace scratch = Workspace()
        cdef int16_t* rounded = <int16_t*>scratch.take(2 * (m + 3) * self.length)
        cdef Product job = Product(
            Vectors(self.entries, &units[0], p, self.length),
            Vectors(rounded, &sizes[0], m, self.length),
            &out[0, 0],
        )
        cdef double whole
        with nogil:
            for k in range(m):
                sizes[k] = round_vector(&vectors[k, 0], 0, self.n, rounded + k * self.length)
            team.share(multiply, &job, p, STRIP, <double>self.n * p)
            for k in range(m if drift else 0):
                whole = 0
                for i in range(self.n):
                    whole += vectors[k, i]
                sizes[k] = max(sizes[k], drift * fabs(whole))
        return out.base, sizes.base
