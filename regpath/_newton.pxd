from regpath._cd cimport GramQuadratic
from regpath._cg cimport ProductQuadratic
from regpath._objective cimport Objective
from regpath._penalty cimport Penalty
from regpath._workspace cimport Workspace


cdef class Newton(Workspace):
    cdef readonly Objective objective
    cdef readonly Penalty penalty
    cdef GramQuadratic direct
    cdef ProductQuadratic iterative
    cdef Py_ssize_t size, count
    cdef Py_ssize_t* live  # the coordinates that may be non-zero, ascending
    cdef Py_ssize_t* listed
    cdef char* leaving
    cdef double* b
    cdef double* gradient
    cdef double* trial
    cdef double* trial_gradient
    cdef double value, surplus, iterations
    cdef bint frozen
    cdef double aim

    cdef double norm(self) noexcept nogil
    cdef double kkt(self) noexcept nogil
    cdef int evaluate(self) except -1 nogil
    cdef int refresh(self) except -1 nogil
    cdef bint needs_products(self, Py_ssize_t count) noexcept nogil
    cdef int solve_model(self, double kkt) except -1 nogil
    cdef int try_step(self) except -1 nogil
    cdef void rescale(self) noexcept nogil
    cdef int finished(self, double kkt) except -1 nogil
    cdef double converge(self) except? -1 nogil
    cdef int restrict(self, const Py_ssize_t* live, Py_ssize_t count) except -1 nogil
    cdef int predict(
        self, const double* lambdas, const double* coefs, const double* gradients, Py_ssize_t known
    ) except -1 nogil
