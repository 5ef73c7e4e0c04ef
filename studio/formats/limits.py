"""How much a file may ask for, checked before anything is allocated."""

import io
import zipfile
from pathlib import Path

from studio.errors import InputError
from studio.files import explained
from studio.network import MAX_LAYERS, MAX_WEIGHTS

MAX_FILE_BYTES = 512 * 2**20
MAX_UNPACKED_BYTES = 512 * 2**20
MAX_ARRAYS = 5_000


def read_file(path: Path) -> bytes:
    with explained("open", path):
        size = path.stat().st_size
        if not path.is_file():
            raise InputError(f"Cannot open {path}: it is not an ordinary file.")
        if size > MAX_FILE_BYTES:
            raise InputError(
                f"Cannot open {path}: it is {size / 2**20:,.0f} MiB, and the limit is "
                f"{MAX_FILE_BYTES // 2**20} MiB."
            )
        return path.read_bytes()


def check_unpacked(size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise InputError(f"it unpacks to more than the limit of {MAX_UNPACKED_BYTES // 2**20} MiB")


def check_arrays(count: int) -> None:
    if count > MAX_ARRAYS:
        raise InputError(f"it has more than the limit of {MAX_ARRAYS:,} parts")


def check_network(weights: int, layers: int = 1) -> None:
    if weights > MAX_WEIGHTS or layers > MAX_LAYERS:
        raise InputError(
            f"its network is beyond the limit of {MAX_WEIGHTS:,} weights in {MAX_LAYERS} layers"
        )


class Archive:
    """A zip file in memory, whose members never unpack to more than the limit in all."""

    def __init__(self, content: bytes) -> None:
        self._zip = zipfile.ZipFile(io.BytesIO(content))
        self._unpacked = 0
        self.names = self._zip.namelist()
        check_arrays(len(self.names))

    def folder_of(self, member: str) -> str | None:
        """What comes before `member` in its full name, or None if it is not there."""
        folders = [name.removesuffix(member) for name in self.names if name.endswith(member)]
        return min((f for f in folders if f[-1:] in ("", "/")), key=len, default=None)

    def read(self, name: str) -> bytes:
        member = self._zip.getinfo(name)
        # The other methods unpack without bound, whatever size the member declares.
        packed_plainly = member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
        if member.flag_bits & 1 or not packed_plainly:
            raise InputError("the zip is encrypted or unusually compressed; unpack it first")
        self._unpacked += member.file_size
        check_unpacked(self._unpacked)
        with self._zip.open(member) as file:
            return file.read(member.file_size)
