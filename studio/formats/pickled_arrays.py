"""The allow-list: the pickled calls that stand for arrays, and how to get those without them."""

import re
from collections.abc import Callable, Iterable
from math import prod
from typing import Any

import numpy as np

from studio.errors import InputError
from studio.formats.contents import Contents
from studio.formats.limits import check_arrays, check_unpacked
from studio.formats.pickles import Call, Name, Pickled, as_key
from studio.formats.refusals import STABLE_BASELINES_2, listed
from studio.formats.torch_models import Module, read_model
from studio.task import Array

MAX_DEPTH = 16
MAX_LIST = 256  # Longer lists of arrays are logs and replay buffers, not layers.

_WRAPPERS = {
    "torch._utils._rebuild_parameter",
    "torch._utils._rebuild_parameter_with_state",
    "torch._utils._rebuild_device_tensor_from_numpy",
    "torch._utils._rebuild_device_tensor_from_cpu_tensor",
}
_TENSORS = {"torch._utils._rebuild_tensor", "torch._utils._rebuild_tensor_v2"}
_ARRAYS = {"numpy.core.multiarray._reconstruct", "numpy._core.multiarray._reconstruct"}
_BUFFERS = {"numpy.core.numeric._frombuffer", "numpy._core.numeric._frombuffer"}
_SCALARS = {"numpy.core.multiarray.scalar", "numpy._core.multiarray.scalar"}
_CONTAINERS = {"collections.OrderedDict", "collections.defaultdict", "collections.deque"}
_ACTIVATION_KEY = re.compile(r"(hidden_)?(activation|act|nonlinearity)(_?f(n|unc|unction))?")

type Storages = Callable[[Call], Array]
"""Gives the flat array behind a tensor."""


def _counts(values: Any) -> tuple[int, ...]:
    if len(values) > 32 or not all(type(value) is int and 0 <= value < 2**40 for value in values):
        raise ValueError("not a shape")
    return tuple(values)


def _is_numbers(value: Any) -> bool:
    return type(value) is list and bool(value) and all(type(v) in (float, int) for v in value)


def _table(node: Any) -> dict[str, Any]:
    """The entries of a dict of any kind."""
    return node if isinstance(node, dict) else node.items if isinstance(node, Call) else {}


def _is_model(node: Any) -> bool:
    return isinstance(node, Call) and isinstance(node.state, dict) and "_modules" in node.state


def _no_storage(_: Call) -> Array:
    raise ValueError("a tensor without its data")


class Finder:
    """Walks what a pickle holds, and names each array by the keys that lead to it."""

    def __init__(self, storages: Storages = _no_storage) -> None:
        self.arrays: dict[str, Array] = {}
        self.modules: dict[str, Module] = {}
        self.names: list[str] = []
        self.ignored: list[Call] = []
        self._storages = storages
        self._seen: dict[int, Array | None] = {}
        self._copied = 0

    def _charge(self, size: int) -> None:
        self._copied += size
        check_unpacked(self._copied)

    def as_bytes(self, data: Any) -> bytes:
        """Old protocols keep bytes as Latin-1 text."""
        if isinstance(data, Call) and data.name == "_codecs.encode":
            data = data.args[0]
        if isinstance(data, Call):  # bytes(), which is how they write an empty one
            return b""
        self._charge(len(data))
        return data.encode("latin-1") if isinstance(data, str) else data

    def _numpy(self, data: Any, dtype: Call, shape: Any, fortran: bool) -> Array | None:
        code, order = dtype.args[0], dtype.state[1]
        if not re.fullmatch(r"[fiub][1248]", code):
            return None
        flat = np.frombuffer(self.as_bytes(data), (">" if order == ">" else "<") + code)
        return flat.reshape(_counts(shape), order="F" if fortran else "C")

    def _tensor(self, storage: Call, offset: int, shape: Any, strides: Any, *_: Any) -> Array:
        flat, shape = self._storages(storage), _counts(shape)
        self._charge(prod(shape) * flat.itemsize)
        offset, *steps = (count * flat.itemsize for count in _counts((offset, *strides)))
        return np.ndarray(shape, flat.dtype, flat, offset, steps)  # NumPy checks the bounds.

    def array(self, node: Any) -> Array | None:
        """The numbers that a node stands for, if it does."""
        if isinstance(node, Call) and node.name in _WRAPPERS:
            node = node.args[0]
        if isinstance(node, Call) and node.name in _TENSORS:
            return self._tensor(*node.args)
        if isinstance(node, Call) and node.name in _ARRAYS:
            shape, dtype, fortran, data = node.state[-4:]
            return self._numpy(data, dtype, shape, fortran is True)
        if isinstance(node, Call) and node.name in _BUFFERS:
            data, dtype, shape, order = node.args[:4]
            return self._numpy(data, dtype, shape, order == "F")
        if isinstance(node, Call) and node.name in _SCALARS:
            return self._numpy(node.args[1], node.args[0], (), False)
        if _is_numbers(node):  # A few whole numbers are sizes or the like, unless they are zeros.
            sizes = all(type(value) is int and 0 < value < 2**31 for value in node)
            return np.array(node, np.int64 if sizes else np.float64)
        if type(node) is list and node and all(type(row) is list for row in node):
            self._charge(8 * sum(map(len, node)))
            if all(_is_numbers(row) and len(row) == len(node[0]) for row in node):
                return np.array(node, np.float64)
        return None

    def _children(self, node: Any) -> Iterable[tuple[Any, Any]]:
        if isinstance(node, dict):
            return node.items()
        if isinstance(node, Call) and node.name in _ARRAYS:  # an array of objects
            node = node.state[-1]
        elif isinstance(node, Call) and node.name in _CONTAINERS:
            if node.items:
                return node.items.items()
            pairs = node.name == "collections.OrderedDict" and node.args  # as Python 2 wrote it
            return node.args[0] if pairs else self._children(node.values)
        elif _is_model(node):
            return self._members(node)
        elif isinstance(node, Call):
            self.ignored += [] if node.name in _SCALARS else [node]
            return _table(node.state).items()
        return enumerate(node) if isinstance(node, list | tuple) and len(node) <= MAX_LIST else ()

    def _members(self, model: Call) -> Iterable[tuple[Any, Any]]:
        """Named as in its state_dict, but a Sequential's are always numbered."""
        state, modules = model.state, _table(model.state["_modules"])
        for key in "_parameters", "_buffers":
            yield from _table(state.get(key)).items()
        numbered = model.name.startswith("torch.nn.") and model.name.endswith(".Sequential")
        yield from enumerate(modules.values()) if numbered else modules.items()
        yield from (item for item in state.items() if not item[0].startswith("_"))

    def _note_modules(self, node: Any, path: tuple[str, ...]) -> None:
        """Classes, the names that a state_dict lists, and settings that bear on acting."""
        name, fields = ".".join(path), _table(node) or _table(getattr(node, "state", None))
        self._charge(16 * len(fields))
        settings = {k: v for k, v in fields.items() if isinstance(v, int | float | str)}
        if _is_model(node):
            self.modules[name] = Module(node.name, settings)
        for key, value in fields.items():
            if _ACTIVATION_KEY.fullmatch(key) and isinstance(value, str | Name):
                self.names.append(value[:200] if isinstance(value, str) else value.dotted)
            elif "clip" in key and "mean" in fields and type(value) in (int, float) and value > 0:
                self.arrays[".".join((*path, "clip"))] = np.array(float(value))  # of statistics
        self.names += _table(_table(getattr(node, "state", None)).get("_metadata"))
        check_arrays(len(self.modules) + len(self.names))

    def walk(self, node: Any, path: tuple[str, ...] = ()) -> None:
        if not isinstance(node, dict | list | tuple | Call) or len(path) > MAX_DEPTH:
            return
        self._charge(16)
        if new := id(node) not in self._seen:
            self._seen[id(node)] = self.array(node)
        if (array := self._seen[id(node)]) is not None:
            if array.ndim:
                self.arrays[".".join(path)] = array
                check_arrays(len(self.arrays))
        elif new or _is_model(node):  # One module may stand in several places.
            self._note_modules(node, path)
            for key, child in self._children(node):
                self.walk(child, (*path, as_key(key)))


def pickled_contents(format: str, pickled: Pickled, storages: Storages = _no_storage) -> Contents:
    finder, root = Finder(storages), pickled.root
    if isinstance(root, tuple) and root and {"policy", "n_envs"} <= _table(root[0]).keys():
        raise InputError(STABLE_BASELINES_2)
    finder.walk(root)
    names = [call.name for call in finder.ignored]
    if isinstance(root, Name):
        names.append(root.dotted)
    if names and names[0].startswith("stable_baselines."):
        raise InputError(STABLE_BASELINES_2)
    if names and names[0].endswith(".VecNormalize"):
        raise InputError(
            "it holds a Stable-Baselines3 model's observation statistics, not a pilot. "
            "Keep it beside the model's zip and open that"
        )
    if names and not finder.arrays:
        raise InputError(
            f"it holds no weights, only pickled calls to {listed(names)}, and the studio never "
            "runs code from a file"
        )
    notes = (f"The file also names {listed(names)}. None of that was run.",) if names else ()
    contents = Contents(format, arrays=finder.arrays, names=tuple(finder.names), notes=notes)
    return read_model(contents, finder.modules) if finder.modules else contents


def as_array(value: Any) -> Array:
    """A pickled array or number."""
    array = Finder().array(value)
    return np.array(float(value)) if array is None else array


def from_bfloat16(data: bytes | memoryview) -> Array:
    """A bfloat16 is the upper half of a float32."""
    check_unpacked(2 * len(data))
    return (np.frombuffer(data, "<u2").astype(np.uint32) << 16).view(np.float32)
