"""Objectives that turn to Python for their data: behind an operator, in a file or on a cluster."""

from regpath._loss cimport Loss
from regpath._noise cimport row_noise
from regpath._objective cimport Objective

import numpy as np


cdef class CallbackObjective(Objective):
    """`source` has `evaluate(b) -> (value, gradient, its rounding error)` over all coordinates,
    `freeze(b) -> mean curvature`, and `hessian(coordinates) -> their block` at the frozen point.
    """

    cdef object source, point
    cdef readonly double measured_noise

    def __init__(self, source, slots, width, intercept, quadratic, magnitude):
        self.source, self.slots, self.width = source, slots, width
        self.intercept, self.quadratic, self.magnitude = intercept, quadratic, magnitude

    cdef double evaluate(
        self, const double* b, const Py_ssize_t* live, Py_ssize_t count, double* gradient
    ) except? -1 nogil:
        cdef double[::1] point
        cdef const double[::1] slopes
        cdef Py_ssize_t i
        with gil:
            point = self.point = np.zeros(self.slots * self.width)
            for i in range(count):
                point[live[i]] = b[live[i]]
            value, slopes, self.measured_noise = self.source.evaluate(self.point)
            for i in range(count):
                gradient[live[i]] = slopes[live[i]]
            return value

    cdef int freeze(self) except -1 nogil:
        with gil:
            self.curvature = self.source.freeze(self.point)
        return 0

    cdef int hessian(
        self, const Py_ssize_t* coordinates, Py_ssize_t first, Py_ssize_t count, double* out,
        Py_ssize_t stride,
    ) except -1 nogil:
        with gil:
            block = self.source.hessian(np.array([coordinates[i] for i in range(count)], np.intp))
            np.asarray(<double[:count, :stride]>out)[first:, :count] = block[first:]
        return 0

    cdef double hessian_cost(self, const Py_ssize_t* coordinates, Py_ssize_t count) noexcept nogil:
        return self.pass_cost(coordinates, count) * (2 + self.slots * self.width / 40.0)

    cdef double pass_cost(self, const Py_ssize_t* coordinates, Py_ssize_t count) noexcept nogil:
        return self.slots * self.width


def row_terms(Loss loss, const double[:, ::1] eta, double reach):
    """The loss, its gradient in eta, and for each class the square of its `row_noise`."""
    cdef double[:, ::1] residuals = np.empty((loss.width, loss.n))
    cdef double[::1] squares = np.empty(loss.width)
    cdef double value
    cdef Py_ssize_t k
    with nogil:
        value = loss.evaluate(&eta[0, 0], 0, loss.n, &residuals[0, 0])
        loss.freeze(&eta[0, 0])
        for k in range(loss.width):
            squares[k] = row_noise(loss, &eta[0, 0], &residuals[0, 0], k, reach) ** 2
    return value, residuals.base, squares.base
