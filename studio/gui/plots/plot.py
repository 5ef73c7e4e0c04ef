"""A figure on screen, with a read-out under the pointer, clicks, zoom and export."""

from dataclasses import replace
from typing import Any

from PySide6.QtCore import QEvent, QLineF, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QContextMenuEvent,
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
    QPainter,
    QPen,
    QStatusTipEvent,
)
from PySide6.QtWidgets import QApplication, QMenu, QToolButton, QWidget

from studio.gui.icons import icon
from studio.gui.plots.canvas import Canvas
from studio.gui.plots.export import image
from studio.gui.plots.export_dialog import ask_export
from studio.gui.plots.figure import Chart, Figure
from studio.gui.plots.lettering import ROW, Align, text_width, write
from studio.gui.plots.marks import paint_key
from studio.gui.plots.pointing import Pick, Readout
from studio.render.colours import Colours


class Plot(Canvas):
    """Give it a new figure whenever the data changes. A hidden plot does no work."""

    picked = Signal(object)
    """A click or Enter: a `Pick` on a chart, or a heatmap's (panel, row, column)."""

    def __init__(self, colours: Colours, hint: str = "", parent: QWidget | None = None) -> None:
        """`hint` says what a click does, where it does something."""
        self._stale = False
        self._button: QToolButton | None = None
        super().__init__(colours, parent)
        self.figure: Figure = Chart("")
        self.hint = hint
        self._pointer: QPointF | None = None
        self._pressed = QPointF()
        self._stop = -1
        self._button = QToolButton(self)
        self._button.setToolTip("Export this plot")
        self._button.setAccessibleName("Export plot")
        self._button.setAutoRaise(True)
        self._button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._button.setFixedSize(26, 26)
        self._button.clicked.connect(self.export)
        self.setAcceptDrops(False)
        self.setMinimumSize(160, 120)
        self.set_colours(colours)

    def sizeHint(self) -> QSize:
        return QSize(320, 200)

    def show_figure(self, figure: Figure) -> None:
        self.figure, self._stale = figure, True
        self.setAccessibleName(figure.title or "Plot")
        if self._button:
            self._button.setVisible(not figure.blank)
        if self.isVisible():
            self._redraw()

    def set_colours(self, colours: Colours) -> None:
        self.colours = colours
        self.setBackground(colours.panel)
        if self._button:
            self._button.setIcon(icon("export", colours.muted))
        self.show_figure(self.figure)

    def as_seen(self) -> Figure:
        """The figure, zoomed as it is on screen."""
        if isinstance(self.figure, Chart) and self.item.zoom:
            return replace(self.figure, x_range=self.item.zoom)
        return self.figure

    def export(self) -> None:
        self._tell(ask_export([self.as_seen()], self))

    def copy(self) -> None:
        QApplication.clipboard().setImage(image(self.as_seen()))
        self._tell("Copied the plot.")

    def readout(self) -> Readout | None:
        return None if self._pointer is None else self.item.read(self._pointer)

    def _tell(self, text: str) -> None:
        QApplication.sendEvent(self, QStatusTipEvent(text))

    def _redraw(self) -> None:
        self._stale = False
        self.draw(self.figure)

    def _point(self, pointer: QPointF | None) -> None:
        self._pointer = pointer
        clickable = self.hint and self.readout()
        shape = Qt.CursorShape.PointingHandCursor if clickable else Qt.CursorShape.ArrowCursor
        self.viewport().setCursor(shape)
        self.viewport().update()

    def _pick(self, event: QMouseEvent | QKeyEvent) -> None:
        if readout := self.readout():
            target, shift = readout.target, event.modifiers() & Qt.KeyboardModifier.ShiftModifier
            self.picked.emit(
                replace(target, shift=bool(shift)) if isinstance(target, Pick) else target
            )

    def showEvent(self, event: Any) -> None:
        super().showEvent(event)
        if self._stale:
            self._redraw()

    def resizeEvent(self, event: Any) -> None:
        super().resizeEvent(event)
        if self._button:
            self._button.move(self.width() - 30, 2)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        self._point(None if event.buttons() else event.position())

    def leaveEvent(self, event: QEvent) -> None:
        super().leaveEvent(event)
        self._point(None)

    def focusOutEvent(self, event: Any) -> None:
        super().focusOutEvent(event)
        self._point(None)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed = event.position()
        super().mousePressEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        still = (event.position() - self._pressed).manhattanLength() < 5
        if still and event.button() == Qt.MouseButton.LeftButton:
            self._point(event.position())
            self._pick(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        moves = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}
        if self.figure.blank:
            event.ignore()
        elif move := moves.get(Qt.Key(event.key())):
            stops = self.item.stops()
            self._stop = (self._stop + move) % len(stops)
            self._point(stops[self._stop])
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._pick(event)
        elif event.matches(QKeySequence.StandardKey.Copy):
            self.copy()
        else:
            event.ignore()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if self.figure.blank:
            return
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction("Export…", self.export)
        menu.addAction("Copy image", self.copy)
        if self.item.zoom:
            menu.addAction("Show all", self.item.reset_zoom)
        menu.popup(event.globalPos())

    def drawForeground(self, painter: QPainter, _: QRectF) -> None:
        if self._pointer is None or not (readout := self.readout()):
            return
        colours, pointer = self.colours, self._pointer
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(QColor(colours.muted), 1))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        if readout.across is not None:
            painter.drawLine(QLineF(readout.across, 30, readout.across, self.height() - 40))
        painter.setPen(QPen(QColor(colours.text), 1.5))
        if readout.marker is not None:
            painter.drawEllipse(readout.marker, 6, 6)
        if not isinstance(readout.target, Pick):
            painter.drawRoundedRect(self.item.cell(readout.target), 4, 4)

        lines = [
            (None, readout.heading),
            *readout.entries,
            *[(None, self.hint)] * bool(self.hint),
        ]
        wide = max(text_width(text, bold=True) + 19 * bool(key) for key, text in lines) + 16
        box = QRectF(0, 0, min(wide, self.width() - 8), len(lines) * (ROW - 1) + 10)
        x = pointer.x() + 14 if pointer.x() + 18 + wide < self.width() else pointer.x() - 14 - wide
        box.moveTo(max(x, 4), max(min(pointer.y() + 10, self.height() - box.height() - 4), 2))
        painter.setPen(QColor(colours.border))
        painter.setBrush(QColor(colours.field))
        painter.drawRoundedRect(box, 6, 6)
        for row, (key, text) in enumerate(lines):
            line = QRectF(
                box.left() + 8, box.top() + 5 + row * (ROW - 1), box.width() - 16, ROW - 1
            )
            if key:
                paint_key(painter, QPointF(line.left() + 7, line.center().y()), key, colours)
                line.setLeft(line.left() + 19)
            colour = colours.muted if row > len(readout.entries) else colours.text
            write(painter, line, text, colour, Align.AlignLeft, bold=row == 0)
