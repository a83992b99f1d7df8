from regpath._cholesky cimport Cholesky
from regpath._objective cimport Objective
from regpath._penalty cimport Penalty, Piece, Term
from regpath._workspace cimport Matrix, Workspace


cdef class Quadratic(Workspace):
    cdef Objective objective
    cdef Penalty penalty
    cdef Py_ssize_t count
    cdef Py_ssize_t* coordinates
    cdef Term* terms
    cdef Piece* pieces
    cdef double* b
    cdef double* gradient
    cdef double* step
    cdef char* expected  # whether a coordinate violated at the center
    cdef double stretch  # the model's Hessian is the objective's frozen one over this
    cdef double bend  # the frozen Hessian's curvature along the last solution's step

    cdef int cover(self, const Py_ssize_t* coordinates, Py_ssize_t count) except -1 nogil
    cdef void move(self) noexcept nogil
    cdef int minimise(self, double accuracy) except -1 nogil
    cdef int solve(
        self, const double* center, const double* gradient, double* b, double accuracy
    ) except -1 nogil


cdef class GramQuadratic(Quadratic):
    cdef Matrix gram
    cdef Cholesky factor
    cdef Py_ssize_t* position  # one more than each coordinate's place in the block; 0 if absent
    cdef Py_ssize_t* listed
    cdef char* wanted
    cdef double* target
    cdef double* direction
    cdef double* ridges  # each member's l2 when it joined the factor, whose shift can be larger
    cdef double ceiling  # if finite, the norm at which a solve gives up and returns to `best`
    cdef double* best  # the point that violated least
    cdef double* saved
    cdef double stale_solves

    cdef void forget(self) noexcept nogil
    cdef int release(self, const char* leaving) except -1 nogil
    cdef void move_one(self, Py_ssize_t j, double value) noexcept nogil
    cdef void sweep(self) noexcept nogil
    cdef int update_factor(self) except -1 nogil
    cdef void advance(self, double length) noexcept nogil
    cdef int finish(self, bint bold) except -1 nogil
    cdef bint descended(self) noexcept nogil
