"""The innermost loops, compiled once per instruction set and called through `_simd.simd`.

They cover what BLAS cannot: scattered columns, calls too short for its overhead, exp and log.
"""

from cpython.pycapsule cimport PyCapsule_New
from libc.math cimport INFINITY, fabs
from libc.stdint cimport uint64_t
from libc.string cimport memcpy

from regpath._vector cimport GROUP, LANES, ZERO, Loops, Picked, load, store, total, vec

cdef enum:
    TILE = 512  # rows of a block product: four columns of this length stay in the L1 cache
    DEPTH = 8  # columns of a triangle that a tile of vectors meets while it stays in registers


cdef double dot(const double* x, const double* y, Py_ssize_t n) noexcept nogil:
    cdef vec even = ZERO, odd = ZERO
    cdef Py_ssize_t i = 0
    cdef double tail = 0
    while i + 2 * LANES <= n:
        even += load(x + i) * load(y + i)
        odd += load(x + i + LANES) * load(y + i + LANES)
        i += 2 * LANES
    if i + LANES <= n:
        even += load(x + i) * load(y + i)
        i += LANES
    while i < n:
        tail += x[i] * y[i]
        i += 1
    return total(even + odd) + tail


cdef void axpy(double a, const double* x, double* y, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(n):
        y[i] += a * x[i]


cdef void scale(const double* a, const double* x, double* out, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(n):
        out[i] = a[i] * x[i]


cdef void rotate(double cosine, double sine, double* x, double* y, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t i
    cdef double a, b
    for i in range(n):
        a, b = x[i], y[i]
        x[i] = cosine * a + sine * b
        y[i] = cosine * b - sine * a


cdef inline void axpy4(
    const double** x, const double* a, double* y, Py_ssize_t n
) noexcept nogil:
    cdef const double* x0 = x[0]
    cdef const double* x1 = x[1]
    cdef const double* x2 = x[2]
    cdef const double* x3 = x[3]
    cdef double a0 = a[0], a1 = a[1], a2 = a[2], a3 = a[3]
    cdef Py_ssize_t i
    for i in range(n):
        y[i] = y[i] + a0 * x0[i] + a1 * x1[i] + a2 * x2[i] + a3 * x3[i]


cdef inline void dot4(
    const double** x, const double* y, Py_ssize_t n, double* out
) noexcept nogil:
    cdef vec sums[4]
    cdef Py_ssize_t i = 0, k
    for k in range(4):
        sums[k] = ZERO
    while i + LANES <= n:
        for k in range(4):
            sums[k] += load(x[k] + i) * load(y + i)
        i += LANES
    for k in range(4):
        out[k] = total(sums[k])
    while i < n:
        for k in range(4):
            out[k] += x[k][i] * y[i]
        i += 1


cdef inline void dot_tile(
    const double** x, const double* y, Py_ssize_t stride, Py_ssize_t n, double* out
) noexcept nogil:
    """out[4 v + k] = x[k] . y[v], for n a multiple of LANES."""
    cdef vec sums[16]
    cdef Py_ssize_t i = 0, k, v
    for k in range(4 * GROUP):
        sums[k] = ZERO
    while i < n:
        for v in range(GROUP):
            for k in range(4):
                sums[4 * v + k] += load(x[k] + i) * load(y + v * stride + i)
        i += LANES
    for k in range(4 * GROUP):
        out[k] = total(sums[k])


cdef inline void point(
    Picked* a, Py_ssize_t first, Py_ssize_t row, const double** x
) noexcept nogil:
    """Four columns from `first` on; past the end, the last one again."""
    cdef Py_ssize_t k
    for k in range(4):
        x[k] = a.base + a.index[min(first + k, a.count - 1)] * a.stride + row


cdef void combine(Picked a, const double* weights, double* out) noexcept nogil:
    """out += A weights."""
    cdef const double* x[4]
    cdef Py_ssize_t j, whole = a.count - a.count % 4
    for j in range(0, whole, 4):
        point(&a, j, 0, x)
        axpy4(x, weights + j, out, a.rows)
    for j in range(whole, a.count):
        axpy(weights[j], a.base + a.index[j] * a.stride, out, a.rows)


cdef void project(
    Picked a, const double* y, Py_ssize_t stride, Py_ssize_t vectors,
    double* out, Py_ssize_t out_stride,
) noexcept nogil:
    """out[v] += A' y[v] for each of `vectors` vectors."""
    cdef const double* x[4]
    cdef double sums[16]
    cdef Py_ssize_t row = 0, rows, j, k, v, done
    while row < a.rows:
        rows = a.rows - row
        if vectors >= GROUP and rows >= LANES:
            rows = min(rows - rows % LANES, <Py_ssize_t>TILE)
        for j in range(0, a.count, 4):
            point(&a, j, row, x)
            v = 0
            while v < vectors:
                if v + GROUP <= vectors and rows % LANES == 0:
                    dot_tile(x, y + v * stride + row, stride, rows, sums)
                    for done in range(GROUP):
                        for k in range(min(4, a.count - j)):
                            out[(v + done) * out_stride + j + k] += sums[4 * done + k]
                    v += GROUP
                else:
                    dot4(x, y + v * stride + row, rows, sums)
                    for k in range(min(4, a.count - j)):
                        out[v * out_stride + j + k] += sums[k]
                    v += 1
        row += rows


cdef void forward(const double* lower, Py_ssize_t stride, Py_ssize_t n, double* x) noexcept nogil:
    """x <- L^-1 x for a column-major lower triangle."""
    cdef const double* below[4]
    cdef double weights[4]
    cdef Py_ssize_t first, last, i, j
    for first in range(0, n, 4):
        last = min(first + 4, n)
        for j in range(first, last):
            x[j] *= 1 / lower[j * stride + j]
            for i in range(j + 1, last):
                x[i] -= x[j] * lower[j * stride + i]
            weights[j - first] = -x[j]
            below[j - first] = lower + j * stride + last
        if last < n:
            axpy4(below, weights, x + last, n - last)


cdef inline void subtract_tile(
    const double* a, Py_ssize_t stride, const double* weights, double* x, Py_ssize_t x_stride,
    Py_ssize_t height,
) noexcept nogil:
    """x[v] -= A weights[v] on height * LANES rows, for DEPTH columns and four vectors."""
    cdef vec sums[16]
    cdef Py_ssize_t j, k, v
    for v in range(4):
        for k in range(height):
            sums[4 * k + v] = load(x + v * x_stride + k * LANES)
    for j in range(DEPTH):
        for v in range(4):
            for k in range(height):
                sums[4 * k + v] -= load(a + j * stride + k * LANES) * weights[v * x_stride + j]
    for v in range(4):
        for k in range(height):
            store(x + v * x_stride + k * LANES, sums[4 * k + v])


cdef void forward_many(
    const double* lower, Py_ssize_t stride, Py_ssize_t n, double* x, Py_ssize_t x_stride,
    Py_ssize_t vectors,
) noexcept nogil:
    """`forward` for several vectors. BLAS would first copy the triangle.

    It scribbles on the vectors up to a multiple of four, and on their rows up to one of eight.
    """
    cdef Py_ssize_t first = 0, last, i, j, v
    cdef const double* column
    cdef double* y
    cdef double inverse
    while first < n:
        last = min(first + DEPTH, n)
        for j in range(first, last):
            column = lower + j * stride
            inverse = 1 / column[j]
            for v in range(vectors):
                y = x + v * x_stride
                y[j] *= inverse
                for i in range(j + 1, last):
                    y[i] -= y[j] * column[i]
        for v in range(0, vectors, 4):
            y, i, column = x + v * x_stride, last, lower + first * stride
            while i + GROUP * LANES <= n:
                subtract_tile(column + i, stride, y + first, y + i, x_stride, GROUP)
                i += GROUP * LANES
            while i < n:
                subtract_tile(column + i, stride, y + first, y + i, x_stride, 1)
                i += LANES
        first = last


cdef void backward(const double* lower, Py_ssize_t stride, Py_ssize_t n, double* x) noexcept nogil:
    """x <- L'^-1 x for a column-major lower triangle."""
    cdef const double* below[4]
    cdef double sums[4]
    cdef Py_ssize_t first, last, i, j
    for last in range(n, 0, -4):
        first = max(last - 4, 0)
        for j in range(4):
            below[j] = lower + min(first + j, last - 1) * stride + last
        dot4(below, x + last, n - last, sums)
        for j in range(last - 1, first - 1, -1):
            for i in range(last - 1, j, -1):
                sums[j - first] += x[i] * lower[j * stride + i]
            x[j] = (x[j] - sums[j - first]) * (1 / lower[j * stride + j])


cdef inline double from_bits(uint64_t bits) noexcept nogil:
    cdef double x
    memcpy(&x, &bits, 8)
    return x


cdef inline uint64_t to_bits(double x) noexcept nogil:
    cdef uint64_t bits
    memcpy(&bits, &x, 8)
    return bits


cdef inline double exp1(double x) noexcept nogil:
    """2^k exp(r) with |r| <= log(2) / 2, by Taylor's series; x is held to +-700."""
    x = -700.0 if x < -700.0 else x
    x = 700.0 if x > 700.0 else x
    # Adding 1.5 * 2^52 rounds to an integer and leaves it in the low bits.
    cdef double rounded = x * 1.4426950408889634 + 6755399441055744.0
    cdef double k = rounded - 6755399441055744.0
    cdef double r = (x - k * 0.693145751953125) - k * 1.4286068203094173e-06
    cdef double s = 1 + r * (1 + r * (1.0 / 2 + r * (1.0 / 6 + r * (1.0 / 24 + r * (
        1.0 / 120 + r * (1.0 / 720 + r * (1.0 / 5040 + r * (1.0 / 40320 + r * (
            1.0 / 362880 + r * (1.0 / 3628800 + r * (1.0 / 39916800 + r * (
                1.0 / 479001600 + r * (1.0 / 6227020800.0)))))))))))))
    return s * from_bits((to_bits(rounded) + 1023) << 52)


cdef inline double log_ratio(double s) noexcept nogil:
    """log((1 + s) / (1 - s)) for |s| <= 0.172."""
    cdef double t = s * s
    return 2 * s * (1 + t * (1.0 / 3 + t * (1.0 / 5 + t * (1.0 / 7 + t * (1.0 / 9 + t * (
        1.0 / 11 + t * (1.0 / 13 + t * (1.0 / 15 + t * (1.0 / 17 + t * (1.0 / 19))))))))))


cdef void exp(const double* x, double* out, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(n):
        out[i] = exp1(x[i])


cdef void log(const double* x, double* out, Py_ssize_t n) noexcept nogil:
    """k log 2 + log m, with m within a factor sqrt 2 of 1. Infinite unless x is positive."""
    cdef Py_ssize_t i
    cdef uint64_t exponent
    cdef double k, m
    for i in range(n):
        exponent = (to_bits(x[i]) + (to_bits(1.0) - to_bits(0.7071067811865476))) >> 52
        m = from_bits(to_bits(x[i]) - ((exponent - 1023) << 52))
        k = from_bits(exponent | to_bits(4503599627370496.0)) - (4503599627370496.0 + 1023)
        m = k * 0.6931471805599453 + log_ratio((m - 1) / (m + 1))
        out[i] = m if x[i] > 0 else INFINITY


cdef void logistic(
    const double* x, double* softplus, double* sigmoid, Py_ssize_t n
) noexcept nogil:
    """log(1 + e) and e / (1 + e) for e = exp(-|x|): the tail, whose digits the other side loses."""
    cdef Py_ssize_t i
    cdef double e, halved
    for i in range(n):
        e = exp1(-fabs(x[i]))
        halved = 1.0 if e > 0.4142135623730951 else 0.0
        softplus[i] = halved * 0.6931471805599453 + log_ratio((e - halved) / (e + 2 + halved))
        sigmoid[i] = e / (1 + e)


cdef Loops loops = Loops(
    dot, axpy, scale, rotate, combine, project, forward, forward_many, backward, exp, log,
    logistic,
)
table = PyCapsule_New(&loops, NULL, NULL)
