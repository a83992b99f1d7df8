cdef class Workspace:
    cdef void* blocks
    cdef double work

    cdef void* take(self, Py_ssize_t size) except NULL nogil
    cdef double* doubles(self, Py_ssize_t count) except NULL nogil
    cdef Py_ssize_t* indices(self, Py_ssize_t count) except NULL nogil
    cdef int spend(self, double work) except -1 nogil


cdef class Matrix:
    cdef object storage
    cdef double* data
    cdef Py_ssize_t stride, capacity

    cdef int reserve(self, Py_ssize_t rows, Py_ssize_t columns, Py_ssize_t keep) except -1 nogil
    cdef int reserve_square(self, Py_ssize_t size, Py_ssize_t keep) except -1 nogil
    cdef void* room(self, Py_ssize_t size, Py_ssize_t keep) except NULL nogil
