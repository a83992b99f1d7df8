# The widest vector of doubles that this compilation targets, and the table of loops built on it.
# Sums over `vec` run in a fixed order, so they vectorise under strict floating point.

cdef extern from * nogil:
    """
    #if defined(__AVX512F__)
      #define LANES 8
    #elif defined(__AVX2__)
      #define LANES 4
    #elif defined(__GNUC__)
      #define LANES 2
    #else
      #define LANES 1
    #endif
    #define GROUP (LANES == 4 ? 3 : 4)
    #if LANES > 1
      typedef double vec __attribute__((vector_size(8 * LANES), aligned(8), may_alias));
      #define ZERO ((vec){0})
    #else
      typedef double vec;
      #define ZERO 0.0
    #endif
    #if defined(__GNUC__)
      #define prefetch(address) __builtin_prefetch(address, 0, 2)
    #else
      #define prefetch(address)
    #endif
    #define load(address) (*(const vec*)(address))
    #define store(address, value) (*(vec*)(address) = (value))
    """
    ctypedef double vec
    enum: LANES
    enum: GROUP  # vectors that meet four columns at once: as many as the registers hold
    const vec ZERO
    void prefetch(const void* address)
    vec load(const double* address)
    void store(double* address, vec value)


cdef inline double total(vec v) noexcept nogil:
    cdef double lanes[8]
    store(lanes, v)
    if LANES == 8:
        return (((lanes[0] + lanes[4]) + (lanes[2] + lanes[6]))
                + ((lanes[1] + lanes[5]) + (lanes[3] + lanes[7])))
    if LANES == 4:
        return (lanes[0] + lanes[2]) + (lanes[1] + lanes[3])
    return lanes[0] + lanes[1] if LANES == 2 else lanes[0]


cdef struct Picked:
    # `count` columns of a column-major matrix; the i-th starts at base + index[i] * stride.
    const double* base
    Py_ssize_t stride
    const Py_ssize_t* index
    Py_ssize_t count
    Py_ssize_t rows


cdef struct Loops:
    double (*dot)(const double*, const double*, Py_ssize_t) noexcept nogil
    void (*axpy)(double, const double*, double*, Py_ssize_t) noexcept nogil
    void (*scale)(const double*, const double*, double*, Py_ssize_t) noexcept nogil
    void (*rotate)(double, double, double*, double*, Py_ssize_t) noexcept nogil
    void (*combine)(Picked, const double*, double*) noexcept nogil
    void (*project)(
        Picked, const double*, Py_ssize_t, Py_ssize_t, double*, Py_ssize_t
    ) noexcept nogil
    void (*forward)(const double*, Py_ssize_t, Py_ssize_t, double*) noexcept nogil
    void (*forward_many)(
        const double*, Py_ssize_t, Py_ssize_t, double*, Py_ssize_t, Py_ssize_t
    ) noexcept nogil
    void (*backward)(const double*, Py_ssize_t, Py_ssize_t, double*) noexcept nogil
    void (*exp)(const double*, double*, Py_ssize_t) noexcept nogil
    void (*log)(const double*, double*, Py_ssize_t) noexcept nogil
    void (*logistic)(const double*, double*, double*, Py_ssize_t) noexcept nogil
