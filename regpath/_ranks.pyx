"""Count ordered pairs in O(n log n), with a Fenwick tree over ranks."""

from libc.math cimport NAN

import numpy as np


cdef inline double below(const double[::1] tree, Py_ssize_t rank) noexcept nogil:
    cdef double weight = 0
    while rank:
        weight += tree[rank]
        rank &= rank - 1
    return weight


def concordant(
    const Py_ssize_t[::1] rows, const Py_ssize_t[::1] actions, const Py_ssize_t[::1] ranks,
    const double[::1] weights,
):
    """Rows join a set (action 1), leave it (-1), or are compared with its members (0).

    Returns the weighted share of comparisons that the compared row wins, ties counting half.
    """
    cdef Py_ssize_t n = ranks.shape[0], i, node, rank
    cdef double[::1] tree = np.zeros(n + 1)
    cdef double wins = 0, pairs = 0, weight
    with nogil:
        for i in range(rows.shape[0]):
            rank, weight = ranks[rows[i]], weights[rows[i]]
            if actions[i]:
                node = rank + 1
                while node <= n:
                    tree[node] += actions[i] * weight
                    node += node & -node
            else:
                wins += weight * (below(tree, rank) + below(tree, rank + 1)) / 2
                pairs += weight * below(tree, n)
    return wins / pairs if pairs > 1e-12 * np.max(weights) ** 2 else NAN
