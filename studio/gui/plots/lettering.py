"""Text on figures. It is painted as plain text, since pyqtgraph's labels would read it as HTML."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter

from studio.gui.fonts import font

Align = Qt.AlignmentFlag
SMALL, TITLE = 11, 13  # pixels
MARGIN, ROW = 10, 18


def text_width(text: str, size: int = SMALL, bold: bool = False) -> float:
    return QFontMetricsF(font(size, bold)).horizontalAdvance(text)


def write(
    painter: QPainter,
    box: QRectF,
    text: str,
    colour: str,
    align: Align = Align.AlignHCenter,
    size: int = SMALL,
    bold: bool = False,
) -> None:
    """One line, shortened if it does not fit."""
    painter.setFont(face := font(size, bold))
    painter.setPen(QColor(colour))
    fitted = QFontMetricsF(face).elidedText(text, Qt.TextElideMode.ElideRight, box.width() + 1)
    flags = Qt.TextFlag.TextSingleLine | Qt.TextFlag.TextDontClip
    painter.drawText(box, int(align | Align.AlignVCenter) | flags, fitted)


def write_title(painter: QPainter, width: float, text: str, colour: str) -> None:
    box = QRectF(MARGIN, 6, width - MARGIN - 30, ROW)  # clear of the export button
    write(painter, box, text, colour, Align.AlignLeft, TITLE, bold=True)


def write_upward(painter: QPainter, box: QRectF, text: str, colour: str) -> None:
    painter.save()
    painter.translate(box.bottomLeft())
    painter.rotate(-90)
    write(painter, QRectF(0, 0, box.height(), box.width()), text, colour)
    painter.restore()
