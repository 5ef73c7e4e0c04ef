"""How functions are compiled and cached."""

import pickle
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from zlib import crc32

import numba
from numba.core import serialize
from numba.core.caching import CompileResultCacheImpl, FunctionCache, UserProvidedCacheLocator
from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.compiler_machinery import register_pass
from numba.core.lowering import Lower
from numba.core.typed_passes import NativeLowering
from numba.core.types import unliteral

from studio.kernels.cache_key import module_folder, processor_features

HAS_AVX512 = "+avx512f" in processor_features()


class _AlignedStack(Lower):
    """Otherwise vectors that spill from the registers straddle cache lines, by luck of launch."""

    def pre_lower(self) -> None:
        super().pre_lower()
        self.function.attributes.add("nounwind")  # llvmlite omits alignstack from an empty set.
        self.function.attributes.alignstack = 64


@register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(NativeLowering):
    _name = "aligned_lowering"
    lowering_class = _AlignedStack


class _Compiler(CompilerBase):
    def define_pipelines(self) -> list[Any]:
        line = DefaultPassBuilder.define_nopython_pipeline(self.state)
        line.passes = [(_Lowering if p is NativeLowering else p, note) for p, note in line.passes]
        line.finalize()
        return [line]


_SETTINGS = {
    "error_model": "numpy",
    "_nrt": False,  # Kernels never allocate, so they need no reference counting of arrays.
    "no_cfunc_wrapper": True,
    "pipeline_class": _Compiler,
}


class _Locator(UserProvidedCacheLocator):
    def __init__(self, function: Any, file: str) -> None:
        self._py_file, self._lineno = file, function.__code__.co_firstlineno
        self._cache_path = str(module_folder(function.__module__))

    @classmethod
    def from_function(cls, function: Any, file: str) -> _Locator:
        return cls(function, file)


class _CheckedCode(CompileResultCacheImpl):
    """Machine code is stored with a checksum, because damaged code would crash the process."""

    _locator_classes = (_Locator,)

    def reduce(self, result: Any) -> tuple[int, bytes]:
        content = serialize.dumps(super().reduce(result))
        return crc32(content), content

    def rebuild(self, target_context: Any, payload: tuple[int, bytes]) -> Any:
        checksum, content = payload
        if checksum != crc32(content):
            raise ValueError("damaged machine code")
        return super().rebuild(target_context, pickle.loads(content))


class _ForgivingCache(FunctionCache):
    """A damaged or unwritable cache costs a compile, never a failure."""

    _impl_class = _CheckedCode

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            # Numba would first import all of its compiler, which takes a third of a second.
            return self._load_overload(sig, target_context)
        except Exception:  # Unpickling a damaged file can raise nearly anything.
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):
            super().save_overload(sig, data)


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile a function that Python calls. It is cached on disk and runs without the GIL."""
    compiled = numba.njit(nogil=True, **_SETTINGS)(function)
    theirs, numba.config.CACHE_LOCATOR_CLASSES = numba.config.CACHE_LOCATOR_CLASSES, ""
    compiled._cache = _ForgivingCache(function)
    numba.config.CACHE_LOCATOR_CLASSES = theirs
    return compiled


def routine[F: Callable[..., Any]](function: F, **settings: Any) -> F:
    """Compile a function that only compiled code calls."""
    compiled = numba.njit(no_cpython_wrapper=True, **_SETTINGS, **settings)(function)
    # Numba would compile it once more for each constant that a caller passes.
    template = compiled.get_call_template
    compiled.get_call_template = lambda kinds, named: template([*map(unliteral, kinds)], named)
    return compiled


def inline[F: Callable[..., Any]](function: F) -> F:
    """Compile a small function into each of its compiled callers."""
    return routine(function, forceinline=True)


def finite[F: Callable[..., Any]](function: F) -> F:
    """`inline`, for arithmetic that never meets NaN or infinity, so products with 0 fold away."""
    return routine(function, forceinline=True, fastmath={"nnan", "ninf", "nsz", "contract"})
