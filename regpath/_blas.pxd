# The one place that names BLAS. Matrices are column-major.

from scipy.linalg.cython_blas cimport dsyrk


cdef inline void add_gram(
    double alpha, const double* a, int rows, int columns, int stride, bint by_rows,
    double* out, int out_stride,
) noexcept nogil:
    """The lower triangle of out += alpha A'A. With `by_rows`, A is stored row-major."""
    cdef double one = 1
    dsyrk("L", "N" if by_rows else "T", &columns, &rows, &alpha, <double*>a, &stride, &one,
          out, &out_stride)
