"""How functions are compiled, and where the compiled code is kept."""

import hashlib
import pickle
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar
from zlib import crc32

import numba
from numba.core import serialize
from numba.core.caching import CompileResultCacheImpl, FunctionCache

from studio.files import cache_folder

F = TypeVar("F", bound=Callable[..., Any])

# Kernels never allocate, so they go without Numba's reference counting of arrays.
_SETTINGS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_SOURCES = ("task.py", "kernels/*.py", "sim/fast/*.py", "trainers/*.py")


@cache
def compiled_folder() -> Path:
    """Keyed on every compiled source, because Numba misses changes to a callee in another file."""
    package = Path(__file__).parent.parent
    digest = hashlib.sha256(f"{numba.__version__} {package}".encode())
    for pattern in _SOURCES:
        for source in sorted(package.glob(pattern)):
            digest.update(source.read_bytes())
    return cache_folder() / "compiled" / digest.hexdigest()[:16]


class _CheckedCode(CompileResultCacheImpl):
    """Machine code is stored with a checksum, because damaged code would crash the process."""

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


def kernel(function: F) -> F:
    """Compile a function that Python calls. It is cached on disk and runs without the GIL."""
    compiled = numba.njit(nogil=True, **_SETTINGS)(function)
    theirs = numba.config.CACHE_DIR, numba.config.CACHE_LOCATOR_CLASSES
    numba.config.CACHE_DIR = str(compiled_folder())
    numba.config.CACHE_LOCATOR_CLASSES = "UserProvidedCacheLocator"
    with suppress(RuntimeError):  # Raised when the folder cannot be made.
        compiled._cache = _ForgivingCache(function)
    numba.config.CACHE_DIR, numba.config.CACHE_LOCATOR_CLASSES = theirs
    return compiled


def routine(function: F) -> F:
    """Compile a function that only compiled code calls."""
    return numba.njit(no_cpython_wrapper=True, **_SETTINGS)(function)


def finite(function: F) -> F:
    """`inline`, for arithmetic that never meets NaN or infinity, so products with 0 fold away."""
    fastmath = {"nnan", "ninf", "nsz", "contract"}
    return numba.njit(no_cpython_wrapper=True, forceinline=True, fastmath=fastmath, **_SETTINGS)(
        function
    )


def inline(function: F) -> F:
    """Compile a small function into each of its compiled callers."""
    return numba.njit(no_cpython_wrapper=True, forceinline=True, **_SETTINGS)(function)
