"""The list of runs, and what can be done to them."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QItemSelectionModel, QModelIndex, Qt, QUrl, Signal
from PySide6.QtGui import QAction, QDesktopServices, QKeySequence
from PySide6.QtWidgets import QApplication, QFrame, QHeaderView, QTreeView, QWidget

from studio.errors import StudioError
from studio.gui.boxes import vbox
from studio.gui.jobs import Job
from studio.gui.runs.model import NAME, SCORE, WHEN, RunsModel
from studio.gui.runs.trash import Trashed, trash_runs
from studio.gui.widgets import label
from studio.lab.run import Run


class RunsPanel(QWidget):
    open_requested = Signal(object)
    settings_copied = Signal(object)
    deleted = Signal(object)
    """A list of runs."""
    failed = Signal(str)
    notified = Signal(str)

    def __init__(self, model: RunsModel) -> None:
        super().__init__()
        self._model = model
        self._ticking = False
        self._sorted = 0
        """How many runs there were at the last sort."""
        self._trashing = ""
        """The name of the run on its way to the trash, if there is just one."""
        self.trash = Job(self)
        self.trash.progressed.connect(self.notified.emit)
        self.trash.finished.connect(self._deleted)
        self.trash.failed.connect(self.failed)
        self.trash.busy_changed.connect(self._refresh)
        self.view = view = QTreeView(rootIsDecorated=False, uniformRowHeights=True, indentation=0)
        view.setModel(model)
        view.setAccessibleName("Runs")
        view.setFrameShape(QFrame.Shape.NoFrame)
        view.setSelectionMode(QTreeView.SelectionMode.ExtendedSelection)
        view.setEditTriggers(QTreeView.EditTrigger.DoubleClicked)
        view.setSortingEnabled(True)
        view.sortByColumn(WHEN, Qt.SortOrder.DescendingOrder)
        view.setMinimumHeight(60)
        header = view.header()
        header.setStretchLastSection(False)
        header.setSectionResizeMode(NAME, QHeaderView.ResizeMode.Stretch)
        header.resizeSection(SCORE, 48)
        header.resizeSection(WHEN, 68)
        view.pressed.connect(lambda: setattr(self, "_ticking", False))
        model.ticked.connect(lambda: setattr(self, "_ticking", True))
        view.clicked.connect(self._clicked)
        view.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.open = self._action("Open", self._open, "Return")
        self.compare = self._action("Tick or untick to compare", self._tick, "Space")
        self.rename = self._action("Rename", self._rename, "F2")
        self.duplicate = self._action("Duplicate settings", self._duplicate, "Ctrl+D")
        self.reveal = self._action("Show in folder", self._reveal)
        self.delete = self._action("Move to trash", self._delete, "Del")
        view.selectionModel().selectionChanged.connect(self._refresh)

        self.empty = label("Each run is saved as it goes,\nand listed here.", "muted", wrap=True)
        self.empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.footnote = label("* not in the standard world", "caption")
        self.footnote.setContentsMargins(8, 2, 0, 2)
        layout = vbox(self, spacing=0, margins=(4, 0, 4, 4))
        for widget in view, self.empty, self.footnote:
            layout.addWidget(widget)
        model.listed.connect(self._relist)
        self._relist()

    def selected(self) -> list[Run]:
        return [self._model.run_at(row) for row in self._selected_rows()]

    def select(self, run: Run) -> None:
        if run.folder in self._model.entries:
            index = self._model.index(self._model.row_of(run), NAME)
            if not self.view.selectionModel().isSelected(index):
                # The view's own method would extend the selection during Ctrl+R.
                selection, flag = self.view.selectionModel(), QItemSelectionModel.SelectionFlag
                selection.setCurrentIndex(index, flag.ClearAndSelect | flag.Rows)

    def _selected_rows(self) -> list[int]:
        """Qt's `selectedRows` takes time in the square of their number, once a sort splits them."""
        ranges = self.view.selectionModel().selection().toList()
        return sorted({row for part in ranges for row in range(part.top(), part.bottom() + 1)})

    def _action(self, text: str, slot: Callable[[], None], keys: str = "") -> QAction:
        action = QAction(text, self, shortcut=QKeySequence(keys))
        action.triggered.connect(slot)
        action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        self.view.addAction(action)
        return action

    def _relist(self) -> None:
        entries, header = self._model.entries.values(), self.view.header()
        if len(entries) != self._sorted or not self._model.ticks:  # Ticked rows stay put.
            self._sorted = len(entries)
            self._model.sort(header.sortIndicatorSection(), header.sortIndicatorOrder())
        self.view.setVisible(bool(entries))
        self.empty.setVisible(not entries)
        self.footnote.setVisible(any(entry.world and entry.score for entry in entries))
        self._refresh()

    def _refresh(self) -> None:
        count = len(self._selected_rows())
        for action in self.view.actions():
            action.setEnabled(count == 1 or (count > 1 and action in (self.compare, self.delete)))
        self.delete.setEnabled(count > 0 and not self.trash.busy)

    def _clicked(self, index: QModelIndex) -> None:
        if not self._ticking and not QApplication.keyboardModifiers():
            self.open_requested.emit(self._model.run_at(index.row()))
        self._ticking = False

    def _open(self) -> None:
        self.open_requested.emit(self.selected()[0])

    def _tick(self) -> None:
        runs = self.selected()
        self._model.tick(runs, any(run.folder not in self._model.ticks for run in runs))
        self._ticking = False

    def _rename(self) -> None:
        self.view.edit(self._model.index(self._model.row_of(self.selected()[0]), NAME))

    def _duplicate(self) -> None:
        try:
            self.settings_copied.emit(self.selected()[0].config())
        except StudioError as error:
            self.failed.emit(str(error))

    def _reveal(self) -> None:
        folder = self.selected()[0].folder
        QDesktopServices.openUrl(QUrl.fromLocalFile(folder))
        self.notified.emit(f"This run is in {folder}")

    def _delete(self) -> None:
        runs = self.selected()
        self._trashing = runs[0].name if len(runs) == 1 else ""
        self._model.tick(runs, False)
        self.trash.start(partial(trash_runs, runs))

    def _deleted(self, result: Trashed) -> None:
        gone, problems = result
        self._model.remove(gone)
        self.deleted.emit(gone)
        if gone:
            self.notified.emit(f"Moved {self._trashing or f'{len(gone):,} runs'} to the trash.")
        if problems:
            self.failed.emit("\n".join(problems))
