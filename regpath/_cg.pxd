from regpath._cd cimport Quadratic
from regpath._objective cimport ColumnObjective


cdef class ProductQuadratic(Quadratic):
    cdef ColumnObjective source
    cdef double* inverse_diagonal
    cdef double* violation
    cdef double* direction
    cdef double* preconditioned
    cdef double* movable  # `inverse_diagonal`, but 0 for a coordinate that rests at a kink
    cdef Py_ssize_t short  # the leading coordinates, whose columns are swept
    cdef double* image
    cdef double* curved
    cdef double* excess
    cdef Py_ssize_t* clipped
    cdef Py_ssize_t limit  # iterations after which it gives up
    cdef Py_ssize_t used  # by the last solve

    cdef double curve(self) noexcept nogil
    cdef void precondition(self) noexcept nogil
    cdef double choose_direction(self, double accuracy, double* norm) noexcept nogil
    cdef void line_search(self, double descent) noexcept nogil
