from libc.stdint cimport uint64_t

from regpath._workspace cimport Workspace


cdef class Incumbents(Workspace):
    cdef readonly Py_ssize_t sizes, n_best
    cdef readonly list found
    cdef double tolerance
    cdef const double[::1] slopes, penalties
    cdef double* values  # n_best for each size, rising
    cdef uint64_t* keys
    cdef double* scores  # the n_best lowest values of the criterion, rising
    cdef double* cutoff  # by size: only a subset with a lower value is of interest
    cdef double* doubt  # by size: a bound on the subsets whose value could not be settled

    cdef int offer(self, const Py_ssize_t* members, Py_ssize_t size, double value) except -1 nogil
