"""Least squares on an active set, with the exact effect of every add, drop and swap.

For members A, with C the inverse of their Gram block, the tableau keeps W = C G[A, :], the
coefficients b, and for every column its residual product g with y and its residual variance d.

    adding j gains g_j^2 / d_j;    dropping i costs b_i^2 / C_ii;
    after that drop, j has g_j + b_i W_ij / C_ii and d_j + W_ij^2 / C_ii.

So a move costs O(|A| p) and one column of G, and all |A| p swaps cost the same and no column.
Compiled once per instruction set.
"""

from libc.math cimport INFINITY
from libc.string cimport memcpy

from regpath._simd cimport simd
from regpath._vector cimport Picked
from regpath._workspace cimport Matrix, Workspace

import numpy as np

cdef double DEPENDENT = 1e-11  # share of its variance below which a column adds nothing
cdef double LEAST_GAIN = 1e-11  # of the total sum of squares; less may be rounding error
cdef double TAINTED = 1e3  # fall in the largest VIF after which the tableau is computed afresh


cdef class Tableau(Workspace):
    """`fetch(tableau, j)` returns column j of G. `ridge` is added to G's diagonal."""

    cdef readonly Py_ssize_t p, size
    cdef readonly double rss
    cdef public Py_ssize_t locked  # the first members, which stay
    cdef object fetch
    cdef const double[::1] cross, variances, ridge
    cdef double total
    cdef double peak  # the largest VIF since the tableau was empty
    cdef Matrix weights, inverse
    cdef Py_ssize_t* members
    cdef Py_ssize_t* counting
    cdef double* b
    cdef double* g
    cdef double* d
    cdef double* spare

    def __init__(self, fetch, cross, variances, ridge, double total):
        self.fetch, self.cross, self.variances, self.ridge = fetch, cross, variances, ridge
        self.p, self.total = len(cross), total
        self.weights, self.inverse = Matrix(), Matrix()
        self.members, self.counting = self.indices(self.p), self.indices(self.p)
        self.b, self.spare = self.doubles(self.p), self.doubles(self.p)
        self.g, self.d = self.doubles(self.p), self.doubles(self.p)
        self.clear()

    def clear(self):
        cdef Py_ssize_t j
        self.size, self.rss, self.peak = 0, self.total, 0
        for j in range(self.p):
            self.g[j], self.d[j] = self.cross[j], self.variances[j] + self.ridge[j]
            self.counting[j] = j

    cdef inline double* row(self, Py_ssize_t i) noexcept nogil:
        return self.weights.data + i * self.weights.stride

    cdef inline double* inverse_row(self, Py_ssize_t i) noexcept nogil:
        return self.inverse.data + i * self.inverse.stride

    cdef inline double floor(self, Py_ssize_t j) noexcept nogil:
        return DEPENDENT * self.variances[j]

    cpdef bint add(self, Py_ssize_t j) except -1:
        """Returns whether the column was independent of the members, and so was added."""
        if not self.d[j] > self.floor(j):
            return False
        cdef const double[::1] column = self.fetch(self, j)
        cdef Py_ssize_t k = self.size, p = self.p, i
        cdef double* w = self.spare
        cdef double* g = self.g
        cdef double* d = self.d
        cdef double* new
        cdef double inverse, step
        with nogil:
            self.weights.reserve(p, max(k + 1, 16), k)
            self.inverse.reserve_square(k + 1, k)
            new = self.row(k)
            memcpy(new, &column[0], p * 8)
            new[j] += self.ridge[j]
            for i in range(k):
                w[i] = -column[self.members[i]]
            simd.combine(
                Picked(self.weights.data, self.weights.stride, self.counting, k, p), w, new
            )
            inverse = 1 / max(new[j], self.floor(j))
            step = g[j] * inverse
            self.rss -= step * g[j]
            for i in range(p):
                g[i] -= step * new[i]
                d[i] -= new[i] * new[i] * inverse
                new[i] *= inverse
            for i in range(k):
                w[i] = self.row(i)[j]
            w[k] = -1
            for i in range(k + 1):
                self.inverse_row(i)[k] = self.inverse_row(k)[i] = 0
            self.members[k], self.b[k], self.size = j, 0, k + 1
            for i in range(k + 1):
                if i < k:
                    simd.axpy(-w[i], new, self.row(i), p)
                simd.axpy(w[i] * inverse, w, self.inverse_row(i), k + 1)
                self.b[i] -= w[i] * step
                g[self.members[i]] = d[self.members[i]] = 0
            self.peak = max(self.peak, self.inflation())
            self.spend(k * p)
        return True

    cdef double inflation(self) noexcept nogil:
        cdef double largest = 1
        cdef Py_ssize_t i
        for i in range(self.size):
            largest = max(largest, self.inverse_row(i)[i] * self.height(self.members[i]))
        return largest

    cdef int cleanse(self) except -1:
        """Rounding error that came with nearly dependent members must not outlast them."""
        if self.peak > 100 * TAINTED and self.peak > TAINTED * self.inflation():
            members = self.order()
            self.clear()
            for j in members:
                self.add(j)
        return 0

    cdef void drop_at(self, Py_ssize_t place) noexcept nogil:
        """The last member takes the place."""
        cdef Py_ssize_t last = self.size - 1, p = self.p, i
        cdef double* old = self.row(place)
        cdef double* c = self.inverse_row(place)
        cdef double* g = self.g
        cdef double* d = self.d
        cdef double inverse = 1 / c[place], step = self.b[place] * inverse
        self.rss += step * self.b[place]
        for i in range(p):
            g[i] += step * old[i]
            d[i] += old[i] * old[i] * inverse
        for i in range(self.size):
            if i != place:
                simd.axpy(-c[i] * inverse, old, self.row(i), p)
                simd.axpy(-c[i] * inverse, c, self.inverse_row(i), self.size)
                self.b[i] -= c[i] * step
                g[self.members[i]] = d[self.members[i]] = 0
        if place < last:
            memcpy(old, self.row(last), p * 8)
            memcpy(c, self.inverse_row(last), self.size * 8)
            for i in range(last):
                self.inverse_row(i)[place] = self.inverse_row(i)[last]
            self.members[place], self.b[place] = self.members[last], self.b[last]
        self.size = last

    def load(self, const Py_ssize_t[::1] support):
        """Move to this support, which holds the locked members, less any dependent columns."""
        cdef Py_ssize_t i
        wanted = set(support)
        for i in range(self.size - 1, self.locked - 1, -1):
            if self.members[i] not in wanted:
                self.drop_at(i)
        self.cleanse()
        for i in range(support.shape[0]):
            self.add(support[i])

    def grow(self):
        """Add the column that gains most; return whether there was one."""
        cdef Py_ssize_t best = -1, j
        cdef double gain = -1
        for j in range(self.p):
            if self.g[j] * self.g[j] > gain * self.d[j] and self.d[j] > self.floor(j):
                best, gain = j, self.g[j] * self.g[j] / self.d[j] * (1 + 1e-12)
        return best >= 0 and self.add(best)

    def shrink(self):
        """Drop the member that costs least."""
        cdef Py_ssize_t best = self.locked, i
        for i in range(self.locked, self.size):
            best = i if self.cost(i) < self.cost(best) else best
        self.drop_at(best)
        self.cleanse()

    cdef inline double cost(self, Py_ssize_t i) noexcept nogil:
        return self.b[i] * self.b[i] / self.inverse_row(i)[i]

    cdef Py_ssize_t best_partner(self, Py_ssize_t i, double* gain) noexcept nogil:
        """The column whose swap for member i gains most, if more than `gain`, which it raises."""
        cdef const double* w = self.row(i)
        cdef const double* g = self.g
        cdef const double* d = self.d
        cdef const double* variances = &self.variances[0]
        cdef double inverse = 1 / self.inverse_row(i)[i], step = self.b[i] * inverse
        cdef double bar = self.cost(i) + gain[0], product, variance
        cdef Py_ssize_t best = -1, start, hits, j
        for start in range(0, self.p, 256):
            hits = 0
            for j in range(start, min(start + 256, self.p)):
                product = g[j] + step * w[j]
                variance = d[j] + inverse * w[j] * w[j]
                hits += (product * product > bar * variance) & (variance > DEPENDENT * variances[j])
            for j in range(start, min(start + 256, self.p) if hits else 0):
                product = g[j] + step * w[j]
                variance = d[j] + inverse * w[j] * w[j]
                if product * product > bar * variance and variance > 2 * self.floor(j):
                    if j != self.members[i]:
                        best, bar = j, product * product / variance
        if best >= 0:
            gain[0] = bar - self.cost(i)
        return best

    def exchange(self):
        """One primal-dual active set step, kept only if it descends; returns whether it was.

        A member's sacrifice is b^2 G_jj and another column's is g^2 / G_jj. The largest stay.
        """
        cdef double weakest = INFINITY, before = self.rss
        cdef Py_ssize_t i, j
        for i in range(self.locked, self.size):
            weakest = min(weakest, self.b[i] ** 2 * self.height(self.members[i]))
        rivals = [
            (self.g[j] ** 2 / self.height(j), j)
            for j in range(self.p) if self.g[j] * self.g[j] > weakest * self.height(j) > 0
        ]
        if not rivals:
            return False
        old = self.support()
        rivals += [
            (self.b[i] ** 2 * self.height(self.members[i]) if i >= self.locked else INFINITY,
             self.members[i])
            for i in range(self.size)
        ]
        self.load(np.array([j for _, j in sorted(rivals, reverse=True)[:self.size]], np.intp))
        if self.size == len(old) and self.rss < before - LEAST_GAIN * self.total:
            return True
        self.load(old)
        return False

    cdef inline double height(self, Py_ssize_t j) noexcept nogil:
        return self.variances[j] + self.ridge[j]

    def swap(self):
        """Make the best single swap, if any descends; return whether one did."""
        cdef double gain = LEAST_GAIN * self.total, before = self.rss
        cdef Py_ssize_t place = -1, column = -1, i, j
        with nogil:
            for i in range(self.locked, self.size):
                j = self.best_partner(i, &gain)
                if j >= 0:
                    place, column = i, j
            if place < 0:
                with gil:
                    return False
            j = self.members[place]
            self.drop_at(place)
        self.cleanse()
        if not self.add(column):
            self.add(j)
        return self.rss < before - 0.5 * gain

    def swaps(self):
        """Each unlocked member's best swap, descending or not, as (gain, cost, member, column)."""
        cdef double gain
        cdef Py_ssize_t i, j
        found = []
        for i in range(self.locked, self.size):
            gain = -self.cost(i)
            j = self.best_partner(i, &gain)
            if j >= 0:
                found.append((gain, self.cost(i), self.members[i], j))
        return sorted(found, reverse=True)

    def support(self):
        """The members, sorted."""
        return np.sort(self.order())

    def order(self):
        cdef Py_ssize_t[::1] out = np.empty(self.size, np.intp)
        if self.size:
            memcpy(&out[0], self.members, self.size * sizeof(Py_ssize_t))
        return out.base

    def gains(self):
        """What adding each column would gain; -1 for members and columns that depend on them."""
        cdef double[::1] out = np.empty(self.p)
        cdef Py_ssize_t j
        for j in range(self.p):
            out[j] = self.g[j] * self.g[j] / self.d[j] if self.d[j] > self.floor(j) else -1.0
        return out.base

    def fit(self):
        """The members' coefficients and C, in the order of `order()`."""
        k = self.size
        if not k:
            return np.empty(0), np.empty((0, 0))
        inverse = np.asarray(<double[:k, :self.inverse.stride]>self.inverse.data)
        return np.array(<double[:k]>self.b), inverse[:, :k].copy()

    def residuals(self, columns):
        """For some other columns, their residual products with y, and W."""
        k, g = self.size, np.asarray(<double[:self.p]>self.g)[columns]
        if not k:
            return g, np.empty((0, len(g)))
        return g, np.asarray(<double[:k, :self.weights.stride]>self.weights.data)[:, columns]
