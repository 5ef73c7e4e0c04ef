"""Everything a run needs to go on: its state, its logs, and the settings that made them."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import Any, Literal
from zlib import crc32

import numpy as np
from pydantic import BaseModel

from studio.errors import InputError
from studio.formats.genome import dump_genome, parse_genome
from studio.genome_file import checksum
from studio.lab.budget import Settings
from studio.lab.progress import Progress
from studio.lab.tables import Log
from studio.lab.tensor_file import Damaged, TensorFile, dump_tensors, open_tensors
from studio.pilot import Pilot
from studio.task import Array, Episodes
from studio.trainers.base import State

VERSION = 2

type Part = Literal["champion", "history", "episode_log", "state"]
"""What can be read by itself. The progress and the settings always are."""


@dataclass(frozen=True, eq=False)
class Champion:
    pilot: Pilot
    returns: Array
    """Gymnasium's, on the validation seeds in order."""
    objective: Array
    """The same episodes under the run's own reward. Empty in run format 1."""

    @property
    def iteration(self) -> int:
        return int(self.pilot.origin["iteration"])

    @cached_property
    def genome(self) -> bytes:
        return dump_genome(self.pilot)


@dataclass(frozen=True, eq=False)
class Checkpoint:
    progress: Progress
    settings: Settings | None
    """Run format 1 did not keep them, nor the logs: see `migration`."""
    state: State = field(default_factory=dict)
    champion: Champion | None = None
    displaced: Champion | None = None
    """Whom the closing challenge beat, and so the champion again if training goes on."""
    candidates: tuple[Pilot, ...] = ()
    """The latest iteration's, until they have had the closing challenge."""
    journal: Episodes | None = None
    """What the next iteration had scored when it was interrupted."""
    history: Log = field(default_factory=Log)
    episode_log: Log = field(default_factory=Log)
    inputs: Mapping[str, bytes] = field(default_factory=dict)
    """The files in the run's folder that its settings name."""
    pages: Collection[str] = ()
    """Those that it was read from."""


class _Header(BaseModel):
    progress: Progress
    settings: dict[str, Any]
    columns: dict[str, tuple[str, ...]]


def _as_tensor(content: bytes) -> Array:
    return np.frombuffer(content, np.uint8)


def dump_checkpoint(
    checkpoint: Checkpoint, folder: Path, sound: Collection[str]
) -> tuple[bytes, set[str]]:
    """As `dump_tensors`."""
    logs = {"history": checkpoint.history, "episode_log": checkpoint.episode_log}
    groups: dict[str, Mapping[str, Array]] = {
        "state": checkpoint.state,
        "journal": {} if checkpoint.journal is None else vars(checkpoint.journal),
        "inputs": {name: _as_tensor(content) for name, content in checkpoint.inputs.items()},
        "candidates": {
            str(index): _as_tensor(dump_genome(pilot))
            for index, pilot in enumerate(checkpoint.candidates)
        },
        **{name: {"rows": log.rows} for name, log in logs.items()},
    }
    for name, each in ("champion", checkpoint.champion), ("displaced", checkpoint.displaced):
        if each:
            genome = _as_tensor(each.genome)
            groups[name] = {"genome": genome, "returns": each.returns, "objective": each.objective}
    header = _Header(
        progress=checkpoint.progress,
        settings=dict(checkpoint.settings or {}),
        columns={name: log.names for name, log in logs.items()},
    )
    tensors = {f"{name}.{key}": array for name in groups for key, array in groups[name].items()}
    return dump_tensors(folder, VERSION, header.model_dump_json(), tensors, sound)


def read_checkpoint(path: Path, parts: Collection[Part] | None = None) -> Checkpoint:
    """With `parts`, only those are filled in. Raises `Damaged`."""
    with open_tensors(path) as file:
        if file.version <= VERSION:
            return _read_first_format(file, parts) if file.version == 1 else _read(file, parts)
    raise InputError(
        f"Cannot open {path.parent}: it has run format {file.version}, and this Lander Studio "
        f"reads up to {VERSION}; upgrade to open it."
    )


def _group(tensors: Mapping[str, Array], name: str) -> dict[str, Array]:
    start = f"{name}."
    return {k.removeprefix(start): array for k, array in tensors.items() if k.startswith(start)}


def _read(file: TensorFile, parts: Collection[Part] | None) -> Checkpoint:
    text, tensors, pages = file.read(lambda key: parts is None or key.partition(".")[0] in parts)
    header = _Header.model_validate_json(text)

    def champion(name: str) -> Champion | None:
        if not (own := _group(tensors, name)):
            return None
        return Champion(parse_genome(own["genome"].tobytes()), own["returns"], own["objective"])

    def log(name: str) -> Log:
        own = _group(tensors, name)
        return Log(header.columns[name], own["rows"]) if own else Log()

    scored, genomes = _group(tensors, "journal"), _group(tensors, "candidates")
    whole = scored.keys() == {each.name for each in fields(Episodes)}  # If not, it is flown again.
    return Checkpoint(
        header.progress,
        header.settings,
        _group(tensors, "state"),
        champion("champion"),
        champion("displaced"),
        tuple(parse_genome(genomes[key].tobytes()) for key in sorted(genomes, key=int)),
        Episodes(**scored) if whole else None,
        log("history"),
        log("episode_log"),
        {name: array.tobytes() for name, array in _group(tensors, "inputs").items()},
        pages,
    )


def _read_first_format(file: TensorFile, parts: Collection[Part] | None) -> Checkpoint:
    """One checksum covers all of its tensors."""
    header = file.metadata
    if header["progress_checksum"] != str(crc32(header["progress"].encode())):
        raise Damaged
    progress = Progress.model_validate_json(header["progress"])
    if parts is not None and not {"champion", "state"} & set(parts):
        return Checkpoint(progress, None)
    tensors = {key: file.file.get_tensor(key) for key in list(file.file.keys())}
    if header["checksum"] != str(checksum(tensors)):
        raise Damaged
    champion = None
    if "champion" in tensors:
        pilot = parse_genome(tensors["champion"].tobytes())
        champion = Champion(pilot, tensors["validation"], np.zeros(0))
    return Checkpoint(progress, None, _group(tensors, "state"), champion)
