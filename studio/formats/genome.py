"""The studio's own file: one safetensors file with a versioned JSON header."""

import json
from pathlib import Path
from typing import Literal
from zlib import crc32

import safetensors
import safetensors.numpy
from pydantic import BaseModel, ValidationError

from studio.errors import InputError
from studio.files import write_file
from studio.kernels.dense import Activation
from studio.pilot import Pilot
from studio.policy import Heuristic, Layer, Network, Policy, Table
from studio.task import Array, Task

VERSION = 1
SUFFIX = ".genome"
# One key holds everything, because safetensors writes several in no fixed order.
KEY = "lander_studio"


class _Versioned(BaseModel):
    version: int


class _Header(_Versioned):
    kind: Literal["network", "table", "heuristic"]
    task: Task
    activations: list[Activation]
    origin: dict[str, str | int | float]
    notes: list[str]
    checksum: int


def checksum(tensors: dict[str, Array]) -> int:
    value = 0
    for name in sorted(tensors):
        value = crc32(tensors[name].tobytes(), value)
    return value


def dump_genome(pilot: Pilot) -> bytes:
    tensors: dict[str, Array] = {}
    policy, activations = pilot.policy, []
    if isinstance(policy, Network):
        activations = list(policy.shape.activations)
        for index, layer in enumerate(policy.layers):
            tensors |= {f"{index}.weights": layer.weights, f"{index}.bias": layer.bias}
    elif isinstance(policy, Table):
        tensors = {"edges": policy.edges, "values": policy.values}
    header = _Header(
        version=VERSION,
        kind=type(policy).__name__.lower(),
        task=pilot.task,
        activations=activations,
        origin=dict(pilot.origin),
        notes=list(pilot.notes),
        checksum=checksum(tensors),
    )
    return safetensors.numpy.save(tensors, {KEY: header.model_dump_json()})


def save_genome(pilot: Pilot, path: Path) -> None:
    write_file(path, dump_genome(pilot))


def _policy(header: _Header, tensors: dict[str, Array]) -> Policy:
    if header.kind == "heuristic":
        return Heuristic(header.task.continuous)
    if header.kind == "table":
        return Table(tensors["edges"], tensors["values"])
    return Network(
        [
            Layer(tensors[f"{index}.weights"], tensors[f"{index}.bias"], activation)
            for index, activation in enumerate(header.activations)
        ]
    )


def parse_genome(content: bytes) -> Pilot:
    """Read a genome's bytes. An InputError gives the cause; the caller names the file."""
    try:
        tensors = safetensors.numpy.load(content)
        size = int.from_bytes(content[:8], "little")
        text = json.loads(content[8 : 8 + size])["__metadata__"][KEY]
        if (version := _Versioned.model_validate_json(text).version) > VERSION:
            raise InputError(
                f"it has genome format {version}, and this Lander Studio reads up to {VERSION}; "
                "upgrade to open it"
            )
        header = _Header.model_validate_json(text)
        if header.checksum != checksum(tensors):
            raise InputError("the genome is damaged: its weights do not match their checksum")
        policy = _policy(header, tensors)
    except (safetensors.SafetensorError, ValidationError, KeyError, TypeError) as error:
        raise InputError("it is damaged, cut short or not a genome") from error
    return Pilot(policy, header.task, origin=header.origin, notes=tuple(header.notes))
