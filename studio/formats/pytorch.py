"""What torch.save writes, in its zip container and its older one, and plain pickles."""

import io
from dataclasses import replace
from functools import cache

import numpy as np

from studio.errors import InputError
from studio.formats.contents import Contents
from studio.formats.limits import Archive
from studio.formats.pickled_arrays import Finder, from_bfloat16, pickled_contents
from studio.formats.pickles import Call, Pickled, as_key, unpickle
from studio.formats.reading import Reading
from studio.task import Array

FORMAT = "PyTorch state_dict"
_HINTS = Reading(layout="outputs-by-inputs", biases="after")  # as parameters_to_vector gives
_MAGIC = 0x1950A86A20F9469CFC6C  # the first pickle of the older container
_TYPES = {
    "Double": "<f8", "Float": "<f4", "Half": "<f2", "BFloat16": "<u2", "Long": "<i8", "Int": "<i4",
    "Short": "<i2", "Char": "i1", "Byte": "u1", "Bool": "?", "ComplexFloat": "<c8",
}  # fmt: skip


def _describe(reference: Call) -> tuple[str, str]:
    """A storage's key, and the kind of its numbers."""
    _, kind, key = reference.args[0][:3]
    kind = kind.dotted.rpartition(".")[2].removesuffix("Storage")
    if kind not in _TYPES:
        raise InputError("its tensors are quantised, or of a type that is not read; save floats")
    return as_key(key), kind


def _numbers(data: bytes, kind: str) -> Array:
    return from_bfloat16(data) if kind == "BFloat16" else np.frombuffer(data, _TYPES[kind])


def read_torch_zip(archive: Archive) -> Contents:
    folder = archive.folder_of("data.pkl")
    if f"{folder}constants.pkl" in archive.names:
        raise InputError(
            "it is a TorchScript program, and programs in files are never run. Save the weights "
            'with torch.save(model.state_dict(), "pilot.pth"), or export the model as ONNX'
        )

    @cache
    def storage(key: str, kind: str) -> Array:
        return _numbers(archive.read(f"{folder}data/{key}"), kind)

    pickled = unpickle(io.BytesIO(archive.read(f"{folder}data.pkl")))
    contents = pickled_contents(FORMAT, pickled, lambda reference: storage(*_describe(reference)))
    contents = replace(contents, hints=_HINTS)
    # Torch has recorded the byte order since a year before LunarLander-v3.
    return contents if f"{folder}byteorder" in archive.names else replace(contents, lander=2)


def _older_container(stream: io.BytesIO) -> tuple[Pickled, dict[str, Array]]:
    """After the magic number: version, platform, object, storage keys, and the storages."""
    _, _, pickled, keys = (unpickle(stream) for _ in range(4))
    references = [call for call in pickled.references if call.args[0][0] == "storage"]
    kinds, storages = dict(map(_describe, references)), {}
    for key in map(as_key, keys.root):
        size = int.from_bytes(stream.read(8), "little") * np.dtype(_TYPES[kinds[key]]).itemsize
        if len(data := stream.read(size)) < size:
            raise EOFError
        storages[key] = _numbers(data, kinds[key])
    return pickled, storages


def read_pickle(content: bytes) -> Contents:
    stream = io.BytesIO(content)
    first = unpickle(stream)
    if first.root == _MAGIC:
        pickled, storages = _older_container(stream)
        contents = pickled_contents(FORMAT, pickled, lambda call: storages[_describe(call)[0]])
        return replace(contents, hints=_HINTS, lander=2)  # It stopped being the default in 2020.
    unpacker = Finder()

    @cache
    def embedded(call: Call) -> Array:
        """pickle.dump keeps each storage as a whole file in the older container."""
        inner = io.BytesIO(unpacker.as_bytes(call.args[0]))
        unpickle(inner)
        (storage,) = _older_container(inner)[1].values()
        return storage

    contents = pickled_contents("pickle of arrays", first, embedded)
    bare = embedded.cache_info().currsize and contents.format == "pickle of arrays"
    return replace(contents, format=FORMAT) if bare else contents


def read_torch(content: bytes) -> Contents:
    return read_torch_zip(Archive(content)) if content[:2] == b"PK" else read_pickle(content)
