from regpath._vector cimport Loops

cdef Loops simd
