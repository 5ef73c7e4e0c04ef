"""The one way a path or a name becomes a pilot, for the window, the commands and Python."""

import re
from dataclasses import dataclass, field, replace
from os import PathLike, fsencode
from pathlib import Path
from typing import Any

from studio.consent import allow, is_code
from studio.errors import InputError
from studio.files import explained, resource, write_file
from studio.formats import onnx_export
from studio.formats.genome import dump_genome, parse_genome
from studio.formats.limits import read_file
from studio.formats.reading import Reading, Unclear
from studio.formats.refusals import TENSORFLOW
from studio.genome_file import KEY, SUFFIX
from studio.halt import NEVER, Halt
from studio.lab.names import CHAMPION, display_name
from studio.lab.run import Run, is_run
from studio.pilot import Pilot
from studio.policy import Policy
from studio.task import Task
from studio.typed import find_name
from studio.usercode.pilots import CodePolicy

FILE_SUFFIXES = (
    SUFFIX, ".zip", ".pth", ".pt", ".h5", ".hdf5", ".keras", ".onnx", ".safetensors", ".npy",
    ".npz", ".pkl", ".gz", ".py",
)  # fmt: skip
"""What pilots' files are usually called. It is their content that decides how they are read."""

_LOGS = (".", "evaluations.", "train_eval_metrics.")  # how names begin that are never pilots'
_WRITERS = {SUFFIX: dump_genome, onnx_export.SUFFIX: onnx_export.dump_onnx}


@dataclass(frozen=True, eq=False)
class GuessedPilot(Pilot):
    """One whose file left something unsaid, so that another `Reading` could change it."""

    answers: tuple[Reading, ...] = field(kw_only=True)
    """Its reading, and then the others that were likely."""

    @property
    def reading(self) -> Reading:
        return self.answers[0]


def bundled_pilots() -> dict[str, Path]:
    return {path.stem: path for path in sorted(resource("champions").glob(f"*{SUFFIX}"))}


def is_companion(path: Path) -> bool:
    """Whether this is a file that is read along with a model, and is no pilot by itself."""
    from studio.formats.vecnormalize import is_statistics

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
    from studio.formats.foreign import TENSORFLOW_NAMES

    paths = [path for path in sorted(folder.iterdir()) if not path.name.startswith(_LOGS)]
    files = [p for p in paths if p.suffix.lower() in FILE_SUFFIXES and not is_companion(p)]
    files = [p for p in files if not is_code(p)] or files  # A model often lies beside its script.
    if not files and (folder / "snapshots").is_dir():  # a repository in Hugging Face's cache
        main = folder / "refs" / "main"
        current = main.read_bytes().strip() if main.is_file() else b""
        for snapshot in sorted((folder / "snapshots").iterdir()):
            if current in (b"", fsencode(snapshot.name)):
                return _file_in(snapshot)
    files = files or sorted(folder.glob("*/policy.pth"))
    if not files and any(TENSORFLOW_NAMES.fullmatch(path.name) for path in paths):
        raise InputError(f"Cannot open {folder}: {TENSORFLOW}.")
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
            return path, Path(path.name.removesuffix(".gz")).stem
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


def _imported(content: bytes, path: Path, reading: Reading, halt: Halt) -> Pilot:
    # Imported here, so that opening a genome never waits for them.
    from studio.formats.candidates import find_candidates
    from studio.formats.foreign import damage_explained, read_foreign
    from studio.formats.sb3 import FORMAT as SB3
    from studio.formats.vecnormalize import FORGOTTEN, forgotten
    from studio.lab.guessing import settle, trial

    contents = read_foreign(content, path, reading.statistics)
    if (network := contents.network) is None:
        with damage_explained("a file of weights"):
            found = (
                [contents.candidate] if contents.candidate else find_candidates(contents, reading)
            )
        network, answers, notes = settle(found, contents.unknown, reading, halt)
    else:
        answers, notes = [], []
    if FORGOTTEN in contents.notes and trial(network, halt).fails:
        raise forgotten()
    task = contents.task or Task(actions="continuous" if network.continuous else "discrete")
    source = f"Imported from {path.name.encode(errors='replace').decode()} ({contents.format})."
    notes = [source, *contents.notes, *notes, *_lander_note(contents.lander, path)]
    origin: dict[str, str | float] = {"format": contents.format}
    if contents.discount is not None:
        origin["discount"] = contents.discount
    pilot = Pilot(network, task, "", origin, tuple(notes))
    if not answers and contents.format == SB3 and (pilot.assumed or reading.statistics):
        answers = [Reading(statistics=reading.statistics)]
    return GuessedPilot(**vars(pilot), answers=tuple(answers)) if answers else pilot


def open_pilot(
    source: str | PathLike[str], reading: Reading | None = None, halt: Halt | None = None
) -> Pilot:
    """Open a genome, a run folder's champion, a bundled pilot or another tool's file.

    The last may take a second of trial flights, and raises `Unclear` if it needs a `reading`.
    """
    run = Run(Path(source))
    with explained("open", run.folder):
        if is_run(run.folder) and not (run.folder / CHAMPION).exists() and (kept := run.champion()):
            return kept
    path, name = locate(source)
    if is_code(path):
        policy = CodePolicy(path, halt or NEVER)
        return Pilot(policy, Task(actions="continuous" if policy.continuous else "discrete"), name)
    content, given = read_file(path), reading or Reading()
    header = content[8 : 8 + int.from_bytes(content[:8], "little")]
    try:
        if header.startswith(b"{") and f'"{KEY}"'.encode() in header:
            pilot = parse_genome(content)
        else:
            pilot = _imported(content, path, given, halt or Halt())
    except Unclear as error:
        wanted = (item.title.lower() for item in Reading.declared() if item.key in error.needed)
        answers = [Reading.parse(given.said | answer.said) for answer in error.answers]
        message = f"Cannot fly {path} yet: {error}. Please give: {', '.join(wanted)}."
        raise Unclear(message, error.needed, answers) from error
    except InputError as error:
        raise InputError(f"Cannot open {path}: {error}.") from error
    used = pilot.reading.said if isinstance(pilot, GuessedPilot) else {}
    if unused := [key for key in given.said if key not in used]:
        note = f"The file leaves no choice of {' or '.join(unused)}, so the one given was not used."
        pilot = replace(pilot, notes=(*pilot.notes, note))
    return replace(pilot, name=name)


def load_policy(path: str | PathLike[str], *, run_code: bool = False, **reading: Any) -> Policy:
    """The policy in any file that `open_pilot` takes, ready to call on observations.

    Keywords say what a foreign file leaves unsaid, such as activation="relu" or layers=(64, 64).
    A `.py` file runs only with `run_code=True`.
    """
    if run_code:
        allow(locate(path)[0])
    return open_pilot(path, Reading.parse(reading)).policy


def save_pilot(pilot: Pilot, path: Path) -> None:
    """Write a genome or an ONNX graph, as the suffix says."""
    if (write := _WRITERS.get(path.suffix.lower())) is None:
        raise InputError(f"Cannot write {path}: its name must end in {' or '.join(_WRITERS)}.")
    write_file(path, write(pilot))
