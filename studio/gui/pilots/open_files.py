"""Opens files in the background, and sends each to the part of the window that shows it."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from studio.consent import ConsentNeeded
from studio.errors import StudioError
from studio.formats.reading import Reading, Unclear
from studio.gui.choosers import recall_list, remember_list
from studio.gui.jobs import Job
from studio.gui.own_code.question import ask_to_run
from studio.gui.pilots.read_paths import Opened, TrainingCode, open_paths
from studio.gui.training.model import Training
from studio.gui.training.work import Loaded
from studio.lab.config import Config
from studio.lab.pilots import bundled_pilots
from studio.pilot import Pilot

MAX_RECENT = 10


@dataclass(frozen=True)
class _Request:
    paths: Sequence[Path]
    reading: Reading | None
    remember: bool
    while_training: bool


class OpenFiles(QObject):
    """Opening never starts training, and never takes the place of a run that is training."""

    pilots_opened = Signal(object, bool)
    """A list of them, and whether training has begun since they were asked for."""
    config_opened = Signal(object)
    code_opened = Signal(object)
    run_opened = Signal(object, bool)
    """The run, and whether it is now the one in hand."""
    experiment_opened = Signal(object)
    """An Experiment or a Design."""
    class_opened = Signal(object)
    """A list of submissions."""
    failed = Signal(str)
    notified = Signal(str)

    def __init__(self, training: Training, window: QWidget) -> None:
        super().__init__(window)
        self.sources: dict[str, Path] = {}
        """The files of the pilots opened so far, by the pilots' names."""
        self.pilots: dict[str, Pilot] = {}
        self._training, self._window = training, window
        self._waiting: deque[_Request] = deque()
        self._job = Job(self)
        self._job.finished.connect(self._conclude)
        self._job.failed.connect(self._fail)

    @property
    def busy(self) -> bool:
        return bool(self._waiting)

    def open(self, paths: Sequence[Path], *, remember: bool = True) -> None:
        if paths:
            self._ask(paths, remember=remember)

    def reread(self, path: Path, outcome: Pilot | Unclear) -> bool:
        """Ask how a foreign file should be read, and open it that way."""
        from studio.gui.reading_dialog import ask_reading

        if reading := ask_reading(self._window, path, outcome):
            self._ask([path], reading)
        return reading is not None

    def _ask(
        self, paths: Sequence[Path], reading: Reading | None = None, *, remember: bool = True
    ) -> None:
        self._waiting.append(_Request(paths, reading, remember, self._training.state.active))
        if remember:
            self.notified.emit(f"Opening {paths[0].name}…")
        self._next()

    def _next(self) -> None:
        if self._waiting and not self._job.busy:
            self._job.start(partial(open_paths, self._waiting[0].paths, self._waiting[0].reading))

    def _fail(self, message: str) -> None:
        self._waiting.popleft()
        self.failed.emit(message)
        self._next()

    def _conclude(self, results: list[Opened]) -> None:
        request = self._waiting.popleft()
        self._next()
        good = [result for result in results if not isinstance(result.content, StudioError)]
        if request.remember:
            self.notified.emit(f"Opened {', '.join(r.path.name for r in good)}" if good else "")
            recent = [str(r.path.resolve()) for r in good if r.path.exists()]
            recent += recall_list("recent")
            remember_list("recent", list(dict.fromkeys(recent))[:MAX_RECENT])
        if pilots := [pilot for result in good if (pilot := self._deliver(result))]:
            overtaken = self._training.state.active and not request.while_training
            self.pilots_opened.emit(pilots, overtaken)
        faults = [
            str(result.content)
            for result in results
            if isinstance(result.content, StudioError) and not self._asked_about(result)
        ]
        if faults:
            self.failed.emit("\n".join(faults))

    def _asked_about(self, opened: Opened) -> bool:
        """Whether a question to the user has dealt with this failure."""
        if isinstance(needed := opened.content, ConsentNeeded):
            if ask_to_run(self._window, needed.path):
                self.open([opened.path])
            return True
        return isinstance(needed, Unclear) and self.reread(opened.path, needed)

    def _deliver(self, opened: Opened) -> Pilot | None:
        """Returns the pilot that should be selected, if any."""
        content, training = opened.content, self._training
        if isinstance(content, Pilot):
            return self._keep(content, opened.path)
        if isinstance(content, TrainingCode):
            self.code_opened.emit(content)
        elif isinstance(content, Loaded):
            run = content.record.run
            if not training.state.active:
                training.open(content)
            self.run_opened.emit(run, run == training.run)
            if run != training.run:
                self.notified.emit(f"Pause training to take up {run.name} and its curves.")
                return content.champion and replace(content.champion, name=run.name)
        elif isinstance(content, list):
            self.class_opened.emit(content)
        elif isinstance(content, Config):
            self.config_opened.emit(content)
        else:
            self.experiment_opened.emit(content)
        return None

    def _keep(self, pilot: Pilot, path: Path) -> Pilot:
        if (bundled := bundled_pilots().get(pilot.name)) and (path == bundled or not path.exists()):
            pilot, path = replace(pilot, name=f"Bundled {pilot.name}"), bundled
        name, count = pilot.name, 1
        while self.sources.get(name, path) != path:  # Files in different folders may share a name.
            name = f"{pilot.name} ({(count := count + 1)})"
        self.sources[name], self.pilots[name] = path, replace(pilot, name=name)
        return self.pilots[name]
