"""The mean loss as a function of the coefficients of some columns.

Coordinate slot * width + k is the k-th coefficient of the column in that slot. The value is half
the deviance over the total weight. A solver asks for values, gradients and blocks of a Hessian
that stays frozen until it asks for a new one.
"""

from libc.float cimport DBL_EPSILON
from libc.math cimport fabs, sqrt
from libc.string cimport memcpy, memset

from regpath cimport _team as team
from regpath._simd cimport simd
from regpath._vector cimport Picked

import numpy as np

cdef enum:
    IMAGES = 32  # Hessian columns formed in one pass over the data
    CACHED = 80000  # doubles that stay in the L2 cache between the two halves of a gradient
    SHORTEST_BLOCK = 256  # rows; shorter runs defeat the prefetcher

cdef double ROUNDING = 2 * DBL_EPSILON  # of a sum, relative to the terms that cancel in it


cdef class Objective(Workspace):
    cdef double evaluate(
        self, const double* b, const Py_ssize_t* live, Py_ssize_t count, double* gradient
    ) except? -1 nogil:
        """The value at b, taken as 0 outside `live` (ascending), and the gradient on `live`."""
        raise NotImplementedError

    cdef int freeze(self) except -1 nogil:
        """Take the Hessian at the last point evaluated."""
        return 0

    cdef int hessian(
        self, const Py_ssize_t* coordinates, Py_ssize_t first, Py_ssize_t count, double* out,
        Py_ssize_t stride,
    ) except -1 nogil:
        """Columns first..count of the Hessian on `coordinates`, down to the diagonal at least."""
        raise NotImplementedError

    cdef double noise(self, double norm) noexcept nogil:
        """The rounding error of a gradient, at a point of this l1 norm."""
        return max(ROUNDING * (self.magnitude + self.curvature * norm), 1e-300)

    cdef double rounding(self, double norm, double value) noexcept nogil:
        """The rounding error of a value, which grows with the rows that are summed in it."""
        cdef double rows = self.n_residuals or (1 if self.quadratic else 1e5)  # many, if unknown
        cdef double reach = norm + (self.magnitude if self.quadratic else 1.0)
        return max(32.0, 8 * sqrt(rows)) * (self.noise(norm) * reach + ROUNDING * fabs(value))

    cdef double pass_cost(self, const Py_ssize_t* coordinates, Py_ssize_t count) noexcept nogil:
        """The numbers read in one pass over these coordinates' columns."""
        return count

    cdef double hessian_cost(self, const Py_ssize_t* coordinates, Py_ssize_t count) noexcept nogil:
        """The cost of their Hessian, in the same unit."""
        return 0

    def at(self, const double[::1] b, bint freeze=False):
        """The value and gradient at b, whose length says how many coordinates there are."""
        cdef Py_ssize_t count = b.shape[0]
        cdef Py_ssize_t[::1] live = np.arange(count + 1)
        cdef double[::1] gradient = np.zeros(count + 1)
        cdef double value
        with nogil:
            value = self.evaluate(&b[0] if count else NULL, &live[0], count, &gradient[0])
            if freeze:
                self.freeze()
        return value, gradient.base[:count]

    def block(self, const Py_ssize_t[::1] coordinates):
        """The frozen Hessian on some coordinates."""
        cdef Py_ssize_t count = coordinates.shape[0], i, j
        cdef double[:, ::1] out = np.zeros((count, count))
        if count:
            with nogil:
                self.hessian(&coordinates[0], 0, count, &out[0, 0], count)
                for i in range(count):
                    for j in range(i):
                        out[j, i] = out[i, j]
        return out.base

    def derivatives(self, b, coordinates):
        """The value and gradient at b, and the Hessian there on `coordinates`."""
        return *self.at(b, True), self.block(coordinates)


cdef class GramObjective(Objective):
    """Least squares from second moments: slot j is column index[j] times factor[j]."""

    cdef const double[:, ::1] moments
    cdef const Py_ssize_t[::1] index
    cdef const double[::1] factor
    cdef Py_ssize_t response
    cdef double* sums
    cdef double* weights
    cdef Py_ssize_t* picked

    def __init__(self, moments, index, factor, response):
        self.moments, self.index, self.factor, self.response = moments, index, factor, response
        self.slots, self.width, self.quadratic, self.curvature = len(index), 1, True, 1
        self.magnitude = self.moments[self.response, self.response] ** 0.5
        self.sums = self.doubles(len(moments))
        self.weights, self.picked = self.doubles(self.slots + 1), self.indices(self.slots + 1)

    cdef double evaluate(
        self, const double* b, const Py_ssize_t* live, Py_ssize_t count, double* gradient
    ) except? -1 nogil:
        cdef Py_ssize_t size = self.moments.shape[0], used = 1, i, j
        cdef double value = 0
        self.picked[0], self.weights[0] = self.response, -1
        for i in range(count):
            j = live[i]
            self.picked[used], self.weights[used] = self.index[j], b[j] * self.factor[j]
            used += b[j] != 0
        memset(self.sums, 0, size * 8)
        team.combine(Picked(&self.moments[0, 0], size, self.picked, used, size), self.weights,
                     self.sums)
        for i in range(count):
            gradient[live[i]] = self.sums[self.index[live[i]]] * self.factor[live[i]]
        for i in range(used):
            value += self.weights[i] * self.sums[self.picked[i]]
        self.spend(size * used)
        return 0.5 * max(value, 0.0)

    cdef int hessian(
        self, const Py_ssize_t* coordinates, Py_ssize_t first, Py_ssize_t count, double* out,
        Py_ssize_t stride,
    ) except -1 nogil:
        cdef const double* column
        cdef Py_ssize_t a, b
        for a in range(first, count):
            column = &self.moments[self.index[coordinates[a]], 0]
            for b in range(a + 1):
                out[a * stride + b] = (
                    column[self.index[coordinates[b]]] * self.factor[coordinates[b]]
                    * self.factor[coordinates[a]]
                )
        return 0


cdef class ColumnObjective(Objective):
    """A loss of offset + Z b, for columns in memory."""

    def __init__(
        self, Columns columns, Loss loss, offset, Py_ssize_t slots, bint intercept,
        double total_weight, double saturated, double magnitude,
    ):
        self.columns, self.loss, self.offset, self.intercept = columns, loss, offset, intercept
        self.slots, self.width, self.quadratic = slots, loss.width, loss.quadratic
        self.scale, self.saturated, self.magnitude = 1 / total_weight, saturated, magnitude
        self.n_residuals = loss.n * loss.width
        self.eta, self.residual = self.doubles(self.n_residuals), self.doubles(self.n_residuals)
        self.direction = self.doubles(self.n_residuals)
        self.packed = self.doubles(3 * slots * self.width)
        self.classes = <Listed*>self.take(self.width * sizeof(Listed))
        for k in range(self.width):
            self.classes[k] = Listed(self.indices(slots + 1), self.indices(slots + 1), 0)
        self.images, self.sums, self.partial = Matrix(), Matrix(), Matrix()

    cdef void group(self, const Py_ssize_t* coordinates, Py_ssize_t count) noexcept nogil:
        """Deal some distinct coordinates out to `classes`."""
        cdef Py_ssize_t width = self.width, slot, i
        cdef Listed* own = self.classes
        cdef double inverse = 1.0 / width  # far quicker than dividing integers
        if width == 1:
            own.count = count
            for i in range(count):
                own.slots[i], own.places[i] = coordinates[i], i
            return
        for i in range(width):
            self.classes[i].count = 0
        for i in range(count):
            slot = <Py_ssize_t>((coordinates[i] + 0.5) * inverse)
            own = self.classes + (coordinates[i] - slot * width)
            own.slots[own.count], own.places[own.count] = slot, i
            own.count += 1

    cdef void combine(
        self, const Py_ssize_t* coordinates, Py_ssize_t count, const double* weights, double* out
    ) noexcept nogil:
        """out += Z[:, coordinates] weights, skipping the zero weights."""
        cdef Rows rows = Rows(0, self.loss.n)
        cdef Py_ssize_t used, i, k
        cdef Listed own
        self.group(coordinates, count)
        for k in range(self.width):
            own, used = self.classes[k], 0
            for i in range(own.count):
                own.slots[used], self.packed[used] = own.slots[i], weights[own.places[i]]
                used += self.packed[used] != 0
            self.columns.combine(own.slots, used, rows, self.packed, out + k * self.loss.n)

    cdef void project(
        self, const Py_ssize_t* coordinates, Py_ssize_t count, const double* v, double* out
    ) noexcept nogil:
        """out += Z[:, coordinates]' v over the total weight."""
        cdef Rows rows = Rows(0, self.loss.n)
        cdef Py_ssize_t n = self.loss.n, width = self.width, i, k
        self.group(coordinates, count)
        cdef Listed own = self.classes[0]
        if width > 1 and is_leading(coordinates, count, width):  # all classes in one pass
            memset(self.packed, 0, count * 8)
            self.columns.project(own.slots, own.count, rows, v, n, width, self.packed, own.count)
            for i in range(own.count):
                for k in range(width):
                    out[i * width + k] += self.scale * self.packed[k * own.count + i]
            return
        for k in range(width):
            own = self.classes[k]
            memset(self.packed, 0, own.count * 8)
            self.columns.project(own.slots, own.count, rows, v + k * n, n, 1, self.packed,
                                 own.count)
            for i in range(own.count):
                out[own.places[i]] += self.scale * self.packed[i]

    cdef void diagonal(
        self, const Py_ssize_t* coordinates, Py_ssize_t count, double* out
    ) noexcept nogil:
        cdef Py_ssize_t i, k
        cdef Listed own
        self.group(coordinates, count)
        for k in range(self.width):
            own = self.classes[k]
            self.columns.squares(own.slots, own.count, self.loss.curvature + k * self.loss.n,
                                 self.packed)
            for i in range(own.count):
                out[own.places[i]] = self.scale * self.packed[i]

    cdef double evaluate(
        self, const double* b, const Py_ssize_t* live, Py_ssize_t count, double* gradient
    ) except? -1 nogil:
        cdef double* weights = self.packed + self.slots * self.width
        cdef double* sums = weights + self.slots * self.width
        cdef Py_ssize_t height = CACHED // (count + 4) // 64 * 64, n = self.loss.n, i
        cdef double value
        for i in range(count):
            weights[i], sums[i] = b[live[i]], 0
        if self.columns.dense and self.loss.separable and SHORTEST_BLOCK <= height < n:
            value = self.evaluate_blocks(live, count, weights, height, sums)
        else:
            memcpy(self.eta, &self.offset[0], self.n_residuals * 8)
            self.combine(live, count, weights, self.eta)
            value = self.loss.evaluate(self.eta, 0, n, self.residual)
            self.project(live, count, self.residual, sums)
        for i in range(count):
            gradient[live[i]] = sums[i]
        self.spend(self.pass_cost(live, count))
        return (value - self.saturated) * self.scale

    cdef double evaluate_blocks(
        self, const Py_ssize_t* live, Py_ssize_t count, const double* weights, Py_ssize_t height,
        double* gradient,
    ) except? -1 nogil:
        """The same a block of rows at a time, so that the columns are read from memory once."""
        cdef Py_ssize_t blocks = (self.loss.n - 1) // height + 1, used = 0, i, k
        cdef double value = 0
        for i in range(count):
            self.classes.slots[used], self.packed[used] = live[i], weights[i]
            used += weights[i] != 0
        self.partial.reserve(count + 1, blocks, 0)
        cdef Blocks job = Blocks(<void*>self, live, count, used, height)
        team.share(evaluate_some, &job, blocks, 1, <double>self.loss.n * (count + 10))
        for k in range(blocks):  # in order, whichever thread did them
            simd.axpy(self.scale, self.partial.data + k * self.partial.stride, gradient, count)
            value += self.partial.data[k * self.partial.stride + count]
        return value

    cdef void evaluate_block(self, const Blocks* job, Py_ssize_t block) noexcept nogil:
        cdef Py_ssize_t start = block * job.height
        cdef Rows rows = Rows(start, min(job.height, self.loss.n - start))
        cdef double* sums = self.partial.data + block * self.partial.stride
        memcpy(self.eta + start, &self.offset[start], rows.count * 8)
        memset(sums, 0, job.count * 8)
        self.columns.combine(self.classes.slots, job.used, rows, self.packed, self.eta + start)
        sums[job.count] = self.loss.evaluate(
            self.eta + start, start, rows.count, self.residual + start
        )
        self.columns.project(job.live, job.count, rows, self.residual + start, 0, 1, sums, 0)

    cdef int freeze(self) except -1 nogil:
        cdef double whole = 0
        cdef Py_ssize_t i
        self.loss.freeze(self.eta)
        for i in range(self.n_residuals):
            whole += self.loss.curvature[i]
        self.curvature = whole * self.scale / self.width
        return 0

    cdef int hessian(
        self, const Py_ssize_t* coordinates, Py_ssize_t first, Py_ssize_t count, double* out,
        Py_ssize_t stride,
    ) except -1 nogil:
        cdef Rows rows = Rows(0, self.loss.n)
        cdef Py_ssize_t batch, a, i, k
        cdef Listed own
        cdef const double* sums
        while first < count:
            batch = min(count - first, <Py_ssize_t>IMAGES)
            self.images.reserve(self.n_residuals, batch, 0)
            self.sums.reserve(2 * count if count > self.sums.stride else count, IMAGES, 0)
            for a in range(batch):
                memset(self.direction, 0, self.n_residuals * 8)
                self.combine(coordinates + first + a, 1, &self.scale, self.direction)
                self.loss.multiply(self.direction, self.images.data + a * self.images.stride)
            self.group(coordinates, first + batch)
            for k in range(self.width):
                own = self.classes[k]
                memset(self.sums.data, 0, batch * own.count * 8)
                self.columns.project(own.slots, own.count, rows, self.images.data + k * rows.count,
                                     self.images.stride, batch, self.sums.data, own.count)
                for a in range(batch):
                    sums = self.sums.data + a * own.count
                    for i in range(own.count):
                        out[(first + a) * stride + own.places[i]] = sums[i]
            first += batch
            self.spend(0.1 * batch * self.pass_cost(coordinates, first))
        return 0

    cdef double pass_cost(self, const Py_ssize_t* coordinates, Py_ssize_t count) noexcept nogil:
        cdef Py_ssize_t entries = 0, width = self.width, slot, i
        if self.columns.dense:
            return <double>count * self.loss.n + 12 * self.n_residuals
        for i in range(count):  # a scattered read costs about four in a row
            slot = coordinates[i] // width if width > 1 else coordinates[i]
            entries += self.columns.entries(slot)
        return 4 * entries + 40 * count + 12 * self.n_residuals

    cdef double hessian_cost(self, const Py_ssize_t* coordinates, Py_ssize_t count) noexcept nogil:
        # A dense block product does five multiplications in the time of one read from memory.
        cdef double per_column = self.pass_cost(coordinates, count) / 2
        return count * (per_column / (5 if self.columns.dense else 1) + 3 * self.n_residuals)


cdef void evaluate_some(void* job, Py_ssize_t first, Py_ssize_t last) noexcept nogil:
    cdef Py_ssize_t block
    for block in range(first, last):
        (<ColumnObjective>(<Blocks*>job).objective).evaluate_block(<Blocks*>job, block)


cdef bint is_leading(
    const Py_ssize_t* coordinates, Py_ssize_t count, Py_ssize_t width
) noexcept nogil:
    """Whether these are all the coordinates of the first slots, in order."""
    cdef Py_ssize_t i
    for i in range(count):
        if coordinates[i] != i:
            return False
    return count % width == 0
