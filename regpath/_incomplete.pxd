from regpath._objective cimport ColumnObjective
from regpath._sparse cimport SparseColumns, Stored
from regpath._workspace cimport Matrix, Workspace


cdef struct Entry:
    # Of the factor. `earlier` is the entry made before it in the same row, or -1.
    double value
    int row, column, earlier


cdef struct Cell:
    # Of the standardised columns, listed by rows.
    double value
    int column


cdef class IncompleteCholesky(Workspace):
    cdef ColumnObjective source
    cdef SparseColumns columns
    cdef Matrix cells, entries
    cdef Py_ssize_t size, count  # the columns and the entries of the factor
    cdef Py_ssize_t* row_start
    cdef Py_ssize_t* row_stop
    cdef Py_ssize_t* column_start
    cdef Py_ssize_t* latest  # the last entry made in each row of the factor
    cdef double* least  # each pivot's floor

    # The column in the making: `sums` is zero outside the first `length` of `pattern`.
    cdef double* sums
    cdef char* marked
    cdef Py_ssize_t* pattern
    cdef Py_ssize_t length
    cdef double effort

    cdef Stored* stored(self, Py_ssize_t coordinate, Py_ssize_t* first_row) noexcept nogil
    cdef int transpose(
        self, const Py_ssize_t* coordinates, Py_ssize_t count, const char* wanted, double pairs
    ) except -1 nogil
    cdef void add(self, Py_ssize_t row, double value) noexcept nogil
    cdef void gather(self, Py_ssize_t coordinate) noexcept nogil
    cdef void eliminate(self, Py_ssize_t j, const double* pivots) noexcept nogil
    cdef int keep(self, Py_ssize_t j, double* pivots) except -1 nogil
    cdef int factor(
        self, const Py_ssize_t* coordinates, Py_ssize_t count, const char* wanted, double* pivots
    ) except -1 nogil
    cdef void solve(self, const double* inverse, double* x, Py_ssize_t count) noexcept nogil
