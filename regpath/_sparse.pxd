from regpath._columns cimport Columns
from regpath._workspace cimport Matrix


cdef struct Stored:
    const double* values
    const int* rows
    Py_ssize_t count
    double center, factor


cdef class SparseColumns(Columns):
    cdef Stored* stored
    cdef Stored* original  # as loaded, while `stored` may point into `packed`
    cdef Py_ssize_t used
    cdef Matrix packed
    cdef object owners
