"""Quick fits of subsets near one whose fit is known, with a lower bound on each minimum.

The built-in losses satisfy |f'''| <= M f'' in the linear predictor. Let H be the frozen Hessian,
taken where the predictor was within D of its present value, nu^2 = g' H^-1 g, and L a bound on
sqrt(z' H^-1 z) over the rows z. Then, with a = exp(-M D),

    nu M L <= a    implies    minimum >= value - nu^2 / a,

by integrating the least curvature that the inequality allows along any ray.
"""

from libc.math cimport INFINITY, exp, fabs, sqrt
from libc.string cimport memcpy, memset

from regpath._objective cimport ColumnObjective
from regpath._simd cimport simd

import numpy as np

cdef double STALEST = 0.05  # share of the frozen curvature that a fit may count on without proof
cdef Py_ssize_t MOST_RETREATS = 8


cdef class Neighbours(Newton):
    """`concordance` is M, or 0 if unknown, and `reach` is the largest norm of a row.

    A fit ends at the certificate, or once its bound reaches `cutoff`, or once it is below
    `cutoff` and within `accuracy` of its minimum.
    """

    def __init__(self, objective, penalty, lam, null, null_value, concordance=0, reach=0):
        super().__init__(objective, penalty)
        self.null, self.center = self.doubles(self.size), self.doubles(self.size)
        self.center_gradient, self.spare = self.doubles(self.size), self.doubles(self.size)
        self.frozen_eta = self.doubles(self.objective.n_residuals)
        self.penalty.lam, self.null_value = lam, null_value
        self.concordance, self.reach = concordance, reach
        self.iterations = INFINITY  # the bound needs a factor
        for i in range(self.objective.intercept):
            self.null[i] = null[i]

    cdef int refresh(self) except -1 nogil:
        if self.concordance:
            memcpy(self.frozen_eta, (<ColumnObjective>self.objective).eta,
                   self.objective.n_residuals * 8)
        return Newton.refresh(self)

    cdef double objective_value(self) noexcept nogil:
        cdef double value = self.value
        cdef Py_ssize_t i
        for i in range(self.count):
            value += 0.5 * self.penalty.terms[self.live[i]].l2 * self.b[self.live[i]] ** 2
        return value

    cdef double squared_decrement(self) except? -1 nogil:
        """nu^2, or infinity unless the factor is a sound one of all the live coordinates."""
        cdef Py_ssize_t i, j
        if self.direct.factor.size != self.count:
            return INFINITY
        for i in range(self.count):
            j = self.direct.coordinates[self.direct.factor.members[i]]
            if self.penalty.terms[j].upper == 0 or (
                self.direct.factor.shift[self.direct.factor.members[i]] != self.penalty.terms[j].l2
            ):
                return INFINITY
            self.spare[i] = self.gradient[j] + self.penalty.terms[j].l2 * self.b[j]
        simd.forward(self.direct.factor.lower.data, self.direct.factor.lower.stride, self.count,
                     self.spare)
        return simd.dot(self.spare, self.spare, self.count)

    cdef double inverse_diagonal(self, double* out) noexcept nogil:
        """The trace of the factor's inverse; its diagonal goes to `out`, by coordinate."""
        cdef Py_ssize_t size = self.direct.factor.size, ld = self.direct.factor.lower.stride, i
        cdef double trace = 0, entry
        for i in range(size):
            memset(self.spare, 0, (size - i) * 8)
            self.spare[0] = 1
            simd.forward(self.direct.factor.lower.data + i * (ld + 1), ld, size - i, self.spare)
            entry = simd.dot(self.spare, self.spare, size - i)
            trace += entry
            if out:
                out[self.direct.coordinates[self.direct.factor.members[i]]] = entry
        return trace

    cdef int finished(self, double kkt) except -1 nogil:
        cdef double value = self.objective_value(), drift = 0, least, pull
        cdef const double* eta
        cdef Py_ssize_t i
        self.decrement = 0
        if kkt <= self.penalty.tol:
            self.bound = value
            return True
        self.decrement = self.squared_decrement()
        if not (self.decrement < self.accuracy if value < self.cutoff
                else value - self.decrement > self.cutoff):
            return False
        if not self.concordance:
            return value < self.cutoff
        eta = (<ColumnObjective>self.objective).eta
        for i in range(self.objective.n_residuals):
            drift = max(drift, fabs(eta[i] - self.frozen_eta[i]))
        least = exp(-self.concordance * drift)
        if value < self.cutoff:  # the decrement misleads if the curvature may have fallen far
            if self.decrement * STALEST > self.accuracy * least:
                self.surplus = self.decrement = INFINITY
            return self.decrement < self.accuracy
        pull = sqrt(self.decrement * self.inverse_diagonal(NULL)) * self.reach
        if pull * self.concordance <= least:
            self.bound = value - self.decrement / least
        elif drift > 1:
            self.surplus = INFINITY  # a new Hessian will prove more than further steps
        return self.bound >= self.cutoff

    cdef int cover_support(self, const double* point) except -1 nogil:
        """Bring a point's support into the model, held at 0 unless it is live."""
        cdef Py_ssize_t count = 0, j
        for j in range(self.size):
            if point[j]:
                self.listed[count] = j
                count += 1
                self.penalty.terms[j].tolerance = self.penalty.terms[j].tolerance or 1
        return self.direct.cover(self.listed, count)

    cdef int refit(
        self, const Py_ssize_t* live, Py_ssize_t count, const double* center,
        const double* center_gradient,
    ) except -1 nogil:
        """Fit the `live` coordinates, starting from the quadratic model at another fit.

        Without a `center`, or if that start is worse than the null model or leads to no end,
        as it can from a center at infinity, start from the null model.
        """
        cdef Py_ssize_t i, j
        cdef bint sound
        self.restrict(live, count)
        self.penalty.set_lambda(self.penalty.lam, live, count)
        self.bound, self.value = -INFINITY, INFINITY
        if center != NULL and self.frozen and count > 0:
            for i in range(count):
                j = live[i]
                self.b[j] = self.trial[j] = center[j]
                self.gradient[j] = center_gradient[j]
            self.kkt()
            self.cover_support(center)
            self.direct.cover(live, count)
            self.direct.solve(center, center_gradient, self.trial, 1)
            for i in range(count):
                self.b[live[i]] = self.trial[live[i]]
            self.evaluate()
            sound = self.norm() < self.penalty.largest_norm
            if sound and self.objective_value() <= self.null_value and reaches_an_end(self):
                return 0
        for i in range(count):
            self.b[live[i]] = self.null[live[i]]
        self.frozen = False
        self.evaluate()
        for _ in range(MOST_RETREATS):
            if reaches_an_end(self) or not retreat(self):
                break
        return 0

    def settle(self, const Py_ssize_t[::1] live, double accuracy):
        """Fit these coordinates as the new center. Returns the objective, point and gradient."""
        cdef Py_ssize_t[::1] everything = np.arange(self.size)
        self.cutoff, self.accuracy = INFINITY, accuracy
        with nogil:
            self.refit(&live[0] if live.shape[0] else NULL, live.shape[0], self.center,
                       self.center_gradient)
            memcpy(self.center, self.b, self.size * 8)
            self.objective.evaluate(self.center, &everything[0], self.size, self.center_gradient)
            self.refresh()
        return (
            self.objective_value(), np.array(<double[:self.size]>self.center),
            np.array(<double[:self.size]>self.center_gradient),
        )

    def attempt(self, const Py_ssize_t[::1] live, double accuracy):
        """The objective of a subset near the center, which stays."""
        cdef Py_ssize_t count = live.shape[0], i
        cdef double value
        self.cutoff, self.accuracy = INFINITY, accuracy
        with nogil:
            self.refit(&live[0] if count else NULL, count, self.center, self.center_gradient)
            value = self.objective_value()
            value -= self.decrement / 2 if self.decrement < accuracy else 0
            for i in range(count):
                self.leaving[live[i]] = self.center[live[i]] == 0
            self.direct.release(self.leaving)
            for i in range(count):
                self.leaving[live[i]] = False
        return value


cdef int reaches_an_end(Neighbours fit) except -1 nogil:
    return (
        fit.converge() <= fit.penalty.tol or fit.bound >= fit.cutoff or fit.decrement < fit.accuracy
    )


cdef int retreat(Neighbours fit) except -1 nogil:
    """Halve the distance to the null model for as long as that helps; return whether it did.

    A step can overshoot to where the loss is linear, and no curvature says how far to go back.
    """
    cdef double start = fit.objective_value(), last = INFINITY
    cdef Py_ssize_t i, j
    while fit.objective_value() < last:
        last = fit.objective_value()
        for i in range(fit.count):
            j = fit.live[i]
            fit.trial[j] = (fit.b[j] + fit.null[j]) / 2
        if not fit.try_step():
            break
    fit.frozen = False
    fit.evaluate()
    return fit.objective_value() < start - fit.objective.rounding(fit.norm(), start)
