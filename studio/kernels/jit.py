"""How functions are compiled and cached."""

from collections.abc import Callable
from typing import Any

from studio.kernels.cache_key import processor_features
from studio.kernels.numba_internals import cache_on_disk, dispatcher, ignore_constants

HAS_AVX512 = "+avx512f" in processor_features()

_SETTINGS = {"error_model": "numpy", "no_cfunc_wrapper": True}


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile a function that Python or other kernels call. It is cached, and frees the GIL."""
    compiled = dispatcher(function, nogil=True, **_SETTINGS)
    cache_on_disk(compiled)
    return compiled


def routine[F: Callable[..., Any]](function: F, **settings: Any) -> F:
    """Compile a function that only compiled code calls, as part of each kernel above it."""
    compiled = dispatcher(function, no_cpython_wrapper=True, **_SETTINGS, **settings)
    ignore_constants(compiled)
    return compiled


def inline[F: Callable[..., Any]](function: F) -> F:
    """Compile a small function into each of its compiled callers."""
    return routine(function, forceinline=True)


def finite[F: Callable[..., Any]](function: F) -> F:
    """`inline`, for arithmetic that never meets NaN or infinity, so products with 0 fold away."""
    return routine(function, forceinline=True, fastmath={"nnan", "ninf", "nsz", "contract"})
