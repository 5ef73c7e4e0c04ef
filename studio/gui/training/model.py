"""The current run, and the thread that trains it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QObject, Signal

from studio.gui.figures.record import Log, Record
from studio.gui.jobs import Job
from studio.gui.training import work
from studio.gui.training.state import State, budget_spent
from studio.lab.config import Config
from studio.lab.events import Iterated, Stopped
from studio.lab.progress import Progress
from studio.lab.run import Run
from studio.pilot import Pilot
from studio.trainers.base import Generation


class Training(QObject):
    changed = Signal()
    """The state, or which run this is."""
    advanced = Signal()
    """The record has grown."""
    promoted = Signal()
    failed = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.state = State.IDLE
        self.config: Config | None = None
        """The settings that it was started, resumed or opened with."""
        self.record: Record | None = None
        self.champion: Pilot | None = None
        self.generation: Generation | None = None
        self.done = 0.0
        self.pace = work.Pace()
        self._seconds_left = 0.0
        self._history, self._episodes = Log({}), Log({})
        self._leaving = False
        self._job = Job(self)
        self._job.progressed.connect(self._receive)
        self._job.finished.connect(self._stopped)
        self._job.failed.connect(self._fail)

    @property
    def progress(self) -> Progress:
        return self.record.progress if self.record else Progress()

    @property
    def run(self) -> Run | None:
        return self.record.run if self.record else None

    @property
    def seconds_left(self) -> float:
        """At the present pace."""
        iterations = self.progress.iteration * (1 - self.done) / self.done if self.done else 0
        timed = self.config and self.config.stop.max_seconds
        paced = 0 if timed else iterations / self.pace.rate
        return max(self._seconds_left, paced)

    def start(self, config: Config) -> None:
        self._forget()
        self.resume(config)

    def resume(self, config: Config) -> None:
        self.config = config
        self._job.start(partial(work.train, self.run, config, self.pace))
        self._enter(State.PREPARING)

    def pause(self) -> None:
        if self.state.active:
            self._job.halt()
            self._enter(State.PAUSING)

    def open(self, loaded: work.Loaded) -> None:
        """Take up another run. Only while none is training."""
        self._forget()
        self.config = loaded.record.config
        self._load(loaded)
        self._enter_stopped()

    def leave(self) -> None:
        """Put the run away, pausing it first if need be."""
        self._leaving = self.state.active
        if self._leaving:
            self.pause()
        else:
            self._forget()
            self._enter(State.IDLE)

    def renamed(self) -> None:
        if self.record and self.record.name != (name := self.record.run.name):
            self.record = replace(self.record, name=name)
            self._set_champion(self.champion)
            self.changed.emit()

    def _enter(self, state: State) -> None:
        self.state = state
        self.changed.emit()
        if self._leaving and not state.active:
            self.leave()

    def _enter_stopped(self) -> None:
        self._enter(State.FINISHED if self.progress.ended else State.PAUSED)

    def _forget(self) -> None:
        self.config = self.record = self.champion = self.generation = None
        self.done = 0.0

    def _set_champion(self, champion: Pilot | None) -> None:
        if champion and self.record:
            self.champion = replace(champion, name=self.record.name)
            self.promoted.emit()

    def _load(self, loaded: work.Loaded) -> None:
        self.record = record = loaded.record
        self._history, self._episodes = Log(record.history), Log(record.episodes)
        self.done = budget_spent(record.config.stop, record.progress)
        self._set_champion(loaded.champion)

    def _receive(self, report: work.Report) -> None:
        if isinstance(report, Run):
            assert self.config
            self.record = Record(report, report.name, self.config, Progress(), {}, {})
            self.changed.emit()
        elif isinstance(report, work.Loaded):
            self._load(report)
            self._enter(State.RUNNING if self.state is State.PREPARING else self.state)
        elif report:
            self._extend(report)

    def _extend(self, events: Sequence[Iterated]) -> None:
        assert self.record
        last, logs = events[-1], [event.episodes for event in events if event.episodes]
        rows = {key: np.array([event.row[key] for event in events]) for key in last.row}
        episodes = {key: np.concatenate([log[key] for log in logs]) for key in last.episodes or ()}
        self.record = replace(
            self.record,
            progress=last.progress,
            history=self._history.extend(rows),
            episodes=self._episodes.extend(episodes),
            overview=last.overview,
        )
        self.generation, self.done, self._seconds_left = (
            last.generation,
            last.done,
            last.seconds_left,
        )
        self._set_champion(
            next((event.promoted for event in reversed(events) if event.promoted), None)
        )
        self.advanced.emit()

    def _stopped(self, event: Stopped) -> None:
        assert self.record
        self.record = replace(self.record, progress=event.progress)
        self.done = 1.0 if event.progress.ended else self.done
        self._enter_stopped()

    def _fail(self, message: str) -> None:
        self.config = self.config if self.record else None
        self._enter(State.FAILED)
        self.failed.emit(message)
