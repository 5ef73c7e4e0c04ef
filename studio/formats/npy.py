"""NumPy's .npy and .npz files."""

import io
from math import prod

import numpy as np
from numpy.lib import format as npy

from studio.errors import InputError
from studio.formats.contents import Contents
from studio.formats.limits import Archive, check_arrays
from studio.formats.pickled_arrays import pickled_contents
from studio.formats.pickles import unpickle

FORMAT = "NumPy file"


def read_npy(content: bytes) -> Contents:
    stream = io.BytesIO(content)
    first = npy.read_magic(stream) == (1, 0)
    header = npy.read_array_header_1_0 if first else npy.read_array_header_2_0
    shape, fortran, dtype = header(stream)
    if dtype.hasobject:
        return pickled_contents(FORMAT, unpickle(stream))
    flat = np.frombuffer(content, dtype, prod(shape), stream.tell())
    return Contents(FORMAT, arrays={"": flat.reshape(shape, order="F" if fortran else "C")})


def read_npz(archive: Archive) -> Contents:
    members = [name for name in archive.names if name.endswith(".npy")]
    if {"timesteps.npy", "results.npy"} <= set(members):
        raise InputError(
            "it is a log of evaluation scores, not a pilot. The model is usually a zip beside it"
        )
    arrays = {}
    names: list[str] = []
    notes: dict[str, None] = {}
    for member in members:
        contents = read_npy(archive.read(member))
        notes |= dict.fromkeys(contents.notes)
        stem = member.removesuffix(".npy")
        names += contents.names
        for name, array in contents.arrays.items():
            arrays[f"{stem}.{name}".rstrip(".")] = array
            if stem == "activation" and array.dtype.kind == "U" and array.size == 1:
                names.append(array.item()[:200])
        check_arrays(len(arrays))
    return Contents(FORMAT, arrays=arrays, names=tuple(names), notes=tuple(notes))
