from regpath._workspace cimport Workspace


cdef struct Rows:
    Py_ssize_t start, count


cdef class Columns(Workspace):
    cdef readonly Py_ssize_t n
    cdef bint dense

    cdef void combine(
        self, const Py_ssize_t* slots, Py_ssize_t count, Rows rows, const double* weights,
        double* out,
    ) noexcept nogil
    cdef void project(
        self, const Py_ssize_t* slots, Py_ssize_t count, Rows rows, const double* v,
        Py_ssize_t stride, Py_ssize_t vectors, double* out, Py_ssize_t out_stride,
    ) noexcept nogil
    cdef void squares(
        self, const Py_ssize_t* slots, Py_ssize_t count, const double* weights, double* out
    ) noexcept nogil
    cdef int pack(self, const Py_ssize_t* slots, Py_ssize_t count) except -1 nogil
    cdef Py_ssize_t entries(self, Py_ssize_t slot) noexcept nogil
