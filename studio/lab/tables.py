"""A run's logs: CSV files of numbers that only grow, up to the size that a checkpoint records."""

import io
import os
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from studio.errors import InputError
from studio.files import explained
from studio.task import Array

type Columns = Mapping[str, Array]


def append_rows(
    path: Path, size: int, names: Sequence[str], rows: Sequence[Sequence[float]]
) -> int:
    """Write rows after the first `size` bytes, dropping what lay there. Gives the new size."""
    lines = [",".join(map(str, row)) + "\n" for row in ([names] if size == 0 else []) + list(rows)]
    with explained("write", path), path.open("ab") as file:
        file.truncate(size)
        size += file.write("".join(lines).encode())
        file.flush()
        os.fsync(file.fileno())
    return size


def read_log(path: Path, size: int) -> str:
    """As it was written, even if a Windows editor or git has since changed its line endings."""
    with explained("read", path), path.open(encoding="utf-8-sig", errors="replace") as file:
        return file.read(size)


def read_columns(path: Path, size: int) -> dict[str, Array]:
    if size == 0:
        return {}
    text = io.StringIO(read_log(path, size))
    try:
        names = text.readline().strip().split(",")
        return dict(zip(names, np.loadtxt(text, delimiter=",", ndmin=2).T.copy(), strict=True))
    except ValueError as error:
        raise InputError(f"Cannot read {path}: it is damaged.") from error
