"""Safetensors files other than the studio's own genomes."""

import numpy as np
import safetensors

from studio.formats.contents import Contents
from studio.formats.limits import check_arrays
from studio.formats.names import natural
from studio.formats.pickled_arrays import from_bfloat16

_TYPES = {"F64": "<f8", "F32": "<f4", "F16": "<f2"}


def read_safetensors(content: bytes) -> Contents:
    tensors = safetensors.deserialize(content)
    check_arrays(len(tensors))
    arrays = {}
    for name, tensor in sorted(tensors, key=lambda pair: natural(pair[0])):
        data, kind = tensor["data"], tensor["dtype"]
        if kind in _TYPES or kind == "BF16":
            flat = from_bfloat16(data) if kind == "BF16" else np.frombuffer(data, _TYPES[kind])
            arrays[name] = flat.reshape(tensor["shape"])
    return Contents("safetensors file", arrays=arrays)
