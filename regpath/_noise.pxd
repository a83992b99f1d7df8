"""The rounding error of a gradient, from the size of each row's terms."""

from libc.float cimport DBL_EPSILON
from libc.math cimport fabs, sqrt

from regpath._loss cimport Loss


cdef inline double row_noise(
    Loss loss, const double* eta, const double* residual, Py_ssize_t k, double reach
) noexcept nogil:
    """In class k, for a total weight of 1. `reach` is the largest l1 norm of any class.

    The noises of several sets of rows add in squares.
    """
    cdef double squares = 0, size
    cdef Py_ssize_t i, at
    for i in range(loss.n):
        at = k * loss.n + i
        size = fabs(residual[at]) + loss.curvature[at] * (fabs(eta[at]) + reach + 1)
        squares += size * size / loss.weights[i] if loss.weights[i] else 0.0
    return 2 * DBL_EPSILON * sqrt(squares)
