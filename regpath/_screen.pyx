"""Which columns a working set should hold, compiled once per instruction set.

A column's pressure is its gradient over the threshold at which it would leave 0. So a model is
optimal on all columns when no pressure outside its working set is above 1.
"""

from libc.math cimport INFINITY
from libc.string cimport memset

from regpath._workspace cimport Workspace

import numpy as np

cdef enum:
    RUN = 16  # scores that are tested together, since few runs hold any that is wanted

cdef double NEARLY = 0.97  # share of the columns asked for at which the search for a cut ends


cdef class Screen(Workspace):
    """A score for each column. Gradients have a row for each lambda and class.

    `rising` and `falling` are the reciprocal thresholds of the two directions at lambda 1.
    """

    cdef const double[::1] rising, falling
    cdef Py_ssize_t p, width
    cdef double* values
    cdef double* forecast
    cdef readonly object scores

    def __init__(self, rising, falling, Py_ssize_t width):
        self.rising, self.falling, self.p, self.width = rising, falling, len(rising), width
        cdef double[::1] padded = np.zeros(self.p + RUN)
        self.values, self.scores = &padded[0], padded.base[:self.p]
        self.forecast = self.doubles(self.p)

    cdef void press(
        self, const double* g, double lam, const double* errors, double size
    ) noexcept nogil:
        """Raise the scores to the pressures of one gradient that is off by size * errors."""
        cdef const double* up = &self.rising[0]
        cdef const double* down = &self.falling[0]
        cdef double* scores = self.values
        cdef double inverse = 1 / lam, ratio
        cdef Py_ssize_t j
        for j in range(self.p):
            ratio = max((size * errors[j] - g[j]) * up[j], (size * errors[j] + g[j]) * down[j])
            scores[j] = max(scores[j], ratio * inverse)

    def bound(
        self, const double[:, ::1] gradients, const double[::1] row_error,
        const double[::1] column_error, const double[::1] lambdas,
    ):
        """Score each column by its largest pressure, were every gradient off for the worse."""
        cdef Py_ssize_t i
        with nogil:
            memset(self.values, 0, self.p * 8)
            for i in range(gradients.shape[0]):
                self.press(&gradients[i, 0], lambdas[i // self.width], &column_error[0],
                           row_error[i])

    def extrapolate(
        self, const double[:, ::1] before, const double[:, ::1] latest, double steps, double lam
    ):
        """Score each column by its pressure at `lam`, which lies that many more steps on."""
        cdef const double* old
        cdef const double* new
        cdef double* forecast = self.forecast
        cdef Py_ssize_t j, k
        memset(self.values, 0, self.p * 8)
        for k in range(self.width):
            old, new = &before[k, 0], &latest[k, 0]
            for j in range(self.p):
                forecast[j] = new[j] + steps * (new[j] - old[j])
            self.press(forecast, lam, forecast, 0)

    cpdef Py_ssize_t count(self, double cut):
        """How many scores are above the cut."""
        return count_above(self.values, self.p, cut)

    cdef Py_ssize_t list_between(
        self, double low, double high, Py_ssize_t[::1] out, Py_ssize_t count
    ):
        """Go on filling `out`, from `count`, with the columns whose scores are in (low, high]."""
        cdef Py_ssize_t run, first, j
        for run in range((self.p + RUN - 1) // RUN):
            first = run * RUN
            if count_above(self.values + first, RUN, low):
                for j in range(first, first + RUN):
                    if count == out.shape[0]:
                        return count
                    out[count] = j
                    count += low < self.values[j] <= high
        return count

    def above(self, double cut):
        """The columns whose scores are above a cut, which is not negative."""
        cdef Py_ssize_t[::1] out = np.empty(self.count(cut), np.intp)
        if out.shape[0]:
            self.list_between(cut, INFINITY, out, 0)
        return out.base

    def highest(self, Py_ssize_t most):
        """About that many columns of the highest positive scores, by bisection for the cut."""
        cdef Py_ssize_t[::1] out = np.empty(most, np.intp)
        cdef Py_ssize_t found = 0, count
        cdef double low = 0, high = INFINITY, cut = 1
        while found < NEARLY * most and low < cut < high and high > 1e-9:
            count = self.count(cut)
            if count > most:
                low = cut
            else:
                high, found = cut, count
            cut = (low + high) / 2 if high < INFINITY else 2 * low
        self.list_between(high, INFINITY, out, 0)
        if found < NEARLY * most:  # the rest are tied
            found = self.list_between(low, high, out, found)
        return out.base[:found]


cdef inline Py_ssize_t count_above(const double* scores, Py_ssize_t n, double cut) noexcept nogil:
    cdef Py_ssize_t count = 0, j
    for j in range(n):
        count += scores[j] > cut
    return count
