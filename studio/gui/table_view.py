"""Shows a `Table`, quickly at any length."""

from collections.abc import Mapping, Sequence

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QKeySequence, QResizeEvent
from PySide6.QtWidgets import QApplication, QTableView

from studio.experiments.tables import Table
from studio.gui.icons import icon
from studio.gui.widgets import tip

type Index = QModelIndex | QPersistentModelIndex
_Role, _Align = Qt.ItemDataRole, Qt.AlignmentFlag
_PADDING, _SWATCH, _NARROWEST_TEXT = 16, 24, 150  # pixels


def _stacked(heading: str) -> str:
    return heading.replace(" ", "\n", 1) if len(heading) > 10 else heading


class _Model(QAbstractTableModel):
    table = Table("", (), ())
    swatches: Mapping[int, str] = {}
    inks: Mapping[int, str] = {}
    meanings: Mapping[str, str] = {}

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.table.rows)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(self.table.header)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> object:
        if orientation != Qt.Orientation.Horizontal:
            return None
        if role == _Role.ToolTipRole:
            return tip(self.meanings.get(self.table.header[section], ""))
        if role == _Role.TextAlignmentRole:
            return self._side(section) & ~_Align.AlignVCenter | _Align.AlignBottom
        return _stacked(self.table.header[section]) if role == _Role.DisplayRole else None

    def data(self, index: Index, role: int = 0) -> object:
        row, column = index.row(), index.column()
        match role:
            case _Role.DisplayRole:
                return self.table.rows[row][column]
            case _Role.TextAlignmentRole:
                return self._side(column)
            case _Role.ToolTipRole if self.table.is_text(column):
                return tip(self.table.rows[row][column])
            case _Role.DecorationRole if column == 0 and row in self.swatches:
                return icon("swatch", self.swatches[row])
            case _Role.ForegroundRole if row in self.inks:
                return QColor(self.inks[row])
        return None

    def _side(self, column: int) -> Qt.AlignmentFlag:
        side = _Align.AlignLeft if self.table.is_text(column) else _Align.AlignRight
        return side | _Align.AlignVCenter


class TableView(QTableView):
    chosen = Signal(int)
    """A row, by a click or Enter."""

    def __init__(self, name: str, meanings: Mapping[str, str] | None = None) -> None:
        """`meanings` explains columns, by their headings."""
        super().__init__()
        self._model = _Model(self)
        self._model.meanings = meanings or {}
        self._widths: Sequence[int] = ()
        self.setModel(self._model)
        self.setAccessibleName(name)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setTabKeyNavigation(False)
        self.setMinimumHeight(60)
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(16)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 7)
        self.horizontalHeader().setHighlightSections(False)
        self.horizontalHeader().setSectionsClickable(False)
        self.clicked.connect(lambda index: self.chosen.emit(index.row()))

    @property
    def table(self) -> Table:
        return self._model.table

    def show_table(
        self,
        table: Table,
        swatches: Mapping[int, str] | None = None,
        inks: Mapping[int, str] | None = None,
    ) -> None:
        """Rows can have a swatch or an ink. A table of the same shape keeps its place."""
        model = self._model
        same = (len(table.rows), table.header) == (len(model.table.rows), model.table.header)
        if not same:
            model.beginResetModel()
        model.table, model.swatches, model.inks = table, swatches or {}, inks or {}
        if not same:
            model.endResetModel()
        cell, heading = self.fontMetrics(), self.horizontalHeader().fontMetrics()
        self._widths = [
            _PADDING
            + _SWATCH * bool(swatches and column == 0)
            + max(
                heading.size(0, _stacked(title)).width(),
                cell.horizontalAdvance(max((r[column] for r in table.rows), key=len, default="")),
            )
            for column, title in enumerate(table.header)
        ]
        self._fit()
        self.viewport().update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.currentIndex().isValid():
            self.chosen.emit(self.currentIndex().row())
        elif event.matches(QKeySequence.StandardKey.Copy):
            QApplication.clipboard().setText("\n".join(map("\t".join, self.table.lines)))
        else:
            super().keyPressEvent(event)

    def _fit(self) -> None:
        """Spare room is shared out. Where there is too little, the widest text gives way."""
        if not (widths := list(self._widths)):
            return
        spare = self.viewport().width() - sum(widths)
        if spare >= 0:
            widths = [width + min(spare // len(widths), 24) for width in widths]
        else:
            widest = max(filter(self.table.is_text, range(len(widths))), key=widths.__getitem__)
            widths[widest] = max(widths[widest] + spare, min(widths[widest], _NARROWEST_TEXT))
        for column, width in enumerate(widths):
            self.setColumnWidth(column, width)
