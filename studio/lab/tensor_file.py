"""A safetensors file with a checked header, whose large arrays lie beside it in pages.

A page is named after its place and its content. So a replay buffer costs only the pages that have
changed, and the previous file's pages are never overwritten.
"""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from zlib import crc32

import numpy as np
import safetensors
import safetensors.numpy
from pydantic import BaseModel

from studio.files import explained, write_file
from studio.genome_file import KEY
from studio.task import Array

PAGES = "pages"
PAGE_BYTES = 2**22


class Damaged(Exception):
    """The file is missing, or is not what was written."""


class _Paged(BaseModel):
    dtype: str
    shape: tuple[int, ...]
    pages: list[str | None]
    """File names. None stands for a page of zeros."""


class _Index(BaseModel):
    header: str
    checksums: dict[str, int]
    paged: dict[str, _Paged]


def _bytes(array: Array) -> Array:
    return array.reshape(-1).view(np.uint8)


def _pages(array: Array) -> list[Array]:
    flat = _bytes(array)
    return [flat[start : start + PAGE_BYTES] for start in range(0, len(flat), PAGE_BYTES)]


def _page_name(key: str, index: int, page: Array) -> str:
    return f"{crc32(key.encode()):08x}-{index}-{crc32(page.data):08x}.bin"


def dump_tensors(
    folder: Path, version: int, header: str, tensors: Mapping[str, Array], sound: Collection[str]
) -> tuple[bytes, set[str]]:
    """Write the pages that are not among the `sound`. Gives the file's content, and its pages."""
    small, paged, used = {}, {}, set()
    for key, given in tensors.items():
        array = np.asarray(given, order="C")
        if array.nbytes <= PAGE_BYTES:
            small[key] = array
            continue
        names = []
        for index, page in enumerate(_pages(array)):
            names.append(name := _page_name(key, index, page) if page.any() else None)
            if name:
                used.add(name)
                if not (name in sound and (folder / PAGES / name).exists()):
                    with explained("write to", folder):
                        (folder / PAGES).mkdir(exist_ok=True)
                    write_file(folder / PAGES / name, page.tobytes())
        paged[key] = _Paged(dtype=array.dtype.str, shape=array.shape, pages=names)
    checksums = {key: crc32(_bytes(array).data) for key, array in small.items()}
    text = _Index(header=header, checksums=checksums, paged=paged).model_dump_json()
    metadata = {KEY: str(version), "index": text, "index_checksum": str(crc32(text.encode()))}
    return safetensors.numpy.save(small, metadata), used


class TensorFile:
    """An open file. `metadata` is as stored, and all else is checked as it is read."""

    def __init__(self, folder: Path, file: safetensors.safe_open) -> None:
        self._folder, self.file = folder, file
        self.metadata: dict[str, str] = file.metadata()
        self.version = int(self.metadata[KEY])

    def read(self, wanted: Callable[[str], bool]) -> tuple[str, dict[str, Array], set[str]]:
        """The header, the tensors whose keys are wanted, and the names of their pages."""
        text = self.metadata["index"]
        if str(crc32(text.encode())) != self.metadata["index_checksum"]:
            raise Damaged
        index, tensors, pages = _Index.model_validate_json(text), {}, set[str]()
        for key in filter(wanted, index.checksums):
            tensors[key] = self.file.get_tensor(key)
            if crc32(_bytes(tensors[key]).data) != index.checksums[key]:
                raise Damaged
        for key in filter(wanted, index.paged):
            tensors[key] = self._assemble(key, index.paged[key])
            pages.update(filter(None, index.paged[key].pages))
        return index.header, tensors, pages

    def _assemble(self, key: str, paged: _Paged) -> Array:
        array = np.zeros(paged.shape, paged.dtype)
        for index, (page, name) in enumerate(zip(_pages(array), paged.pages, strict=True)):
            if name:
                with (self._folder / PAGES / Path(name).name).open("rb") as file:
                    file.readinto(page.data)
                if _page_name(key, index, page) != name:
                    raise Damaged
        return array


@contextmanager
def open_tensors(path: Path) -> Iterator[TensorFile]:
    """Anything amiss in the file, or in what the block makes of it, becomes `Damaged`."""
    try:
        with safetensors.safe_open(path, "numpy") as file:
            yield TensorFile(path.parent, file)
    except (
        OSError,
        MemoryError,
        safetensors.SafetensorError,
        KeyError,
        TypeError,
        ValueError,
    ) as error:
        raise Damaged from error
