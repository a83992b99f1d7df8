from regpath._columns cimport Columns, Rows
from regpath._loss cimport Loss
from regpath._workspace cimport Matrix, Workspace


cdef class Objective(Workspace):
    cdef readonly Py_ssize_t slots, width, n_residuals
    cdef readonly bint intercept, quadratic
    cdef readonly double curvature  # the frozen Hessian's mean over rows and classes
    cdef double magnitude  # of the terms that cancel in a gradient
    cdef double* residual  # the gradient in the linear predictor at the last point evaluated

    cdef double evaluate(
        self, const double* b, const Py_ssize_t* live, Py_ssize_t count, double* gradient
    ) except? -1 nogil
    cdef int freeze(self) except -1 nogil
    cdef int hessian(
        self, const Py_ssize_t* coordinates, Py_ssize_t first, Py_ssize_t count, double* out,
        Py_ssize_t stride,
    ) except -1 nogil
    cdef double noise(self, double norm) noexcept nogil
    cdef double rounding(self, double norm, double value) noexcept nogil
    cdef double pass_cost(self, const Py_ssize_t* coordinates, Py_ssize_t count) noexcept nogil
    cdef double hessian_cost(self, const Py_ssize_t* coordinates, Py_ssize_t count) noexcept nogil


cdef struct Listed:
    # One class's share of some coordinates: their slots, and their places among them all.
    Py_ssize_t* slots
    Py_ssize_t* places
    Py_ssize_t count


cdef struct Blocks:
    void* objective
    const Py_ssize_t* live
    Py_ssize_t count, used, height  # the first `used` of the objective's listed slots are not 0


cdef class ColumnObjective(Objective):
    cdef readonly Columns columns
    cdef Loss loss
    cdef const double[::1] offset
    cdef double scale, saturated
    cdef double* eta
    cdef double* direction
    cdef double* packed
    cdef Listed* classes
    cdef Matrix images, sums
    cdef Matrix partial  # each block of rows' gradient, and then its value

    cdef void group(self, const Py_ssize_t* coordinates, Py_ssize_t count) noexcept nogil
    cdef void combine(
        self, const Py_ssize_t* coordinates, Py_ssize_t count, const double* weights, double* out
    ) noexcept nogil
    cdef void project(
        self, const Py_ssize_t* coordinates, Py_ssize_t count, const double* v, double* out
    ) noexcept nogil
    cdef double evaluate_blocks(
        self, const Py_ssize_t* live, Py_ssize_t count, const double* weights, Py_ssize_t height,
        double* gradient,
    ) except? -1 nogil
    cdef void evaluate_block(self, const Blocks* job, Py_ssize_t block) noexcept nogil
    cdef void diagonal(
        self, const Py_ssize_t* coordinates, Py_ssize_t count, double* out
    ) noexcept nogil
