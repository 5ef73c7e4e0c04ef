"""A slider with a handle for each end of a range. Where the two meet, they make one knob."""

from collections.abc import Mapping
from math import floor, log10

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QPalette, QPen
from PySide6.QtWidgets import QWidget

RADIUS = 7.0


class RangeSlider(QWidget):
    """For the mouse. The text box beside it serves the keyboard, and takes finer values."""

    dragged = Signal(float, float)

    def __init__(self, name: str, bounds: Mapping[str, float]) -> None:
        """`bounds` are an option's. The slider stops one step short of an exclusive one."""
        super().__init__()
        low, high = bounds.get("ge", bounds.get("gt", 0)), bounds.get("le", bounds.get("lt", 1))
        self._digits = -floor(log10((high - low) / 100))
        step = 10.0**-self._digits
        self._least, self._most = low + step * ("gt" in bounds), high - step * ("lt" in bounds)
        self.ends = self._least, self._least
        self._anchor: float | None = None
        """During a drag, the end that stays."""
        self._grip = 0.0
        self.setAccessibleName(f"{name} range")
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setFixedHeight(round(2 * RADIUS) + 6)

    def show_ends(self, low: float, high: float) -> None:
        self.ends = low, high
        self.update()

    def position(self, value: float) -> float:
        share = (value - self._least) / (self._most - self._least)
        return RADIUS + min(max(share, 0), 1) * (self.width() - 2 * RADIUS)

    def _value(self, x: float) -> float:
        share = min(max((x - RADIUS) / (self.width() - 2 * RADIUS), 0), 1)
        return round(self._least + share * (self._most - self._least), self._digits)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Take the nearer handle. A press beside it brings it there."""
        if event.button() != Qt.MouseButton.LeftButton:
            return
        x, (left, right) = event.position().x(), map(self.position, self.ends)
        held, self._anchor = (left, self.ends[1]) if 2 * x < left + right else (right, self.ends[0])
        self._grip = x - held if abs(x - held) <= RADIUS else 0.0
        if abs(x - held) > RADIUS:
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._anchor is None:
            return
        x = event.position().x() - self._grip
        value = self._anchor if abs(x - self.position(self._anchor)) < 1 else self._value(x)
        if (ends := (min(value, self._anchor), max(value, self._anchor))) != self.ends:
            self.show_ends(*ends)
            self.dragged.emit(*ends)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._anchor = None

    def paintEvent(self, event: QPaintEvent) -> None:
        palette, roles, middle = self.palette(), QPalette.ColorRole, self.height() / 2
        left, right = map(self.position, self.ends)
        tracks = (roles.Mid, RADIUS, self.width() - RADIUS), (roles.Highlight, left, right)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for role, start, end in tracks:
                painter.setPen(QPen(palette.color(role), 4, c=Qt.PenCapStyle.RoundCap))
                painter.drawLine(QPointF(start, middle), QPointF(end, middle))
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(palette.color(roles.WindowText))
            radius = RADIUS - 0.5
            for x, degrees in (left - 0.5, 90), (right + 0.5, -90):
                box = QRectF(x - radius, middle - radius, 2 * radius, 2 * radius)
                painter.drawPie(box, 16 * degrees, 16 * 180)
