"""The arrays in an HDF5 file, without following it to any other file or plug-in."""

import io
from dataclasses import dataclass
from typing import Any

from studio.errors import InputError
from studio.formats.limits import check_arrays, check_unpacked
from studio.formats.names import natural
from studio.task import Array

SIGNATURE = b"\x89HDF\r\n\x1a\n"
_BUILT_IN_FILTERS = {1, 2, 3}  # gzip, shuffle and checksums; any other would load a plug-in


@dataclass(frozen=True, eq=False)
class Hdf5:
    arrays: dict[str, Array]
    model_config: str | bytes | None


def _floats(dataset: Any) -> Array:
    settings = dataset.id.get_create_plist()
    filters = {settings.get_filter(index)[0] for index in range(settings.get_nfilters())}
    if dataset.is_virtual or dataset.external or filters - _BUILT_IN_FILTERS:
        raise InputError("its weights are kept in other files, or need an HDF5 plug-in")
    return dataset[()]


def read_hdf5(content: bytes) -> Hdf5:
    import h5py

    arrays: dict[str, Array] = {}
    visited = size = 0

    def visit(name: str, item: Any) -> None:
        nonlocal visited, size
        visited += 1
        check_arrays(visited)
        if isinstance(item, h5py.Dataset) and item.shape and item.dtype.kind == "f":
            size += item.nbytes
            check_unpacked(size)
            arrays[name.replace("\\", "/")] = _floats(item)

    with h5py.File(io.BytesIO(content), "r") as file:
        file.visititems(visit)  # It follows hard links only, so it never leaves the file.
        config = file.attrs.get("model_config")
    return Hdf5({name: arrays[name] for name in sorted(arrays, key=natural)}, config)
