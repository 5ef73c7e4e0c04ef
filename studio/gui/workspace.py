"""The window's models and views, and how each follows the others."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from studio.consent import is_code
from studio.errors import InputError
from studio.gui.evaluation.tab import EvaluationTab
from studio.gui.experiments.queue import Queue
from studio.gui.experiments.tab import ExperimentsTab
from studio.gui.explain.tab import ExplainTab
from studio.gui.flight.network_view import NetworkView
from studio.gui.flight.player import FlightPlayer
from studio.gui.flight.playlist import View
from studio.gui.flight.recordings import MOST_PANELS, Generation
from studio.gui.own_code.watcher import CodeWatcher
from studio.gui.pilots.card import ScoreCard
from studio.gui.pilots.open_files import OpenFiles
from studio.gui.pilots.read_paths import TrainingCode
from studio.gui.pilots.selection import PilotSelection
from studio.gui.plots.figure import Spot
from studio.gui.runs.model import RunsModel
from studio.gui.runs.panel import RunsPanel
from studio.gui.training.controls import Controls
from studio.gui.training.curves_tab import CurvesTab
from studio.gui.training.form import Form
from studio.gui.training.hint_line import HintLine
from studio.gui.training.model import Training
from studio.gui.training.state import State
from studio.gui.training.timeline import pilots_over_time
from studio.gui.widgets import Banner
from studio.lab.config import Config, make_config
from studio.lab.pilots import open_pilot
from studio.lab.run import Run
from studio.lab.setup import create_run
from studio.pilot import Pilot
from studio.render.colours import Colours
from studio.task import Task
from studio.usercode.host import close_hosts


class Workspace(QObject):
    notified = Signal(str)
    """A line for the status bar."""

    def __init__(self, window: QWidget, colours: Colours) -> None:
        super().__init__(window)
        self.training = training = Training(self)
        self.selection = PilotSelection(training)
        self.files = OpenFiles(training, window)
        self.runs = RunsModel(colours, self)
        self.queue = Queue(training, window)
        self.watcher = CodeWatcher(self)

        self.banner = Banner()
        self.form = Form()
        self.controls = Controls(training, self.form, self.queue, colours)
        self.player = FlightPlayer(colours)
        self.network = NetworkView(self.player, colours)
        self.card = ScoreCard(self.selection, training, colours)
        self.run_list = RunsPanel(self.runs)
        self.curves = CurvesTab(training, colours)
        self.explain = ExplainTab(self.player, colours)
        self.hint_line = HintLine(training)
        self.evaluation = EvaluationTab(colours)
        self.experiments = ExperimentsTab(self.form, self.runs, training, self.queue, colours)
        self._connect()

    def set_colours(self, colours: Colours) -> None:
        views = self.controls, self.player, self.network, self.card, self.runs, self.explain
        for view in *views, self.curves, self.evaluation, self.experiments:
            view.set_colours(colours)

    def shutdown(self) -> None:
        """Stop the worker processes, once the threads that use them have been stopped."""
        for part in self.selection, self.player, self.explain, self.evaluation:
            part.shutdown()
        self.watcher.stop()
        close_hosts()

    def offer_settings(self, config: Config) -> None:
        self.form.fill(config)
        if not self.training.state.active:
            self.training.leave()

    def enqueue(self) -> None:
        """Train the form's settings in the background, when their turn comes."""
        if config := self.form.config:
            self.queue.submit(lambda: create_run(config).folder)

    def _connect(self) -> None:
        training, files, player, run_list = self.training, self.files, self.player, self.run_list
        workers = training, self.selection, files, self.runs, player, run_list, self.form
        for part in *workers, self.curves, self.evaluation, self.experiments, self.queue:
            part.failed.connect(self.banner.show_error)
        for source in (
            files,
            player,
            run_list,
            self.experiments,
            self.queue,
            self.evaluation.leaderboard,
        ):
            source.notified.connect(self.notified)
        training.changed.connect(self._follow_state)
        training.advanced.connect(self._offer_views)
        self.selection.pilot_changed.connect(player.playlist.show_pilot)
        self.selection.pilot_changed.connect(
            lambda: self.evaluation.set_pilot(self.selection.pilot)
        )
        self.selection.pilot_changed.connect(self.explain.refresh)
        self.hint_line.accepted.connect(self._try)
        self.selection.pilot_changed.connect(self._unring)
        self.selection.scored.connect(self.runs.refresh)
        files.pilots_opened.connect(self._show_opened)
        files.config_opened.connect(self.form.fill)
        files.code_opened.connect(self._take_code)
        self.watcher.saved.connect(self._reload)
        files.run_opened.connect(self._show_run)
        files.experiment_opened.connect(self.experiments.open)
        files.class_opened.connect(self.evaluation.take_class)
        self.form.changed.connect(self._offer_world)
        run_list.open_requested.connect(self._open_run)
        run_list.settings_copied.connect(self._duplicate)
        run_list.deleted.connect(self._forget)
        self.runs.listed.connect(training.renamed)
        self.runs.listed.connect(self._offer_rivals)
        self.experiments.open_requested.connect(self._open_run)
        self.experiments.deleted.connect(self._forget_experiment)
        self.form.seeds_requested.connect(self.experiments.run_seeds)
        for signal in self.queue.prepared, self.queue.stopped:
            signal.connect(lambda folder: self.runs.refresh(Run(folder)))
        self.curves.champions_picked.connect(player.compare)
        self.curves.elite_picked.connect(self._show_elite)
        self.evaluation.replay_requested.connect(player.replay)
        self.evaluation.robustness_page.training_requested.connect(self._train_for)
        self.evaluation.race_requested.connect(player.compare)

    def _follow_state(self) -> None:
        training = self.training
        self.runs.set_current(training.run, training.state.active)
        self.explain.map.sparing = training.state.active
        if training.run:
            self.run_list.select(training.run)
        if training.state is State.PREPARING:
            self.banner.hide()
            if training.champion:
                self.selection.select(None)
        self._offer_views()

    def _offer_views(self) -> None:
        record, generation = self.training.record, self.training.generation
        playlist, population = self.player.playlist, None
        if record and generation:
            label = f"{record.unit.capitalize()} {record.progress.iteration:,}"
            task = record.config.task
            population = Generation(generation.population, generation.fitness, task, label)
        load = partial(pilots_over_time, record) if record and record.history else None
        playlist.offer(View.OVER_TIME, load)
        playlist.offer(View.POPULATION, population)

    def _show_opened(self, pilots: list[Pilot], overtaken: bool) -> None:
        for pilot in pilots:
            if (path := self.files.sources.get(pilot.name)) and is_code(path):
                self.watcher.watch(path)
        if overtaken:
            self.selection.stand_in(pilots[0])
        else:
            self.selection.select(pilots[0])
            if len(pilots) > 1:
                self.player.compare(pilots[:MOST_PANELS])
        self._offer_rivals()

    def _take_code(self, code: TrainingCode) -> None:
        """A run keeps the code that it began with, so edited code makes a new one."""
        self.watcher.watch(code.path)
        self.banner.hide()
        try:
            self.form.take_code(code.key, code.path)
        except InputError as error:
            self.banner.show_error(str(error))
            return
        if not self.training.state.active:
            self.training.leave()
        self.notified.emit(f"The next run uses {code.path.name} as it is now.")

    def _reload(self, path: Path) -> None:
        """Only what is in use: the pilot on show, or the form's reward or trainer."""
        chosen, config = self.selection.chosen, self.form.config
        if (chosen and self.files.sources.get(chosen.name) == path) or (
            config and path in config.files.values()
        ):
            self.files.open([path], remember=False)

    def _unring(self, _: Pilot | None, other: bool) -> None:
        if other:
            self.curves.ring(None)

    def _show_elite(self, pilot: Pilot, seed: int, spot: Spot) -> None:
        self.selection.select(pilot)
        self.player.replay(pilot, seed)
        self.curves.ring(spot)

    def _open_run(self, run: Run) -> None:
        if run == self.training.run:
            self.selection.select(None)
        else:
            self.files.open([run.folder], remember=False)

    def _show_run(self, run: Run, in_hand: bool) -> None:
        self.runs.refresh(run)
        if in_hand:
            self.selection.select(None)
            if self.training.config and not self.training.state.active:
                self.form.fill(self.training.config)

    def _duplicate(self, config: Config) -> None:
        self.offer_settings(config)
        self.notified.emit("The settings are in the form. Change any, and press Start.")

    def _try(self, config: Config) -> None:
        self.form.fill(config)
        self.training.leave()
        self.notified.emit("The stuck run is kept, and the new settings are ready. Press Start.")
        self.controls.button.setFocus()

    def _train_for(self, worlds: Task) -> None:
        config = make_config({"preset": "all-weather"}, worlds.model_dump(mode="json"))
        self.offer_settings(config)
        if self.training.state.active:
            self.notified.emit("The settings are in the form. Pause this run, and press Start.")
        else:
            self.training.start(config)

    def _forget(self, runs: list[Run]) -> None:
        for run in runs:
            self.selection.drop_tests(run)
        if self.training.run in runs:
            self.training.leave()

    def _forget_experiment(self, folder: Path) -> None:
        cells = [Run(each) for each in self.runs.entries if each.parent == folder]
        self.runs.remove(cells)
        self._forget(cells)

    def _offer_world(self) -> None:
        if config := self.form.config:
            self.evaluation.leaderboard.form_world = config.task

    def _offer_rivals(self) -> None:
        loaders = {name: partial(_same, pilot) for name, pilot in self.files.pilots.items()}
        for folder, entry in self.runs.entries.items():
            if entry.progress and entry.progress.champion_iteration is not None:
                twin = Path(folder.parent.name, folder.name)
                name = f"{entry.name} ({twin})" if entry.name in loaders else entry.name
                loaders[name] = partial(open_pilot, folder)
        self.evaluation.set_rivals(loaders)


def _same(pilot: Pilot) -> Pilot:
    return pilot
