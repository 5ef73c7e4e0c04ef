"""Pilots' names set by Qt, which finds a font for any script. pygame has only the bundled one."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFontMetrics, QImage, QPainter

from studio.gui.fonts import font
from studio.task import Array


def typeset(text: str, size: int, colour: str, room: int) -> Array:
    """A `Typesetter`. It paints on an image, which any thread may do."""
    metrics = QFontMetrics(face := font(size, bold=True))
    image = QImage(room, metrics.height(), QImage.Format.Format_ARGB32)
    image.fill(Qt.GlobalColor.transparent)
    with QPainter(image) as painter:
        painter.setFont(face)
        painter.setPen(QColor(colour))
        line = metrics.elidedText(" ".join(text.split()), Qt.TextElideMode.ElideRight, room)
        painter.drawText(0, metrics.ascent(), line)
    return np.array(image.constBits(), np.uint8).reshape(image.height(), room, 4)
