"""Each family's loss as a function of the linear predictor: value, gradient and Hessian.

Weights are as the caller gave them. With several classes, a vector holds one class after another.
"""

from libc.math cimport fabs, isnan, log
from libc.string cimport memcpy

from regpath._simd cimport simd

import numpy as np

cdef double SURE = 1 - 1e-4  # a probability whose complement is summed from the other classes


cdef class Loss(Workspace):
    """A weighted sum over rows. A subclass gives `pointwise`, or else the three steps after it."""

    def __init__(self, const double[::1] weights, Py_ssize_t width=1):
        self.weights, self.n, self.width, self.separable = weights, weights.shape[0], width, True
        self.curvature = self.doubles(self.n * width)
        self.values = self.doubles(self.n)
        self.spare = self.doubles(self.n * width)

    cdef int pointwise(
        self, const double* eta, Py_ssize_t start, Py_ssize_t count, double* value,
        double* gradient, double* curvature,
    ) except -1 nogil:
        """The unweighted terms of `count` rows from `start` on. `curvature` may be NULL."""
        raise NotImplementedError

    cdef double evaluate(
        self, const double* eta, Py_ssize_t start, Py_ssize_t count, double* gradient
    ) except? -1 nogil:
        """The loss of `count` rows from `start` on, and its gradient."""
        self.pointwise(eta, start, count, self.values + start, gradient, NULL)
        simd.scale(&self.weights[start], gradient, gradient, count)
        return simd.dot(&self.weights[start], self.values + start, count)

    cdef int freeze(self, const double* eta) except -1 nogil:
        """Fix the point whose Hessian `multiply` applies."""
        self.pointwise(eta, 0, self.n, self.values, self.spare, self.curvature)
        simd.scale(&self.weights[0], self.curvature, self.curvature, self.n)
        return 0

    cdef void multiply(self, const double* v, double* out) noexcept nogil:
        simd.scale(self.curvature, v, out, self.n)

    def rows(self, const double[::1] eta):
        """Each row's unweighted loss, gradient and curvature, as a (3, n) array."""
        cdef double[:, ::1] out = np.empty((3, self.n))
        self.pointwise(&eta[0], 0, self.n, &out[0, 0], &out[1, 0], &out[2, 0])
        return out.base

    def gradient(self, const double[::1] eta):
        cdef double[::1] out = np.empty(eta.shape[0])
        self.evaluate(&eta[0], 0, self.n, &out[0])
        return out.base

    def totals(self, const double[:, ::1] etas):
        """The loss at each row of `etas`."""
        cdef double[::1] out = np.empty(etas.shape[0]), gradient = np.empty(etas.shape[1])
        cdef Py_ssize_t m
        with nogil:
            for m in range(etas.shape[0]):
                out[m] = self.evaluate(&etas[m, 0], 0, self.n, &gradient[0])
        return out.base

    def total_curvatures(self, const double[:, ::1] etas):
        """The trace of the Hessian at each row of `etas`."""
        out = np.empty(etas.shape[0])
        for m in range(etas.shape[0]):
            self.freeze(&etas[m, 0])
            out[m] = np.sum(<double[:self.n * self.width]>self.curvature)
        return out


cdef class Squared(Loss):
    """(y - eta)^2 / 2."""

    cdef const double[::1] y

    def __init__(self, y, weights):
        super().__init__(weights)
        self.y, self.quadratic = y, True

    cdef int pointwise(
        self, const double* eta, Py_ssize_t start, Py_ssize_t count, double* value,
        double* gradient, double* curvature,
    ) except -1 nogil:
        cdef const double* y = &self.y[start]
        cdef Py_ssize_t i
        for i in range(count):
            gradient[i] = eta[i] - y[i]
            value[i] = 0.5 * gradient[i] * gradient[i]
        for i in range(count if curvature else 0):
            curvature[i] = 1
        return 0


cdef class Logistic(Loss):
    """log(1 + e^eta) - y eta."""

    cdef const double[::1] y

    def __init__(self, y, weights):
        super().__init__(weights)
        self.y = y

    cdef int pointwise(
        self, const double* eta, Py_ssize_t start, Py_ssize_t count, double* value,
        double* gradient, double* curvature,
    ) except -1 nogil:
        cdef const double* y = &self.y[start]
        cdef Py_ssize_t i
        simd.logistic(eta, value, gradient, count)
        for i in range(count if curvature else 0):
            curvature[i] = gradient[i] * (1 - gradient[i])
        for i in range(count):
            value[i] += max((1 - y[i]) * eta[i], -y[i] * eta[i])
            gradient[i] = (1 - y[i]) - gradient[i] if eta[i] > 0 else gradient[i] - y[i]
        return 0


cdef class Overdispersed(Loss):
    """The negative binomial: theta log(1 + e^t) + y log(1 + e^-t), with t = eta - log theta.

    Both terms come from the logistic of -|t|, so that large counts cancel nothing.
    """

    cdef const double[::1] y
    cdef double theta, shift

    def __init__(self, y, weights, theta):
        super().__init__(weights)
        self.y, self.theta, self.shift = y, theta, log(theta)

    cdef int pointwise(
        self, const double* eta, Py_ssize_t start, Py_ssize_t count, double* value,
        double* gradient, double* curvature,
    ) except -1 nogil:
        cdef const double* y = &self.y[start]
        cdef double theta = self.theta, shift = self.shift, t, tail
        cdef Py_ssize_t i
        for i in range(count):
            value[i] = eta[i] - shift
        simd.logistic(value, value, gradient, count)
        for i in range(count if curvature else 0):
            curvature[i] = (y[i] + theta) * gradient[i] * (1 - gradient[i])
        for i in range(count):
            t, tail = eta[i] - shift, (y[i] + theta) * gradient[i]
            value[i] = (y[i] + theta) * value[i] + max(theta * t, -y[i] * t)
            gradient[i] = theta - tail if t > 0 else tail - y[i]
        return 0


cdef class Power(Loss):
    """mu^a / a - y mu^(a - 1) / (a - 1), with mu = e^eta and a = 2 - power.

    Power 1 is Poisson, 2 is Gamma and the rest are Tweedie; mu^0 / 0 stands for eta.
    """

    cdef const double[::1] y
    cdef double power

    def __init__(self, y, weights, power):
        super().__init__(weights)
        self.y, self.power = y, power

    cdef int pointwise(
        self, const double* eta, Py_ssize_t start, Py_ssize_t count, double* value,
        double* gradient, double* curvature,
    ) except -1 nogil:
        cdef const double* y = &self.y[start]
        cdef double a = 2 - self.power, b = 1 - self.power, rising, falling
        cdef double over_a = 1 / a if a else 0, over_b = 1 / b if b else 0
        cdef double log_a = a == 0, log_b = b == 0
        cdef Py_ssize_t i
        exp_multiple(a, eta, value, count)
        exp_multiple(b, eta, gradient, count)
        for i in range(count if curvature else 0):
            curvature[i] = a * value[i] - b * y[i] * gradient[i]
        for i in range(count):
            rising, falling = value[i], y[i] * gradient[i]
            value[i] = rising * over_a - falling * over_b + eta[i] * (log_a - y[i] * log_b)
            gradient[i] = rising - falling
        return 0


cdef void exp_multiple(double a, const double* x, double* out, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(n):
        out[i] = a * x[i] if a else 1.0
    if a:
        simd.exp(out, out, n)


cdef class Softmax(Loss):
    """log sum_k e^eta_k - eta_y, whose Hessian is diag(p) - p p' in each row."""

    cdef const Py_ssize_t[::1] labels
    cdef double* probability
    cdef double* sums
    cdef Py_ssize_t* sure  # the rows whose own class has nearly all of the frozen probability
    cdef Py_ssize_t n_sure

    def __init__(self, labels, weights, width):
        super().__init__(weights, width)
        self.labels, self.separable = labels, False
        self.probability = self.doubles(self.n * self.width)
        self.sums, self.sure = self.doubles(self.n), self.indices(self.n)

    cdef void add_classes(self, const double* terms) noexcept nogil:
        """Put each row's total in `sums`."""
        cdef Py_ssize_t k
        memcpy(self.sums, terms, self.n * 8)
        for k in range(1, self.width):
            simd.axpy(1, terms + k * self.n, self.sums, self.n)

    cdef double normalise(self, const double* eta, double* out) noexcept nogil:
        """Write the probabilities and return the loss."""
        cdef Py_ssize_t n = self.n, i, k
        cdef double* top = self.values
        cdef double* sums = self.sums
        memcpy(top, eta, n * 8)
        for k in range(1, self.width):
            for i in range(n):
                top[i] = max(top[i], eta[k * n + i])
        for k in range(self.width):
            for i in range(n):
                out[k * n + i] = eta[k * n + i] - top[i]
        for i in range(n):
            top[i] = out[self.labels[i] * n + i]
        simd.exp(out, out, n * self.width)
        self.add_classes(out)
        for i in range(n):
            sums[i] = 1 / sums[i]
        for k in range(self.width):
            simd.scale(sums, out + k * n, out + k * n, n)
        simd.log(sums, sums, n)
        return -simd.dot(&self.weights[0], sums, n) - simd.dot(&self.weights[0], top, n)

    cdef double evaluate(
        self, const double* eta, Py_ssize_t start, Py_ssize_t count, double* gradient
    ) except? -1 nogil:
        cdef double value = self.normalise(eta, gradient)
        cdef Py_ssize_t n = self.n, i, k
        # In a well-fitted row, p - 1 has no digits left; the other classes' sum has them all.
        for i in range(n):
            gradient[self.labels[i] * n + i] = 0
        self.add_classes(gradient)
        for i in range(n):
            gradient[self.labels[i] * n + i] = -self.sums[i]
        for k in range(self.width):
            simd.scale(&self.weights[0], gradient + k * n, gradient + k * n, n)
        return value

    cdef int freeze(self, const double* eta) except -1 nogil:
        cdef Py_ssize_t n = self.n, i, k
        cdef double* p = self.probability
        self.normalise(eta, p)
        for k in range(self.width):
            simd.scale(&self.weights[0], p + k * n, self.spare + k * n, n)
        for i in range(n * self.width):
            self.curvature[i] = self.spare[i] * (1 - p[i])
        self.n_sure = 0
        for i in range(n):
            self.sure[self.n_sure] = i
            self.n_sure += p[self.labels[i] * n + i] > SURE
        for i in self.sure[:self.n_sure]:
            k = self.labels[i] * n + i
            self.curvature[k] = self.spare[k] * self.others(p, i)
        return 0

    cdef inline double others(self, const double* terms, Py_ssize_t row) noexcept nogil:
        """A row's total without its own class."""
        cdef double total = 0
        cdef Py_ssize_t k
        for k in range(self.width):
            total += terms[k * self.n + row] if k != self.labels[row] else 0.0
        return total

    cdef void multiply(self, const double* v, double* out) noexcept nogil:
        cdef Py_ssize_t n = self.n, i, k
        cdef double* mean = self.sums
        cdef const double* p = self.probability
        cdef const double* weighted = self.spare
        simd.scale(p, v, mean, n)
        for k in range(1, self.width):
            for i in range(n):
                mean[i] += p[k * n + i] * v[k * n + i]
        for k in range(self.width):
            for i in range(n):
                out[k * n + i] = weighted[k * n + i] * (v[k * n + i] - mean[i])
        for i in self.sure[:self.n_sure]:  # v - mean has cancelled, but each row sums to 0
            out[self.labels[i] * n + i] = -self.others(out, i)


cdef class Custom(Loss):
    """The loss of a `Family` written in Python."""

    cdef object family, y

    def __init__(self, y, weights, family):
        super().__init__(weights)
        self.y, self.family, self.separable = y, family, False

    def ask(self, method, eta, out):
        values = np.asarray(getattr(self.family, method)(self.y, eta))
        if values.shape != eta.shape and (values.ndim or method != "curvature"):
            raise ValueError(f"The family's {method} must return a value for each of {len(eta)} "
                             f"rows; got shape {values.shape}.")
        np.asarray(out)[:] = values

    cdef int pointwise(
        self, const double* eta, Py_ssize_t start, Py_ssize_t count, double* value,
        double* gradient, double* curvature,
    ) except -1 nogil:
        with gil:
            point = np.array(<double[:count]><double*>eta)
            self.ask("loss", point, <double[:count]>value)
            self.ask("gradient", point, <double[:count]>gradient)
            if curvature:
                self.ask("curvature", point, <double[:count]>curvature)
        return 0

    cdef int freeze(self, const double* eta) except -1 nogil:
        """Where a loss is flat, as Huber's tails are, keep a little of its secant curvature."""
        cdef Py_ssize_t n = self.n, i
        cdef double squares = 0, size = 0, mean = 0, floor
        Loss.freeze(self, eta)
        for i in range(n):
            if isnan(self.values[i]) or isnan(self.spare[i]):
                raise ValueError(f"The family's loss or gradient is NaN in row {i}.")
            if not self.curvature[i] >= 0:
                raise ValueError(f"The family's curvature is {self.curvature[i]} in row {i}: "
                                 "the loss must be convex.")
            squares += self.weights[i] * self.spare[i] * self.spare[i]
            size += self.weights[i] * fabs(self.values[i])
            mean += self.curvature[i]
        floor = (1e-6 if mean else 1.0) * squares / (2 * size) if size else 0.0
        for i in range(n):
            self.curvature[i] = max(self.curvature[i], floor * self.weights[i])
        return 0
