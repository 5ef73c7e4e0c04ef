"""All that figures need to know about a run."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zlib import crc32

import numpy as np

from studio.lab.config import Config
from studio.lab.overview import read_overview
from studio.lab.progress import Progress
from studio.lab.run import Run
from studio.lab.tables import Columns
from studio.task import Array
from studio.trainers.overviews import Overview


@dataclass(frozen=True, eq=False)
class Record:
    run: Run
    name: str
    config: Config
    progress: Progress
    history: Columns
    episodes: Columns
    overview: Overview | None = None

    @staticmethod
    def read(run: Run) -> Record:
        config, logs = run.config(), (run.history(), run.episode_log())
        return Record(run, run.name, config, run.progress(), *logs, read_overview(run, config))

    @property
    def unit(self) -> str:
        return self.config.kind.unit

    def settings(self) -> dict[str, Any]:
        """For comparing runs. Each keeps its own copy of an ancestor, so that goes by content."""
        settings = self.config.settings()
        if self.config.start_from:
            with suppress(OSError):
                content = Path(self.config.start_from).read_bytes()
                settings["start_from"] = f"genome {crc32(content):08x}"
        return settings


class Log:
    """Columns that grow in place. Views handed out earlier never change."""

    def __init__(self, columns: Columns) -> None:
        self._arrays: dict[str, Array] = {}
        self._length = 0
        self.extend(columns)

    def extend(self, rows: Columns) -> Columns:
        """Returns all the rows so far."""
        start = self._length
        for name, values in rows.items():
            self._length = end = start + len(values)
            array = self._arrays.setdefault(name, np.empty(0))
            if end > len(array):
                array = self._arrays[name] = np.append(
                    array, np.full(end + 1000 - len(array) + end // 2, np.nan)
                )
            array[start:end] = values
        return {name: array[: self._length] for name, array in self._arrays.items()}


def with_world(text: str, world: str) -> str:
    return f"{text} ({world})" if world else text
