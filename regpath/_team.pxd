from regpath._vector cimport Picked

ctypedef void (*Task)(void* job, Py_ssize_t start, Py_ssize_t stop) noexcept nogil

cdef void share(
    Task task, void* job, Py_ssize_t length, Py_ssize_t unit, double work
) noexcept nogil
cdef void combine(Picked a, const double* weights, double* out) noexcept nogil
cdef void project(
    Picked a, const double* y, Py_ssize_t stride, Py_ssize_t vectors, double* out,
    Py_ssize_t out_stride,
) noexcept nogil
