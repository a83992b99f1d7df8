"""Columns of a map or a Dask array, which Python brings into memory as a kernel needs them."""

from libc.math cimport NAN

from regpath._columns cimport Columns, Rows
from regpath._objective cimport ColumnObjective

import numpy as np


cdef class PagedColumns(Columns):
    """The columns that a `Pager` holds or, when a product needs more than that, reads.

    These products cannot raise. After a `failure` they give NaN, until the objective raises it.
    """

    cdef readonly object pager
    cdef object failure
    cdef Columns held
    cdef const Py_ssize_t[::1] places
    cdef Py_ssize_t* found
    cdef bint passing  # through a Hessian of more columns than can be held

    def __init__(self, pager):
        self.pager, self.held, self.places = pager, pager.held, pager.places
        self.n, self.found = self.held.n, self.indices(len(pager.places) + 1)

    cdef bint find(self, const Py_ssize_t* slots, Py_ssize_t count) noexcept nogil:
        """Whether these slots are held, or now can be. If so, `found` lists their places."""
        cdef Py_ssize_t i
        for i in range(count):
            if self.places[slots[i]] < 0:
                with gil:
                    if self.ask("hold", slots, count, ()) is not True:
                        return False
                break
        for i in range(count):
            self.found[i] = self.places[slots[i]]
        return True

    cdef object ask(self, str method, const Py_ssize_t* slots, Py_ssize_t count, tuple arguments):
        try:
            if self.failure is None:
                listed = np.asarray(<Py_ssize_t[:count]><Py_ssize_t*>slots)
                return getattr(self.pager, method)(listed, *arguments)
        except BaseException as failure:
            self.failure = failure
        return NAN

    cdef int check(self) except -1 nogil:
        if self.failure is not None:
            with gil:
                failure, self.failure = self.failure, None
                raise failure
        return 0

    cdef void combine(
        self, const Py_ssize_t* slots, Py_ssize_t count, Rows rows, const double* weights,
        double* out,
    ) noexcept nogil:
        if self.find(slots, count):
            self.held.combine(self.found, count, rows, weights, out)
            return
        with gil:
            sums = view(out, 1, self.n, self.n)
            sums += self.ask("combine", slots, count, (view(weights, 1, count, count)[0],))

    cdef void project(
        self, const Py_ssize_t* slots, Py_ssize_t count, Rows rows, const double* v,
        Py_ssize_t stride, Py_ssize_t vectors, double* out, Py_ssize_t out_stride,
    ) noexcept nogil:
        if not (self.passing and count) and self.find(slots, count):
            self.held.project(self.found, count, rows, v, stride, vectors, out, out_stride)
            return
        with gil:
            sums = view(out, vectors, count, out_stride)
            sums += self.ask("project", slots, count, (view(v, vectors, self.n, stride),))

    cdef void squares(
        self, const Py_ssize_t* slots, Py_ssize_t count, const double* weights, double* out
    ) noexcept nogil:
        if self.find(slots, count):
            self.held.squares(self.found, count, weights, out)
            return
        with gil:
            view(out, 1, count, count)[:] = self.ask(
                "squares", slots, count, (view(weights, 1, self.n, self.n)[0],)
            )


cdef object view(const double* data, Py_ssize_t rows, Py_ssize_t columns, Py_ssize_t stride):
    return np.asarray(<double[:rows, :stride]><double*>data)[:, :columns]


cdef class PagedObjective(ColumnObjective):
    """A loss of `PagedColumns`."""

    cdef double evaluate(
        self, const double* b, const Py_ssize_t* live, Py_ssize_t count, double* gradient
    ) except? -1 nogil:
        cdef double value = ColumnObjective.evaluate(self, b, live, count, gradient)
        (<PagedColumns>self.columns).check()
        return value

    cdef int hessian(
        self, const Py_ssize_t* coordinates, Py_ssize_t first, Py_ssize_t count, double* out,
        Py_ssize_t stride,
    ) except -1 nogil:
        self.group(coordinates, count)  # to ask for the columns together, not one by one
        cdef bint held = (<PagedColumns>self.columns).find(self.classes.slots, self.classes.count)
        (<PagedColumns>self.columns).passing = not held
        ColumnObjective.hessian(self, coordinates, first, count, out, stride)
        (<PagedColumns>self.columns).passing = False
        return (<PagedColumns>self.columns).check()
