"""An incomplete Cholesky factor of the Hessian on the shortest sparse columns.

Short columns that share a row are what makes a sparse Hessian ill-conditioned, and their block is
nearly empty. Its factor, with the small entries dropped, more than halves the iterations of
conjugate gradients. It only steers, so it ignores centring and all but the diagonal of the loss's
Hessian.
"""

from libc.string cimport memset

from regpath._simd cimport simd

cdef double DROPPED = 0.1  # partial correlations below this: fewer entries against more iterations
cdef double SHIFT = 0.1  # share added to the diagonal; with less, steps overshoot the kinks
cdef double PAIRS = 0.2  # products that go into the block, for each entry of all the columns
cdef double EFFORT = 2  # the same for its elimination, which ends there however much fills in
cdef double FULLEST = 0.02  # share of the rows beyond which a column's centring would matter


cdef class IncompleteCholesky(Workspace):
    """M = (D + L) D^-1 (D + L)', for pivots D and a strict lower triangle L kept by columns."""

    def __init__(self, ColumnObjective objective):
        cdef Py_ssize_t size = objective.slots * objective.width + 1
        self.source, self.columns = objective, objective.columns
        self.cells, self.entries = Matrix(), Matrix()
        self.row_start = self.indices(objective.n_residuals)
        self.row_stop = self.indices(objective.n_residuals)
        self.column_start, self.latest = self.indices(size), self.indices(size)
        self.least, self.sums = self.doubles(size), self.doubles(size)
        self.marked, self.pattern = <char*>self.take(size), self.indices(size)

    cdef Stored* stored(self, Py_ssize_t coordinate, Py_ssize_t* first_row) noexcept nogil:
        """A coordinate's column, and where its class begins among the residuals."""
        first_row[0] = coordinate % self.source.width * self.columns.n
        return self.columns.stored + coordinate // self.source.width

    cdef int transpose(
        self, const Py_ssize_t* coordinates, Py_ssize_t count, const char* wanted, double pairs
    ) except -1 nogil:
        """Take leading coordinates until they meet in that many `pairs`; list them by rows."""
        cdef Py_ssize_t filled = 0, first, row, i, j
        cdef Stored* column
        memset(self.row_stop, 0, self.source.n_residuals * sizeof(Py_ssize_t))
        self.size = 0
        while self.size < count and pairs > 0:
            column = self.stored(coordinates[self.size], &first)
            if column.count > FULLEST * self.columns.n:
                break
            for i in range(column.count * wanted[self.size]):
                pairs -= self.row_stop[first + column.rows[i]]
                self.row_stop[first + column.rows[i]] += 1
            self.size += 1
        for row in range(self.source.n_residuals):
            self.row_start[row], filled = filled, filled + self.row_stop[row]
            self.row_stop[row] = self.row_start[row]
        cdef Cell* cells = <Cell*>self.cells.room(filled * sizeof(Cell), 0)
        for j in range(self.size):
            column = self.stored(coordinates[j], &first)
            for i in range(column.count * wanted[j]):
                row = first + column.rows[i]
                cells[self.row_stop[row]] = Cell(column.values[i] * column.factor, j)
                self.row_stop[row] += 1
        return 0

    cdef inline void add(self, Py_ssize_t row, double value) noexcept nogil:
        self.pattern[self.length] = row
        self.length += not self.marked[row]
        self.marked[row] = True
        self.sums[row] += value

    cdef void gather(self, Py_ssize_t coordinate) noexcept nogil:
        """Add the Hessian below the diagonal. In each of its rows, this column is next in turn."""
        cdef const Cell* cells = <Cell*>self.cells.data
        cdef Py_ssize_t first, row, i, c
        cdef Stored* column = self.stored(coordinate, &first)
        cdef double weight
        for i in range(column.count):
            row = first + column.rows[i]
            weight = cells[self.row_start[row]].value * self.source.loss.curvature[row]
            self.row_start[row] += 1
            for c in range(self.row_start[row], self.row_stop[row]):
                self.add(cells[c].column, self.source.scale * weight * cells[c].value)

    cdef void eliminate(self, Py_ssize_t j, const double* pivots) noexcept nogil:
        """Subtract the earlier columns that have an entry in row j."""
        cdef const Entry* entries = <Entry*>self.entries.data
        cdef Py_ssize_t link = self.latest[j], e, k
        cdef double weight
        while link >= 0:
            k = entries[link].column
            weight = entries[link].value / pivots[k]
            for e in range(self.column_start[k], self.column_start[k + 1]):
                if entries[e].row > j:
                    self.add(entries[e].row, -weight * entries[e].value)
            self.effort += self.column_start[k + 1] - self.column_start[k]
            link = entries[link].earlier

    cdef int keep(self, Py_ssize_t j, double* pivots) except -1 nogil:
        """Store the large sums as column j, under a pivot that leaves the later ones positive."""
        cdef Entry* entries = <Entry*>self.entries.room(
            (self.count + self.length) * sizeof(Entry), self.count * sizeof(Entry)
        )
        cdef double value, smallest = DROPPED * DROPPED * pivots[j]
        cdef Py_ssize_t row, e, i
        for i in range(self.length):
            row = self.pattern[i]
            value, self.sums[row], self.marked[row] = self.sums[row], 0, False
            entries[self.count] = Entry(value, row, j, self.latest[row])
            self.count += value * value > smallest * pivots[row]
        self.length = 0
        for e in range(self.column_start[j], self.count):
            row, value = entries[e].row, entries[e].value
            pivots[j] = max(pivots[j], value * value / (pivots[row] - 0.5 * self.least[row]))
        for e in range(self.column_start[j], self.count):
            row, value = entries[e].row, entries[e].value
            pivots[row] = max(pivots[row] - value * value / pivots[j], self.least[row])
            self.latest[row] = e
        return 0

    cdef int factor(
        self, const Py_ssize_t* coordinates, Py_ssize_t count, const char* wanted, double* pivots
    ) except -1 nogil:
        """Turn the Hessian's diagonal into `pivots`. Coordinates come shortest first."""
        cdef Py_ssize_t stored = 0, first, j
        for j in range(count):
            stored += self.stored(coordinates[j], &first).count
        self.transpose(coordinates, count, wanted, PAIRS * stored)
        for j in range(self.size):
            self.latest[j], self.least[j] = -1, SHIFT * pivots[j]
            pivots[j] += self.least[j]
        self.count, self.effort = 0, 0
        for j in range(self.size):
            self.column_start[j] = self.count
            if wanted[j] and self.effort < EFFORT * stored:
                self.gather(coordinates[j])
                self.eliminate(j, pivots)
                self.keep(j, pivots)
        return self.spend(self.effort)

    cdef void solve(self, const double* inverse, double* x, Py_ssize_t count) noexcept nogil:
        """x <- M^-1 x, where `inverse` is one over each pivot, or 0 to leave a coordinate out."""
        cdef const Entry* entries = <Entry*>self.entries.data
        cdef Entry entry
        cdef Py_ssize_t e
        for e in range(self.count):
            entry = entries[e]
            x[entry.row] -= entry.value * inverse[entry.column] * x[entry.column]
        simd.scale(inverse, x, x, count)
        for e in range(self.count - 1, -1, -1):
            entry = entries[e]
            x[entry.column] -= entry.value * inverse[entry.column] * x[entry.row]
