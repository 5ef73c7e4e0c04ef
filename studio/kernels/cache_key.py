"""Where compiled code is kept. Numba misses changes to a callee in another file, so this cannot."""

import hashlib
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import numba
from llvmlite import binding

from studio.files import cache_folder

_PACKAGE = Path(__file__).parent.parent
_COMPILED = ("task.py", "draws.py", "kernels/*.py", "sim/fast/*.py", "trainers/*.py")
_IMPORT = re.compile(r"^from (studio[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


@cache
def processor_features() -> str:
    """Those that Numba compiles for, such as "+avx2,-avx512f"."""
    chosen = numba.config.CPU_FEATURES
    return binding.get_host_cpu_features().flatten() if chosen is None else chosen


@cache
def _sources() -> dict[str, str]:
    """The text of every module that kernels can draw on, by name."""
    paths = (path for pattern in _COMPILED for path in _PACKAGE.glob(pattern))
    return {
        ".".join(path.relative_to(_PACKAGE.parent).with_suffix("").parts): path.read_text("utf-8")
        for path in paths
    }


@cache
def _imports(module: str) -> set[str]:
    found = _IMPORT.findall(_sources()[module])
    named = {f"{home}.{name}" for home, names in found for name in re.findall(r"\w+", names)}
    return (named | {home for home, _ in found}) & _sources().keys()


def _folder(name: str, modules: Iterable[str]) -> Path:
    processor = numba.config.CPU_NAME or binding.get_host_cpu_name(), processor_features()
    texts = numba.__version__, *processor, *(_sources()[module] for module in sorted(modules))
    digest = hashlib.sha256("\0".join(texts).encode()).hexdigest()
    return cache_folder() / "compiled" / f"{name}-{digest[:16]}"


@cache
def module_folder(module: str) -> Path:
    """For one module's kernels. It changes with the processor, the module and all it imports."""
    needed, waiting = set(), {module}
    while waiting:
        needed |= waiting
        waiting = set().union(*map(_imports, waiting)) - needed
    return _folder(module.rpartition(".")[2], needed)


@cache
def marks_folder() -> Path:
    """For the marks that say what is compiled. It changes whenever any module's folder does."""
    return _folder("marks", _sources())
