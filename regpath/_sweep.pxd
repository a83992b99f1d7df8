# A least-squares node's two halves of a sweep, and their updates. Inlined into each build of _bnb.

from regpath._vector cimport LANES, load, store


cdef struct Half:
    # A symmetric matrix over the free columns, a vector, and the residual sum of squares.
    double* matrix
    double* diagonal
    double* vector
    double rss


cdef struct Shape:
    Py_ssize_t size, stride
    bint full  # whether the upper triangle is kept too


cdef struct Update:
    # Along a row r of a half: matrix -= weight r r', vector -= step r and rss += change.
    double weight, step, change


cdef inline Py_ssize_t padded(Py_ssize_t count) noexcept nogil:
    return (count + 7) & ~7


cdef inline void read_row(const Half* half, Shape shape, Py_ssize_t j, double* out) noexcept nogil:
    cdef Py_ssize_t i = 0
    while i < (shape.size if shape.full else j + 1):
        store(out + i, load(half.matrix + j * shape.stride + i))
        i += LANES
    for i in range(shape.size if shape.full else j + 1, shape.size):
        out[i] = half.matrix[i * shape.stride + j]


cdef inline void write_row(Half* half, Shape shape, Py_ssize_t j, const double* row) noexcept nogil:
    cdef Py_ssize_t i = 0
    while i < (shape.size if shape.full else j):
        store(half.matrix + j * shape.stride + i, load(row + i))
        i += LANES
    for i in range(0 if shape.full else j, shape.size):
        half.matrix[i * shape.stride + j] = row[i]


cdef inline Update sweep_out(const Half* half, Py_ssize_t j, double sign) noexcept nogil:
    """Regress column j out of the others, which moves rss by sign * its gain."""
    cdef double inverse = 1 / half.diagonal[j], step = half.vector[j] * inverse
    return Update(inverse, step, sign * step * half.vector[j])


cdef inline void subtract_outer(
    const Half* old, Shape before, const double* row, Update update, Half* new, Shape after
) noexcept nogil:
    """Update the first `after.size` rows of the matrix, and the vectors; `new` may be `old`."""
    cdef double* target
    cdef const double* source
    cdef double weight
    cdef Py_ssize_t i, k
    new.rss = old.rss + update.change
    for i in range(after.size):
        source, target = old.matrix + i * before.stride, new.matrix + i * after.stride
        weight, k = row[i] * update.weight, 0
        while k < (after.size if after.full else i + 1):
            store(target + k, load(source + k) - weight * load(row + k))
            k += LANES
    k = 0
    while k < before.size:
        store(new.vector + k, load(old.vector + k) - update.step * load(row + k))
        store(new.diagonal + k,
              load(old.diagonal + k) - update.weight * load(row + k) * load(row + k))
        k += LANES


cdef inline void eliminate(
    const Half* old, Shape before, Py_ssize_t j, Update update, Half* new, Shape after,
    double* spare,
) noexcept nogil:
    """Update along row j and remove it. The last takes its place; `new` may be `old`."""
    cdef Py_ssize_t last = after.size, k = 0
    cdef double* pivot = spare
    cdef double* moved = spare + padded(before.size)
    cdef double weight
    read_row(old, before, last, moved)
    if update.weight or new != old:
        read_row(old, before, j if update.weight else last, pivot)
        subtract_outer(old, before, pivot, update, new, after)
        weight = pivot[last] * update.weight
        while k <= last:
            store(moved + k, load(moved + k) - weight * load(pivot + k))
            k += LANES
    if j < last:
        moved[j] = new.diagonal[j] = new.diagonal[last]
        new.vector[j] = new.vector[last]
        write_row(new, after, j, moved)


cdef inline Py_ssize_t count_below(const double* x, Py_ssize_t n, double limit) noexcept nogil:
    """Over whole vectors: the caller fills x up to padded(n) with infinity."""
    cdef Py_ssize_t count = 0, i
    for i in range(padded(n)):
        count += x[i] < limit
    return count
