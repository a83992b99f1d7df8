"""The factorisations that NumPy lacks. SciPy's wrappers of them hold the GIL, and these do not.

Each works on a copy of its argument.
"""

from scipy.linalg.cython_lapack cimport dgejsv, dgeqp3, dpstrf, dtrtri

import numpy as np


cdef check(routine, int info):
    if info:
        raise np.linalg.LinAlgError(f"LAPACK's {routine} failed with the code {info}.")


def inverse_of_lower(lower):
    """The inverse of a lower triangle that has no 0 on its diagonal."""
    cdef double[::1, :] a = np.array(lower, order="F")
    cdef int n = a.shape[0], info
    if n:
        with nogil:
            dtrtri("L", "N", &n, &a[0, 0], &n, &info)
    return a.base


def pivoted_cholesky(gram, double least):
    """The lower factor of the columns whose pivots are above `least`, and those columns."""
    cdef double[::1, :] a = np.array(gram, order="F")
    cdef int n = a.shape[0], rank = 0, info
    cdef int[::1] order = np.empty(n, np.intc)
    cdef double[::1] work = np.empty(2 * n)
    if np.max(gram.diagonal(), initial=0) > least:  # LAPACK accepts any positive first pivot
        with nogil:
            dpstrf("L", &n, &a[0, 0], &n, &order[0], &rank, &least, &work[0], &info)
    return np.tril(a.base[:rank, :rank]), order.base[:rank].astype(np.intp) - 1


def pivoted_qr(matrix):
    """R of the columns in the order that takes the largest first, and that order."""
    cdef double[::1, :] a = np.array(matrix, order="F")
    cdef int m = a.shape[0], n = a.shape[1], size = 66 * (n + 1), info
    cdef int[::1] order = np.zeros(n, np.intc)
    cdef double[::1] reflectors = np.empty(n), work = np.empty(size)
    with nogil:
        dgeqp3(&m, &n, &a[0, 0], &m, &order[0], &reflectors[0], &work[0], &size, &info)
    check("dgeqp3", info)
    return np.triu(a.base[:n]), order.base.astype(np.intp) - 1


def jacobi_svd(matrix):
    """U, s and V of a tall matrix, with every s accurate however its rows and columns scale."""
    cdef double[::1, :] a = np.array(matrix, order="F")
    cdef int m = a.shape[0], n = a.shape[1], size = 2 * m + 70 * n + 2 * n * n + 7, info
    cdef double[::1, :] u = np.empty((m, n), order="F"), v = np.empty((n, n), order="F")
    cdef double[::1] singular = np.empty(n), work = np.empty(size)
    cdef int[::1] counts = np.empty(m + 3 * n + 3, np.intc)
    with nogil:
        dgejsv("F", "U", "V", "R", "N", "P", &m, &n, &a[0, 0], &m, &singular[0], &u[0, 0], &m,
               &v[0, 0], &n, &work[0], &size, &counts[0], &info)
    check("dgejsv", info)
    return u.base, singular.base * (work[0] / work[1]), v.base
