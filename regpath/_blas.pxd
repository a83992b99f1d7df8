# The one place that names BLAS. Matrices are column-major.

from scipy.linalg.cython_blas cimport dsyrk, dtrsm


cdef inline void add_gram(
    double alpha, const double* a, int rows, int columns, int stride, bint by_rows,
    double* out, int out_stride,
) noexcept nogil:
    """The lower triangle of out += alpha A'A. With `by_rows`, A is stored row-major."""
    cdef double one = 1
    dsyrk("L", "N" if by_rows else "T", &columns, &rows, &alpha, <double*>a, &stride, &one,
          out, &out_stride)


cdef inline void solve_lower(
    const double* lower, int size, int stride, double* b, int columns, int b_stride
) noexcept nogil:
    """B <- L^-1 B."""
    cdef double one = 1
    dtrsm("L", "L", "N", "N", &size, &columns, &one, <double*>lower, &stride, b, &b_stride)
