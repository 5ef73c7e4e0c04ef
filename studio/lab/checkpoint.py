"""Everything a run needs to go on, in one safetensors file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal
from zlib import crc32

import numpy as np
import safetensors
import safetensors.numpy
from pydantic import BaseModel, ConfigDict

from studio.errors import InputError
from studio.formats.genome import KEY, checksum, dump_genome, parse_genome
from studio.pilot import Pilot
from studio.task import Array, Episodes
from studio.trainers.base import State

VERSION = 1

type Ending = Literal["budget", "target", "time"]


class Progress(BaseModel):
    """How far a run has come."""

    model_config = ConfigDict(frozen=True)

    iteration: int = 0
    episodes: int = 0
    """Training episodes."""
    steps: int = 0
    """Environment steps on the training engine, validation included."""
    seconds: float = 0.0
    champion_iteration: int | None = None
    validation: float | None = None
    """The champion's validation mean."""
    ended: Ending | None = None
    history_bytes: int = 0
    episode_log_bytes: int = 0


@dataclass(frozen=True, eq=False)
class Champion:
    pilot: Pilot
    returns: Array
    """On the validation seeds, in order."""


@dataclass(frozen=True, eq=False)
class Checkpoint:
    progress: Progress
    state: State
    champion: Champion | None
    journal: Episodes | None = None
    """What the next iteration had scored when it was interrupted."""


class Damaged(Exception):
    """The file is missing, or is not what was written."""


def dump_checkpoint(checkpoint: Checkpoint) -> bytes:
    tensors = {f"state.{k}": np.ascontiguousarray(v) for k, v in checkpoint.state.items()}
    if champion := checkpoint.champion:
        tensors["champion"] = np.frombuffer(dump_genome(champion.pilot), np.uint8)
        tensors["validation"] = champion.returns
    if checkpoint.journal is not None:
        tensors |= {f"journal.{name}": array for name, array in vars(checkpoint.journal).items()}
    progress = checkpoint.progress.model_dump_json()
    header = {
        KEY: str(VERSION),
        "progress": progress,
        "progress_checksum": str(crc32(progress.encode())),
        "checksum": str(checksum(tensors)),
    }
    return safetensors.numpy.save(tensors, header)


def read_checkpoint(path: Path, *, progress_only: bool = False) -> Checkpoint:
    try:
        with safetensors.safe_open(path, "numpy") as file:
            header = file.metadata()
            version = int(header[KEY])
            tensors = {} if progress_only else {k: file.get_tensor(k) for k in list(file.keys())}
        if version <= VERSION and (
            header["progress_checksum"] != str(crc32(header["progress"].encode()))
            or not (progress_only or header["checksum"] == str(checksum(tensors)))
        ):
            raise Damaged
    except (OSError, safetensors.SafetensorError, KeyError, TypeError, ValueError) as error:
        raise Damaged from error
    if version > VERSION:
        raise InputError(
            f"Cannot open {path.parent}: it has run format {version}, and this Lander Studio "
            f"reads up to {VERSION}; upgrade to open it."
        )
    champion = None
    if "champion" in tensors:
        champion = Champion(parse_genome(tensors["champion"].tobytes()), tensors["validation"])
    state, scored = (
        {key.removeprefix(part): array for key, array in tensors.items() if key.startswith(part)}
        for part in ("state.", "journal.")
    )
    progress = Progress.model_validate_json(header["progress"])
    return Checkpoint(progress, state, champion, Episodes(**scored) if scored else None)
