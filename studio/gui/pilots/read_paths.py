"""Works out what each dropped or chosen path is, and reads it. Runs on a worker thread."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from studio.consent import ConsentNeeded, is_code
from studio.errors import InputError, StudioError
from studio.experiments.design import Design, is_design, read_design
from studio.experiments.experiment import Experiment, is_experiment
from studio.experiments.ranking import Entrant, entrants_at, is_class_folder
from studio.files import explained
from studio.formats.reading import Reading, Unclear
from studio.genome_file import SUFFIX
from studio.gui.figures.record import Record
from studio.gui.training.work import Loaded
from studio.halt import Halt
from studio.lab.config import Config, read_config, read_settings
from studio.lab.own_code import check_reward
from studio.lab.pilots import is_companion, open_pilot
from studio.lab.run import Run, is_run
from studio.lab.warmup import ensure_compiled
from studio.pilot import Pilot
from studio.usercode.source import role_of
from studio.usercode.trainers import describe

type Content = TrainingCode | Pilot | Loaded | Config | Design | Experiment | list[Entrant]


@dataclass(frozen=True)
class TrainingCode:
    """A user's reward or trainer, which has loaded without fault."""

    key: str
    path: Path


@dataclass(frozen=True, eq=False)
class Opened:
    path: Path
    content: Content | StudioError


def open_paths(paths: Sequence[Path], reading: Reading | None, halt: Halt) -> list[Opened]:
    """One path's failure does not stop the others."""
    wanted = [path for path in dict.fromkeys(paths) if not is_companion(path)] or paths
    return list(_each(wanted, reading, halt))


def _each(paths: Sequence[Path], reading: Reading | None, halt: Halt) -> Iterator[Opened]:
    for path in paths:
        halt.check()
        try:
            with explained("open", path):
                content = _read(path, reading, halt)
        except StudioError as error:
            yield Opened(path, error)
        else:
            yield Opened(path, content)


def load_run(run: Run) -> Loaded:
    return Loaded(Record.read(run), run.champion())


def _read(path: Path, reading: Reading | None, halt: Halt) -> Content:
    if is_experiment(path):
        return Experiment.open(path.resolve())
    if is_run(path):
        return load_run(Run(path.resolve()))
    if is_class_folder(path):
        return entrants_at([path])
    if path.suffix.lower() == ".toml":
        return _settings(path)
    if is_code(path) and (role := role_of(path)) != "pilot":
        (describe if role == "trainer" else check_reward)(str(path.resolve()), halt)
        return TrainingCode(role, path.resolve())
    if path.suffix != SUFFIX and not is_code(path) and path.exists():
        ensure_compiled("training", halt)  # for trial flights
    try:
        return open_pilot(path, reading, halt)
    except Unclear, ConsentNeeded:
        raise
    except InputError:
        with suppress(InputError):  # An editor may have saved a config as config.toml.txt.
            return _settings(path)
        raise


def _settings(path: Path) -> Config | Design:
    if not is_design(read_settings(path)):
        return read_config(path)
    design = read_design(path)
    try:
        design.check_axes()
    except ConsentNeeded:
        raise
    except InputError as error:
        raise InputError(f"With {path}: {error}") from error
    return design
