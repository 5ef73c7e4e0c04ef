"""The arrays in an HDF5 file, without following it to any other file or plug-in."""

import io
from math import prod
from typing import Any

from studio.errors import InputError
from studio.formats.limits import check_arrays, check_unpacked
from studio.formats.names import natural
from studio.task import Array

SIGNATURE = b"\x89HDF\r\n\x1a\n"


def _floats(dataset: Any) -> Array:
    # Keras uses no filters. They can load plug-ins, and the built-in ones crash on damaged chunks.
    if dataset.is_virtual or dataset.external or dataset.id.get_create_plist().get_nfilters():
        raise InputError("its weights are compressed or kept in other files, as Keras's never are")
    return dataset[()]


def read_hdf5(content: bytes) -> tuple[dict[str, Array], list[str]]:
    """Its arrays, and the names of its groups.

    Only plain floats are read: the library can crash or hang on a damaged string.
    """
    import h5py

    floats = [h5py.h5t.py_create(f"{order}f{size}") for order in "<>" for size in (2, 4, 8)]
    arrays: dict[str, Array] = {}
    groups: list[str] = []
    visited = size = 0

    def visit(name: str, item: Any) -> None:
        nonlocal visited, size
        visited += 1
        check_arrays(visited)
        if isinstance(item, h5py.Dataset) and item.shape and item.id.get_type() in floats:
            size += max(prod(item.shape), prod(item.chunks or ())) * item.dtype.itemsize
            check_unpacked(size)
            arrays[name.replace("\\", "/")] = _floats(item)
        elif isinstance(item, h5py.Group):
            groups.append(name.replace("\\", "/"))

    with h5py.File(io.BytesIO(content), "r") as file:
        file.visititems(visit)  # It follows hard links only, so it never leaves the file.
    return {name: arrays[name] for name in sorted(arrays, key=natural)}, groups
