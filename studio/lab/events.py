"""What training tells those who follow it."""

from collections.abc import Mapping
from dataclasses import dataclass

from studio.lab.config import Config
from studio.lab.progress import Progress
from studio.lab.tables import Columns
from studio.pilot import Pilot
from studio.trainers.base import Generation
from studio.trainers.overviews import Overview


@dataclass(frozen=True, eq=False)
class Started:
    """Compiling and loading are over. The logs on disk now end at `progress`."""

    config: Config
    progress: Progress
    champion: Pilot | None


@dataclass(frozen=True, eq=False)
class Iterated:
    progress: Progress
    row: Mapping[str, float]
    """The new row of the history. docs/files.md explains its columns."""
    episodes: Columns | None
    """The new rows of the episode log, for trainers that keep one."""
    generation: Generation | None
    promoted: Pilot | None
    """The new champion, if this iteration made one."""
    done: float
    """The share of the budget that is spent."""
    seconds_left: float
    overview: Overview | None = None
    """The archive or the species, for trainers that keep those."""

    def status(self, config: Config) -> str:
        """One line, for beside a progress bar."""
        return (
            f"{config.kind.unit} {self.progress.iteration:,}, champion "
            f"{self.progress.validation:.0f} (validation), {self.seconds_left:.0f} s left"
        )


@dataclass(frozen=True, eq=False)
class Stopped:
    """The checkpoint is written. The run is finished if `progress.ended`, and paused if not."""

    progress: Progress
    champion: Pilot | None


type Event = Started | Iterated | Stopped
