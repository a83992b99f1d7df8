from regpath._objective cimport ColumnObjective
from regpath._penalty cimport Term
from regpath._workspace cimport Workspace


cdef struct Shift:
    double slope, curvature  # of one column's free classes together
    double whole  # the sum of all its classes' own curvatures


cdef class ClassShifts(Workspace):
    cdef ColumnObjective source
    cdef Shift* shifts  # by slot
    cdef double* summed  # by row: the curvature of all classes
    cdef Py_ssize_t* slots  # by place among the coordinates
    cdef double* own  # likewise: the curvature of each alone
    cdef Py_ssize_t* listed
    cdef double* squares

    cdef void describe(
        self, const Py_ssize_t* coordinates, Py_ssize_t first, Py_ssize_t count,
        const double* diagonal,
    ) noexcept nogil
    cdef void add(
        self, const Term* terms, const double* b, const double* violation, Py_ssize_t count,
        double* out,
    ) noexcept nogil
