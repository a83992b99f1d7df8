"""Cox's partial likelihood in O(n), with ties, strata and delayed entry.

Distinct event times are numbered in order within each stratum. A row is at risk from after time
`entry` up to time `last`; the number of times stands for "none". Each time keeps its sums relative
to the largest linear predictor still at risk, so no risk score overflows or vanishes.

Delayed entry subtracts from a running sum. Where that would lose its digits, because the rows
that enter late carry far more risk, the sums are made by addition alone, in O(n log n), on a binary
tree: node v has the children 2v and 2v + 1, and time t is the leaf numbered times + t.
"""

from libc.math cimport INFINITY, exp, log
from libc.string cimport memcpy, memset

from regpath._loss cimport Loss
from regpath._simd cimport simd
from regpath._workspace cimport Workspace

import numpy as np

cdef double MOST_CANCELLED = 64  # mean ratio of a running sum's peak to what is left of it


cdef struct Running:
    double total, lost


cdef inline double advance(Running* running, double decay, double term) noexcept nogil:
    """total = decay * total + term, keeping what rounding loses, which many times would add up."""
    cdef double old = running.total * decay
    running.total = old + term
    running.lost = running.lost * decay + (term - (running.total - old))
    return running.total + running.lost


cdef class Risks(Workspace):
    """The risk scores at one linear predictor."""

    cdef double* at_last  # by row: weight * exp(eta - shift[last])
    cdef double* at_entry  # by row: weight * exp(eta - shift[entry])
    cdef double* shift  # by time
    cdef double* decay  # by time: exp(shift[t + 1] - shift[t]); 0 where a stratum ends
    cdef double* moments  # by time: sum of share * fraction^k / denominator^2 for k = 0, 1, 2
    cdef bint on_tree
    cdef double* eta  # by row, for the tree
    cdef double* top  # by node: the largest eta of the rows at risk throughout it

    def __init__(self, n, times, delayed):
        if delayed:
            self.eta, self.top = self.doubles(n), self.doubles(2 * times)
        self.at_last, self.at_entry = self.doubles(n), self.doubles(n)
        self.shift, self.decay = self.doubles(times + 1), self.doubles(times + 1)
        self.moments = self.doubles(3 * times)


cdef class PartialLikelihood(Loss):
    """Each time has `terms` denominators, risk set - fraction * failures, of weight `share`.

    Efron's rule has a term for each failure, with fractions 0, 1/d, 2/d, ...; Breslow's has one.
    """

    cdef const Py_ssize_t[::1] last, entry, terms
    cdef const double[::1] event, share, linked
    cdef Py_ssize_t times
    cdef bint delayed
    cdef Risks current, frozen
    cdef double* at_risk
    cdef double* failing
    cdef double* failures  # by row: weight * event
    cdef double* logs
    cdef double* tree  # by node: sums relative to its `top`
    cdef Py_ssize_t* opening  # by time: the first of its stratum

    def __init__(self, weights, event, last, entry, terms, share, linked):
        super().__init__(weights)
        self.separable = False
        self.event, self.last, self.entry = event, last, entry
        self.terms, self.share, self.linked = terms, share, linked
        self.times = len(terms)
        self.delayed = bool((entry < self.times).any())
        self.current = Risks(self.n, self.times, self.delayed)
        self.frozen = Risks(self.n, self.times, self.delayed)
        self.at_risk, self.failing = self.doubles(self.times + 1), self.doubles(self.times + 1)
        self.failures, self.logs = self.doubles(self.n), self.doubles(self.n)
        simd.scale(&self.weights[0], &self.event[0], self.failures, self.n)
        cdef Py_ssize_t t
        if self.delayed:
            self.tree, self.opening = self.doubles(2 * self.times), self.indices(self.times)
            for t in range(1, self.times):
                self.opening[t] = self.opening[t - 1] if self.linked[t - 1] else t

    cdef void score(self, const double* eta, Risks risks) noexcept nogil:
        cdef Py_ssize_t n = self.n, times = self.times, i, t
        cdef double* shift = risks.shift
        risks.on_tree = False
        for t in range(times + 1):
            shift[t] = -INFINITY
        for i in range(n):
            shift[self.last[i]] = max(shift[self.last[i]], eta[i])
        shift[times] = INFINITY
        for t in range(times - 1, -1, -1):
            risks.decay[t] = 0
            if self.linked[t]:
                shift[t] = max(shift[t], shift[t + 1])
                risks.decay[t] = shift[t + 1] - shift[t]
        simd.exp(risks.decay, risks.decay, times)
        simd.scale(&self.linked[0], risks.decay, risks.decay, times)
        self.relative(eta, shift, &self.last[0], risks.at_last)
        if self.delayed:
            self.relative(eta, shift, &self.entry[0], risks.at_entry)

    cdef void relative(
        self, const double* eta, const double* shift, const Py_ssize_t* time, double* out
    ) noexcept nogil:
        cdef Py_ssize_t i
        for i in range(self.n):
            out[i] = eta[i] - shift[time[i]] if time[i] < self.times else 0.0
        simd.exp(out, out, self.n)
        simd.scale(&self.weights[0], out, out, self.n)

    cdef void gather(self, Risks risks, const double* v) noexcept nogil:
        """Sum risk * v (or the risk alone) over each time's risk set and over its failures."""
        cdef Py_ssize_t i, t
        cdef double term
        cdef Running running = Running(0, 0)
        memset(self.at_risk, 0, (self.times + 1) * 8)
        memset(self.failing, 0, (self.times + 1) * 8)
        for i in range(self.n):
            term = risks.at_last[i] * (v[i] if v else 1.0)
            self.at_risk[self.last[i]] += term
            self.failing[self.last[i]] += term * self.event[i]
        if risks.on_tree:
            self.gather_on_tree(risks, v)
            return
        for i in range(self.n if self.delayed else 0):
            self.at_risk[self.entry[i]] -= risks.at_entry[i] * (v[i] if v else 1.0)
        for t in range(self.times - 1, -1, -1):
            self.at_risk[t] = advance(&running, risks.decay[t], self.at_risk[t])

    cdef void spread(self, Risks risks, double* out) noexcept nogil:
        """The transpose of `gather`: each row's risk times its share of the times' hazards."""
        cdef Py_ssize_t i, t
        cdef Running running = Running(0, 0)
        if risks.on_tree:
            self.spread_on_tree(risks, out)
            return
        for t in range(self.times):
            self.at_risk[t] = advance(&running, risks.decay[t - 1] if t else 0.0, self.at_risk[t])
        self.at_risk[self.times] = self.failing[self.times] = 0
        for i in range(self.n):
            t = self.last[i]
            out[i] = risks.at_last[i] * (self.at_risk[t] - self.event[i] * self.failing[t])
        for i in range(self.n if self.delayed else 0):
            out[i] -= risks.at_entry[i] * self.at_risk[self.entry[i]]

    cdef bint cancelled(self, Risks risks) noexcept nogil:
        """Whether the risk sets just gathered are small differences of large sums."""
        cdef double peak = 0, excess = 0
        cdef Py_ssize_t t
        for t in range(self.times - 1, -1, -1):
            if not self.at_risk[t] > 0:
                return True
            peak = max(peak * risks.decay[t], self.at_risk[t])
            excess += self.share[t] * self.terms[t] * (peak / self.at_risk[t] - MOST_CANCELLED)
        return excess > 0

    cdef Py_ssize_t cover(self, Py_ssize_t i, Py_ssize_t* nodes) noexcept nogil:
        """List the nodes whose leaves are the times at which row i is at risk."""
        cdef Py_ssize_t times = self.times, count = 0, low, high
        if self.last[i] == times:
            return 0
        low = times + (self.entry[i] + 1 if self.entry[i] < times else self.opening[self.last[i]])
        high = times + self.last[i] + 1
        while low < high:
            nodes[count] = low
            count += low & 1
            nodes[count] = high - 1
            count += high & 1
            low, high = (low + 1) >> 1, high >> 1
        return count

    cdef void score_on_tree(self, const double* eta, Risks risks) noexcept nogil:
        cdef Py_ssize_t nodes[128]
        cdef Py_ssize_t i, k
        cdef double* top = risks.top
        risks.on_tree = True
        memcpy(risks.eta, eta, self.n * 8)
        for k in range(2 * self.times):
            top[k] = -1e300
        for i in range(self.n):
            for k in range(self.cover(i, nodes)):
                top[nodes[k]] = max(top[nodes[k]], eta[i])
        for k in range(2, 2 * self.times):
            top[k] = max(top[k], top[k >> 1])
        memcpy(risks.shift, top + self.times, self.times * 8)
        self.relative(eta, risks.shift, &self.last[0], risks.at_last)

    cdef void gather_on_tree(self, Risks risks, const double* v) noexcept nogil:
        cdef Py_ssize_t nodes[128]
        cdef Py_ssize_t i, k
        cdef double term
        memset(self.tree, 0, 2 * self.times * 8)
        for i in range(self.n):
            term = self.weights[i] * (v[i] if v else 1.0)
            for k in range(self.cover(i, nodes)):
                self.tree[nodes[k]] += term * exp(risks.eta[i] - risks.top[nodes[k]])
        for k in range(2, 2 * self.times):
            self.tree[k] += self.tree[k >> 1] * exp(risks.top[k >> 1] - risks.top[k])
        memcpy(self.at_risk, self.tree + self.times, self.times * 8)

    cdef void spread_on_tree(self, Risks risks, double* out) noexcept nogil:
        cdef Py_ssize_t nodes[128]
        cdef Py_ssize_t i, k
        cdef double total
        memset(self.tree, 0, self.times * 8)
        memcpy(self.tree + self.times, self.at_risk, self.times * 8)
        for k in range(2 * self.times - 1, 1, -1):
            self.tree[k >> 1] += self.tree[k] * exp(risks.top[k >> 1] - risks.top[k])
        self.failing[self.times] = 0
        for i in range(self.n):
            total = 0
            for k in range(self.cover(i, nodes)):
                total += self.tree[nodes[k]] * exp(risks.eta[i] - risks.top[nodes[k]])
            out[i] = self.weights[i] * total
            out[i] -= risks.at_last[i] * self.event[i] * self.failing[self.last[i]]

    cdef double hazards(self, const double* eta, Risks risks) noexcept nogil:
        """Leave each time's hazard in `at_risk`, its failures' discount in `failing`; the loss."""
        cdef Py_ssize_t t, k, i, used = 0
        cdef double value = 0, fraction, inverse, term, hazard, discount
        cdef double* moments
        self.score(eta, risks)
        self.gather(risks, NULL)
        if self.delayed and self.cancelled(risks):
            self.score_on_tree(eta, risks)
            self.gather(risks, NULL)
        for t in range(self.times):
            moments = risks.moments + 3 * t
            hazard = discount = moments[0] = moments[1] = moments[2] = 0
            for k in range(self.terms[t]):
                fraction = <double>k / self.terms[t] if k else 0.0
                self.logs[used] = self.at_risk[t] - fraction * self.failing[t]
                self.values[used] = self.share[t]
                inverse = 1 / self.logs[used]
                term = self.share[t] * inverse
                hazard += term
                discount += term * fraction
                moments[0] += term * inverse
                moments[1] += term * inverse * fraction
                moments[2] += term * inverse * fraction * fraction
                used += 1
            self.at_risk[t], self.failing[t] = hazard, discount
        for i in range(self.n):
            if self.last[i] < self.times:
                value += self.failures[i] * (risks.shift[self.last[i]] - eta[i])
        simd.log(self.logs, self.logs, used)
        return value + simd.dot(self.values, self.logs, used)

    cdef double evaluate(
        self, const double* eta, Py_ssize_t start, Py_ssize_t count, double* gradient
    ) except? -1 nogil:
        cdef double value = self.hazards(eta, self.current)
        self.spread(self.current, gradient)
        simd.axpy(-1, self.failures, gradient, self.n)
        return value

    cdef int freeze(self, const double* eta) except -1 nogil:
        self.hazards(eta, self.frozen)
        self.spread(self.frozen, self.curvature)
        return 0

    cdef void multiply(self, const double* v, double* out) noexcept nogil:
        cdef Py_ssize_t i, t
        cdef double whole, part
        cdef const double* moments
        self.gather(self.frozen, v)
        for t in range(self.times):
            moments = self.frozen.moments + 3 * t
            whole, part = self.at_risk[t], self.failing[t]
            self.at_risk[t] = whole * moments[0] - part * moments[1]
            self.failing[t] = whole * moments[1] - part * moments[2]
        self.spread(self.frozen, out)
        for i in range(self.n):
            out[i] = self.curvature[i] * v[i] - out[i]

    cdef void expect(
        self, const double* denominators, const double* values, double* out
    ) noexcept nogil:
        """Sum a value for each term over the events that the term expects of each row."""
        cdef Py_ssize_t t, k, used = 0
        cdef double term
        for t in range(self.times):
            self.at_risk[t] = self.failing[t] = 0
            for k in range(self.terms[t]):
                term = self.share[t] * values[used] / denominators[used]
                self.at_risk[t] += term
                self.failing[t] += term * k / self.terms[t]
                used += 1
        self.spread(self.frozen, out)

    cdef Py_ssize_t sum_terms(self, const double* v, double* out) noexcept nogil:
        """Each term's sum of risk * v, or of the risk alone. Returns the number of terms."""
        cdef Py_ssize_t t, k, used = 0
        self.gather(self.frozen, v)
        for t in range(self.times):
            for k in range(self.terms[t]):
                out[used] = self.at_risk[t] - self.failing[t] * k / self.terms[t]
                used += 1
        return used

    cdef void contribute(
        self, const double* v, const double* denominators, double* score, double* information
    ) noexcept nogil:
        cdef double* means = self.values
        cdef double* squares = self.logs
        cdef double* failed_against = self.at_risk  # by time: the average of its terms' means
        cdef Py_ssize_t i, t, k, used = self.sum_terms(v, means)
        for k in range(used):
            means[k] /= denominators[k]
            squares[k] = means[k] * means[k]
        self.expect(denominators, means, score)
        self.expect(denominators, squares, information)
        memset(failed_against, 0, (self.times + 1) * 8)
        for t in range(self.times):
            for k in range(self.terms[t]):
                failed_against[t] += means[k] / self.terms[t]
            means += self.terms[t]
        for i in range(self.n):
            information[i] = max(
                information[i] + v[i] * (self.curvature[i] * v[i] - 2 * score[i]), 0
            )
            score[i] += self.failures[i] * (v[i] - failed_against[self.last[i]])
            score[i] -= self.curvature[i] * v[i]

    def contributions(self, const double[::1] eta, const double[:, ::1] columns):
        """Each row's part of the score and of the information, along each of some columns v.

        With m the mean of v over a term's risk set, these are the sums over the terms of
        (observed - expected events) (v - m) and of (expected events) (v - m)^2.
        """
        cdef double[:, ::1] scores = np.empty((columns.shape[0], self.n))
        cdef double[:, ::1] information = np.empty((columns.shape[0], self.n))
        cdef double[::1] denominators = np.empty(self.n)
        cdef Py_ssize_t j
        with nogil:
            self.freeze(&eta[0])
            self.sum_terms(NULL, &denominators[0])
            for j in range(columns.shape[0]):
                self.contribute(&columns[j, 0], &denominators[0], &scores[j, 0], &information[j, 0])
        return scores.base, information.base

    def log_hazards(self, const double[:, ::1] etas):
        """The log of the baseline hazard's jump at each time, for each row of `etas`."""
        cdef double[:, ::1] out = np.empty((etas.shape[0], self.times))
        cdef Py_ssize_t m, t
        with nogil:
            for m in range(etas.shape[0]):
                self.hazards(&etas[m, 0], self.current)
                for t in range(self.times):
                    out[m, t] = log(self.at_risk[t]) - self.current.shift[t]
        return out.base
