"""Rows and columns, with no margins unless they are asked for."""

from PySide6.QtWidgets import QBoxLayout, QHBoxLayout, QVBoxLayout, QWidget

type Margins = tuple[int, int, int, int]
"""Left, top, right and bottom."""


def hbox(
    parent: QWidget | None = None, *, spacing: int, margins: Margins = (0, 0, 0, 0)
) -> QHBoxLayout:
    return _fitted(QHBoxLayout(), parent, spacing, margins)


def vbox(
    parent: QWidget | None = None, *, spacing: int, margins: Margins = (0, 0, 0, 0)
) -> QVBoxLayout:
    return _fitted(QVBoxLayout(), parent, spacing, margins)


def _fitted[Box: QBoxLayout](
    box: Box, parent: QWidget | None, spacing: int, margins: Margins
) -> Box:
    box.setSpacing(spacing)
    box.setContentsMargins(*margins)
    if parent:
        parent.setLayout(box)
    return box
