"""What the list says of each run, read without loading its history."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from studio.errors import StudioError
from studio.lab.progress import Progress
from studio.lab.run import CONFIG, HISTORY, Run, Score


@dataclass(frozen=True)
class Entry:
    run: Run
    name: str
    trained: float
    """When it last was, as a timestamp."""
    score: Score | None
    preset: str = ""
    world: str = ""
    progress: Progress | None = None
    problem: str = ""

    @staticmethod
    def read(run: Run) -> Entry:
        trained = 0.0
        for name in CONFIG, HISTORY:
            with suppress(OSError):
                trained = (run.folder / name).stat().st_mtime
        known = run, run.name, trained, run.score()
        try:
            config = run.config()
            return Entry(*known, config.preset, config.task.world_label, run.progress())
        except StudioError as error:
            return Entry(*known, problem=str(error))

    @property
    def outdated(self) -> bool:
        """Whether the score is that of an earlier champion."""
        score, progress = self.score, self.progress
        return bool(score and progress and score.champion_iteration != progress.champion_iteration)

    @property
    def when(self) -> str:
        moment = datetime.fromtimestamp(self.trained)
        today = moment.date() == datetime.now().date()
        return f"{moment:%H:%M}" if today else f"{moment.day} {moment:%b}"

    def description(self) -> list[str]:
        if not self.progress:
            return [self.name, self.problem]
        state = "finished" if self.progress.ended else "paused"
        lines = [self.name, f"{self.preset}, {state} after {self.progress.episodes:,} episodes"]
        if self.score:
            whose = ", for an earlier champion" if self.outdated else ""
            world = f" ({self.world})" if self.world else ""
            lines.append(f"Gymnasium score{world}: {self.score.estimate}{whose}")
        return [*lines, str(self.run.folder)]
