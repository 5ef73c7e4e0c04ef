"""Lets a kernel reach many arrays through one table of their addresses."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from studio.task import Array

type Floats = Any
"""A pointer, indexed like an array of float32 but with no length."""


def addresses_of(arrays: Iterable[Array]) -> Array:
    """The caller keeps the arrays alive for as long as kernels use these."""
    return np.array([array.ctypes.data for array in arrays], np.int64)


@intrinsic
def floats_at(_: Any, address: Any, offset: Any) -> Any:
    """The float32 numbers from `offset` on, in the array at this address."""
    pointer = types.CPointer(types.float32)

    def emit(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        return builder.gep(builder.inttoptr(args[0], context.get_value_type(pointer)), [args[1]])

    return pointer(types.int64, types.intp), emit
