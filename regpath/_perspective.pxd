# The diagonal bound on least squares with `adds` more columns. Inlined into _bnb.
#
# Take a price tau > 0 and a pull a_j for each free column, such that G - diag(a^2 / tau) has a
# positive definite inverse V. Since (a_j b_j - tau)^2 >= 0 for each column that is added,
#
#     RSS >= rss - (c - a)' V (c - a) - tau * adds.
#
# This is the dual of the perspective relaxation, with the diagonal left free too. It is raised one
# pull at a time, each by a rank-one update of V, while a barrier log det V keeps V definite.
# At a = 0, V is the C of the cheap bound, so both are halves of a sweep and shrink alike.

from libc.math cimport fabs, sqrt
from libc.string cimport memmove, memset

from regpath._sweep cimport (
    Half,
    Shape,
    Update,
    eliminate,
    padded,
    read_row,
    subtract_outer,
    sweep_out,
)
from regpath._vector cimport LANES, load, store


cdef struct Relaxation:
    Half half  # V, b = V (c - a), and the bound for no adds
    double* pulls
    double price  # 0 until the relaxation is set up
    double drift  # the rounding error of the bound, over that of one update of a unit matrix


cdef struct Alone:
    # One column as it would stand with no pull. The pull a = t / unit raises the bound by
    # tau * (1 - (1 - t * strength)^2 / (1 - t^2)), and leaving it out by tau * strength^2.
    double unit, strength, t


cdef inline Alone alone(const Relaxation* relaxation, Py_ssize_t j) noexcept nogil:
    cdef double pull = relaxation.pulls[j], b = relaxation.half.vector[j]
    cdef double share = relaxation.half.diagonal[j] / (
        relaxation.price + pull * pull * relaxation.half.diagonal[j]
    )
    cdef double unit = sqrt(share)
    b += share * pull * (relaxation.price - pull * b)
    return Alone(unit, b / (unit * relaxation.price), pull * unit)


cdef inline double cost_to_include(Alone column) noexcept nogil:
    """The rise of the bound, in prices, were the column forced in."""
    return (1 - column.t * column.strength) ** 2 / (1 - column.t * column.t)


cdef inline double cost_to_exclude(Alone column) noexcept nogil:
    return (column.strength - column.t) ** 2 / (1 - column.t * column.t)


cdef inline Update pulled_to(
    const Relaxation* relaxation, Py_ssize_t j, double pull
) noexcept nogil:
    """What changing one pull does, by Sherman and Morrison's formula."""
    cdef double b = relaxation.half.vector[j], variance = relaxation.half.diagonal[j]
    cdef double more = pull - relaxation.pulls[j]
    cdef double flatter = more * (pull + relaxation.pulls[j]) / relaxation.price
    cdef double growth = 1 / (1 - flatter * variance)
    return Update(
        -flatter * growth, (more - flatter * b) * growth,
        (more * (2 * b - more * variance) - flatter * b * b) * growth,
    )


cdef inline bint improve(
    Relaxation* relaxation, Shape shape, Py_ssize_t j, double least, double* spare
) noexcept nogil:
    """Move one pull towards its best, unless that is within `least`; return whether it moved."""
    cdef double barrier = 0.03  # in prices: a weaker bound against slower progress
    cdef double overshoot = 1.3  # saves sweeps, as in successive over-relaxation
    cdef Alone column = alone(relaxation, j)
    cdef double room = 1 - column.t * column.t, strength = column.strength
    cdef double middle = 1 + strength * strength + barrier * room
    cdef double best = 2 * strength / (middle + sqrt(middle * middle - 4 * strength * strength))
    if not fabs(best - column.t) > least * room:
        return False
    cdef double beyond = column.t + overshoot * (best - column.t)
    cdef double pull = (beyond if 2 * (1 - beyond**2) > 1 - best**2 else best) / column.unit
    read_row(&relaxation.half, shape, j, spare)
    subtract_outer(&relaxation.half, shape, spare, pulled_to(relaxation, j, pull),
                   &relaxation.half, shape)
    relaxation.pulls[j] = pull
    return True


cdef inline void reprice(
    Relaxation* relaxation, Shape shape, double adds, double* image
) noexcept nogil:
    """Scale the pulls, and the price by the square, which leaves V as it is."""
    cdef double* pulls = relaxation.pulls
    cdef double* b = relaxation.half.vector
    cdef double slope = 0, bend = 0, paid = relaxation.price * adds, rise
    cdef Py_ssize_t i, k
    memset(image, 0, padded(shape.size) * 8)
    for i in range(shape.size):
        k = 0
        while k < shape.size:
            store(image + k,
                  load(image + k) + pulls[i] * load(relaxation.half.matrix + i * shape.stride + k))
            k += LANES
    for i in range(shape.size):
        slope += pulls[i] * b[i]
        bend += pulls[i] * image[i]
    rise = max((slope - paid) / (bend + paid), -0.5)
    for i in range(shape.size):
        b[i] -= rise * image[i]
        pulls[i] *= 1 + rise
    relaxation.half.rss += rise * (2 * slope - rise * bend)
    relaxation.price *= (1 + rise) ** 2


cdef inline void set_up(
    Relaxation* relaxation, const Half* inverse, Shape shape, double price
) noexcept nogil:
    """With no pulls, from the lower triangle of C."""
    cdef Shape lower = Shape(shape.size, shape.stride, False)
    cdef Py_ssize_t j
    for j in range(shape.size):
        read_row(inverse, lower, j, relaxation.half.matrix + j * shape.stride)
        relaxation.half.diagonal[j] = inverse.diagonal[j]
        relaxation.half.vector[j], relaxation.pulls[j] = inverse.vector[j], 0
    relaxation.half.rss, relaxation.price, relaxation.drift = inverse.rss, price, 0


cdef inline void decide(
    const Relaxation* old, Shape before, Py_ssize_t j, bint taken, Relaxation* new, Shape after,
    double* spare,
) noexcept nogil:
    """Include column j, which frees it of its pull, or exclude it. `new` may be `old`."""
    cdef Update update = pulled_to(old, j, 0) if taken else sweep_out(&old.half, j, 1)
    eliminate(&old.half, before, j, update, &new.half, after, spare)
    memmove(new.pulls, old.pulls, before.size * 8)
    new.pulls[j], new.drift = old.pulls[after.size], old.drift


cdef inline double variance_sum(const Half* half, Shape shape) noexcept nogil:
    cdef double total = 0
    cdef Py_ssize_t j
    for j in range(shape.size):
        total += half.diagonal[j]
    return total
