"""The sweep in hand, and the thread that oversees its workers."""

from collections.abc import Generator
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QObject, Signal

from studio.gui.jobs import Job
from studio.gui.training.state import State
from studio.lab.sweep import Grid, Result, Sweep
from studio.lab.sweeping import CellEvent, train_sweep
from studio.sim.engine import Halt


@dataclass(frozen=True)
class _Loaded:
    sweep: Sweep
    results: list[Result | None]


def _work(source: Sweep | Grid, train: bool, halt: Halt) -> Generator[_Loaded | CellEvent]:
    sweep = source if isinstance(source, Sweep) else Sweep.create(source)
    yield _Loaded(sweep, [cell.result() for cell in sweep.cells])
    if train:
        yield from train_sweep(sweep, halt=halt)


class Sweeping(QObject):
    changed = Signal()
    failed = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.state = State.IDLE
        self.sweep: Sweep | None = None
        self.results: list[Result | None] = []
        self.training: set[int] = set()
        self._job = Job(self)
        self._job.progressed.connect(self._receive)
        self._job.finished.connect(self._rest)
        self._job.failed.connect(self._fail)

    @property
    def done(self) -> int:
        return sum(bool(result and result.metrics) for result in self.results)

    def open(self, sweep: Sweep) -> None:
        self._job.start(partial(_work, sweep, False))

    def train(self, source: Sweep | Grid) -> None:
        self._job.start(partial(_work, source, True))
        self._enter(State.PREPARING)

    def pause(self) -> None:
        self._job.halt()
        self._enter(State.PAUSING)

    def leave(self) -> None:
        self._job.cancel()
        self.sweep, self.results = None, []
        self._enter(State.IDLE)

    def _enter(self, state: State) -> None:
        self.state = state
        if not state.active:
            self.training.clear()
        self.changed.emit()

    def _receive(self, report: _Loaded | CellEvent) -> None:
        if isinstance(report, _Loaded):
            self.sweep, self.results = report.sweep, report.results
        else:
            self.results[report.index] = report.result
            (self.training.discard if report.result else self.training.add)(report.index)
            self.state = State.RUNNING if self.state is State.PREPARING else self.state
        self.changed.emit()

    def _rest(self) -> None:
        self._enter(State.FINISHED if self.done == len(self.results) else State.PAUSED)

    def _fail(self, message: str) -> None:
        self._enter(State.FAILED)
        self.failed.emit(message)
