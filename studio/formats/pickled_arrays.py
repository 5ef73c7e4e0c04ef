"""The allow-list: the pickled calls that stand for arrays, and how to get those without them."""

import re
from collections.abc import Callable, Iterable
from math import prod
from typing import Any

import numpy as np

from studio.errors import InputError
from studio.formats.contents import Contents, listed
from studio.formats.limits import check_arrays, check_unpacked
from studio.formats.pickles import Call, Name, Pickled, as_key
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

type Storages = Callable[[Call], Array]
"""Gives the flat array behind a tensor."""


def _counts(values: Any) -> tuple[int, ...]:
    if len(values) > 32 or not all(type(value) is int and 0 <= value < 2**40 for value in values):
        raise ValueError("not a shape")
    return tuple(values)


def _is_numbers(value: Any) -> bool:
    return type(value) is list and bool(value) and all(type(v) in (float, int) for v in value)


def _no_storage(_: Call) -> Array:
    raise ValueError("a tensor without its data")


class Finder:
    """Walks what a pickle holds, and names each array by the keys that lead to it."""

    def __init__(self, storages: Storages = _no_storage) -> None:
        self.arrays: dict[str, Array] = {}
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
        if _is_numbers(node):
            return np.array(node, np.float64)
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
        elif isinstance(node, Call):
            self.ignored += [] if node.name in _SCALARS else [node]
        return enumerate(node) if isinstance(node, list | tuple) and len(node) <= MAX_LIST else ()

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
        elif new:
            for key, child in self._children(node):
                self.walk(child, (*path, as_key(key)))


def _is_model(call: Call) -> bool:
    return call.name.startswith("__torch__") or (
        isinstance(call.state, dict) and "_modules" in call.state
    )


def pickled_contents(format: str, pickled: Pickled, storages: Storages = _no_storage) -> Contents:
    finder = Finder(storages)
    finder.walk(pickled.root)
    if any(map(_is_model, finder.ignored)) and all(a.ndim < 2 for a in finder.arrays.values()):
        raise InputError(
            "it is a whole pickled model, which only its own code can load. Save the weights "
            'alone with torch.save(model.state_dict(), "pilot.pth") and open that'
        )
    names = [call.name for call in finder.ignored]
    if isinstance(pickled.root, Name):
        names.append(pickled.root.dotted)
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
    return Contents(format, arrays=finder.arrays, notes=notes)


def from_bfloat16(data: bytes | memoryview) -> Array:
    """A bfloat16 is the upper half of a float32."""
    check_unpacked(2 * len(data))
    return (np.frombuffer(data, "<u2").astype(np.uint32) << 16).view(np.float32)
