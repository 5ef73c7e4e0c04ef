"""The genome format: one safetensors file with a versioned JSON header, for any kind of policy."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Self
from zlib import crc32

import safetensors
import safetensors.numpy
from pydantic import BaseModel, ConfigDict, ValidationError

from studio.errors import InputError
from studio.task import FAULTS, Array, Task

VERSION = 2  # It adds ranges and faults. A genome with neither is still written as format 1.
SUFFIX = ".genome"
# One key holds everything, because safetensors writes several in no fixed order.
KEY = "lander_studio"


@dataclass(frozen=True, eq=False)
class Stored:
    """What a policy keeps of itself."""

    arrays: Mapping[str, Array] = field(default_factory=dict)
    details: Mapping[str, Any] = field(default_factory=dict)
    """Values that JSON can hold. They lie in the header, beside its own fields."""


class _Versioned(BaseModel):
    version: int


class _Header(_Versioned):
    model_config = ConfigDict(extra="allow")

    kind: str
    task: Task
    activations: list[str] = []
    origin: dict[str, str | int | float]
    notes: list[str]
    checksum: int


def checksum(tensors: Mapping[str, Array]) -> int:
    value = 0
    for name in sorted(tensors):
        value = crc32(tensors[name].tobytes(), value)
    return value


@contextmanager
def malformed_explained() -> Iterator[None]:
    try:
        yield
    except (safetensors.SafetensorError, ValidationError, KeyError, TypeError) as error:
        raise InputError("it is damaged, cut short or not a genome") from error


@dataclass(frozen=True, eq=False)
class GenomeFile:
    kind: str
    stored: Stored
    task: Task
    origin: Mapping[str, str | int | float] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    def dump(self) -> bytes:
        unused = {fault for fault in FAULTS if not getattr(self.task, fault)}
        header = _Header(
            version=1 if unused == set(FAULTS) and not self.task.is_mix else VERSION,
            kind=self.kind,
            task=self.task,
            origin=dict(self.origin),
            notes=list(self.notes),
            checksum=checksum(self.stored.arrays),
            **self.stored.details,
        )
        text = header.model_dump_json(exclude={"task": unused})
        return safetensors.numpy.save(dict(self.stored.arrays), {KEY: text})

    @classmethod
    def parse(cls, content: bytes) -> Self:
        """An InputError gives the cause; the caller names the file."""
        with malformed_explained():
            tensors = safetensors.numpy.load(content)
            size = int.from_bytes(content[:8], "little")
            text = json.loads(content[8 : 8 + size])["__metadata__"][KEY]
            if (version := _Versioned.model_validate_json(text).version) > VERSION:
                raise InputError(
                    f"it has genome format {version}, and this Lander Studio reads up to "
                    f"{VERSION}; upgrade to open it"
                )
            header = _Header.model_validate_json(text)
        if header.checksum != checksum(tensors):
            raise InputError("the genome is damaged: its weights do not match their checksum")
        stored = Stored(tensors, {"activations": header.activations, **(header.model_extra or {})})
        return cls(header.kind, stored, header.task, header.origin, tuple(header.notes))
