"""Every use of Numba's private API. After an upgrade, run tests/kernels/test_numba_internals.py."""

import pickle
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any
from zlib import crc32

import numba
from numba.core import serialize
from numba.core.caching import CompileResultCacheImpl, FunctionCache, UserProvidedCacheLocator
from numba.core.cgutils import get_or_insert_function, unpack_tuple
from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.compiler_lock import global_compiler_lock
from numba.core.compiler_machinery import register_pass
from numba.core.lowering import Lower
from numba.core.typed_passes import NativeLowering
from numba.core.types import unliteral
from numba.core.typing.templates import AttributeTemplate, infer_getattr

from studio.kernels.cache_key import module_folder

__all__ = [
    "AttributeTemplate",
    "cache_on_disk",
    "dispatcher",
    "get_or_insert_function",
    "ignore_constants",
    "infer_getattr",
    "unpack_tuple",
]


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


@contextmanager
def _configured(**settings: object) -> Iterator[None]:
    """Numba's settings are global, and the user's own compiled code must keep theirs."""
    with global_compiler_lock:
        theirs = {name: getattr(numba.config, name) for name in settings}
        vars(numba.config).update(settings)
        try:
            yield
        finally:
            vars(numba.config).update(theirs)


def dispatcher(function: Callable[..., Any], **settings: Any) -> Any:
    """`numba.njit`, for a function that never allocates and so needs no reference counting.

    Vectors exist only in compiled code, so NUMBA_DISABLE_JIT does not apply to it.
    """
    with _configured(DISABLE_JIT=False):
        compiled = numba.njit(function, _nrt=False, pipeline_class=_Compiler, **settings)
    compiled.compile = _configured(DISABLE_JIT=False)(compiled.compile)
    return compiled


def cache_on_disk(compiled: Any) -> None:
    with _configured(CACHE_LOCATOR_CLASSES=""):
        compiled._cache = _ForgivingCache(compiled.py_func)


def ignore_constants(compiled: Any) -> None:
    """Numba would compile a function once more for each constant that a caller passes."""
    template = compiled.get_call_template
    compiled.get_call_template = lambda kinds, named: template([*map(unliteral, kinds)], named)
