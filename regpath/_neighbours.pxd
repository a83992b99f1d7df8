from regpath._newton cimport Newton


cdef class Neighbours(Newton):
    cdef double* null
    cdef double* center
    cdef double* center_gradient
    cdef double* frozen_eta
    cdef double* spare
    cdef double null_value, concordance, reach, cutoff, accuracy
    cdef double decrement, bound

    cdef double squared_decrement(self) except? -1 nogil
    cdef double inverse_diagonal(self, double* out) noexcept nogil
    cdef double objective_value(self) noexcept nogil
    cdef int cover_support(self, const double* point) except -1 nogil
    cdef int refit(
        self, const Py_ssize_t* live, Py_ssize_t count, const double* center,
        const double* center_gradient,
    ) except -1 nogil
