from libc.math cimport INFINITY, copysign, fabs

from regpath._workspace cimport Workspace


cdef struct Term:
    # One coordinate's penalty l1 |b| + l2 b^2 / 2 on [lower, upper], and the violation it allows.
    double l1, l2, lower, upper, tolerance


cdef struct Piece:
    # An interval on which a term is smooth, with derivative l1 + term.l2 * b.
    double lower, upper, l1


cdef struct Column:
    # What the caller asked for one column. Its penalised coefficient is b * unit.
    double factor, unit, lower, upper


cdef inline double clip(double x, double lower, double upper) noexcept nogil:
    return lower if x < lower else upper if x > upper else x


cdef inline double term_change(const Term* term, double old, double new) noexcept nogil:
    return term.l1 * (fabs(new) - fabs(old)) + 0.5 * term.l2 * (new - old) * (new + old)


cdef inline bint is_free(const Term* term, double b) noexcept nogil:
    """Whether the term is smooth on both sides of b."""
    return term.lower < b < term.upper and (b != 0 or term.l1 == 0)


cdef inline double slope(const Term* term, double b, double gradient) noexcept nogil:
    """The subgradient of loss plus penalty nearest to 0: the signed violation."""
    cdef double smooth = gradient + term.l2 * b
    if is_free(term, b):  # the common case, with no branch on the sign
        return smooth + copysign(term.l1, b)
    if b == 0 and fabs(smooth) <= term.l1:
        return 0
    cdef double rising = smooth + (term.l1 if b >= 0 else -term.l1)
    cdef double falling = smooth + (term.l1 if b > 0 else -term.l1)
    return (min(rising, 0.0) if b < term.upper else 0.0) + (
        max(falling, 0.0) if b > term.lower else 0.0
    )


cdef inline Piece piece(const Term* term, double b, double violation) noexcept nogil:
    """The piece that holds b or, from 0, the one that lies downhill."""
    if term.l1 == 0:
        return Piece(term.lower, term.upper, 0)
    cdef double side = copysign(INFINITY, b if b else -violation)
    return Piece(max(term.lower, min(side, 0.0)), min(term.upper, max(side, 0.0)),
                 copysign(term.l1, side))


cdef inline double proximal(const Term* term, double target, double curvature) noexcept nogil:
    """The minimiser of curvature (b - target)^2 / 2 plus the term."""
    cdef double pull = curvature * target
    pull -= clip(pull, -term.l1, term.l1)
    return clip(pull / (curvature + term.l2), term.lower, term.upper)


cdef class Penalty(Workspace):
    cdef Column* columns
    cdef Term* terms
    cdef Py_ssize_t width, intercepts
    cdef double lam, l1_ratio, l2_ratio, smallest, tol, largest_norm
    cdef bint floored  # whether rounding error set a tolerance in the last certificate

    cdef void set_lambda(self, double lam, const Py_ssize_t* live, Py_ssize_t count) noexcept nogil
    cdef double change(
        self, const double* old, const double* new, const Py_ssize_t* live, Py_ssize_t count
    ) noexcept nogil
    cdef double kkt(
        self, const double* b, const double* gradient, const Py_ssize_t* live, Py_ssize_t count,
        double noise,
    ) noexcept nogil
