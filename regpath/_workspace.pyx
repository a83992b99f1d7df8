"""What every kernel needs: memory that frees itself, and a regular look for Ctrl-C."""

from cpython.mem cimport PyMem_RawCalloc, PyMem_RawFree
from libc.string cimport memcpy

import numpy as np

from regpath._memory import require_memory
from regpath._runtime import checkpoint

cdef enum:
    LINE = 64  # bytes in a cache line; a vector load that straddles two costs double
    LARGE = 1 << 28  # bytes from which memory is looked at before it is asked for

cdef double WORK_BETWEEN_CHECKS = 3e7  # arithmetic steps: some tens of milliseconds
cdef double GROWTH = 1.4  # spare memory against the number of copies


cdef inline void* aligned(void* address) noexcept nogil:
    return <char*>address + (LINE - <size_t>address % LINE) % LINE


cdef class Workspace:
    """Base of the kernels' state objects. Its zeroed vectors live as long as the object."""

    def __dealloc__(self):
        cdef void* block
        while self.blocks:
            block = self.blocks
            self.blocks = (<void**>block)[0]
            PyMem_RawFree(block)

    cdef void* take(self, Py_ssize_t size) except NULL nogil:
        cdef void** block
        if size >= LARGE:
            with gil:
                require_memory(size, "The solver's state")
        block = <void**>PyMem_RawCalloc(1, size + 2 * LINE)
        if not block:
            with gil:
                raise MemoryError(f"Could not allocate {size / 1e9:.1f} GB.")
        block[0] = self.blocks
        self.blocks = block
        return aligned(block + 1)

    cdef double* doubles(self, Py_ssize_t count) except NULL nogil:
        return <double*>self.take(count * sizeof(double))

    cdef Py_ssize_t* indices(self, Py_ssize_t count) except NULL nogil:
        return <Py_ssize_t*>self.take(count * sizeof(Py_ssize_t))

    cdef int spend(self, double work) except -1 nogil:
        """Count work done, and now and then let Python interrupt it."""
        self.work += work
        if self.work > WORK_BETWEEN_CHECKS:
            self.work = 0
            with gil:
                checkpoint()
        return 0


cdef class Matrix:
    """A column-major matrix that grows. NumPy allocates it, which brings huge pages."""

    cdef int reserve(self, Py_ssize_t rows, Py_ssize_t columns, Py_ssize_t keep) except -1 nogil:
        """Make room for rows x columns, preserving the first `keep` columns."""
        cdef double[::1] fresh
        cdef double* data
        cdef Py_ssize_t stride = self.stride, j
        if self.data and rows <= stride and columns <= self.capacity:
            return 0
        if rows > stride or not stride:
            # An odd number of cache lines, so that the entries of a row share no cache set.
            stride = 8 * (((rows + 7) // 8) | 1)
        if columns > self.capacity:
            columns = max(columns, <Py_ssize_t>(GROWTH * self.capacity))
        columns = max(columns, self.capacity)
        with gil:
            require_memory(8.0 * stride * columns, "The working set")
            fresh = np.empty(stride * columns + 8)
            data = <double*>aligned(&fresh[0])
            with nogil:
                for j in range(keep):
                    memcpy(data + j * stride, self.data + j * self.stride, self.stride * 8)
            self.storage, self.data, self.stride, self.capacity = fresh.base, data, stride, columns
        return 0

    cdef int reserve_square(self, Py_ssize_t size, Py_ssize_t keep) except -1 nogil:
        if size > self.capacity:
            size = max(size, <Py_ssize_t>(GROWTH * self.capacity), 32)
            self.reserve(size, size, keep)
        return 0

    cdef void* room(self, Py_ssize_t size, Py_ssize_t keep) except NULL nogil:
        """Use it as plain memory of `size` bytes, preserving the first `keep`."""
        self.reserve(LINE // 8, size // LINE + 1, (keep + LINE - 1) // LINE)
        return self.data
