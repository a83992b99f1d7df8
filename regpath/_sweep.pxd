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


cdef inline void eliminate(
    const Half* old, Shape before, Py_ssize_t j, double sign, Half* new, Shape after, double* spare
) noexcept nogil:
    """Remove column j, whose place the last one takes; `new` may be `old`.

    With a `sign`, j is regressed out of the others, and rss moves by sign * its gain.
    """
    cdef Py_ssize_t last = after.size, i, k
    cdef double* pivot = spare
    cdef double* moved = spare + padded(before.size)
    cdef double* target
    cdef const double* source
    cdef double inverse = 1 / old.diagonal[j] if sign else 0.0, weight
    cdef double coefficient = old.vector[j] * inverse
    new.rss = old.rss + sign * coefficient * old.vector[j]
    read_row(old, before, last, moved)
    if sign or new != old:
        read_row(old, before, j if sign else last, pivot)
        for i in range(last):
            source, target = old.matrix + i * before.stride, new.matrix + i * after.stride
            weight, k = pivot[i] * inverse, 0
            while k < (last if after.full else i + 1):
                store(target + k, load(source + k) - weight * load(pivot + k))
                k += LANES
        weight, k = pivot[last] * inverse, 0
        while k <= last:
            store(moved + k, load(moved + k) - weight * load(pivot + k))
            store(new.vector + k, load(old.vector + k) - coefficient * load(pivot + k))
            store(new.diagonal + k,
                  load(old.diagonal + k) - inverse * load(pivot + k) * load(pivot + k))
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
