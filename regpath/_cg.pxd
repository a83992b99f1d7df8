from regpath._cd cimport Quadratic
from regpath._incomplete cimport IncompleteCholesky
from regpath._objective cimport ColumnObjective
from regpath._shifts cimport ClassShifts


cdef class ProductQuadratic(Quadratic):
    cdef ColumnObjective source
    cdef double* inverse_pivots
    cdef double* violation
    cdef double* direction
    cdef double* preconditioned
    cdef double* movable  # `inverse_pivots`, but 0 for a coordinate that rests at a kink
    cdef IncompleteCholesky incomplete  # for sparse columns
    cdef ClassShifts shifts  # for several classes
    cdef char* covered
    cdef Py_ssize_t solves
    cdef Py_ssize_t prepared  # the leading coordinates, which have pivots
    cdef double* image
    cdef double* curved
    cdef double* excess
    cdef Py_ssize_t* clipped
    cdef Py_ssize_t limit  # iterations after which it gives up
    cdef Py_ssize_t used  # by the last solve

    cdef void forget(self) noexcept nogil
    cdef int arrange(self, const Py_ssize_t* coordinates, Py_ssize_t count) except -1 nogil
    cdef int prepare(self) except -1 nogil
    cdef double curve(self) noexcept nogil
    cdef void precondition(self) noexcept nogil
    cdef double choose_direction(self, double accuracy, double* norm) noexcept nogil
    cdef void line_search(self, double descent) noexcept nogil
