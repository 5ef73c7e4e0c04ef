"""Rows and columns, with no margins unless they are asked for."""

from typing import TypeVar

from PySide6.QtWidgets import QBoxLayout, QHBoxLayout, QVBoxLayout, QWidget

Margins = tuple[int, int, int, int]
"""Left, top, right and bottom."""

_Box = TypeVar("_Box", bound=QBoxLayout)


def hbox(
    parent: QWidget | None = None, *, spacing: int, margins: Margins = (0, 0, 0, 0)
) -> QHBoxLayout:
    return _fitted(QHBoxLayout(), parent, spacing, margins)


def vbox(
    parent: QWidget | None = None, *, spacing: int, margins: Margins = (0, 0, 0, 0)
) -> QVBoxLayout:
    return _fitted(QVBoxLayout(), parent, spacing, margins)


def _fitted(box: _Box, parent: QWidget | None, spacing: int, margins: Margins) -> _Box:
    box.setSpacing(spacing)
    box.setContentsMargins(*margins)
    if parent:
        parent.setLayout(box)
    return box
