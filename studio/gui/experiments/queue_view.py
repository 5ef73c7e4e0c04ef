"""The queue as a list, in the order in which it will train."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QPushButton, QWidget

from studio.experiments.experiment import is_experiment
from studio.experiments.tables import Table
from studio.gui.boxes import hbox, vbox
from studio.gui.experiments.queue import Queue
from studio.gui.table_view import TableView
from studio.gui.widgets import tip
from studio.lab.names import display_name


class QueueView(QWidget):
    open_requested = Signal(object)
    """A folder."""

    def __init__(self, queue: Queue) -> None:
        super().__init__()
        self._queue = queue
        self._listed: list[Path] = []
        self.list = TableView("Queue")
        self.list.doubleClicked.connect(lambda: self._on_selected(self.open_requested.emit))
        self.list.selectionModel().selectionChanged.connect(self._enable)
        self.all = QPushButton()
        self.all.clicked.connect(self._pause_or_resume)
        self.open = self._button("Open", "Show it.", self.open_requested.emit)
        self.first = self._button("Train now", "The others wait for it.", queue.put_first)
        self.remove = self._button("Take off", "What it has trained stays.", queue.remove)
        buttons = vbox(spacing=4)
        for button in self.all, self.open, self.first, self.remove:
            buttons.addWidget(button)
        buttons.addStretch()
        row = hbox(self, spacing=8, margins=(0, 4, 6, 4))
        row.addWidget(self.list, 1)
        row.addLayout(buttons)
        for signal in queue.changed, queue.advanced:
            signal.connect(self.refresh)

    def showEvent(self, event: object) -> None:
        self.refresh()

    def refresh(self) -> None:
        if not self.isVisible():
            return
        queue, chosen = self._queue, self._selected()
        self._listed = list(queue.folders)
        rows = [
            [display_name(f), "experiment" if is_experiment(f) else "run", queue.state_of(f)]
            for f in self._listed
        ]
        self.list.show_table(Table("Queue", ("Name", "Kind", "State"), rows, words=(1, 2)))
        if chosen in self._listed and chosen != self._selected():
            self.list.selectRow(self._listed.index(chosen))
        self.all.setText("Resume all" if self._all_paused else "Pause all")
        self._enable()

    @property
    def _all_paused(self) -> bool:
        return self._queue.paused.issuperset(self._queue.folders)

    def _button(self, text: str, meaning: str, act: Callable[[Path], object]) -> QPushButton:
        button = QPushButton(text)
        button.setToolTip(tip(meaning))
        button.clicked.connect(lambda: self._on_selected(act))
        return button

    def _selected(self) -> Path | None:
        rows = self.list.selectionModel().selectedRows()
        return self._listed[rows[0].row()] if rows and rows[0].row() < len(self._listed) else None

    def _on_selected(self, act: Callable[[Path], object]) -> None:
        if folder := self._selected():
            act(folder)

    def _enable(self) -> None:
        for button in self.open, self.first, self.remove:
            button.setEnabled(self._selected() is not None)

    def _pause_or_resume(self) -> None:
        (self._queue.resume if self._all_paused else self._queue.pause)(*self._queue.folders)
