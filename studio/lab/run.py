"""A run's folder. docs/files.md describes what is in it."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from itertools import count
from pathlib import Path

from studio.errors import InputError, StudioError
from studio.files import data_folder, explained, replacing, write_file
from studio.formats.genome import SUFFIX
from studio.lab.checkpoint import Checkpoint, Damaged, Progress, dump_checkpoint, read_checkpoint
from studio.lab.config import Config, dump_settings, read_config
from studio.lab.evaluation import Estimate
from studio.lab.names import CHAMPION, display_name, rename
from studio.lab.tables import read_columns
from studio.task import Array

CONFIG = "config.toml"
SWEEP = "sweep.toml"
HISTORY = "history.csv"
EPISODE_LOG = "episodes.csv"
ANCESTOR = f"start{SUFFIX}"
LAST = f"last{SUFFIX}"
CHAMPIONS, SNAPSHOTS = "champions", "snapshots"
_CHECKPOINTS = ("checkpoint.safetensors", "checkpoint.previous.safetensors")
_SCORE = "score.json"
_OURS = (HISTORY, EPISODE_LOG, CHAMPION, LAST, CHAMPIONS, SNAPSHOTS, _SCORE, *_CHECKPOINTS)


@dataclass(frozen=True)
class Score:
    """A champion's test on real Gymnasium."""

    champion_iteration: int
    estimate: Estimate
    shares: dict[str, float]
    """The fraction of episodes with each ending, by `Outcome.key`."""


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other writers out. The system frees the lock when its holder dies."""
    from filelock import FileLock, Timeout

    lock = FileLock(folder / ".lock", thread_local=False)
    with explained("write to", folder):
        try:
            folder.stat()  # The lock would otherwise make a vanished folder again.
            lock.acquire(timeout=0.3)
        except Timeout:
            raise InputError(f"{folder} is being trained in another window or terminal.") from None
    try:
        yield
    finally:
        lock.release()


def claim_folder(wanted: Path | None, home: Path, stem: str) -> Path:
    """Make the folder for new work: the one wanted, or the next free name under `home`."""
    with explained("create", wanted or home):
        if wanted:
            wanted.mkdir(parents=True, exist_ok=True)
            return wanted
        home.mkdir(parents=True, exist_ok=True)
        for number in count(1):
            with suppress(FileExistsError):
                (home / f"{stem}-{number}").mkdir()
                break
    return home / f"{stem}-{number}"


def refuse_if_used(folder: Path) -> None:
    for name in (CONFIG, SWEEP, *_OURS):
        if (folder / name).exists():
            held = {CONFIG: "a run", SWEEP: "a sweep"}.get(name, name)
            raise InputError(f"{folder} already holds {held}. Resume it, or choose another folder.")


def runs_folder() -> Path:
    return data_folder() / "runs"


@dataclass(frozen=True)
class Run:
    """Reads always show the last checkpoint, so they are safe while the run is being trained."""

    folder: Path

    @staticmethod
    def open(folder: Path) -> Run:
        if not (folder / CONFIG).is_file():
            cause = f"it has no {CONFIG}" if folder.exists() else "there is no such folder"
            raise InputError(f"Cannot open {folder} as a run: {cause}.")
        return Run(folder)

    @property
    def name(self) -> str:
        return display_name(self.folder)

    def rename(self, name: str) -> None:
        rename(self.folder, name)

    def config(self) -> Config:
        return read_config(self.folder / CONFIG)

    def save_config(self, config: Config) -> None:
        settings = config.settings() | ({"start_from": ANCESTOR} if config.start_from else {})
        write_file(self.folder / CONFIG, dump_settings(settings))

    def checkpoint(self, *, progress_only: bool = False) -> Checkpoint | None:
        """The newest sound checkpoint, or None before the first."""
        paths = [self.folder / name for name in _CHECKPOINTS]
        for path in paths:
            with suppress(Damaged):
                return read_checkpoint(path, progress_only=progress_only)
        if any(path.exists() for path in paths):
            raise InputError(
                f"The checkpoints of {self.folder} are damaged. Its genomes still open, and "
                f"training its {CONFIG} repeats it."
            )
        return None

    def save_checkpoint(self, checkpoint: Checkpoint) -> None:
        """The commit point: logs and genomes newer than the checkpoint do not count."""
        latest, previous = (self.folder / name for name in _CHECKPOINTS)
        with replacing(latest) as scratch:
            scratch.write_bytes(dump_checkpoint(checkpoint))
            with suppress(FileNotFoundError):
                latest.replace(previous)

    def progress(self) -> Progress:
        checkpoint = self.checkpoint(progress_only=True)
        return checkpoint.progress if checkpoint else Progress()

    def history(self) -> dict[str, Array]:
        """One row an iteration, by column. Empty before the first."""
        return read_columns(self.folder / HISTORY, self.progress().history_bytes)

    def episode_log(self) -> dict[str, Array]:
        """One row a training episode, by column. Empty for evolution."""
        return read_columns(self.folder / EPISODE_LOG, self.progress().episode_log_bytes)

    def genome_path(self, kind: str, iteration: int) -> Path:
        return self.folder / kind / f"{iteration:06}{SUFFIX}"

    def genomes(self, kind: str) -> dict[int, Path]:
        """The CHAMPIONS or the SNAPSHOTS, by the iteration that made them, in order."""
        paths = (self.folder / kind).glob(f"*{SUFFIX}")
        return dict(sorted((int(path.stem), path) for path in paths if path.stem.isdecimal()))

    def score(self) -> Score | None:
        """The latest test, which may be of an earlier champion."""
        try:
            saved = json.loads((self.folder / _SCORE).read_bytes())
            return Score(
                saved["champion_iteration"], Estimate(**saved["estimate"]), saved["shares"]
            )
        except OSError, ValueError, KeyError, TypeError:
            return None

    def save_score(self, score: Score) -> None:
        with suppress(StudioError):  # A read-only run can still be scored; the test is repeatable.
            write_file(self.folder / _SCORE, json.dumps(asdict(score), indent=2).encode())


def list_runs() -> list[Run]:
    """The runs under the user's data folder."""
    return [Run(path.parent) for path in sorted(runs_folder().glob(f"*/{CONFIG}"))]
