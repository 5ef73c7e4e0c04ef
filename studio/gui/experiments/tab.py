"""The Experiments tab: set one up, train it, and read what it found. Ticked runs show here too."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QTimer, QUrl, Signal
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QCheckBox, QMenu, QPushButton, QToolButton, QWidget

from studio.errors import StudioError
from studio.experiments.design import Design, read_design, ready_designs
from studio.experiments.experiment import Experiment, is_experiment
from studio.experiments.labels import counted
from studio.gui.boxes import hbox, vbox
from studio.gui.choosers import ask_text, preferences
from studio.gui.experiments.editor import LEFT_WIDTH, DesignEditor
from studio.gui.experiments.exports import ExportMenu
from studio.gui.experiments.findings import Ticked, Trained, View
from studio.gui.experiments.plans import Plan, plan
from studio.gui.experiments.queue import Queue
from studio.gui.experiments.queue_view import QueueView
from studio.gui.experiments.results import Results
from studio.gui.experiments.sources import Ready, Source, Sources, Unsaved
from studio.gui.jobs import Job
from studio.gui.plots.figure import Chart
from studio.gui.runs.model import RunsModel
from studio.gui.runs.trash import Trashed, trash_runs
from studio.gui.training.form import MANY_SEEDS, Form
from studio.gui.training.model import Training
from studio.gui.widgets import label, link, set_role, tip
from studio.lab.names import rename
from studio.lab.run import Run
from studio.render.colours import Colours

_CURVES_UP_TO = 8  # variants. A larger grid opens as a heatmap.
_RESULTS = [view for view in View if view is not View.QUEUE]


class ExperimentsTab(QWidget):
    show_requested = Signal()
    open_requested = Signal(object)
    """A run."""
    deleted = Signal(object)
    """An experiment's folder."""
    failed = Signal(str)
    notified = Signal(str)

    def __init__(
        self, form: Form, runs: RunsModel, training: Training, queue: Queue, colours: Colours
    ) -> None:
        super().__init__()
        self.source: Source = Unsaved.FORM
        self.experiment: Experiment | None = None
        self._form, self._runs, self._training, self._queue = form, runs, training, queue
        self._design: Design | None = None
        """What the editor holds, unless that has a mistake or is the experiment's own design."""
        self._plan: Plan | None = None
        self._problem = ""
        self._act: Callable[[], object] | None = None
        self._recalled = False
        self._opening, self._planning, self.trash = Job(self), Job(self), Job(self)
        self._soon = QTimer(self, singleShot=True, interval=0)
        self.results = Results(QueueView(queue), colours)
        self.chooser = self.results.chooser
        self.sources, self.editor = Sources(), DesignEditor(form)
        self._make_controls()
        self._lay_out()
        self._connect()

    def set_colours(self, colours: Colours) -> None:
        self.results.set_colours(colours)

    def open(self, content: Experiment | Design) -> None:
        if isinstance(content, Design):
            self._enter(Unsaved.OPENED, content)
        else:
            self._enter(content.folder, content.design, content)
        self.show_requested.emit()

    def choose(self, source: Source) -> None:
        if isinstance(source, Path):
            self._recalled = True
            self._opening.start(lambda _: Experiment.open(source))
        elif isinstance(source, Ready):
            self._enter(source, read_design(ready_designs()[source.name]))
        elif source != self.source:
            self._enter(source)

    def run_seeds(self) -> None:
        """Train the form's settings on many seeds."""
        if config := self._form.config:
            self._create(Design(config.settings(), seeds=MANY_SEEDS))

    def showEvent(self, event: object) -> None:
        if not self._recalled:  # It comes back as it was left.
            last = str(preferences().value("experiment", ""))
            self._enter(Unsaved.TICKED if last == Unsaved.TICKED.name else Unsaved.FORM)
            if Path(last).is_absolute() and is_experiment(Path(last)):
                self.choose(Path(last))
        self._replan()

    def _make_controls(self) -> None:
        self.button, self.export = QPushButton(), QPushButton("Export")
        self.button.setFixedWidth(LEFT_WIDTH)
        self.exports = ExportMenu(self.results, self.export)
        self.export.setMenu(self.exports)
        self.more = QToolButton()
        self.more.setText("•••")
        self.more.setAccessibleName("More for this experiment")
        self.more.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.more.setMenu(menu := QMenu(self.more))
        self.rename = menu.addAction("Rename…", self._rename)
        self.copy = menu.addAction("Edit as new", self._copy)
        self.reveal = menu.addAction("Show in folder", self._reveal)
        self.delete = menu.addAction("Move to trash", self._delete)
        self.fold, self.untick = QCheckBox("Fold seeds"), link("Untick all")
        self.fold.setChecked(True)
        self.fold.setToolTip(tip("Runs that differ only by seed form one variant."))
        self.status = label(role="caption", wrap=True)

    def _lay_out(self) -> None:
        side = vbox(controls := QWidget(), spacing=4, margins=(10, 6, 4, 0))
        controls.setFixedWidth(304)
        self._ticking = QWidget()
        rows = hbox(spacing=4), hbox(self._ticking, spacing=4), hbox(spacing=4)
        pairs = (self.sources, self.more), (self.fold, self.untick), (self.button, self.export)
        for row, (first, second) in zip(rows, pairs, strict=True):
            row.addWidget(first, 1)
            row.addWidget(second, int(second is self.export))
        side.addLayout(rows[0])
        side.addWidget(self.editor)
        side.addWidget(self._ticking)
        side.addLayout(rows[2])
        side.addWidget(self.status)
        side.addStretch()
        side.setSizeConstraint(side.SizeConstraint.SetNoConstraint)
        layout = hbox(self, spacing=4, margins=(2, 0, 4, 0))
        layout.addWidget(controls)
        layout.addWidget(self.results, 1)

    def _connect(self) -> None:
        results, queue, runs = self.results, self._queue, self._runs
        for part in results, self.exports, self.trash:
            part.failed.connect(self.failed)
        for source in results, self.exports:
            source.notified.connect(self.notified)
        self.sources.chosen.connect(self.choose)
        self._opening.finished.connect(self._opened)
        self._opening.failed.connect(self._not_opened)
        self._planning.finished.connect(self._planned)
        self._planning.failed.connect(self._mistaken)
        self.trash.finished.connect(self._trashed)
        self.editor.edited.connect(self._replan)
        self._form.changed.connect(self._follow_form)
        self.button.clicked.connect(lambda: self._act and self._act())
        self.untick.clicked.connect(lambda: runs.tick([Run(f) for f in runs.ticks], False))
        queue.changed.connect(self._refresh)
        queue.advanced.connect(self._follow_queue)
        queue.prepared.connect(self._prepared)
        queue.stopped.connect(self._stopped)
        self._training.advanced.connect(lambda: self._follow_run(self._training.run))
        runs.chosen.connect(self._ticked)
        for signal in runs.ticked, runs.listed, self.fold.toggled:
            signal.connect(lambda: self._soon.start())
        self._soon.timeout.connect(self._show_ticked)
        results.found.connect(self._found)
        results.open_requested.connect(self.open_requested)
        results.tested.connect(runs.refresh)
        results.unreadable.connect(lambda run: runs.tick([run], False))
        results.queue.open_requested.connect(self._open_queued)

    def _enter(
        self, source: Source, design: Design | None = None, experiment: Experiment | None = None
    ) -> None:
        self._opening.cancel()
        self.source, self.experiment, self._recalled = source, experiment, True
        last = source.name if isinstance(source, Unsaved) else source
        preferences().setValue("experiment", "" if isinstance(last, Ready) else str(last))
        self.sources.show_source(source, len(self._runs.ticks))
        self.editor.load(design)
        self.results.show_instead(Chart(""))
        self._replan()
        if experiment:
            grid = len(experiment.design.dimensions) > 1
            if grid and len(experiment.variants) > _CURVES_UP_TO:
                self.chooser.choose(View.HEATMAP)
            elif self.chooser.view in (View.HEATMAP, View.QUEUE):
                self.chooser.choose(View.CURVES)
            self.results.study(Trained(experiment))
        self._show_ticked()

    def _opened(self, experiment: Experiment) -> None:
        if experiment.folder != self.source:
            self.open(experiment)
            return
        if not self.experiment or experiment.design != self.experiment.design:
            self.editor.load(experiment.design)
        self.experiment = experiment
        self.results.study(Trained(experiment))
        self._replan()

    def _not_opened(self, message: str) -> None:
        self.failed.emit(message)
        self.sources.show_source(self.source, len(self._runs.ticks))

    def _prepared(self, folder: Path) -> None:
        if is_experiment(folder):
            self.choose(folder)

    def _stopped(self, folder: Path) -> None:
        if folder == self.source:
            self.choose(folder)

    def _follow_form(self) -> None:
        if self.source is Unsaved.FORM:
            self._replan()

    def _open_queued(self, folder: Path) -> None:
        if is_experiment(folder):
            self.chooser.choose(View.CURVES)
            self.choose(folder)
        else:
            self.open_requested.emit(Run(folder))

    def _follow_queue(self) -> None:
        queue = self._queue
        status = queue.progress and queue.progress.status
        if status and queue.current == self.source:
            self.results.follow(Trained(status.experiment, status.training))
            self.status.setText(self._words())
        elif queue.current:
            self._follow_run(Run(queue.current))

    def _follow_run(self, run: Run | None) -> None:
        if self.source is Unsaved.TICKED and run and run.folder in self._runs.ticks:
            self.results.follow(self._ticks())

    def _ticked(self) -> None:
        self.choose(Unsaved.TICKED)
        self.show_requested.emit()

    def _ticks(self) -> Ticked:
        runs, training = self._runs, self._training
        own = [training.run.folder] if training.run and training.state.active else []
        entries = [runs.entries[folder] for folder in runs.ticks]
        changing = frozenset([*own, *self._queue.folders])
        return Ticked(entries, dict(runs.ticks), self.fold.isChecked(), changing)

    def _show_ticked(self) -> None:
        if self.source is not Unsaved.TICKED:
            return
        self.sources.show_source(self.source, len(self._runs.ticks))
        if self._runs.ticks:
            self.results.study(self._ticks())
        else:
            self.results.show_instead(Chart("", empty="Tick runs in the list to compare them."))
        self._refresh()

    def _found(self) -> None:
        findings = self.results.findings if self.source is Unsaved.TICKED else None
        shown = findings.shown.items() if findings else ()
        self._runs.set_swatches({m.run.folder: c for group, c in shown for m in group.members})
        self.export.setEnabled(bool((found := self.results.findings) and found.comparison.winner))

    def _replan(self) -> None:
        self._planning.cancel()
        self._design, self._plan, self._problem = None, None, ""
        unchanged = self.experiment and not self.editor.touched
        if self.isVisible() and self.source is not Unsaved.TICKED and not unchanged:
            try:
                self._design = design = self.editor.design()
            except StudioError as error:
                self._mistaken(str(error))
            else:
                experiment = self.experiment
                self._planning.start(lambda _: plan(design, experiment))
        self._refresh()

    def _planned(self, planned: Plan) -> None:
        self._plan = planned
        if not self.experiment:
            self.results.show_instead(planned.figure)
        self._refresh()

    def _mistaken(self, message: str) -> None:
        self._design, self._problem = None, message
        if not self.experiment:
            self.results.show_instead(Chart("", empty="Choose options to vary, and values to try."))
        self._refresh()

    def _refresh(self) -> None:
        experiment, queue, ticked = self.experiment, self._queue, self.source is Unsaved.TICKED
        text, self._act = self._next_step()
        self.button.setText(text)
        self.button.setEnabled(self._act is not None)
        set_role(self.button, "primary")
        self.button.setVisible(not ticked)
        self.editor.setVisible(not ticked)
        self.editor.setEnabled(not (experiment and self._is_due(experiment.folder)))
        self._ticking.setVisible(ticked)
        self.more.setVisible(experiment is not None)
        self.status.setText(self._problem or self._words())
        set_role(self.status, "problem" if self._problem else "caption")
        views = _RESULTS if experiment or (ticked and self._runs.ticks) else []
        views = [view for view in views if experiment or view is not View.HEATMAP]
        self.chooser.offer_views(views, len(queue.folders))

    def _is_due(self, folder: Path) -> bool:
        queue = self._queue
        return folder == queue.current or (folder in queue.folders and folder not in queue.paused)

    def _next_step(self) -> tuple[str, Callable[[], object] | None]:
        """The button's text, and what it does."""
        experiment, design, queue = self.experiment, self._design, self._queue
        start = "Add to queue" if queue.busy else "Start experiment"
        if queue.preparing or self._opening.busy:
            return "Preparing…", None
        if not experiment:
            return start, partial(self._create, design) if design else None
        if self._is_due(folder := experiment.folder):
            pausing = folder in queue.paused or folder not in queue.folders
            return ("Pausing…", None) if pausing else ("Pause", partial(queue.pause, folder))
        if self.editor.touched:
            if not (design and self._plan):
                return start, None
            if self._plan.more is None:
                return "Start as new", partial(self._create, design)
            if self._plan.more:
                grow = partial(queue.submit, lambda: experiment.redesigned(design).folder)
                return f"Train {self._plan.more:,} more", grow
        if experiment.done == len(experiment.cells):
            return "Finished", None
        ended = experiment.done + experiment.failed == len(experiment.cells)
        return "Try again" if ended else "Resume", partial(queue.resume, folder)

    def _words(self) -> str:
        if self.source is Unsaved.TICKED:
            return f"{counted(len(self._runs.ticks), 'run')} ticked. They stay so when you quit."
        if not (experiment := self.experiment) or self._plan:
            return self._plan.words if self._plan else ""
        state, total = self._queue.state_of(experiment.folder), len(experiment.cells)
        if experiment.folder == self._queue.current:
            return state[:1].upper() + state[1:]
        if experiment.done == total:
            return f"{counted(total, 'run')}. You can add seeds or values."
        failed = f", {experiment.failed:,} failed" if experiment.failed else ""
        return f"{experiment.done:,} of {total:,} runs done{failed}{f', {state}' * bool(state)}."

    def _create(self, design: Design) -> None:
        self._queue.submit(lambda: Experiment.create(design).folder)

    def _rename(self) -> None:
        experiment = self.experiment
        if experiment and (name := ask_text(self, "Rename", "Name", experiment.name)):
            try:
                rename(experiment.folder, name)
            except StudioError as error:
                self.failed.emit(str(error))
            self.sources.show_source(self.source, len(self._runs.ticks))
            self.choose(experiment.folder)

    def _copy(self) -> None:
        if self.experiment:
            self.open(self.experiment.design)

    def _reveal(self) -> None:
        if self.experiment:
            QDesktopServices.openUrl(QUrl.fromLocalFile(self.experiment.folder))
            self.notified.emit(f"This experiment is in {self.experiment.folder}")

    def _delete(self) -> None:
        if not (experiment := self.experiment):
            return
        run = self._training.run if self._training.state.active else None
        if self._is_due(experiment.folder) or (run and run.folder.parent == experiment.folder):
            self.failed.emit(f"Pause {experiment.name} before deleting it.")
        else:
            self.trash.start(partial(trash_runs, [Run(experiment.folder)]))

    def _trashed(self, result: Trashed) -> None:
        gone, problems = result
        for folder in (each.folder for each in gone):
            self._queue.remove(folder)
            self.deleted.emit(folder)
            self.notified.emit("Moved the experiment to the trash.")
            if folder == self.source:
                self._enter(Unsaved.FORM)
        for problem in problems:
            self.failed.emit(problem)
