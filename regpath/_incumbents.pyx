"""The best subsets known so far, and the value that another must beat."""

from libc.math cimport INFINITY
from libc.string cimport memcpy

import numpy as np


cdef class Incumbents(Workspace):
    """The `n_best` lowest values of each size below `sizes`.

    With a criterion, slopes[size] * value + penalties[size], only the `n_best` lowest overall
    count. A subset must win by `tolerance`, so of equals the first one offered stays.
    """

    def __init__(self, sizes, n_best, tolerance, slopes=None, penalties=None):
        cdef Py_ssize_t i
        self.sizes, self.n_best, self.tolerance, self.found = sizes, n_best, tolerance, []
        self.slopes, self.penalties = slopes, penalties
        self.values = self.doubles(sizes * n_best + n_best + 2 * sizes)
        self.scores = self.values + self.sizes * self.n_best
        self.cutoff = self.scores + self.n_best
        self.doubt = self.cutoff + self.sizes
        self.keys = <uint64_t*>self.take(sizes * n_best * 8)
        for i in range(sizes * n_best + n_best + 2 * sizes):
            self.values[i] = INFINITY

    def blank(self):
        return Incumbents(self.sizes, self.n_best, self.tolerance, self.slopes, self.penalties)

    def copy_from(self, Incumbents other):
        memcpy(self.values, other.values, (self.sizes * (self.n_best + 2) + self.n_best) * 8)
        memcpy(self.keys, other.keys, self.sizes * self.n_best * 8)
        self.found = []

    def absorb(self, Incumbents other):
        """Take up what a copy has learnt."""
        cdef Py_ssize_t size
        cdef const Py_ssize_t[::1] members
        for value, members in other.found:
            size = members.shape[0]
            self.offer(&members[0] if size else NULL, size, value)
        for size in range(self.sizes):
            self.doubt[size] = min(self.doubt[size], other.doubt[size])

    def limits(self):
        """By size, the cutoffs and the doubts."""
        return np.array(<double[:2, :self.sizes]>self.cutoff)

    cdef int offer(self, const Py_ssize_t* members, Py_ssize_t size, double value) except -1 nogil:
        cdef Py_ssize_t last = self.n_best - 1, i
        cdef double* values = self.values + size * self.n_best
        cdef uint64_t* keys = self.keys + size * self.n_best
        cdef uint64_t key = 1
        cdef double score
        if not value < self.cutoff[size]:
            return 0
        for i in range(size):
            key += scramble(members[i])
        for i in range(self.n_best):
            if keys[i] == key:
                return 0
        i = last
        while i and values[i - 1] > value:
            values[i], keys[i] = values[i - 1], keys[i - 1]
            i -= 1
        values[i], keys[i] = value, key
        self.cutoff[size] = min(self.cutoff[size], values[last] - self.tolerance)
        if self.slopes is not None:
            score, i = self.slopes[size] * value + self.penalties[size], last
            while i and self.scores[i - 1] > score:
                self.scores[i] = self.scores[i - 1]
                i -= 1
            self.scores[i] = score
            for i in range(self.sizes):
                score = (self.scores[last] - self.penalties[i]) / self.slopes[i]
                # At an exact fit the smaller subset must still be able to win.
                score += self.tolerance if i < size else -self.tolerance
                self.cutoff[i] = min(self.cutoff[i], score)
        with gil:
            self.found.append((value, np.array(sorted([members[i] for i in range(size)]), np.intp)))
        return 0


cdef inline uint64_t scramble(uint64_t x) noexcept nogil:
    """SplitMix64's mixing function. The sum over a subset identifies it."""
    x += 0x9E3779B97F4A7C15ULL
    x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9ULL
    x = (x ^ (x >> 27)) * 0x94D049BB133111EBULL
    return x ^ (x >> 31)
