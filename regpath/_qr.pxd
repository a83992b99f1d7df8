from regpath._workspace cimport Matrix, Workspace


cdef class Root(Workspace):
    cdef const double[::1, :] root
    cdef readonly Py_ssize_t rows, p
    cdef double dependent
    cdef Matrix work

    cdef double* column(self, Py_ssize_t j) noexcept nogil
    cdef int gather(
        self, const Py_ssize_t* first, Py_ssize_t count, const Py_ssize_t* rest, Py_ssize_t others
    ) except -1 nogil
    cdef double normalise(self, Py_ssize_t j) noexcept nogil
    cdef double remove(self, Py_ssize_t unit, Py_ssize_t j) noexcept nogil
    cdef int regress_out(self, Py_ssize_t i, Py_ssize_t last, double* row) except -1 nogil
    cdef double rss(self, const Py_ssize_t* members, Py_ssize_t size) except? -1 nogil
