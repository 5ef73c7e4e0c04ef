"""The one way a path or a name becomes a pilot, for the window, the commands and Python."""

import re
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any

from studio.errors import InputError
from studio.files import explained, resource, write_file
from studio.formats import onnx_export
from studio.formats.genome import KEY, SUFFIX, dump_genome, parse_genome
from studio.formats.limits import read_file
from studio.formats.reading import Reading, Unclear
from studio.lab.names import CHAMPION, display_name
from studio.pilot import Pilot
from studio.policy import Policy
from studio.sim.engine import Halt
from studio.task import Task
from studio.typed import find_name

FILE_SUFFIXES = (
    SUFFIX, ".zip", ".pth", ".pt", ".h5", ".hdf5", ".keras", ".onnx", ".safetensors", ".npy",
    ".npz", ".pkl",
)  # fmt: skip
"""What pilots' files are usually called. It is their content that decides how they are read."""

_WRITERS = {SUFFIX: dump_genome, onnx_export.SUFFIX: onnx_export.dump_onnx}


@dataclass(frozen=True, eq=False)
class GuessedPilot(Pilot):
    """One whose file left something unsaid, so that another `Reading` could change it."""

    reading: Reading = field(default_factory=Reading)


def bundled_pilots() -> dict[str, Path]:
    return {path.stem: path for path in sorted(resource("champions").glob(f"*{SUFFIX}"))}


def is_companion(path: Path) -> bool:
    """Whether this is a file that is read along with a model, and is no pilot by itself."""
    from studio.formats.sb3 import is_statistics

    return path.name.endswith(onnx_export.SUFFIX + onnx_export.DATA_SUFFIX) or is_statistics(path)


def _file_in(folder: Path) -> Path:
    """A run's champion, or the one model that some other tool left in a folder."""
    for name in CHAMPION, "policy.pth":
        if (folder / name).exists():
            return folder / name
    for name, cause in {
        "sweep.toml": "it is a sweep; open one of its runs",
        "config.toml": "this run has no champion yet",
    }.items():
        if (folder / name).exists():
            raise InputError(f"Cannot open {folder}: {cause}.")
    files = [
        path
        for path in sorted(folder.iterdir())
        if path.suffix.lower() in FILE_SUFFIXES
        and not (is_companion(path) or path.name.startswith((".", "evaluations.")))
    ]
    if len(files) != 1:
        cause = f"{len(files)} files that may be pilots; choose one" if files else "no pilot"
        raise InputError(f"Cannot open {folder}: it holds {cause}.")
    return files[0]


def locate(source: str | PathLike[str]) -> tuple[Path, str]:
    """The file to read, and what to call its pilot."""
    path = Path(source)
    with explained("open", path):
        if path.is_dir():
            return _file_in(path), display_name(path)
        if path.exists():
            return path, path.stem
    if not (name := find_name(str(source), bundled := bundled_pilots())):
        raise InputError(
            f"Cannot open {source}: there is no such file. "
            f"The bundled pilots are {', '.join(bundled)}."
        )
    return bundled[name], name


def _lander_note(version: int | None, path: Path) -> tuple[str, ...]:
    if version is None and (named := re.search(r"lander\w*-v(\d)", path.name, re.IGNORECASE)):
        version = int(named[1])
    if version is None:
        return ("It flies on LunarLander-v3. If it was made for v2, scores differ a little.",)
    older = f"It dates from LunarLander-v{version} and flies on v3, where scores differ a little."
    return (older,) if version < 3 else ()


def _imported(content: bytes, path: Path, reading: Reading, halt: Halt | None) -> Pilot:
    # Imported here, so that opening a genome never waits for them.
    from studio.formats.drafts import find_drafts
    from studio.formats.foreign import damage_explained, read_foreign
    from studio.lab.guessing import settle

    contents = read_foreign(content, path)
    network, settled = contents.network, None
    if network is None:
        with damage_explained("a file of weights"):
            drafts = find_drafts(contents.arrays, reading)
        settled = settle(drafts, contents.front, reading, halt)
        network = settled.network
    known: dict[str, Any] = {
        "task": contents.task or Task(actions="continuous" if network.continuous else "discrete"),
        "origin": {"format": contents.format},
        "notes": (
            f"Imported from {path.name.encode(errors='replace').decode()} ({contents.format}).",
            *contents.notes,
            *(settled.notes if settled else ()),
            *_lander_note(contents.lander, path),
        ),
    }
    if settled:
        return GuessedPilot(network, **known, reading=settled.reading)
    return Pilot(network, **known)


def open_pilot(
    source: str | PathLike[str], reading: Reading | None = None, halt: Halt | None = None
) -> Pilot:
    """Open a genome, a run folder's champion, a bundled pilot or another tool's file.

    The last may take a second of trial flights, and raises `Unclear` if it needs a `reading`.
    """
    path, name = locate(source)
    content, given = read_file(path), reading or Reading()
    header = content[8 : 8 + int.from_bytes(content[:8], "little")]
    try:
        if header.startswith(b"{") and f'"{KEY}"'.encode() in header:
            pilot = parse_genome(content)
        else:
            pilot = _imported(content, path, given, halt)
    except Unclear as error:
        wanted = (item.title.lower() for item in Reading.declared() if item.key in error.needed)
        message = f"Cannot fly {path} yet: {error}. Please give: {', '.join(wanted)}."
        raise Unclear(message, error.needed, error.best) from error
    except InputError as error:
        raise InputError(f"Cannot open {path}: {error}.") from error
    if given != Reading() and not isinstance(pilot, GuessedPilot):
        unused = "The file says exactly what it computes, so the reading given was not used."
        pilot = replace(pilot, notes=(*pilot.notes, unused))
    return replace(pilot, name=name)


def load_policy(path: str | PathLike[str], **reading: Any) -> Policy:
    """The policy in any file that `open_pilot` takes, ready to call on observations.

    Keywords say what a foreign file leaves unsaid, such as activation="relu" or layers=(64, 64).
    """
    return open_pilot(path, Reading.parse(reading)).policy


def save_pilot(pilot: Pilot, path: Path) -> None:
    """Write a genome or an ONNX graph, as the suffix says."""
    if (write := _WRITERS.get(path.suffix.lower())) is None:
        raise InputError(f"Cannot write {path}: its name must end in {' or '.join(_WRITERS)}.")
    write_file(path, write(pilot))
