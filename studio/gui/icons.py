"""The line icons in resources/icons, in any colour."""

from functools import cache

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon, QPainter, QPixmap
from PySide6.QtSvg import QSvgRenderer

from studio.files import resource

EITHER_THEME = "#7c88a1"  # a grey that shows on both


@cache
def icon(name: str, colour: str) -> QIcon:
    drawing = resource("icons", f"{name}.svg").read_bytes()
    renderer, made = QSvgRenderer(drawing.replace(b"currentColor", colour.encode())), QIcon()
    for size in 16, 32, 48:
        picture = QPixmap(size, size)
        picture.fill(Qt.GlobalColor.transparent)
        with QPainter(picture) as painter:
            renderer.render(painter)
        made.addPixmap(picture)
    return made
