"""Threads that wait inside compiled code for shares of a kernel's loops.

Such a loop lasts some tens of microseconds, which is no longer than a sleeping thread takes to
wake. So helpers poll, until they are dismissed or have long been idle. The leader does every share
that no helper has claimed, so one that is late or has no core only fails to help.

Share only loops over data that stays unchanged. A Cholesky factor that passes between the caches of
two chiplets is slower than on one core.
"""

from cpython.pythread cimport (
    NOWAIT_LOCK,
    PyThread_acquire_lock,
    PyThread_allocate_lock,
    PyThread_free_lock,
    PyThread_release_lock,
    PyThread_type_lock,
)
from cpython.ref cimport Py_DECREF, Py_INCREF

from regpath._simd cimport simd

cdef extern from "pythread.h" nogil:
    ctypedef struct Py_tss_t
    Py_tss_t* PyThread_tss_alloc()
    int PyThread_tss_create(Py_tss_t* key)
    int PyThread_tss_set(Py_tss_t* key, void* value)
    void* PyThread_tss_get(Py_tss_t* key)

cdef extern from * nogil:
    """
    #ifdef _WIN32
      __declspec(dllimport) int __stdcall SwitchToThread(void);
      #define give_way SwitchToThread
    #else
      #include <sched.h>
      #define give_way sched_yield
    #endif
    """
    void give_way()

cdef enum:
    VECTOR = 8  # shares of a product begin on whole vectors, so that its sums keep their order
    PATIENCE = 20000  # polls, some ten milliseconds, after which an idle helper leaves

cdef double LEAST_SHARE = 1.5e4  # multiplications that repay handing them over

cdef Py_tss_t* leading = PyThread_tss_alloc()  # the team that a thread leads, if any
PyThread_tss_create(leading)


cdef class Team:
    """One loop at a time, which the leader shares with the threads that are in `serve`."""

    cdef PyThread_type_lock lock
    cdef Task task
    cdef void* job
    cdef Py_ssize_t helpers, length, step
    cdef volatile Py_ssize_t unclaimed, unfinished  # changed under the lock, and polled without
    cdef volatile bint dismissed

    def __cinit__(self):
        self.lock = PyThread_allocate_lock()

    def __dealloc__(self):
        PyThread_free_lock(self.lock)

    def serve(self):
        cdef Py_ssize_t idle = 0
        with nogil:
            while idle < PATIENCE and not self.dismissed:
                idle = 0 if self.unclaimed else idle + 1
                self.work()
                give_way()
        self.helpers -= 1

    cdef void acquire(self) noexcept nogil:
        while not PyThread_acquire_lock(self.lock, NOWAIT_LOCK):
            give_way()

    cdef void work(self) noexcept nogil:
        cdef Py_ssize_t start
        while self.unclaimed:
            self.acquire()
            start = (self.unclaimed - 1) * self.step
            self.unclaimed -= start >= 0
            PyThread_release_lock(self.lock)
            if start >= 0:
                self.task(self.job, start, min(start + self.step, self.length))
                self.acquire()
                self.unfinished -= 1
                PyThread_release_lock(self.lock)

    cdef void lead(self, Task task, void* job, Py_ssize_t length, Py_ssize_t step) noexcept nogil:
        self.acquire()
        self.task, self.job, self.length, self.step = task, job, length, step
        self.unclaimed = self.unfinished = (length - 1) // step + 1
        PyThread_release_lock(self.lock)
        self.work()
        while self.unfinished:
            give_way()
        self.acquire()  # which makes the helpers' results visible here
        PyThread_release_lock(self.lock)


def recruit(Py_ssize_t size, submit):
    """Lead a team of at least that size, whose helpers `submit` hands to a pool of threads."""
    cdef void* led = PyThread_tss_get(leading)
    cdef Team team = <Team>led if led else Team()
    if not led:
        Py_INCREF(team)  # the thread's own reference
        PyThread_tss_set(leading, <void*>team)
    while team.helpers < size - 1:
        team.helpers += 1
        submit(team.serve)


def dismiss():
    """Send away the team that this thread leads, if any."""
    cdef void* led = PyThread_tss_get(leading)
    if led:
        PyThread_tss_set(leading, NULL)
        (<Team>led).dismissed = True
        Py_DECREF(<Team>led)


cdef void share(
    Task task, void* job, Py_ssize_t length, Py_ssize_t unit, double work
) noexcept nogil:
    """Run `task` on ranges of whole units that make up [0, length), which take that `work`."""
    cdef Py_ssize_t parts
    cdef void* team = PyThread_tss_get(leading) if work >= 2 * LEAST_SHARE else NULL
    if team and length > unit and not (<Team>team).unfinished:
        parts = <Py_ssize_t>min((<Team>team).helpers + 1, work / LEAST_SHARE)
        (<Team>team).lead(task, job, length, ((length - 1) // (parts * unit) + 1) * unit)
    else:
        task(job, 0, length)


cdef struct Product:
    Picked a
    const double* y
    Py_ssize_t stride, vectors
    double* out
    Py_ssize_t out_stride


cdef void combine_rows(void* job, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
    cdef Product product = (<Product*>job)[0]
    product.a.base, product.a.rows = product.a.base + start, stop - start
    simd.combine(product.a, product.y, product.out + start)


cdef void combine(Picked a, const double* weights, double* out) noexcept nogil:
    """`simd.combine`, shared by rows."""
    cdef Product product = Product(a, weights, 0, 1, out, 0)
    share(combine_rows, &product, a.rows, VECTOR, <double>a.rows * a.count)


cdef void project_columns(void* job, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
    cdef Product product = (<Product*>job)[0]
    product.a.index, product.a.count = product.a.index + start, stop - start
    simd.project(product.a, product.y, product.stride, product.vectors, product.out + start,
                 product.out_stride)


cdef void project(
    Picked a, const double* y, Py_ssize_t stride, Py_ssize_t vectors, double* out,
    Py_ssize_t out_stride,
) noexcept nogil:
    """`simd.project`, shared by columns."""
    cdef Product product = Product(a, y, stride, vectors, out, out_stride)
    share(project_columns, &product, a.count, VECTOR, <double>a.rows * a.count * (1 + vectors // 4))
