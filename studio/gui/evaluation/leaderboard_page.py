"""Any number of pilots on the same episodes of one world: two rivals, or a whole class."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from math import inf
from pathlib import Path
from time import monotonic

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QPushButton, QWidget

from studio.errors import StudioError
from studio.experiments.labels import counted
from studio.experiments.pages import leaderboard_bytes
from studio.experiments.ranking import Entrant, Leaderboard, rank
from studio.experiments.tables import FORMATS, Table, check_format
from studio.files import write_file
from studio.gui.boxes import hbox, vbox
from studio.gui.choosers import ask_save_path
from studio.gui.evaluation.page import Page
from studio.gui.evaluation.race_view import RaceView
from studio.gui.jobs import Work
from studio.gui.table_view import TableView
from studio.gui.widgets import Choice, label, text_box, tip
from studio.halt import Halt
from studio.render.colours import Colours
from studio.task import Task

REPORT_SECONDS = 0.2
_WORLDS = {"Standard world": Task(), "With wind": Task(wind=True), "The form's world": None}
_MEANINGS = {
    "Rank": "Pilots marked = tie: none is clearly behind the best of them.",
    "Score": "The mean Gymnasium return, with its 95% interval.",
}

type Standing = tuple[Leaderboard, Table]


class LeaderboardPage(Page[Standing]):
    title = "Leaderboard"
    purpose = "Is it really better than another pilot? How does a class rank?"
    verb = "Rank"
    placeholder = (
        "Choose a rival, or drop a folder of submissions, and press Rank. All fly the same\n"
        "episodes, so luck cancels out, and those that cannot be told apart tie."
    )

    failed = Signal(str)
    notified = Signal(str)

    def __init__(self, colours: Colours) -> None:
        super().__init__()
        self.submissions: Sequence[Entrant] = ()
        """A class, in place of the two pilots in the lists."""
        self.form_world = Task()
        self._colours = colours
        self.world = Choice("World of the leaderboard", 10)
        self.world.addItems(list(_WORLDS))
        self.world.setToolTip(tip("Every pilot flies in this world, on its own lander."))
        self.secret = text_box("Secret phrase")
        self.secret.setPlaceholderText("Secret phrase")
        self.secret.setEchoMode(self.secret.EchoMode.PasswordEchoOnEdit)
        self.secret.setFixedWidth(180)
        self.secret.setToolTip(
            tip("Optional. It picks seeds that nobody can have tuned to. No export reveals it.")
        )
        self.folder = QPushButton()
        self.race, self.table = RaceView(colours), TableView("Leaderboard", _MEANINGS)
        self.export, self._race_export = QPushButton("Export…"), QPushButton("Export…")
        for button in self.export, self._race_export:
            button.setProperty("role", "link")
            button.setToolTip(tip("Save the table as CSV, Markdown, LaTeX or a web page."))
            button.clicked.connect(self._export)
        self.race.summary.append(self._race_export)
        self._conditions = label(role="caption", wrap=True)
        column = vbox(many := QWidget(), spacing=2, margins=(8, 0, 8, 2))
        column.addWidget(self.table, 1)
        column.addLayout(foot := hbox(spacing=12, margins=(6, 0, 0, 0)))
        foot.addWidget(self._conditions, 1)
        foot.addWidget(self.export)
        self.addWidget(many)
        self.addWidget(self.race)
        self.race.chosen.connect(self.chosen)
        self.table.chosen.connect(self._replay)
        self.take(())

    def take(self, submissions: Sequence[Entrant]) -> None:
        self.submissions, count = submissions, counted(len(submissions), "submission")
        self.folder.setText(f"{count}  ×" if submissions else "Folder…")
        self.folder.setToolTip(
            tip("Go back to two pilots." if submissions else "Rank a folder of submissions.")
        )
        self.clear(f"Press Rank to fly the {count}." if submissions else self.placeholder)

    def work(self, entrants: Callable[[], Sequence[Entrant]]) -> Work:
        world = _WORLDS[self.world.currentText()] or self.form_world
        episodes = self.episodes
        secret = (self.secret.text().strip() or None) if self.submissions else None

        def standings(halt: Halt) -> Iterator[tuple[Standing, float]]:
            reported = -inf
            with closing(rank(entrants(), world, episodes, secret, halt=halt)) as boards:
                for board in boards:
                    if board.ended or monotonic() > reported + REPORT_SECONDS:
                        yield (board, board.table()), board.done
                        reported = monotonic()

        return standings

    def show_result(self, result: Standing) -> None:
        super().show_result(result)
        if result[0].race:
            self.setCurrentWidget(self.race)

    def set_colours(self, colours: Colours) -> None:
        super().set_colours(colours)
        self._colours = colours
        if self.result:
            self._fill(self.result)

    def _fill(self, result: Standing) -> None:
        board, table = result
        inks = {
            row: self._colours.crashed if entry.error else self._colours.muted
            for row, (place, entry) in enumerate(board.standings)
            if not place
        }
        self.table.show_table(table, inks=inks)
        self._conditions.setText(" ".join([table.notes[0], *table.notes[2:]]))
        for button in self.export, self._race_export:
            button.setVisible(board.ended)
        if race := board.race:
            self.race.show_race(race)

    def _replay(self, row: int) -> None:
        """That pilot's worst episode."""
        if self.result and (entry := self.result[0].standings[row][1]).pilot and entry.episodes:
            worst = entry.episodes.seeds[entry.episodes.returns.argmin()]
            self.chosen.emit((entry.pilot,), int(worst))

    def _export(self) -> None:
        if not (result := self.result):
            return
        inputs = [each.source for each in self.submissions if isinstance(each.source, Path)]
        if path := ask_save_path(self, "Export leaderboard", "leaderboard", FORMATS, inputs):
            try:
                write_file(path, leaderboard_bytes(result[0], check_format(path)))
            except StudioError as error:
                self.failed.emit(str(error))
            else:
                self.notified.emit(f"Saved {path}")
