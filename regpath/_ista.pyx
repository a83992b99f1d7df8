"""Proximal gradient: step down the gradient, then threshold or shrink.

One loop serves every penalty. It may carry Nesterov's momentum, which restarts when it points
uphill or raises the objective, and it finds its own step length by backtracking.
"""

from libc.math cimport INFINITY, fabs, sqrt

from regpath._objective cimport Objective
from regpath._penalty cimport Penalty, Term, proximal
from regpath._workspace cimport Workspace

import numpy as np

cdef enum:
    MOST_ITERATIONS = 200_000  # for one lambda
    MOST_HALVINGS = 200

cdef double LENGTHEN = 1.1  # each step first tries to be this much longer than the last


cdef class Rule(Workspace):
    """The elastic net's proximal step: soft thresholding, weight decay or both."""

    cdef Penalty penalty
    cdef Py_ssize_t size
    cdef Py_ssize_t* live
    cdef bint convex

    def __init__(self, Penalty penalty, Py_ssize_t size):
        self.penalty, self.size, self.live, self.convex = penalty, size, self.indices(size), True
        for j in range(size):
            self.live[j] = j

    cdef double shrink(self, Py_ssize_t j, double target, double step) noexcept nogil:
        return proximal(self.penalty.terms + j, target, 1 / step)

    cdef double value(self, const double* b) noexcept nogil:
        cdef const Term* terms = self.penalty.terms
        cdef double total = 0
        cdef Py_ssize_t j
        for j in range(self.size):
            total += fabs(b[j]) * (terms[j].l1 + terms[j].l2 * fabs(b[j]) / 2)
        return total

    cdef double certificate(
        self, const double* b, const double* gradient, const double* metric, double step,
        double noise,
    ) noexcept nogil:
        return self.penalty.kkt(b, gradient, self.live, self.size, noise)


cdef class HardRule(Rule):
    """Hard thresholding, for lam times the number of non-zeros."""

    def __init__(self, penalty, size):
        super().__init__(penalty, size)
        self.convex = False

    cdef double shrink(self, Py_ssize_t j, double target, double step) noexcept nogil:
        if j < self.penalty.intercepts:
            return target
        # A hair over the threshold, so that rounding admits nothing at the top of the grid.
        return target if target * target > 2.000000001 * self.penalty.lam * step else 0.0

    cdef double value(self, const double* b) noexcept nogil:
        cdef Py_ssize_t count = 0, j
        for j in range(self.penalty.intercepts, self.size):
            count += b[j] != 0
        return self.penalty.lam * count

    cdef double certificate(
        self, const double* b, const double* gradient, const double* metric, double step,
        double noise,
    ) noexcept nogil:
        """How far one more step would move, relative to the threshold."""
        cdef double worst = 0, length, moved
        cdef Py_ssize_t j
        for j in range(self.size):
            length = step * metric[j]
            moved = fabs(self.shrink(j, b[j] - length * gradient[j], length) - b[j])
            if moved:
                worst = max(worst, moved / max(sqrt(2 * self.penalty.lam * length),
                                               noise * length / self.penalty.tol))
        return worst


cdef struct Point:
    double* b
    double* gradient
    double value


cdef class ProximalGradient(Workspace):
    """Coordinate j steps by step * metric[j]. Without `backtrack`, the step is the caller's."""

    cdef Objective objective
    cdef Rule rule
    cdef const double[::1] metric
    cdef Point current, previous, ahead, trial
    cdef double step, first_step
    cdef bint accelerate, backtrack

    def __init__(self, objective, Rule rule, metric, step, backtrack, accelerate):
        self.objective, self.rule, self.metric = objective, rule, metric
        self.step = self.first_step = step
        self.backtrack, self.accelerate = backtrack, accelerate
        self.current, self.previous = self.point(), self.point()
        self.ahead, self.trial = self.point(), self.point()

    cdef Point point(self) except *:
        return Point(self.doubles(self.rule.size), self.doubles(self.rule.size), 0)

    cdef int evaluate(self, Point* point) except -1 nogil:
        point.value = self.objective.evaluate(
            point.b, self.rule.live, self.rule.size, point.gradient
        )
        return 0

    cdef int look_ahead(self, double momentum) except -1 nogil:
        cdef Point* now = &self.current
        cdef double move, rise = 0
        cdef Py_ssize_t j
        for j in range(self.rule.size):
            move = momentum * (now.b[j] - self.previous.b[j]) if momentum else 0.0
            self.ahead.b[j] = now.b[j] + move
            self.ahead.gradient[j] = now.gradient[j] + (
                momentum * (now.gradient[j] - self.previous.gradient[j]) if momentum else 0.0
            )
            rise += move * (now.gradient[j] + self.ahead.gradient[j]) / 2
        self.ahead.value = now.value + rise  # exact for a quadratic, whose gradient is linear
        return self.evaluate(&self.ahead) if momentum and not self.objective.quadratic else 0

    cdef int descend(self, double rounding) except -1 nogil:
        """Step from `ahead` to `trial`; return whether the loss stayed under its quadratic cap."""
        cdef double cap = 0, slope = 0, bend = 0, move, length
        cdef Py_ssize_t j
        for j in range(self.rule.size):
            length = self.step * self.metric[j]
            self.trial.b[j] = self.rule.shrink(
                j, self.ahead.b[j] - length * self.ahead.gradient[j], length
            )
        self.evaluate(&self.trial)
        for j in range(self.rule.size):
            move = self.trial.b[j] - self.ahead.b[j]
            cap += move * move / (2 * self.step * self.metric[j])
            slope += move * self.ahead.gradient[j]
            bend += move * (self.trial.gradient[j] - self.ahead.gradient[j]) / 2
        if cap > 1e3 * rounding and not self.objective.quadratic:
            return self.trial.value - self.ahead.value - slope <= cap
        return bend <= cap * (1 + 1e-9) and self.trial.value < INFINITY  # free of cancellation

    cdef bint points_uphill(self) noexcept nogil:
        cdef double product = 0
        cdef Py_ssize_t j
        for j in range(self.rule.size):
            product += (self.ahead.b[j] - self.trial.b[j]) * (
                self.trial.b[j] - self.current.b[j]
            ) / self.metric[j]
        return product > 0

    def solve(self, double lam, const double[::1] start, list history):
        """Returns the point, loss and certificate. `history`, unless None, gets the objectives."""
        cdef Py_ssize_t size = self.rule.size, run = 0, j, _, __
        cdef double kkt = INFINITY, level, norm, noise, rounding, new
        cdef bint record = history is not None
        with nogil:
            self.rule.penalty.set_lambda(lam, self.rule.live, size)
            for j in range(size):
                self.current.b[j] = start[j]
            self.evaluate(&self.current)
            level = self.current.value + self.rule.value(self.current.b)
            if not self.rule.convex:  # the fixed points depend on the step, so it only shortens
                self.step = self.first_step
            for _ in range(MOST_ITERATIONS):
                if record:
                    with gil:
                        history.append(level)
                norm = 0
                for j in range(size):
                    norm += fabs(self.current.b[j])
                noise = self.objective.noise(norm)
                kkt = self.rule.certificate(
                    self.current.b, self.current.gradient, &self.metric[0], self.step, noise
                )
                if kkt <= self.rule.penalty.tol:
                    break
                rounding = self.objective.rounding(norm, self.current.value)
                if self.backtrack and self.rule.convex:
                    self.step *= LENGTHEN
                self.look_ahead(run / (run + 3.0))
                for __ in range(MOST_HALVINGS):
                    if not self.descend(rounding) and self.backtrack:
                        self.step /= 2
                        continue
                    new = self.trial.value + self.rule.value(self.trial.b)
                    if new <= level + rounding:
                        break
                    if not run and not self.backtrack:
                        with gil:
                            raise ValueError(
                                f"step={self.step:g} is too long: the objective rose. Use a "
                                "shorter one, or leave it out to have it found by backtracking."
                            )
                    self.step /= 1 if run else 2
                    run = 0
                    self.look_ahead(0)
                else:
                    break
                run = run + 1 if self.accelerate and not self.points_uphill() else 0
                self.previous, self.current, self.trial = self.current, self.trial, self.previous
                level = new
        point = np.array(<double[:size]>self.current.b) if size else np.empty(0)
        return point, self.current.value, kkt
