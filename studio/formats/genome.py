"""A pilot as the studio's own file. Each kind of policy brings its own storage."""

from pathlib import Path

from studio.errors import InputError
from studio.files import write_file
from studio.genome_file import GenomeFile, malformed_explained
from studio.pilot import Pilot
from studio.policy.base import KINDS


def dump_genome(pilot: Pilot) -> bytes:
    stored = pilot.policy.stored()
    return GenomeFile(pilot.policy.kind, stored, pilot.task, pilot.origin, pilot.notes).dump()


def save_genome(pilot: Pilot, path: Path) -> None:
    write_file(path, dump_genome(pilot))


def parse_genome(content: bytes) -> Pilot:
    """Read a genome's bytes. An InputError gives the cause; the caller names the file."""
    file = GenomeFile.parse(content)
    if file.kind not in KINDS:
        raise InputError(
            f"it holds a kind of policy, {file.kind!r:.40}, that this Lander Studio does not know; "
            "upgrade to open it"
        )
    with malformed_explained():
        policy = KINDS[file.kind].restored(file.stored, file.task.continuous)
    return Pilot(policy, file.task, origin=file.origin, notes=file.notes)
