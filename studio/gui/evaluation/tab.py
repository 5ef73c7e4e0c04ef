"""The Evaluation tab: choose pilots and a way to evaluate them, and follow the work."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import (
    QButtonGroup,
    QComboBox,
    QLabel,
    QProgressBar,
    QPushButton,
    QSizePolicy,
    QSpinBox,
    QStackedWidget,
    QToolButton,
    QWidget,
)

from studio.errors import StudioError
from studio.experiments.ranking import MOST_EPISODES, Entrant, entrants_at, moved_to
from studio.gui.boxes import hbox, vbox
from studio.gui.choosers import ask_open_paths
from studio.gui.evaluation.episodes_page import EpisodesPage
from studio.gui.evaluation.leaderboard_page import LeaderboardPage
from studio.gui.evaluation.page import Evaluator, Page
from studio.gui.evaluation.robustness_page import RobustnessPage
from studio.gui.jobs import Job, Work
from studio.gui.own_code.question import ask_to_run_all
from studio.gui.widgets import Choice
from studio.halt import Halt
from studio.lab.pilots import bundled_pilots, open_pilot
from studio.lab.warmup import ensure_compiled
from studio.pilot import Pilot
from studio.render.colours import Colours
from studio.sim.gym_engine import GymEngine
from studio.task import Task

type Loader = Callable[[], Pilot]

BASELINE = "Bundled heuristic"
NO_RIVAL = "No rival"
WORLDS = {"Its own world": None, "Standard world": Task(), "With wind": Task(wind=True)}


def _evaluate(
    evaluate: Evaluator,
    loaders: Sequence[tuple[str, Loader]],
    world: Task | None,
    episodes: int,
    halt: Halt,
) -> Iterator[tuple[Any, float]]:
    with GymEngine() as engine:
        ensure_compiled("flying", halt)
        pilots = [replace(load(), name=name) for name, load in loaders]
        yield from evaluate(engine, [moved_to(p, world or p.task) for p in pilots], episodes, halt)


def _choice(name: str, tip: str) -> QComboBox:
    box = Choice(name)
    box.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
    box.setMaximumWidth(260)
    box.setToolTip(tip)
    return box


class EvaluationTab(QWidget):
    replay_requested = Signal(object, object)
    """A pilot, with the world that it was evaluated in, and a seed."""
    race_requested = Signal(object, object)
    """Two pilots and a seed."""
    failed = Signal(str)

    def __init__(self, colours: Colours, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.episodes_page = EpisodesPage(colours)
        self.robustness_page = RobustnessPage(colours)
        self.leaderboard = LeaderboardPage(colours)
        self._pages: tuple[Page[Any], ...] = (
            self.episodes_page,
            self.robustness_page,
            self.leaderboard,
        )
        self._at_work: Page[Any] = self.episodes_page
        self._champion: Pilot | None = None
        self._others: dict[str, Loader] = {}
        self.job = Job(self)
        self._make_controls()
        self._lay_out()
        self._connect()
        self.set_rivals({})

    def set_pilot(self, pilot: Pilot | None) -> None:
        """The first choice in the lists. A result stays with the pilot that earned it."""
        self._champion = pilot
        for box in self.pilot, self.rival, self.grid_rival:
            box.setItemText(0, (pilot.name or "Champion") if pilot else "No champion yet")
        self._refresh()

    def set_rivals(self, rivals: Mapping[str, Loader]) -> None:
        """Other pilots to offer by name. Each is loaded on a worker thread when it is needed."""
        bundled = {f"Bundled {n}": partial(open_pilot, p) for n, p in bundled_pilots().items()}
        before, self._others = list(self._others), {**rivals, **bundled}
        if (names := list(self._others)) == before:
            return
        defaults = {self.pilot: None, self.rival: BASELINE, self.grid_rival: NO_RIVAL}
        for box, default in defaults.items():
            chosen = box.currentText() if box.currentIndex() > 0 else None if before else default
            items = ["", *[NO_RIVAL] * (box is self.grid_rival), *names]
            with QSignalBlocker(box):
                box.clear()
                box.addItems(items)
                box.setCurrentIndex(items.index(chosen) if chosen in items else 0)
        self.set_pilot(self._champion)

    def take_class(self, submissions: Sequence[Entrant]) -> None:
        """Nothing flies until the user presses Rank. With none, it goes back to two pilots."""
        if self._at_work is self.leaderboard:
            self.job.cancel()
        self.leaderboard.take(submissions)
        self.modes.button(self._pages.index(self.leaderboard)).setChecked(True)
        self._refresh()

    def set_colours(self, colours: Colours) -> None:
        for page in self._pages:
            page.set_colours(colours)

    def shutdown(self) -> None:
        self.job.shutdown()

    @property
    def page(self) -> Page[Any]:
        return self._pages[self.modes.checkedId()]

    def _make_controls(self) -> None:
        self.modes, self._stack = QButtonGroup(self), QStackedWidget()
        for index, page in enumerate(self._pages):
            chip = QToolButton()
            chip.setText(page.title)
            chip.setAccessibleName(page.title)
            chip.setToolTip(page.purpose)
            chip.setProperty("role", "chip")
            chip.setCheckable(True)
            chip.setChecked(index == 0)
            self.modes.addButton(chip, index)
            self._stack.addWidget(page)
        self.pilot = _choice("Pilot", "The one on show, a run's champion or a bundled pilot.")
        self._versus = QLabel("vs")
        self.rival = _choice("Rival", "The pilot to rank it against.")
        self.grid_rival = _choice("Rival on the grid", "A pilot to compare with, in each world.")
        self.world = QComboBox()
        self.world.addItems(list(WORLDS))
        self.world.setAccessibleName("World")
        self.world.setToolTip(
            "Where it was trained, the standard world, or Gymnasium's default wind."
        )
        self.count = QSpinBox(minimum=2, maximum=MOST_EPISODES, singleStep=10, suffix=" episodes")
        self.count.setValue(self.page.episodes)
        self.count.setButtonSymbols(QSpinBox.ButtonSymbols.NoButtons)
        self.count.setMaximumHeight(self.pilot.sizeHint().height())
        self.count.lineEdit().setAcceptDrops(False)  # Drops are for the window.
        self.count.setAccessibleName("Episodes")
        self.count.setToolTip(
            "Seeds count up from 0, in each world. Four times as many halve the interval."
        )
        self.go = QPushButton()
        self.go.setProperty("role", "primary")
        self.progress = QProgressBar(maximum=1000, textVisible=False)
        self.progress.setAccessibleName("Evaluation progress")
        policy = self.progress.sizePolicy()
        policy.setRetainSizeWhenHidden(True)
        self.progress.setSizePolicy(policy)

    def _lay_out(self) -> None:
        bar = hbox(spacing=6, margins=(8, 5, 8, 2))
        for control in (
            *self.modes.buttons(),
            self.pilot,
            self._versus,
            self.rival,
            self.grid_rival,
            self.leaderboard.folder,
            self.world,
            self.leaderboard.world,
            self.leaderboard.secret,
            self.robustness_page.axes,
            self.count,
            self.go,
        ):
            bar.addWidget(control, 4 * (control in (self.pilot, self.rival, self.grid_rival)))
        bar.addStretch(1)
        bar.addWidget(self.episodes_page.more)
        column = vbox(self, spacing=0)
        column.addLayout(bar)
        column.addWidget(self.progress)
        column.addWidget(self._stack, 1)

    def _connect(self) -> None:
        for page in self._pages:
            page.chosen.connect(self._watch)
        self.modes.idToggled.connect(self._show_page)
        self.count.valueChanged.connect(lambda count: setattr(self.page, "episodes", count))
        for box in self.pilot, self.rival, self.grid_rival:
            box.currentIndexChanged.connect(self._refresh)
        self.leaderboard.folder.clicked.connect(self._choose_folder)
        self.leaderboard.failed.connect(self.failed)
        self.go.clicked.connect(self._start_or_cancel)
        self.job.busy_changed.connect(self._refresh)
        self.job.progressed.connect(self._show_progress)
        self.job.failed.connect(self._fail)

    def _loaders(self) -> list[tuple[str, Loader]]:
        """Empty if one of them is a champion that does not exist yet."""
        loaders, champion = [], self._champion
        boxes = [self.pilot, self.rival] if self.page is self.leaderboard else [self.pilot]
        if self.page is self.robustness_page and self.grid_rival.currentIndex() != 1:  # NO_RIVAL
            boxes.append(self.grid_rival)
        for box in boxes:
            if box.currentIndex() > 0:
                loaders.append((box.currentText(), self._others[box.currentText()]))
            elif champion:
                loaders.append((box.currentText(), lambda: champion))
            else:
                return []
        return loaders

    def _start_or_cancel(self) -> None:
        if self.job.busy:
            self.job.cancel()
            if self._at_work.result is None:
                self._at_work.clear(self._at_work.placeholder)
            return
        self.count.interpretText()
        self._at_work, world, loaders = self.page, WORLDS[self.world.currentText()], self._loaders()
        if self.page is not self.leaderboard:
            work: Work = partial(
                _evaluate, self.page.evaluator(), loaders, world, self.page.episodes
            )
        elif submissions := self.leaderboard.submissions:
            ask_to_run_all(self, [e.source for e in submissions if isinstance(e.source, Path)])
            work = self.leaderboard.work(lambda: submissions)
        else:
            work = self.leaderboard.work(lambda: [Entrant(n, load()) for n, load in loaders])
        self.page.clear("Flying the first episodes…")
        self.progress.setValue(20)
        self.job.start(work)

    def _choose_folder(self) -> None:
        try:
            if self.leaderboard.submissions:
                self.take_class(())
            elif paths := ask_open_paths(self, "Rank a folder of submissions", folder=True):
                self.take_class(entrants_at(paths))
        except StudioError as error:
            self.failed.emit(str(error))

    def _show_progress(self, progress: tuple[Any, float]) -> None:
        result, done = progress
        self.progress.setValue(round(done * self.progress.maximum()))
        self._at_work.show_result(result)

    def _fail(self, message: str) -> None:
        if self._at_work.result is None:
            self._at_work.clear(message)
        self.failed.emit(message)

    def _show_page(self) -> None:
        self._stack.setCurrentWidget(self.page)
        self.count.setValue(self.page.episodes)
        self._refresh()

    def _watch(self, pilots: Sequence[Pilot], seed: int) -> None:
        if len(pilots) == 1:
            self.replay_requested.emit(pilots[0], seed)
        else:
            self.race_requested.emit(pilots, seed)

    def _refresh(self) -> None:
        busy = self.job.busy
        self.go.setText("Cancel" if busy else self.page.verb)
        self.go.setToolTip("Stop, and keep what has flown" if busy else "Runs in the background")
        board = self.leaderboard
        ranking, of_class = self.page is board, self.page is board and bool(board.submissions)
        self.go.setEnabled(busy or of_class or bool(self._loaders()))
        self.progress.setVisible(busy)
        self._versus.setVisible(self.page is not self.episodes_page and not of_class)
        self.pilot.setVisible(not of_class)
        self.rival.setVisible(ranking and not of_class)
        for widget in board.folder, board.world:
            widget.setVisible(ranking)
        board.secret.setVisible(of_class)
        for control in self.grid_rival, self.robustness_page.axes:
            control.setVisible(self.page is self.robustness_page)
        self.world.setVisible(self.page is self.episodes_page)
        self.episodes_page.fit_rows()
