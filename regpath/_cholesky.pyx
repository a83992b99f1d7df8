"""A Cholesky factor that follows a changing set of columns."""

from libc.math cimport sqrt
from libc.string cimport memmove, memset

from regpath._blas cimport add_gram
from regpath._simd cimport simd

cdef enum:
    PANEL = 64  # columns appended or deleted in one pass over the factor

# A column is dependent when less than this share of its squared norm is new.
cdef double DEPENDENT = 1e-10
# A column that is forced in keeps at least this share, which is just above rounding error.
cdef double SMALLEST_PIVOT = 1e-14


cdef class Cholesky(Workspace):
    """L L' = M[members, members] + diag(shift[members]) for a symmetric matrix M."""

    def __init__(self, Py_ssize_t items):
        self.lower, self.panel = Matrix(), Matrix()
        self.members = self.indices(items)
        self.row = self.indices(items)
        self.shift = self.doubles(items)

    cdef void truncate(self, Py_ssize_t size) noexcept nogil:
        while self.size > size:
            self.size -= 1
            self.row[self.members[self.size]] = 0

    cdef void rename(self, Py_ssize_t old, Py_ssize_t new) noexcept nogil:
        """Follow an item that has moved within M."""
        self.row[new], self.shift[new] = self.row[old], self.shift[old]
        self.row[old] = 0
        if self.row[new]:
            self.members[self.row[new] - 1] = new

    cdef int append(
        self, const double* matrix, Py_ssize_t stride, const Py_ssize_t* items, Py_ssize_t count,
        bint force,
    ) except -1 nogil:
        """Add items. One that depends on the members is left out or, with `force`, shifted."""
        cdef Py_ssize_t done = 0
        while done < count:
            self.append_panel(matrix, stride, items + done, min(count - done, <int>PANEL), force)
            done += PANEL
        return 0

    cdef int append_panel(
        self, const double* matrix, Py_ssize_t stride, const Py_ssize_t* items, Py_ssize_t count,
        bint force,
    ) except -1 nogil:
        cdef Py_ssize_t size = self.size, kept = 0, a, b, i
        cdef Py_ssize_t taken[PANEL]
        cdef double diagonal, pivot
        cdef double* column
        self.lower.reserve_square(size + count, size)
        self.panel.reserve(self.lower.capacity, count + 3, 0)
        cdef double* lower = self.lower.data
        cdef double* top = self.panel.data
        cdef double* corner = top + size
        cdef Py_ssize_t ld = self.lower.stride, step = self.panel.stride

        # The panel holds L^-1 M[members, items] above the Schur complement of the items.
        for a in range(count):
            for i in range(size):
                top[a * step + i] = matrix[items[a] * stride + self.members[i]]
        if count > 1:
            memset(top + count * step, 0, (PANEL - count) % 4 * step * 8)
            simd.forward_many(lower, ld, size, top, step, count)
        else:
            simd.forward(lower, ld, size, top)
        for a in range(count):
            for b in range(a, count):
                corner[a * step + b] = matrix[items[a] * stride + items[b]]
        if count >= 6 and size >= 48:  # below this, BLAS spends its time packing
            add_gram(-1, top, size, count, step, False, corner, step)
        else:
            for a in range(count):
                for b in range(a + 1):
                    corner[b * step + a] -= simd.dot(top + a * step, top + b * step, size)

        for a in range(count):
            column = corner + a * step
            diagonal = max(matrix[items[a] * (stride + 1)] + self.shift[items[a]], 1e-100)
            pivot = column[a] + self.shift[items[a]]
            if not force and not pivot > DEPENDENT * diagonal:
                continue
            if not pivot > SMALLEST_PIVOT * diagonal:
                self.shift[items[a]] += SMALLEST_PIVOT * diagonal - pivot
                pivot = SMALLEST_PIVOT * diagonal
            column[a] = sqrt(pivot)
            pivot = 1 / column[a]
            for b in range(a + 1, count):
                column[b] *= pivot
            for b in range(a + 1, count):
                simd.axpy(-column[b], column + b, corner + b * step + b, count - b)
            taken[kept] = a
            kept += 1

        for i in range(size):
            for a in range(kept):
                lower[i * ld + size + a] = top[taken[a] * step + i]
        for a in range(kept):
            for b in range(a, kept):
                lower[(size + a) * ld + size + b] = corner[taken[a] * step + taken[b]]
            self.members[size + a] = items[taken[a]]
            self.row[items[taken[a]]] = size + a + 1
        self.size += kept
        return self.spend(0.1 * size * size * count)

    cdef int retain(self, const char* wanted) except -1 nogil:
        """Delete the members that are not wanted, the last ones first."""
        cdef Py_ssize_t rows[PANEL]
        cdef Py_ssize_t free = PANEL, i
        for i in range(self.size - 1, -1, -1):
            if not wanted[self.members[i]]:
                free -= 1
                rows[free] = i
            if free < PANEL and not (free and i):
                self.delete_rows(rows + free, PANEL - free)
                free = PANEL
        return 0

    cdef int delete_rows(self, const Py_ssize_t* rows, Py_ssize_t count) except -1 nogil:
        """Close the gaps, and rotate each deleted column into the columns after it."""
        cdef Py_ssize_t old = self.size, size = old - count, passed = 0, j, k, t, start, stop
        cdef Py_ssize_t ld = self.lower.stride
        cdef double* target
        cdef double* spill
        cdef double radius
        cdef bint deleted
        self.panel.reserve(self.lower.capacity, count, 0)
        for j in range(old):
            deleted = passed < count and rows[passed] == j
            if deleted:
                target = self.panel.data + passed * self.panel.stride
                self.row[self.members[j]] = 0
                passed += 1
            else:
                target = self.lower.data + (j - passed) * ld
            start = j + deleted
            for t in range(passed, count + 1):
                stop = rows[t] if t < count else old
                if t and stop > start:
                    memmove(target + start - t, self.lower.data + j * ld + start,
                            (stop - start) * 8)
                start = stop + 1
            if deleted:
                continue
            k = j - passed
            self.members[k] = self.members[j]
            self.row[self.members[k]] = k + 1
            for t in range(passed):
                spill = self.panel.data + t * self.panel.stride
                radius = sqrt(target[k] * target[k] + spill[k] * spill[k])
                simd.rotate(target[k] / radius, spill[k] / radius, target + k, spill + k, size - k)
        self.size = size
        return self.spend(0.1 * size * size * count)

    cdef void solve(self, double* x) noexcept nogil:
        """x <- (L L')^-1 x, in the order of `members`."""
        simd.forward(self.lower.data, self.lower.stride, self.size, x)
        simd.backward(self.lower.data, self.lower.stride, self.size, x)
