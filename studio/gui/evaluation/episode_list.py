"""A sortable list of episodes, quick at any length."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from PySide6.QtCore import (
    QAbstractTableModel,
    QModelIndex,
    QObject,
    QPersistentModelIndex,
    Qt,
    Signal,
)
from PySide6.QtGui import QColor, QKeyEvent
from PySide6.QtWidgets import QHeaderView, QTableView

from studio.gui.plots.figure import Ink, ink
from studio.render.colours import Colours
from studio.task import Array

type Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole


@dataclass(frozen=True, eq=False)
class Column:
    title: str
    values: Array
    text: Callable[[Any], str] = str
    colour: Callable[[Any], Ink] | None = None


class _Model(QAbstractTableModel):
    def __init__(self, colours: Colours, parent: QObject) -> None:
        super().__init__(parent)
        self.colours = colours
        self.columns: Sequence[Column] = ()
        self.order = np.arange(0)
        self._marks: dict[int, str] = {}

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.order)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(self.columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> object:
        shown = role == Role.DisplayRole and orientation == Qt.Orientation.Horizontal
        return self._marks.get(section, "") + self.columns[section].title if shown else None

    def data(self, index: Index, role: int = 0) -> object:
        column = self.columns[index.column()]
        value = column.values[self.order[index.row()]].item()
        if role == Role.DisplayRole:
            return column.text(value)
        if role == Role.TextAlignmentRole:
            return Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        if role == Role.ForegroundRole and column.colour:
            return QColor(ink(self.colours, column.colour(value)))
        return None

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self.fill(self.columns, column, order)

    def fill(self, columns: Sequence[Column], by: int, order: Qt.SortOrder) -> None:
        self.beginResetModel()
        self.columns = columns
        rising = np.argsort(columns[by].values, kind="stable") if columns else np.arange(0)
        up = order == Qt.SortOrder.AscendingOrder
        self.order, self._marks = (rising, {by: "↑ "}) if up else (rising[::-1], {by: "↓ "})
        self.endResetModel()


class EpisodeList(QTableView):
    """The first column is for seeds. It starts sorted by the second, lowest first."""

    chosen = Signal(int)
    """The episode's place in the columns' arrays."""

    def __init__(self, colours: Colours, name: str) -> None:
        super().__init__()
        self._model = _Model(colours, self)
        self.setModel(self._model)
        self.setAccessibleName(name)
        self.setToolTip("Click an episode, or press Enter, to replay it.")
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setMinimumHeight(60)
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(16)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 3)
        header = self.horizontalHeader()
        header.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        header.setHighlightSections(False)
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        header.setSortIndicator(1, Qt.SortOrder.AscendingOrder)
        self.setSortingEnabled(True)
        header.setSortIndicatorShown(False)  # It would overlap titles that are aligned right.
        self.clicked.connect(self._choose)

    def show_columns(self, columns: Sequence[Column]) -> None:
        header = self.horizontalHeader()
        self._model.fill(columns, header.sortIndicatorSection(), header.sortIndicatorOrder())
        for section, widest in enumerate(("00000", "−0000.0")):
            header.setSectionResizeMode(section, QHeaderView.ResizeMode.Fixed)
            header.resizeSection(section, self.fontMetrics().horizontalAdvance(widest) + 16)

    def set_colours(self, colours: Colours) -> None:
        self._model.colours = colours
        self.viewport().update()

    def _choose(self, index: QModelIndex) -> None:
        if index.isValid():
            self.chosen.emit(int(self._model.order[index.row()]))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._choose(self.currentIndex())
        else:
            super().keyPressEvent(event)
