from regpath._workspace cimport Matrix, Workspace


cdef class Cholesky(Workspace):
    cdef Matrix lower, panel
    cdef Py_ssize_t size
    cdef Py_ssize_t* members  # the item in each row of the factor
    cdef Py_ssize_t* row  # one more than each item's row; 0 if it is not a member
    cdef double* shift  # what each item has added to its diagonal entry

    cdef void truncate(self, Py_ssize_t size) noexcept nogil
    cdef void rename(self, Py_ssize_t old, Py_ssize_t new) noexcept nogil
    cdef int append(
        self, const double* matrix, Py_ssize_t stride, const Py_ssize_t* items, Py_ssize_t count,
        bint force,
    ) except -1 nogil
    cdef int append_panel(
        self, const double* matrix, Py_ssize_t stride, const Py_ssize_t* items, Py_ssize_t count,
        bint force,
    ) except -1 nogil
    cdef int retain(self, const char* wanted) except -1 nogil
    cdef int delete_rows(self, const Py_ssize_t* rows, Py_ssize_t count) except -1 nogil
    cdef void solve(self, double* x) noexcept nogil
