from regpath._workspace cimport Workspace


cdef struct Rows:
    Py_ssize_t start, count


cdef struct Sweep:
    const double* weights  # by row
    const double* inverse  # by column: one over its diagonal, or 0 to leave it out
    double* image  # by row, zero at the start


cdef class Columns(Workspace):
    cdef readonly Py_ssize_t n
    cdef bint dense
    cdef Py_ssize_t short  # the entries up to which a column is worth sweeping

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
    cdef void sweep(
        self, const Py_ssize_t* slots, Py_ssize_t count, Sweep sweep, bint backward, double* z
    ) noexcept nogil
    cdef int pack(self, const Py_ssize_t* slots, Py_ssize_t count) except -1 nogil
    cdef Py_ssize_t entries(self, Py_ssize_t slot) noexcept nogil
