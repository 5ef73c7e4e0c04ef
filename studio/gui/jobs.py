"""The one way to run work off the GUI thread."""

import atexit
from collections.abc import Callable, Generator
from contextlib import closing

from PySide6.QtCore import QObject, QThread, Signal, Slot

from studio.errors import Halted, StudioError
from studio.gui.error_log import unexpected
from studio.halt import Halt

type Work = Callable[[Halt], object]
"""A function, or a generator function that yields its progress. It must never touch a widget."""

# Qt aborts when a running thread is destroyed, so threads belong here and not to a widget.
_threads: set[_Thread] = set()


class _Thread(QThread):
    yielded = Signal(object, object)
    ended = Signal(object)

    def __init__(self, work: Work) -> None:
        super().__init__()
        self.halt = Halt()
        self.wanted = True
        self.result: object = None
        self.error: Exception | None = None
        self._work = work

    def run(self) -> None:
        try:
            result = self._work(self.halt)
            self.result = self._drain(result) if isinstance(result, Generator) else result
        except Exception as error:
            self.error = error
        self.ended.emit(self)

    def _drain(self, steps: Generator[object, None, object]) -> object:
        with closing(steps):
            while self.wanted:
                try:
                    self.yielded.emit(self, next(steps))
                except StopIteration as end:
                    return end.value
        return None

    def abandon(self) -> None:
        self.wanted = False
        self.halt.set()

    def join(self) -> None:
        self.wait()
        _threads.discard(self)


class Job(QObject):
    """Runs one piece of work at a time on a QThread, and reports on the GUI thread.

    New work waits until the work it replaces has ended, so successive pieces may share an engine.
    Work that is not cancelled ends with exactly one of `finished`, `halted` and `failed`.
    """

    progressed = Signal(object)
    """Each value that a generator yields."""
    finished = Signal(object)
    """What the function or generator returned."""
    halted = Signal()
    """The work raised `Halted` after `halt()`."""
    failed = Signal(str)
    """A message for the user."""
    busy_changed = Signal(bool)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._running: _Thread | None = None
        self._latest: _Thread | None = None

    @property
    def busy(self) -> bool:
        """Whether a result is still to come."""
        return self._latest is not None

    def start(self, work: Work) -> None:
        """Run `work`, cancelling whatever came before."""
        thread = _Thread(work)
        thread.yielded.connect(self._pass_on)
        thread.ended.connect(self._conclude)
        self._replace(thread)
        self._launch()

    def halt(self) -> None:
        """Ask the work to stop, and still receive its results."""
        if self._latest:
            self._latest.halt.set()

    def cancel(self) -> None:
        """Ask the work to stop, and drop its results."""
        self._replace(None)

    def shutdown(self) -> None:
        """Cancel, and wait for the thread to end."""
        self.cancel()
        if self._running:
            self._running.join()
            self._running = None

    def _replace(self, thread: _Thread | None) -> None:
        earlier, self._latest = self._latest, thread
        if earlier:
            earlier.abandon()
        if self.busy != (earlier is not None):
            self.busy_changed.emit(self.busy)

    def _launch(self) -> None:
        if self._latest and not self._running:
            self._running = self._latest
            _threads.add(self._running)
            self._running.start()

    @Slot(object, object)
    def _pass_on(self, thread: _Thread, progress: object) -> None:
        if thread is self._latest:
            self.progressed.emit(progress)

    @Slot(object)
    def _conclude(self, thread: _Thread) -> None:
        thread.join()
        if thread is self._running:
            self._running = None
        if thread is not self._latest:
            self._launch()
            return
        self._latest = None
        self.busy_changed.emit(False)
        match thread.error:
            case None:
                self.finished.emit(thread.result)
            case Halted():
                self.halted.emit()
            case StudioError() as error:
                self.failed.emit(str(error))
            case bug:
                self.failed.emit(unexpected(bug))
                raise bug


@atexit.register
def shutdown_all() -> None:
    """Halt every job at once, then wait for them all: quicker than one after another."""
    for thread in _threads:
        thread.abandon()
    for thread in tuple(_threads):
        thread.join()
