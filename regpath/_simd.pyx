"""Choose the widest instruction set that this processor runs."""

from cpython.pycapsule cimport PyCapsule_GetPointer

from importlib import import_module

cdef extern from *:
    """
    #if defined(__x86_64__) && defined(__GNUC__) && !defined(_MSC_VER)
      #define HAS(feature) __builtin_cpu_supports(feature)
    #else
      #define HAS(feature) 0
    #endif
    #define HAS_AVX2 (HAS("avx2") && HAS("fma"))
    #define HAS_AVX512 (HAS("avx512f") && HAS("avx512bw") && HAS("avx512dq") && HAS("avx512vl"))
    """
    const bint HAS_AVX2, HAS_AVX512

LEVELS = ("baseline",) + ("avx2",) * HAS_AVX2 + ("avx512",) * HAS_AVX512
WIDEST = LEVELS[len(LEVELS) - 1]


def vectorised(name, level=WIDEST):
    """The build of a module for one instruction set, by default the widest."""
    return import_module(f"regpath.{name}_{level}")


def use(level):
    """Point the shared loops at one instruction set."""
    global simd
    simd = (<Loops*>PyCapsule_GetPointer(vectorised("_loops", level).table, NULL))[0]


use(WIDEST)
