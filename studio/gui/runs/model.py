"""The runs on the list, and which are ticked."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import count, filterfalse, groupby
from math import inf
from pathlib import Path

from PySide6.QtCore import QObject, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QColor, QIcon, QStandardItem, QStandardItemModel

from studio.errors import StudioError
from studio.experiments.experiment import is_experiment
from studio.gui.choosers import recall_list, remember_list
from studio.gui.fonts import font
from studio.gui.icons import icon
from studio.gui.jobs import Job
from studio.gui.runs.listing import Entry
from studio.gui.widgets import tip
from studio.lab.run import Run, is_run, list_runs, runs_folder
from studio.render.colours import Colours

NAME, SCORE, WHEN = range(3)
_Role = Qt.ItemDataRole
_SORT, _FOLDER = _Role.UserRole + 1, _Role.UserRole + 2


class RunsModel(QStandardItemModel):
    listed = Signal()
    """Runs have come, gone or changed."""
    ticked = Signal()
    chosen = Signal()
    """The user has just ticked a run."""
    failed = Signal(str)

    def __init__(self, colours: Colours, parent: QObject) -> None:
        super().__init__(0, 3, parent)
        self.entries: dict[Path, Entry] = {}
        self.ticks: dict[Path, int] = {}
        """Each ticked run's colour, which it keeps while others come and go."""
        self._ticked_before = [Path(folder) for folder in recall_list("ticked")]
        """As the window was left, until the first scan has listed them."""
        self._swatches: Mapping[Path, int] = {}
        self._rows: dict[Path, list[QStandardItem]] = {}
        self._colours = colours
        self._current: Run | None = None
        self._training = self._writing = False
        self.setHorizontalHeaderLabels(["Run", "Score", "Trained"])
        self.setSortRole(_SORT)
        self.itemChanged.connect(self._edited)
        self._job = Job(self)
        self._job.finished.connect(self._fill)
        self._job.failed.connect(self.failed)

    def scan(self) -> None:
        """List the data folder's runs, and those opened from elsewhere."""
        others = [Run(Path(folder)) for folder in recall_list("runs")]
        others += [Run(f) for f in self._ticked_before if is_experiment(f.parent)]

        def read(_: object) -> list[Entry]:
            runs = [Run(run.folder.resolve()) for run in list_runs()] + others
            return [Entry.read(run) for run in runs if is_run(run.folder)]

        self._job.start(read)

    def run_at(self, row: int) -> Run:
        return Run(Path(self.item(row, NAME).data(_FOLDER)))

    def row_of(self, run: Run) -> int:
        return self._rows[run.folder][NAME].row()

    def refresh(self, run: Run) -> None:
        """Read a run again, adding it if it is new."""
        if not is_run(run.folder):
            self.remove([run])
            return
        # A cell that was only looked at is not worth a lasting place on the list.
        lasting = not is_experiment(run.folder.parent) or (run == self._current and self._training)
        if lasting and run.folder.parent != runs_folder().resolve():
            remember_list("runs", list(dict.fromkeys([*recall_list("runs"), str(run.folder)])))
        self._put(Entry.read(run))
        self.listed.emit()

    def remove(self, runs: Iterable[Run]) -> None:
        if not (folders := {run.folder for run in runs} & self._rows.keys()):
            return
        self.tick(map(Run, folders), False)
        rows = sorted((self._rows.pop(folder)[NAME].row() for folder in folders), reverse=True)
        for _, neighbours in groupby(enumerate(rows), sum):
            block = [row for _, row in neighbours]
            self.removeRows(block[-1], len(block))
        for folder in folders:
            del self.entries[folder]
        remember_list("runs", [kept for kept in recall_list("runs") if Path(kept) not in folders])
        self.listed.emit()

    def tick(self, runs: Iterable[Run], ticked: bool) -> None:
        """However many there are, `ticked` is emitted once."""
        if self._tick(runs, ticked) and ticked:
            self.chosen.emit()

    def _tick(self, runs: Iterable[Run], ticked: bool) -> bool:
        folders = [run.folder for run in runs if (run.folder in self.ticks) != ticked]
        state = Qt.CheckState.Checked if ticked else Qt.CheckState.Unchecked
        free = filterfalse(set(self.ticks.values()).__contains__, count())
        with self._repainting_once():
            for folder in folders:
                self._rows[folder][NAME].setCheckState(state)
                if ticked:
                    self.ticks[folder] = next(free)
                else:
                    del self.ticks[folder]
        if folders:
            remember_list("ticked", [*map(str, self.ticks)])
            self.ticked.emit()
        return bool(folders)

    @contextmanager
    def _repainting_once(self) -> Iterator[None]:
        """For changes to the look of many rows. Each would otherwise cost a round of signals."""
        with QSignalBlocker(self):
            yield
        if rows := self.rowCount():
            self._writing = True
            self.dataChanged.emit(self.index(0, NAME), self.index(rows - 1, WHEN))
            self._writing = False

    def set_current(self, run: Run | None, training: bool) -> None:
        earlier, self._current, self._training = self._current, run, training
        for changed in filter(None, {earlier, run}):
            self.refresh(changed)

    def set_swatches(self, swatches: Mapping[Path, int]) -> None:
        """The colours that the runs are drawn in."""
        earlier, self._swatches = self._swatches, swatches
        if swatches != earlier:
            with self._repainting_once():
                for folder in (earlier.keys() | swatches.keys()) & self.entries.keys():
                    self._rows[folder][NAME].setIcon(self._swatch(folder))

    def set_colours(self, colours: Colours) -> None:
        self._colours = colours
        with self._repainting_once():
            for entry in self.entries.values():
                self._put(entry)

    def _swatch(self, folder: Path) -> QIcon:
        colour = self._swatches.get(folder)
        return QIcon() if colour is None else icon("swatch", self._colours.run(colour))

    def _fill(self, entries: list[Entry]) -> None:
        for entry in entries:
            if entry.run != self._current and entry != self.entries.get(entry.run.folder):
                self._put(entry)
        for folder in self.entries.keys() - {entry.run.folder for entry in entries}:
            self.refresh(Run(folder))
        self.listed.emit()
        earlier, self._ticked_before = self._ticked_before, []
        self._tick([Run(folder) for folder in earlier if folder in self.entries], True)

    def _put(self, entry: Entry) -> None:
        folder, colours, current = entry.run.folder, self._colours, entry.run == self._current
        self.entries[folder], self._writing = entry, True
        known = self._rows.get(folder)
        name, score, when = row = known or [QStandardItem() for _ in range(3)]
        name.setText(entry.name)
        name.setData(entry.name.casefold().rstrip("0123456789") + _number(entry.name), _SORT)
        name.setFont(font(13, bold=current))
        name.setIcon(self._swatch(folder))
        mean = entry.score.estimate.mean if entry.score else -inf
        score.setText(f"{round(mean)}{'*' * bool(entry.world)}" if entry.score else "")
        score.setData(mean, _SORT)
        score.setForeground(QColor(colours.disabled if entry.outdated else colours.text))
        text, colour = entry.when, colours.muted
        if not entry.progress:
            text, colour = "damaged", colours.crashed
        elif current and self._training:
            text, colour = "training", colours.accent
        elif not entry.progress.ended:
            text = "paused"
        when.setText(text)
        when.setForeground(QColor(colour))
        when.setData(entry.trained, _SORT)
        tooltip = tip(*entry.description())
        for item in row:
            item.setToolTip(tooltip)
        if not known:
            name.setCheckable(True)
            name.setData(str(folder), _FOLDER)
            score.setEditable(False)
            when.setEditable(False)
            self._rows[folder] = row
            self.appendRow(row)
        self._writing = False

    def _edited(self, item: QStandardItem) -> None:
        if self._writing or item.column() != NAME:
            return
        run = self.run_at(item.row())
        if (item.checkState() == Qt.CheckState.Checked) != (run.folder in self.ticks):
            self.tick([run], run.folder not in self.ticks)
        elif item.text() != self.entries[run.folder].name:
            try:
                run.rename(item.text())
            except StudioError as error:
                self.failed.emit(str(error))
            self.refresh(run)


def _number(name: str) -> str:
    """A name's trailing digits, padded so that ga-9 sorts before ga-10."""
    return name[len(name.rstrip("0123456789")) :].zfill(12)
