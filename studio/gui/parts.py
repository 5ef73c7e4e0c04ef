"""The window's models and views, and how each follows the others."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from studio.gui.flight.mind import MindView
from studio.gui.flight.stage import Stage
from studio.gui.judge.tab import EvaluationTab
from studio.gui.pilots.card import ScoreCard
from studio.gui.pilots.opener import Opener
from studio.gui.pilots.spotlight import Spotlight
from studio.gui.runs.compare_tab import CompareTab
from studio.gui.runs.model import RunsModel
from studio.gui.runs.panel import RunsPanel
from studio.gui.sweeps.tab import SweepTab
from studio.gui.training.controls import Controls
from studio.gui.training.curves_tab import CurvesTab
from studio.gui.training.form import Form
from studio.gui.training.model import Training
from studio.gui.training.state import State
from studio.gui.training.timeline import MAX_ERAS, eras, moment
from studio.gui.widgets import Banner
from studio.lab.config import Config
from studio.lab.pilots import open_pilot
from studio.lab.run import Run
from studio.pilot import Pilot
from studio.render.colours import Colours


class Parts(QObject):
    notified = Signal(str)
    """A line for the status bar."""

    def __init__(self, window: QWidget, colours: Colours) -> None:
        super().__init__(window)
        self.training = training = Training(self)
        self.spotlight = Spotlight(training)
        self.opener = Opener(training, window)
        self.runs = RunsModel(colours, self)

        self.banner = Banner()
        self.form = Form()
        self.controls = Controls(training, self.form, colours)
        self.stage = Stage(colours)
        self.mind = MindView(self.stage, colours)
        self.card = ScoreCard(self.spotlight, training, colours)
        self.run_list = RunsPanel(self.runs)
        self.curves = CurvesTab(training, colours)
        self.evaluation = EvaluationTab(colours)
        self.compare = CompareTab(self.runs, training, colours)
        self.sweep = SweepTab(self.form, colours)
        self._flying: tuple[Pilot | None, object] = None, None
        """The pilot that the stage was given, and the guest or run that it stands for."""
        self._connect()

    def set_colours(self, colours: Colours) -> None:
        views = self.controls, self.stage, self.mind, self.card, self.runs
        for view in *views, self.curves, self.evaluation, self.compare, self.sweep:
            view.set_colours(colours)

    def shutdown(self) -> None:
        """Stop the worker processes, once the threads that use them have been stopped."""
        for part in self.spotlight, self.stage, self.evaluation:
            part.shutdown()

    def offer_settings(self, config: Config) -> None:
        self.form.fill(config)
        if not self.training.state.active:
            self.training.leave()

    def _connect(self) -> None:
        training, opener, stage, run_list = self.training, self.opener, self.stage, self.run_list
        workers = training, self.spotlight, opener, self.runs, stage, run_list
        for part in *workers, self.curves, self.evaluation, self.compare, self.sweep:
            part.failed.connect(self.banner.complain)
        for speaker in opener, stage, run_list, self.sweep:
            speaker.notified.connect(self.notified)
        training.changed.connect(self._follow_state)
        training.advanced.connect(self._offer_views)
        self.spotlight.changed.connect(self._follow_pilot)
        self.spotlight.scored.connect(self.runs.refresh)
        opener.pilots_opened.connect(self._welcome)
        opener.config_opened.connect(self.form.fill)
        opener.run_opened.connect(self._take_up)
        opener.sweep_opened.connect(self.sweep.open)
        run_list.open_requested.connect(self._open_run)
        run_list.settings_copied.connect(self._duplicate)
        run_list.deleted.connect(self._forget)
        self.runs.listed.connect(training.renamed)
        self.runs.listed.connect(self._offer_rivals)
        self.sweep.open_requested.connect(self._open_run)
        self.curves.eras_picked.connect(stage.compare)
        self.evaluation.replay_requested.connect(stage.replay)
        self.evaluation.race_requested.connect(stage.compare)

    def _follow_state(self) -> None:
        training = self.training
        self.runs.set_current(training.run, training.state.active)
        if training.run:
            self.run_list.select(training.run)
        if training.state is State.PREPARING:
            self.banner.hide()
            if training.champion:
                self.spotlight.show_guest(None)
        self._offer_views()

    def _offer_views(self) -> None:
        record, generation = self.training.record, self.training.generation
        self.stage.offer_eras(partial(eras, record) if record and record.history else None)
        if record and generation:
            label = f"{record.unit.capitalize()} {record.progress.iteration:,}"
            task = record.config.task
            self.stage.offer_generation(generation.population, generation.fitness, task, label)
        else:
            self.stage.offer_generation(None)

    def _follow_pilot(self) -> None:
        """A new champion waits for the flight to end. Any other change shows at once."""
        pilot, subject = self.spotlight.pilot, self.spotlight.guest or self.training.run
        if pilot is not self._flying[0]:
            flown, record = pilot, self.training.record
            if pilot and record and not self.spotlight.guest:
                made = moment(record, int(pilot.origin.get("iteration", 0)))
                flown = replace(pilot, name=f"{pilot.name} · {made}")
            self.stage.show_pilot(flown, at_once=subject != self._flying[1])
            self.evaluation.set_pilot(pilot)
            self._flying = pilot, subject

    def _welcome(self, pilots: list[Pilot]) -> None:
        self.spotlight.show_guest(pilots[0])
        if len(pilots) > 1:
            self.stage.compare(pilots[:MAX_ERAS])
        self._offer_rivals()

    def _open_run(self, run: Run) -> None:
        if run == self.training.run:
            self.spotlight.show_guest(None)
        else:
            self.opener.open([run.folder], remember=False)

    def _take_up(self, run: Run, in_hand: bool) -> None:
        self.runs.refresh(run)
        if in_hand:
            self.spotlight.show_guest(None)
            if self.training.config and not self.training.state.active:
                self.form.fill(self.training.config)

    def _duplicate(self, config: Config) -> None:
        self.offer_settings(config)
        self.notified.emit("The settings are in the form. Change any, and press Start.")

    def _forget(self, runs: list[Run]) -> None:
        for run in runs:
            self.spotlight.drop_tests(run)
        if self.training.run in runs:
            self.training.leave()

    def _offer_rivals(self) -> None:
        loaders = {name: partial(_same, pilot) for name, pilot in self.opener.pilots.items()}
        for folder, entry in self.runs.entries.items():
            if entry.progress and entry.progress.champion_iteration is not None:
                twin = Path(folder.parent.name, folder.name)
                name = f"{entry.name} ({twin})" if entry.name in loaders else entry.name
                loaders[name] = partial(open_pilot, folder)
        self.evaluation.set_rivals(loaders)


def _same(pilot: Pilot) -> Pilot:
    return pilot
