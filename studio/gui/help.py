"""The Help menu's pages."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QDialog, QGridLayout, QMainWindow, QMenu, QMessageBox

from studio import __version__
from studio.files import data_folder
from studio.gui.glossary import TERMS
from studio.gui.widgets import label

_WITH_FOCUS = {
    "In the viewport": {
        "Play or pause": "Space",
        "Step": "← →",
        "Fly again": "Home",
        "Next seed": "N",
        "Faster, slower": "+ −",
        "Back to the champion": "Esc",
        "Fly it yourself": "↑ ← →",
    },
    "On a plot": {
        "Move the read-out": "← →",
        "Replay or open": "Enter",
        "Copy": "Ctrl+C",
        "Zoom, pan": "wheel, drag",
    },
    "In the list of runs": {
        "Open": "Enter",
        "Tick to compare": "Space",
        "Rename": "F2",
        "Duplicate settings": "Ctrl+D",
        "Move to trash": "Del",
    },
}


def _page(window: QMainWindow, title: str) -> tuple[QDialog, QGridLayout]:
    dialog = QDialog(window)
    dialog.setWindowTitle(title)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    grid = QGridLayout(dialog)
    grid.setHorizontalSpacing(28)
    grid.setVerticalSpacing(4)
    grid.setContentsMargins(24, 12, 24, 20)
    return dialog, grid


def show_glossary(window: QMainWindow) -> None:
    dialog, grid = _page(window, "What the words mean")
    grid.setVerticalSpacing(10)
    grid.setContentsMargins(24, 20, 24, 20)
    for row, (term, meaning) in enumerate(TERMS.items()):
        grid.addWidget(label(term, "strong"), row, 0)
        grid.addWidget(label(meaning, "muted"), row, 1)
    dialog.show()


def show_shortcuts(window: QMainWindow) -> None:
    menus = window.menuBar().findChildren(QMenu)
    anywhere = {
        action.iconText(): action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
        for menu in menus
        for action in menu.actions()
        if not action.shortcut().isEmpty()
    }
    dialog, grid = _page(window, "Keyboard shortcuts")
    for column, sections in enumerate([{"Anywhere": anywhere}, _WITH_FOCUS]):
        row = -1
        for heading, keys in sections.items():
            grid.addWidget(label(heading, "section"), row := row + 1, 2 * column)
            for meaning, key in keys.items():
                grid.addWidget(label(meaning, "muted"), row := row + 1, 2 * column)
                grid.addWidget(label(key), row, 2 * column + 1)
    dialog.show()


def show_about(window: QMainWindow) -> None:
    box = QMessageBox(window)
    box.setWindowTitle("About Lander Studio")
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setIconPixmap(window.windowIcon().pixmap(72))
    box.setText(
        f"Lander Studio {__version__}\n\n"
        "Train Lunar Lander pilots by evolution or Q-learning, and watch them learn. "
        "Every score comes from Gymnasium's LunarLander-v3.\n\n"
        f"Your runs are in {data_folder()}"
    )
    box.show()
