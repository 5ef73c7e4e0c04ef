"""A run's folder, as it is read. docs/files.md describes what is in it.

The checkpoint is the truth. The config, the CSV files and the genomes are for people to open, and
stand in for it only where it is lost.
"""

import json
from collections.abc import Collection
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from math import inf
from pathlib import Path
from typing import Any

import numpy as np

from studio.consent import ConsentNeeded
from studio.errors import InputError, StudioError
from studio.files import data_folder, write_file
from studio.formats.genome import parse_genome
from studio.genome_file import SUFFIX
from studio.lab.budget import Settings, Stop, has_budget
from studio.lab.checkpoint import Champion, Checkpoint, Part, read_checkpoint
from studio.lab.config import FILE_KEYS, Config, dump_settings, read_config, read_settings
from studio.lab.evaluation import Estimate
from studio.lab.migration import recovered_settings
from studio.lab.names import CHAMPION, display_name, rename
from studio.lab.progress import Progress
from studio.lab.tables import Log, salvage
from studio.lab.tensor_file import Damaged
from studio.pilot import Pilot
from studio.task import Array, Episodes
from studio.usercode.trainers import remember

CONFIG = "config.toml"
SWEEP = "sweep.toml"
HISTORY = "history.csv"
EPISODE_LOG = "episodes.csv"
ANCESTOR = FILE_KEYS["start_from"]
LAST = f"last{SUFFIX}"
CHAMPIONS, SNAPSHOTS, EARLIER = "champions", "snapshots", "earlier"
CHECKPOINTS = ("checkpoint.safetensors", "checkpoint.previous.safetensors")
SCORE = "score.json"
DESCRIPTION = "trainer.json"
"""Of a user's trainer, so that its run opens without running it."""
RECORD = ".settings.json"
"""A copy of the checkpoint's settings, which outlives it."""


@dataclass(frozen=True)
class Score:
    """A champion's test on real Gymnasium."""

    champion_iteration: int
    estimate: Estimate
    shares: dict[str, float]
    """The fraction of episodes with each ending, by `Outcome.key`."""

    @staticmethod
    def of(champion_iteration: int, episodes: Episodes) -> Score:
        return Score(champion_iteration, Estimate.of(episodes.returns), episodes.shares())


def runs_folder() -> Path:
    return data_folder() / "runs"


def is_run(folder: Path) -> bool:
    return any((folder / name).is_file() for name in (CONFIG, RECORD, *CHECKPOINTS))


def list_runs() -> list[Run]:
    """The runs under the user's data folder."""
    return [Run(folder) for folder in sorted(runs_folder().glob("*")) if is_run(folder)]


def stored_settings(config: Config) -> dict[str, Any]:
    """The files that it names are the run's own copies."""
    return config.settings() | {key: FILE_KEYS[key] for key in config.files}


@dataclass(frozen=True)
class Run:
    """Reads always show the last checkpoint, so they are safe while the run is being trained."""

    folder: Path

    @staticmethod
    def open(folder: Path) -> Run:
        if not is_run(folder):
            cause = f"it has no {CONFIG}" if folder.exists() else "there is no such folder"
            raise InputError(f"Cannot open {folder} as a run: {cause}.")
        return Run(folder)

    @property
    def name(self) -> str:
        return display_name(self.folder)

    def rename(self, name: str) -> None:
        rename(self.folder, name)

    def config(self) -> Config:
        """The settings that trained it, whatever its config now says, with that file's budget."""
        checkpoint = self._latest(())
        config = self.trained_with(checkpoint)
        with suppress(InputError):
            written = read_settings(self.folder / CONFIG)
            if has_budget(written):
                return replace(config, stop=Stop.picked(written))
        return replace(config, stop=config.stop.repeating(checkpoint.progress))

    def trained_with(self, checkpoint: Checkpoint) -> Config:
        """Until there is something to disagree with, that is whatever its config says."""
        settings = checkpoint.settings
        if settings is None and not checkpoint.state:
            checkpoint = self.checkpoint(["state"]) or checkpoint
        if settings is None and (checkpoint.state or checkpoint.champion):
            settings = recovered_settings(read_settings(self.folder / CONFIG), checkpoint)
        if settings:
            return self.configured(settings)
        self._recall_trainer(read_settings(self.folder / CONFIG))
        return read_config(self.folder / CONFIG)

    def configured(self, settings: Settings) -> Config:
        """From the whole of a run's settings. No preset has a say, since presets change."""
        own = (key for key, name in FILE_KEYS.items() if settings.get(key) == name)
        settings = {**settings, **{k: str((self.folder / FILE_KEYS[k]).resolve()) for k in own}}
        self._recall_trainer(settings)
        try:
            return Config.parse(settings)
        except ConsentNeeded:
            raise
        except InputError as error:
            raise InputError(f"With {self.folder / CONFIG}: {error}", key=error.key) from error

    def save_config(self, config: Config) -> None:
        write_file(self.folder / CONFIG, dump_settings(stored_settings(config)))

    def checkpoint(self, parts: Collection[Part] | None = None) -> Checkpoint | None:
        """The newest sound checkpoint, if any is."""
        for name in CHECKPOINTS:
            with suppress(Damaged):
                found = read_checkpoint(self.folder / name, parts)
                return found if found.settings else self._with_salvaged_logs(found, parts)
        return None

    def progress(self) -> Progress:
        return self._latest(()).progress

    def champion(self) -> Pilot | None:
        champion = self._latest(["champion"]).champion
        return replace(champion.pilot, name=self.name) if champion else None

    def history(self) -> dict[str, Array]:
        """One row an iteration, by column. Empty before the first."""
        return self._latest(["history"]).history.columns()

    def episode_log(self) -> dict[str, Array]:
        """One row a training episode, by column. Empty for evolution."""
        return self._latest(["episode_log"]).episode_log.columns()

    def genome_path(self, kind: str, iteration: int) -> Path:
        return self.folder / kind / f"{iteration:06}{SUFFIX}"

    def genomes(self, kind: str) -> dict[int, Path]:
        """The CHAMPIONS or the SNAPSHOTS, by the iteration that made them, in order."""
        paths = (self.folder / kind).glob(f"*{SUFFIX}")
        return dict(sorted((int(path.stem), path) for path in paths if path.stem.isdecimal()))

    def score(self) -> Score | None:
        """The latest test, which may be of an earlier champion."""
        try:
            saved = json.loads((self.folder / SCORE).read_bytes())
            return Score(
                saved["champion_iteration"], Estimate(**saved["estimate"]), saved["shares"]
            )
        except OSError, ValueError, KeyError, TypeError:
            return None

    def save_score(self, score: Score) -> None:
        with suppress(StudioError):  # A read-only run can still be scored; the test is repeatable.
            write_file(self.folder / SCORE, json.dumps(asdict(score), indent=2).encode())

    @property
    def has_results(self) -> bool:
        """Whether a checkpoint was ever reached, going by what is written with one."""
        return any((self.folder / name).exists() for name in (HISTORY, CHAMPION, LAST, SCORE))

    def _recall_trainer(self, settings: Settings) -> None:
        # Without a sound description, it takes consent to get another.
        with suppress(OSError, NameError, TypeError, ValueError):
            remember(
                str(settings.get("trainer")), (self.folder / DESCRIPTION).read_text("utf-8-sig")
            )

    def _latest(self, parts: Collection[Part]) -> Checkpoint:
        return self.checkpoint(parts) or self._remains(parts)

    def _with_salvaged_logs(self, found: Checkpoint, parts: Collection[Part] | None) -> Checkpoint:
        logs: dict[str, Any] = {}
        if parts is None or "history" in parts:
            logs["history"] = salvage(self.folder / HISTORY, "iteration", found.progress.iteration)
        if parts is None or "episode_log" in parts:
            path = self.folder / EPISODE_LOG
            logs["episode_log"] = salvage(path, "episode", found.progress.episodes)
        return replace(found, **logs)

    def _remains(self, parts: Collection[Part]) -> Checkpoint:
        """What the other files tell of a run without a checkpoint."""
        if not self.has_results:
            return Checkpoint(Progress(), None)
        settings = champion = None
        with suppress(OSError, ValueError, TypeError):
            settings = dict(json.loads((self.folder / RECORD).read_bytes()))
        for path in self.folder / CHAMPION, *reversed(self.genomes(CHAMPIONS).values()):
            with suppress(OSError, InputError):
                if "iteration" in (pilot := parse_genome(path.read_bytes())).origin:
                    champion = Champion(pilot, np.zeros(0), np.zeros(0))
                    break
        history = salvage(self.folder / HISTORY, "iteration", inf)
        progress = _progress_of(history, champion.iteration if champion else None)
        found = Checkpoint(progress, settings, champion=champion)
        return replace(self._with_salvaged_logs(found, {*parts} - {"history"}), history=history)


def _progress_of(history: Log, champion_iteration: int | None) -> Progress:
    last = {
        name: column[-1] for name, column in history.columns().items() if np.isfinite(column[-1])
    }
    return Progress(
        iteration=max(int(last.get("iteration", 0)), champion_iteration or 0),
        episodes=int(last.get("episodes", 0)),
        steps=int(last.get("steps", 0)),
        seconds=last.get("seconds", 0.0),
        champion_iteration=champion_iteration,
        validation=last.get("champion"),
        ended="budget",
    )
