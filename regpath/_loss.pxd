from regpath._workspace cimport Workspace


cdef class Loss(Workspace):
    cdef readonly Py_ssize_t n, width
    cdef const double[::1] weights
    cdef bint separable  # whether it can be evaluated a block of rows at a time
    cdef bint quadratic
    cdef double* curvature  # the frozen Hessian's diagonal, or a bound on it
    cdef double* values
    cdef double* spare

    cdef int pointwise(
        self, const double* eta, Py_ssize_t start, Py_ssize_t count, double* value,
        double* gradient, double* curvature,
    ) except -1 nogil
    cdef double evaluate(
        self, const double* eta, Py_ssize_t start, Py_ssize_t count, double* gradient
    ) except? -1 nogil
    cdef int freeze(self, const double* eta) except -1 nogil
    cdef void multiply(self, const double* v, double* out) noexcept nogil
