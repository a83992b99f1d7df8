# The diagonal bound on least squares with at most `adds` more columns. Inlined into _bnb.
#
# Take delta > 0 with G - diag(delta) positive semidefinite. For any b, with w = c - G b,
#
#     RSS >= rss - c'b + sum(w b + delta b^2) - (the sum of the `adds` largest s),
#     s = (delta b + w)^2 / delta.
#
# This is the dual of the perspective relaxation. The best b minimises the RSS plus a minimax
# concave penalty of height tau, and a few sweeps from the parent's b come near enough.

from libc.math cimport INFINITY, copysign, fabs, sqrt
from libc.string cimport memcpy

from regpath._sweep cimport Half, Shape, count_below, padded
from regpath._vector cimport LANES, load, store


cdef struct Relaxation:
    double* b
    double* delta
    double root_tau
    Py_ssize_t fitted  # the number of free columns for which delta was found; 0 if it never was


cdef struct Bound:
    double value
    double inside, outside  # the least s among the `adds` largest, and the next


cdef inline void subtract(double a, const double* x, double* y, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t i = 0
    while i < n:
        store(y + i, load(y + i) - a * load(x + i))
        i += LANES


cdef inline bint stays_definite(
    const Half* gram, Shape shape, const double* delta, double* work
) noexcept nogil:
    """Whether G - diag(delta) has a Cholesky factor."""
    cdef Py_ssize_t i, j
    cdef double* row
    cdef double inverse
    memcpy(work, gram.matrix, shape.size * shape.stride * 8)
    for j in range(shape.size - 1, -1, -1):
        row = work + j * shape.stride
        if not row[j] > delta[j]:
            return False
        inverse = 1 / (row[j] - delta[j])
        for i in range(j):
            subtract(row[i] * inverse, row, work + i * shape.stride, i + 1)
    return True


cdef inline void choose_delta(
    const Half* gram, const Half* inverse, Shape shape, Relaxation* relaxation, double* work
) noexcept nogil:
    """delta_j = 1 / (C_jj * the largest eigenvalue of C as a correlation matrix), or just under."""
    cdef Py_ssize_t m = shape.size, width = padded(m), i, _
    cdef double* x = work
    cdef double* y = work + width
    cdef double* delta = relaxation.delta
    cdef double largest = 1, squares
    for i in range(m):
        x[i] = (1 + (i * 7919 % 13) / 13.0) * (-1 if i * 7919 % 7 < 3 else 1)
        x[i] /= sqrt(inverse.diagonal[i])
    for _ in range(16):
        squares = largest = 0
        for i in range(width):
            y[i] = 0
        for i in range(m):
            subtract(-x[i], inverse.matrix + i * shape.stride, y, m)
        for i in range(m):
            largest += y[i] * y[i] / inverse.diagonal[i]
            squares += x[i] * y[i]
        largest /= squares
        for i in range(m):
            x[i] = y[i] / (inverse.diagonal[i] * largest)
    for _ in range(100):
        largest *= 1.02
        for i in range(m):
            delta[i] = 1 / (inverse.diagonal[i] * largest)
        if stays_definite(gram, shape, delta, work):
            break
        largest *= 1.02
    for i in range(m):
        delta[i] *= 0.999  # room for the rounding errors of later updates
    relaxation.fitted = m


cdef inline void relax(
    const Half* gram, Shape shape, Relaxation* relaxation, Py_ssize_t adds, Py_ssize_t sweeps,
    double* w, double* work,
) noexcept nogil:
    """Improve b and tau by coordinate descent, keeping w = c - G b."""
    cdef Py_ssize_t m = shape.size, width = padded(m), j, _
    cdef double* b = relaxation.b
    cdef double* root = work
    cdef double* steep = work + width
    cdef double* flat = work + 2 * width
    cdef double pull, value, share, whole, partial
    for j in range(m):
        root[j] = sqrt(relaxation.delta[j])
        steep[j] = 1 / (gram.diagonal[j] - relaxation.delta[j])
        flat[j] = 1 / gram.diagonal[j]
    for _ in range(sweeps):
        for j in range(m):
            pull = w[j] + gram.diagonal[j] * b[j]
            value = max(fabs(pull) - relaxation.root_tau * root[j], 0.0) * steep[j]
            value = copysign(min(value, fabs(pull) * flat[j]), pull)
            if value != b[j]:
                subtract(value - b[j], gram.matrix + j * shape.stride, w, m)
                b[j] = value
        # Move tau towards sum(min(1, |b| sqrt(delta / tau))) = adds, by a damped Newton step.
        whole = partial = 0
        for j in range(m):
            share = fabs(b[j]) * root[j] * (1 / relaxation.root_tau)
            whole += min(share, 1.0)
            partial += (share + relaxation.delta[j] * steep[j]) * (0 < share < 1)
        relaxation.root_tau /= 1 + max(min((adds - whole) / (partial + 1), 0.3), -0.3)


cdef inline Bound evaluate(
    const Half* gram, Shape shape, const Relaxation* relaxation, Py_ssize_t adds, const double* w,
    double* s,
) noexcept nogil:
    cdef Py_ssize_t m = shape.size, larger, j
    cdef const double* b = relaxation.b
    cdef const double* delta = relaxation.delta
    cdef Bound bound = Bound(gram.rss, INFINITY, INFINITY)
    for j in range(m):
        s[j] = -(delta[j] * b[j] + w[j]) * (delta[j] * b[j] + w[j]) / delta[j]
    for j in range(m, padded(m)):
        s[j] = INFINITY
    for j in range(m):
        bound.value += (w[j] - gram.vector[j] + delta[j] * b[j]) * b[j]
        larger = count_below(s, m, s[j])
        bound.inside = min(bound.inside, -s[j] if larger < adds else INFINITY)
        bound.outside = min(bound.outside, -s[j] if larger <= adds else INFINITY)
    bound.value -= adds * bound.inside
    for j in range(m):
        s[j] = -s[j]
        bound.value -= max(s[j] - bound.inside, 0.0)
    return bound
