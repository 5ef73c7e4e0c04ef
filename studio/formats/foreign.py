"""Tells other tools' files apart by their content, and hands each to its reader."""

import gzip
import io
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np

from studio.errors import InputError
from studio.formats import hdf5, keras, sb3
from studio.formats.contents import Contents
from studio.formats.limits import MAX_UNPACKED_BYTES, Archive, check_unpacked, read_file
from studio.formats.npy import read_npy, read_npz
from studio.formats.onnx_import import read_onnx
from studio.formats.pytorch import read_pickle, read_torch_zip
from studio.formats.refusals import STABLE_BASELINES_2, TENSORFLOW, listed
from studio.formats.safetensor import read_safetensors

KINDS = "a genome, or a Stable-Baselines3, PyTorch, Keras, ONNX, safetensors or NumPy file"

TENSORFLOW_NAMES = re.compile(r".*\.(index|meta|pb|tflite|data-\d+-of-\d+)")
_JOBLIB = "it is a joblib dump, which is not read. Save the weights with numpy.savez or pickle.dump"
_INDEX_MARK = bytes.fromhex("57fb808b247547db")
_GZIP = b"\x1f\x8b"
# How the other files that people bring begin.
_REFUSED = {
    rb"version https://git-lfs": "it is only a Git LFS pointer. Fetch the file with git lfs pull",
    rb"(?i)\s*<(!doctype html|html)": "it is a web page. Download the raw file that the page shows",
    rb"model_checkpoint_path:|....TFL3": TENSORFLOW,
    rb"BZh|\xfd7zXZ|7z\xbc\xaf|Rar!|\x04\x22\x4d\x18|.{257}ustar": (
        "it is an archive or a joblib dump, packed in a way that is not read. Unpack it first"
    ),
}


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
        raise InputError(
            f"it looks like {kind}, but is damaged or cut short. Download or save it again"
        ) from error


def _read_zip(content: bytes, path: Path, statistics: str) -> Contents:
    archive = Archive(content)
    if (folder := archive.folder_of(sb3.WEIGHTS)) is not None and f"{folder}data" in archive.names:
        return sb3.read_sb3(lambda name: archive.read(f"{folder}{name}"), path, statistics)
    if archive.folder_of("data.pkl") is not None:
        return read_torch_zip(archive)
    if archive.folder_of(keras.WEIGHTS) is not None:
        return keras.read_keras(archive)
    if any(name.endswith(".npy") for name in archive.names):
        return read_npz(archive)
    if "parameter_list" in archive.names:
        raise InputError(STABLE_BASELINES_2)
    if any(map(TENSORFLOW_NAMES.fullmatch, archive.names)):
        raise InputError(TENSORFLOW)
    raise InputError(f"it is a zip of {listed(archive.names) or 'nothing'}, not a saved model")


def _read_unpacked(folder: Path, statistics: str) -> Contents:
    """Its statistics lie in the folder or beside it, just as for a zip of the same name."""
    zipped = folder.parent / f"{folder.name}.zip"
    return sb3.read_sb3(lambda name: read_file(folder / name), zipped, statistics)


def _gunzipped(content: bytes) -> bytes:
    with damage_explained("a gzip file"), gzip.open(io.BytesIO(content)) as file:
        check_unpacked(len(unpacked := file.read(MAX_UNPACKED_BYTES + 1)))
    return unpacked


def _is_joblib(content: bytes) -> bool:
    """It writes each array's bytes into the middle of a pickle, and may deflate the whole."""
    with suppress(zlib.error):
        content = zlib.decompressobj().decompress(content[: 2**20], 2**20)
    return content[:1] == b"\x80" and b"joblib.numpy_pickle" in content


def _reader(content: bytes, path: Path, statistics: str) -> tuple[str, Callable[[bytes], Contents]]:
    if path.name == sb3.WEIGHTS and path.with_name("data").is_file():
        folder = path.absolute().parent  # Not resolved: Hugging Face's cache links each file.
        return "a Stable-Baselines3 model", lambda _: _read_unpacked(folder, statistics)
    if content.startswith((b"PK\3\4", b"PK\5\6")):
        return "a zipped model", lambda content: _read_zip(content, path, statistics)
    if content.startswith(b"\x93NUMPY"):
        return "a NumPy file", read_npy
    if content.startswith(hdf5.SIGNATURE):
        return "a Keras file", keras.read_h5
    if content[4:9] == b"\0\0\0\0{":
        return "a genome or safetensors file", read_safetensors
    if _is_joblib(content):
        raise InputError(_JOBLIB)
    if content[:1] == b"\x80" and content[1:2] in b"\2\3\4\5":
        return "a PyTorch file or pickle", read_pickle
    # A checkpoint's shards are bare numbers, so only their names tell. Its index ends in a mark.
    if TENSORFLOW_NAMES.fullmatch(path.name) or content.endswith(_INDEX_MARK):
        raise InputError(TENSORFLOW)
    if content[:1] == b"\x08":  # protobuf's tag for a model's first field
        return "an ONNX graph", lambda content: read_onnx(content, path)
    for start, cause in _REFUSED.items():
        if re.match(start, content[:1000], re.DOTALL):
            raise InputError(cause)
    raise InputError(f"it is not a pilot: expected {KINDS}" if content else "the file is empty")


def read_foreign(content: bytes, path: Path, statistics: str = "") -> Contents:
    """An InputError gives the cause; the caller names the file."""
    if content.startswith(_GZIP):
        content, path = _gunzipped(content), path.parent / (path.name.removesuffix(".gz") or "gz")
    kind, read = _reader(content, path, statistics)
    with damage_explained(kind):
        return read(content)
