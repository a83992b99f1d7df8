"""Proximal Newton along a path, for every family.

Each lambda starts from the coefficients and gradients of the last few, extrapolated together.
That pair is nearly consistent (exactly so for least squares), so the first quadratic model costs
no pass over the data. The Hessian only steers, and is kept until a new one would save work. A
model is finished when its true gradient passes the certificate.
"""

from libc.float cimport DBL_EPSILON
from libc.math cimport INFINITY, fabs, log, sqrt
from libc.string cimport memcpy, memset

from regpath._noise cimport row_noise
from regpath._objective cimport ColumnObjective
from regpath._penalty cimport Term, clip

import numpy as np

cdef enum:
    MOST_STEPS = 300
    MOST_SHRINKS = 60  # of one step
    MOST_STALLS = 12  # steps in a row that improve neither the certificate nor the objective
    LARGEST_FACTOR = 8000  # columns; the block and its factor then take a gigabyte

cdef double TURNOVER = 0.04  # share of the active columns that change from one lambda to the next
cdef double GROWTH = 1e3  # of the coefficients' norm in one step, where a loss can go flat
cdef double FLAT_GROWTH = 4  # the same, where a Gram matrix has nothing left to explain
cdef double SUSPECT = 1e4  # a norm at which rounding error may hide that a fit is not finite
cdef double NEAR = 0.97  # of its threshold: a coordinate joins the model before it violates
cdef double LEAST = 1 / 16.0  # share of the noise bound kept at lambda 0, so that infinite fits end
cdef double EXPLAINED = 0.999, LEAST_GAIN = 1e-5  # where an automatic grid ends


cdef class Newton(Workspace):
    """The solver's state on a working set: a point `b` with its `value` and `gradient`.

    It works towards `aim` times the penalty's tolerance, and certifies at the tolerance itself.
    """

    def __init__(self, Objective objective, Penalty penalty, double aim=1):
        self.objective, self.penalty, self.aim = objective, penalty, aim
        self.iterations = 12
        self.size = objective.slots * objective.width
        self.direct = GramQuadratic(objective, penalty)
        self.live, self.listed = self.indices(self.size), self.indices(self.size)
        self.leaving = <char*>self.take(self.size)
        self.b, self.gradient = self.doubles(self.size), self.doubles(self.size)
        self.trial, self.trial_gradient = self.doubles(self.size), self.doubles(self.size)

    cdef double norm(self) noexcept nogil:
        cdef double norm = 0
        cdef Py_ssize_t i
        for i in range(self.count):
            norm += fabs(self.b[self.live[i]])
        return norm

    cdef double kkt(self) noexcept nogil:
        cdef double noise = self.objective.noise(self.norm())
        cdef double kkt = self.penalty.kkt(self.b, self.gradient, self.live, self.count, noise)
        if not (self.penalty.floored and kkt <= self.penalty.tol):
            return kkt
        # The pass rests on a bound of the rounding error, which rare or well fitted classes beat.
        if not self.objective.quadratic:
            noise = clip(measured_noise(self), 1e-300 if self.penalty.lam else LEAST * noise, noise)
            kkt = self.penalty.kkt(self.b, self.gradient, self.live, self.count, noise)
        return kkt

    cdef int evaluate(self) except -1 nogil:
        self.value = self.objective.evaluate(self.b, self.live, self.count, self.gradient)
        return 0 if self.frozen else self.refresh()

    cdef int refresh(self) except -1 nogil:
        self.objective.freeze()
        self.direct.forget()
        self.frozen, self.surplus = True, 0
        return 0

    cdef bint needs_products(self, Py_ssize_t count) noexcept nogil:
        """Whether conjugate gradients would beat a factor on the listed coordinates.

        A factor takes a few solves and updates for each lambda, and now and then starts afresh.
        Products are expected to take as many iterations as they last did.
        """
        if not self.objective.n_residuals or count < 128 or count > LARGEST_FACTOR:
            return self.objective.n_residuals and count > LARGEST_FACTOR
        cdef double size = count, factor = size * size * size / 20
        cdef double hessian = self.objective.hessian_cost(self.listed, count)
        cdef double direct = 3 * size * size + TURNOVER * (3 * factor + 2 * hessian)
        if self.penalty.l2_ratio:
            direct += factor / 2
        if not self.objective.quadratic:
            direct += (factor + hessian) / 8
            direct /= 2
        return self.iterations * 2 * self.objective.pass_cost(self.listed, count) < direct

    cdef int solve_model(self, double kkt) except -1 nogil:
        """Move `trial` to the minimum of the model at `b`; return whether products did it."""
        cdef Py_ssize_t count = 0, i, j
        cdef double excess = kkt / self.penalty.tol, size
        cdef bint solved
        cdef Term* term
        for i in range(self.count):
            j = self.live[i]
            term = self.penalty.terms + j
            self.listed[count] = j
            count += self.b[j] != 0 or self.trial[j] != 0 or (
                term.upper > 0 if self.gradient[j] < 0 else term.lower < 0
            ) and fabs(self.gradient[j]) >= NEAR * term.l1
        if self.needs_products(count):
            if self.iterative is None:
                with gil:
                    self.iterative = ProductQuadratic(self.objective, self.penalty)
            # Give up at about the cost of a factor, if one would fit.
            size = count
            self.iterative.limit = 5000 if count > LARGEST_FACTOR else 500 + <Py_ssize_t>(
                size * size * size / (20 * self.objective.pass_cost(self.listed, count))
            )
            self.iterative.cover(self.listed, count)
            solved = self.iterative.solve(
                self.b, self.gradient, self.trial,
                0.9 if self.objective.quadratic else max(0.9, 0.05 * excess),
            )
            self.iterations = 0.7 * self.iterations + 0.3 * self.iterative.used if solved else (
                max(self.iterations, 4 * self.iterative.used)
            )
            return True
        if self.objective.quadratic and not self.objective.n_residuals:
            # A rounded Gram matrix can fall for ever where it is flat. No step gains more than
            # the value, so none is worth a norm at which that is lost in rounding.
            self.direct.ceiling = FLAT_GROWTH * (self.norm() + self.objective.magnitude)
            self.direct.ceiling += sqrt(max(self.value, 0.0) / DBL_EPSILON)
        self.direct.cover(self.listed, count)
        self.direct.solve(self.b, self.gradient, self.trial, clip(1e-6 * excess, 1e-3, 0.25)
                          if self.objective.quadratic else max(0.1, 0.01 * excess))
        return False

    cdef int try_step(self) except -1 nogil:
        """Move to `trial` if that does not raise the objective beyond its rounding error."""
        cdef double norm = 0
        cdef Py_ssize_t i
        for i in range(self.count if self.penalty.largest_norm < INFINITY else 0):
            norm += fabs(self.trial[self.live[i]])
        # Where a loss is flat a step can be of any length, and land where nothing is exact.
        if norm and not norm < min(GROWTH * (1 + self.norm()), self.penalty.largest_norm):
            return False
        if self.penalty.intercepts > 1:
            center(self.trial, self.penalty.intercepts)
        cdef double value = self.objective.evaluate(
            self.trial, self.live, self.count, self.trial_gradient
        )
        cdef double change = self.penalty.change(self.b, self.trial, self.live, self.count)
        if not value + change <= self.value + self.objective.rounding(self.norm(), self.value):
            return False
        if not fabs(value) < INFINITY:
            return False
        self.b, self.trial = self.trial, self.b
        self.gradient, self.trial_gradient = self.trial_gradient, self.gradient
        self.value = value
        return True

    cdef void rescale(self) noexcept nogil:
        """Scale the frozen Hessian to the curvature that the step just taken has met."""
        cdef double met = 0
        cdef Py_ssize_t i, j
        if self.penalty.lam * self.penalty.l2_ratio:  # the ridge in the factor would go stale
            return
        for i in range(self.direct.count):
            j = self.direct.coordinates[i]
            met += (self.b[j] - self.trial[j]) * (self.gradient[j] - self.trial_gradient[j])
        if met > 0:
            self.direct.stretch = clip(self.direct.bend / met, 0.25, 4)

    cdef int finished(self, double kkt) except -1 nogil:
        return kkt <= self.penalty.tol

    cdef double converge(self) except? -1 nogil:
        """Take Newton steps from the point just evaluated; return the certificate reached."""
        cdef double tol = self.penalty.tol
        self.penalty.tol *= self.aim
        cdef double kkt = self.kkt(), best = kkt, lowest = self.value, last = INFINITY
        cdef Py_ssize_t stalls = 0, steps, shrinks, i, j
        cdef bint fresh, cheap = False
        for steps in range(MOST_STEPS):
            if kkt <= self.penalty.tol and doubled(self):
                kkt = self.kkt()
                continue
            if self.finished(kkt) or stalls > MOST_STALLS:
                break
            fresh = self.objective.quadratic
            if not fresh:
                # Renew the Hessian once the steps that its age has cost would have paid for it.
                self.surplus += steps > 1
                fresh = cheap or kkt > 0.7 * last or (
                    self.surplus * 2 * self.objective.pass_cost(self.live, self.count)
                    > self.objective.hessian_cost(self.direct.coordinates, self.direct.count)
                )
                if fresh:
                    self.refresh()
            memcpy(self.trial, self.b, (self.live[self.count - 1] + 1) * 8)
            cheap = self.solve_model(kkt)
            for shrinks in range(MOST_SHRINKS):
                if self.try_step():
                    if not (shrinks or cheap or self.objective.quadratic):
                        self.rescale()
                    break
                for i in range(self.count):
                    j = self.live[i]
                    self.trial[j] = self.b[j] + 0.3 * (self.trial[j] - self.b[j])
            else:
                self.evaluate()
                stalls += MOST_STALLS * fresh
            last, kkt = 0 if shrinks else kkt, self.kkt()
            stalls = 0 if kkt < 0.9 * best or self.value < lowest - 1e-10 * fabs(lowest) else (
                stalls + 1
            )
            best, lowest = min(best, kkt), min(lowest, self.value)
        self.penalty.tol = tol
        return kkt if self.aim == 1 else self.kkt()

    cdef int restrict(self, const Py_ssize_t* live, Py_ssize_t count) except -1 nogil:
        """Hold every other coordinate at 0."""
        cdef Py_ssize_t i
        for i in range(self.count):
            self.leaving[self.live[i]] = True
        for i in range(count):
            self.leaving[live[i]] = False
        for i in range(self.count):
            if self.leaving[self.live[i]]:
                self.b[self.live[i]] = self.trial[self.live[i]] = 0
                self.penalty.terms[self.live[i]] = Term(0, 0, 0, 0, 1)
                self.leaving[self.live[i]] = False
        memcpy(self.live, live, count * sizeof(Py_ssize_t))
        self.count = count
        if self.iterative is not None:
            self.iterative.forget()
        return 0

    cdef int predict(
        self, const double* lambdas, const double* coefs, const double* gradients, Py_ssize_t known
    ) except -1 nogil:
        """Put in `trial` a guess for lambdas[0], from the `known` models stored before it."""
        cdef Py_ssize_t count = self.count, a, c, j
        cdef const double* last = coefs - count
        cdef double weight
        cdef const double* newest = lambdas - 1
        cdef bint straight = self.objective.quadratic
        cdef Term* term
        known = min(known, 2 if straight else 4)
        for a in range(2, known + 1):  # extrapolate only along a falling, evenly spaced stretch
            if not (0 < lambdas[0] < lambdas[1 - a] < lambdas[-a] < INFINITY and log(
                newest[0] / lambdas[0]
            ) < 4 * log(lambdas[-a] / lambdas[1 - a])):
                known = a - 1
                break
        memset(self.b, 0, count * 8)
        memset(self.gradient, 0, count * 8)
        for a in range(1, known + 1):
            weight = 1
            for c in range(1, known + 1):
                if c != a and straight:
                    weight *= (lambdas[0] - lambdas[-c]) / (lambdas[-a] - lambdas[-c])
                elif c != a:
                    weight *= log(lambdas[0] / lambdas[-c]) / log(lambdas[-a] / lambdas[-c])
            for j in range(count):
                self.b[j] += weight * coefs[j - a * count]
                self.gradient[j] += weight * gradients[j - a * count]
        for j in range(count):
            term = self.penalty.terms + j
            if term.l1 and self.b[j] * last[j] <= 0:
                self.trial[j] = 0
            else:
                self.trial[j] = clip(self.b[j], term.lower, term.upper)
        if self.iterative is not None:
            self.iterative.forget()
        self.solve_model(min(self.kkt(), 3e4 * self.penalty.tol))
        return 0

    def release(self, const Py_ssize_t[::1] slots):
        """Forget what is known of slots that are about to hold other columns."""
        cdef Py_ssize_t width = self.objective.width, i
        with nogil:
            for i in range(slots.shape[0]):
                memset(self.leaving + slots[i] * width, True, width)
            self.direct.release(self.leaving)
            for i in range(slots.shape[0]):
                memset(self.leaving + slots[i] * width, False, width)

    def fit(self, double lam, const double[::1] start, const Py_ssize_t[::1] live, bint solve=True):
        """Minimise over the `live` coordinates, or only evaluate.

        Returns the coefficients, gradient, residual, value and certificate.
        """
        cdef Py_ssize_t size = start.shape[0], i
        cdef double kkt
        with nogil:
            self.restrict(&live[0] if live.shape[0] else NULL, live.shape[0])
            self.penalty.set_lambda(lam, self.live, self.count)
            for i in range(self.count):
                self.b[live[i]] = start[live[i]]
            self.evaluate()
            kkt = self.converge() if solve else self.kkt()
        return (
            copy(self.b, size), copy(self.gradient, size),
            copy(self.objective.residual, self.objective.n_residuals), self.value, kkt,
        )

    def path(
        self, Py_ssize_t known, const double[::1] lambdas, double[:, ::1] coefs,
        double[:, ::1] gradients, double[:, ::1] residuals, double[:, ::1] facts,
        Py_ssize_t max_size, double null_value, double top_value,
    ):
        """Fill the rows after the `known` ones, of which there is at least one.

        `facts` has the columns value, certificate and size. The path ends at a
        model larger than `max_size` or, if `null_value` is positive, at one that explains
        nearly all or hardly more than the last. Returns the rows filled and whether it ended.
        """
        cdef Py_ssize_t count = coefs.shape[1], m = known, j
        cdef double gain
        cdef bint ended = False
        with nogil:
            for j in range(count):
                self.listed[j] = j
            self.restrict(self.listed, count)
            for m in range(known, lambdas.shape[0]):
                self.penalty.set_lambda(lambdas[m], self.live, count)
                self.predict(&lambdas[m], &coefs[m, 0], &gradients[m, 0], m)
                memcpy(self.b, &coefs[m - 1, 0], count * 8)
                self.value = facts[m - 1, 0]
                if not self.try_step():
                    self.evaluate()
                facts[m, 1] = self.converge()
                facts[m, 0] = self.value
                facts[m, 2] = model_size(self.b, self.objective, count)
                memcpy(&coefs[m, 0], self.b, count * 8)
                memcpy(&gradients[m, 0], self.gradient, count * 8)
                if residuals.shape[1]:
                    memcpy(&residuals[m, 0], self.objective.residual, residuals.shape[1] * 8)
                gain = facts[m - 1, 0] - self.value
                ended = facts[m, 2] > max_size or null_value > 0 and (
                    self.value < (1 - EXPLAINED) * null_value
                    or gain < LEAST_GAIN * (top_value - self.value) and lambdas[m] < lambdas[m - 1]
                )
                if ended:
                    break
        return m + 1, ended


cdef int doubled(Newton newton) except -1 nogil:
    """Double huge unpenalised coefficients if that halves the loss; return whether it did.

    Where nearly dependent columns separate the outcomes, the way on is so shallow that the
    gradient is within its rounding error long before the loss is near its limit.
    """
    cdef Py_ssize_t i, j
    cdef double value
    if newton.penalty.lam or not (
        SUSPECT < newton.norm() < newton.penalty.largest_norm / 2 < INFINITY
        and newton.value > 64 * DBL_EPSILON
    ):
        return False
    for i in range(newton.count):
        j = newton.live[i]
        newton.trial[j] = clip(2 * newton.b[j], newton.penalty.terms[j].lower,
                               newton.penalty.terms[j].upper)
    value = newton.objective.evaluate(
        newton.trial, newton.live, newton.count, newton.trial_gradient
    )
    cdef bint halved = -INFINITY < value < newton.value / 2
    if halved:
        newton.b, newton.trial = newton.trial, newton.b
    newton.evaluate()
    return halved


cdef void center(double* intercepts, Py_ssize_t width) noexcept nogil:
    """The loss ignores a constant added to every class, so steps let it drift and cost digits."""
    cdef double mean = 0
    cdef Py_ssize_t k
    for k in range(width):
        mean += intercepts[k] / width
    for k in range(width):
        intercepts[k] -= mean


cdef double measured_noise(Newton newton) noexcept nogil:
    """The gradient's rounding error from the size of each row's terms, in the quietest class."""
    cdef Py_ssize_t width = newton.objective.width, i, k
    cdef double least = INFINITY, reach = 0, norm
    if not newton.objective.n_residuals:  # it was measured where the rows are
        with gil:
            return newton.objective.measured_noise
    for k in range(width):
        norm = 0
        for i in range(newton.count):
            if newton.live[i] >= newton.penalty.intercepts and newton.live[i] % width == k:
                norm += fabs(newton.b[newton.live[i]])
        reach = max(reach, norm)
    for k in range(width):
        least = min(least, row_noise(
            (<ColumnObjective>newton.objective).loss, (<ColumnObjective>newton.objective).eta,
            newton.objective.residual, k, reach,
        ))
    return least * sqrt((<ColumnObjective>newton.objective).scale)


cdef Py_ssize_t model_size(const double* b, Objective objective, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t size = 0, width = objective.width, slot, k
    cdef bint used
    for slot in range(objective.intercept, count // width):
        used = False
        for k in range(width):
            used |= b[slot * width + k] != 0
        size += used
    return size


cdef object copy(const double* source, Py_ssize_t count):
    cdef double[::1] out = np.empty(count)
    if count:
        memcpy(&out[0], source, count * 8)
    return out.base
