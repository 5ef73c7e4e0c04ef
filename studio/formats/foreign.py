"""Tells other tools' files apart by their content, and hands each to its reader."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from studio.errors import InputError
from studio.formats import hdf5, keras, sb3
from studio.formats.contents import Contents, listed
from studio.formats.limits import Archive, read_file
from studio.formats.npy import read_npy, read_npz
from studio.formats.onnx_import import read_onnx
from studio.formats.pytorch import read_pickle, read_torch_zip
from studio.formats.safetensor import read_safetensors

KINDS = "a genome, or a Stable-Baselines3, PyTorch, Keras, ONNX, safetensors or NumPy file"


@contextmanager
def damage_explained(kind: str) -> Iterator[None]:
    """Readers take a file's structure on trust, so a damaged one can raise nearly anything."""
    try:
        with np.errstate(all="ignore"):
            yield
    except InputError:
        raise
    except MemoryError as error:
        raise InputError("there is not enough memory to read it") from error
    except Exception as error:
        raise InputError(f"it looks like {kind}, but is damaged or cut short") from error


def _read_zip(content: bytes, path: Path) -> Contents:
    archive = Archive(content)
    if (folder := archive.folder_of(sb3.WEIGHTS)) is not None and f"{folder}data" in archive.names:
        return sb3.read_sb3(lambda name: archive.read(f"{folder}{name}"), path)
    if archive.folder_of("data.pkl") is not None:
        return read_torch_zip(archive)
    if archive.folder_of(keras.WEIGHTS) is not None:
        return keras.read_keras(archive)
    if any(name.endswith(".npy") for name in archive.names):
        return read_npz(archive)
    if "parameter_list" in archive.names:  # the first Stable-Baselines, on TensorFlow
        members = Archive(archive.read("parameters"))
        return Contents("Stable-Baselines model", arrays=read_npz(members).arrays, lander=2)
    raise InputError(f"it is a zip of {listed(archive.names) or 'nothing'}, not a saved model")


def _read_unpacked(folder: Path) -> Contents:
    """Its statistics lie in the folder or beside it, just as for a zip of the same name."""
    return sb3.read_sb3(lambda name: read_file(folder / name), folder.parent / f"{folder.name}.zip")


def _reader(content: bytes, path: Path) -> tuple[str, Callable[[bytes], Contents]]:
    if path.name == sb3.WEIGHTS and path.with_name("data").is_file():
        return "a Stable-Baselines3 model", lambda _: _read_unpacked(path.resolve().parent)
    if content.startswith((b"PK\3\4", b"PK\5\6")):
        return "a zipped model", lambda content: _read_zip(content, path)
    if content.startswith(b"\x93NUMPY"):
        return "a NumPy file", read_npy
    if content.startswith(hdf5.SIGNATURE):
        return "a Keras file", keras.read_h5
    if content[4:9] == b"\0\0\0\0{":
        return "a genome or safetensors file", read_safetensors
    if content[:1] == b"\x80" and content[1:2] in b"\2\3\4\5":
        return "a PyTorch file or pickle", read_pickle
    if content[:1] == b"\x08":  # protobuf's tag for a model's first field
        return "an ONNX graph", lambda content: read_onnx(content, path)
    if content.startswith(b"version https://git-lfs"):
        raise InputError("it is only a Git LFS pointer. Fetch the real file with git lfs pull")
    raise InputError(f"it is not a pilot: expected {KINDS}" if content else "the file is empty")


def read_foreign(content: bytes, path: Path) -> Contents:
    """An InputError gives the cause; the caller names the file."""
    kind, read = _reader(content, path)
    with damage_explained(kind):
        return read(content)
