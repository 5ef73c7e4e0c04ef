"""The experiments and single runs that train in the background, one after another."""

from collections import deque
from collections.abc import Callable, Generator
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from studio.consent import ConsentNeeded
from studio.errors import StudioError
from studio.experiments.labels import duration
from studio.experiments.queue import QueueProgress, read_queue, save_queue, train_queued
from studio.gui.jobs import Job
from studio.gui.own_code.question import ask_to_run
from studio.gui.training.model import Training
from studio.halt import Halt
from studio.lab.names import display_name


def _prepare(prepare: Callable[[], Path], _: Halt) -> Path | ConsentNeeded:
    try:
        return prepare().resolve()
    except ConsentNeeded as needed:
        return needed


def _train(folder: Path, halt: Halt) -> Generator[QueueProgress, None, ConsentNeeded | None]:
    try:
        yield from train_queued(folder, halt)
    except ConsentNeeded as needed:
        return needed
    return None


class Queue(QObject):
    """It gives way to the window's own run. After a restart, all that it holds is paused."""

    changed = Signal()
    """What it holds, or which is training."""
    advanced = Signal()
    prepared = Signal(object)
    """The folder that `submit` made."""
    stopped = Signal(object)
    """A folder that has finished, paused or failed."""
    failed = Signal(str)
    notified = Signal(str)

    def __init__(self, training: Training, window: QWidget) -> None:
        super().__init__(window)
        self.folders = read_queue()
        self.paused = set(self.folders)
        self.current: Path | None = None
        self.current_name = ""
        self.progress: QueueProgress | None = None
        self._training, self._window = training, window
        self._submitted: deque[Callable[[], Path]] = deque()
        self._preparing, self._job = Job(self), Job(self)
        self._preparing.finished.connect(self._prepared)
        self._preparing.failed.connect(self._refused)
        self._job.progressed.connect(self._advance)
        self._job.finished.connect(self._finish)
        self._job.halted.connect(self._stop)
        self._job.failed.connect(self._fail)
        training.changed.connect(self._follow)

    @property
    def preparing(self) -> bool:
        return bool(self._submitted)

    @property
    def busy(self) -> bool:
        """Whether something new would have to wait."""
        return self._training.state.active or bool(set(self.folders) - self.paused)

    def submit(self, prepare: Callable[[], Path]) -> None:
        """Make or change a folder on a worker thread, and then queue it."""
        self._submitted.append(prepare)
        self._prepare_next()

    def resume(self, *folders: Path) -> None:
        self.paused -= set(folders)
        self._hold([*dict.fromkeys([*self.folders, *folders])])

    def pause(self, *folders: Path) -> None:
        self.paused |= set(folders) & set(self.folders)
        self._follow()

    def remove(self, folder: Path) -> None:
        """What it has trained stays."""
        self.paused.discard(folder)
        self._hold([each for each in self.folders if each != folder])

    def put_first(self, folder: Path) -> None:
        self.paused.discard(folder)
        self._hold([*dict.fromkeys([folder, *self.folders])], overtake=True)

    def state_of(self, folder: Path) -> str:
        """In a few words. Nothing for a folder that it does not hold."""
        if folder == self.current and folder != self._next():
            return "pausing…"
        if folder == self.current:
            if not (progress := self.progress):
                return "starting…"
            status, left = progress.status, progress.seconds_left
            done = f"{progress.done:.0%}"
            if status:
                done = f"{status.finished:,} of {len(status.experiment.cells):,} runs"
            return done if left is None else f"{done}, {duration(left)} left"
        if folder not in self.folders or folder in self.paused:
            return "paused" * (folder in self.paused)
        return "waiting for the run in training" if self._training.state.active else "waiting"

    def _hold(self, folders: list[Path], *, overtake: bool = False) -> None:
        if self.current in folders and self.current not in self.paused and not overtake:
            folders.sort(key=lambda folder: folder != self.current)
        self.folders = folders
        try:
            save_queue(folders)
        except StudioError as error:
            self.failed.emit(str(error))
        self._follow()

    def _next(self) -> Path | None:
        ready = (folder for folder in self.folders if folder not in self.paused)
        return None if self._training.state.active else next(ready, None)

    def _follow(self) -> None:
        wanted = self._next()
        if self.current and self.current != wanted:
            self._job.halt()
        elif wanted and not self.current:
            self.current, self.current_name = wanted, display_name(wanted)
            self._job.start(partial(_train, wanted))
        self.changed.emit()

    def _prepare_next(self) -> None:
        if self._submitted and not self._preparing.busy:
            self._preparing.start(partial(_prepare, self._submitted[0]))
        self.changed.emit()

    def _prepared(self, outcome: Path | ConsentNeeded) -> None:
        prepare = self._submitted.popleft()
        if isinstance(outcome, Path):
            self.prepared.emit(outcome)
            self.resume(outcome)
        elif ask_to_run(self._window, outcome.path):
            self._submitted.appendleft(prepare)
        self._prepare_next()

    def _refused(self, message: str) -> None:
        self._submitted.popleft()
        self.failed.emit(message)
        self._prepare_next()

    def _advance(self, progress: QueueProgress) -> None:
        self.progress = progress
        self.advanced.emit()

    def _finish(self, needed: ConsentNeeded | None) -> None:
        if needed and (folder := self.current):
            self.paused.add(folder)
            self._stop()
            if ask_to_run(self._window, needed.path):
                self.resume(folder)
            return
        status, name = self.progress and self.progress.status, self.current_name
        if status and (failed := [c for c in status.experiment.cells if c.result and not c.done]):
            first = failed[0]
            assert first.result
            self.failed.emit(
                f"{len(failed):,} of the runs of {name} failed. {first.name}: {first.result.error}"
            )
        self.notified.emit(f"{name} has finished.")
        self._stop(leaves=True)

    def _fail(self, message: str) -> None:
        self.failed.emit(message)
        self._stop(leaves=True)

    def _stop(self, *, leaves: bool = False) -> None:
        folder, self.current, self.progress = self.current, None, None
        assert folder
        if leaves:
            self.remove(folder)
        else:
            self._follow()
        self.stopped.emit(folder)
