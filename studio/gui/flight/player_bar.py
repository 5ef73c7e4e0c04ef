"""The row of controls under the viewport."""

from collections.abc import Callable

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QAction, QStandardItemModel
from PySide6.QtWidgets import (
    QComboBox,
    QPushButton,
    QSlider,
    QSpinBox,
    QToolButton,
    QWidget,
)

from studio.gui.boxes import hbox
from studio.gui.flight.playlist import LAST_SEED, View
from studio.gui.widgets import button_for

SPEEDS = (0.25, 0.5, 1.0, 2.0, 4.0, 8.0)
MENU_VIEWS = {
    View.CHAMPION: "The best pilot so far, on one seed after another.",
    View.OVER_TIME: "Champions from early to late in the run, side by side on one seed.",
    View.POPULATION: "The latest generation flies one seed together, coloured by fitness.",
    View.BY_HAND: "Race the champion's ghost with the arrow keys, for a real Gymnasium score.",
}


def _describe(widget: QWidget, name: str, tip: str) -> None:
    widget.setAccessibleName(name)
    widget.setToolTip(tip)


def _button(action: QAction) -> QToolButton:
    button = button_for(action, text=False)
    action.changed.connect(lambda: button.setAccessibleName(action.iconText()))
    return button


class PlayerBar(QWidget):
    def __init__(self, restart: QAction, play: QAction, skip: QAction, export: QAction) -> None:
        super().__init__()
        self.restart, self.play, self.skip, self.export = map(
            _button, (restart, play, skip, export)
        )

        self.scrubber = QSlider(Qt.Orientation.Horizontal)
        self.scrubber.setPageStep(25)
        self.scrubber.setMinimumWidth(48)
        _describe(
            self.scrubber, "Flight position", "Drag through the flight. ← and → take one step."
        )

        self.speed = QComboBox()
        self.speed.addItems([f"{speed:g}×" for speed in SPEEDS])
        self.speed.setCurrentIndex(SPEEDS.index(1))
        _describe(
            self.speed, "Playback speed", "Playback speed (+ and −). It never affects training."
        )

        self.seed = QSpinBox(prefix="seed ", maximum=LAST_SEED)
        self.seed.setKeyboardTracking(False)
        self.seed.setButtonSymbols(QSpinBox.ButtonSymbols.NoButtons)
        self.seed.setFixedWidth(self.fontMetrics().horizontalAdvance("seed 0000") + 20)
        self.seed.setMaximumHeight(self.speed.sizeHint().height())
        self.seed.lineEdit().setAcceptDrops(False)  # Drops are for the window.
        _describe(
            self.seed,
            "Seed",
            "The seed sets the terrain and the first push. Type one to stay on it."
            " Next seed moves on again.",
        )

        self.view = QComboBox(placeholderText=View.REPLAY.value)
        for index, (view, tip) in enumerate(MENU_VIEWS.items()):
            self.view.addItem(view.value, view)
            self.view.setItemData(index, tip, Qt.ItemDataRole.ToolTipRole)
        _describe(
            self.view,
            "View",
            "What to watch: the champion, its progress, its population, or yourself.",
        )

        self.back = QPushButton("Back")
        _describe(self.back, "Back to the champion", "Leave this replay for the champion (Esc)")

        row = hbox(self, spacing=4, margins=(8, 4, 8, 4))
        for widget in self.restart, self.play, self.skip:
            row.addWidget(widget)
        row.addWidget(self.scrubber, 1)
        for control in self.speed, self.seed, self.view, self.back, self.export:
            row.addWidget(control)

    def show_position(self, step: int, length: int) -> None:
        with QSignalBlocker(self.scrubber):
            self.scrubber.setMaximum(length)
            self.scrubber.setValue(step)

    def show_views(self, current: View, offered: Callable[[View], bool]) -> None:
        items = self.view.model()
        assert isinstance(items, QStandardItemModel)
        for row, view in enumerate(MENU_VIEWS):
            items.item(row).setEnabled(offered(view))
        self.view.setCurrentIndex(self.view.findText(current.value))

    def show_seed(self, seed: int) -> None:
        if not (self.seed.hasFocus() and self.seed.lineEdit().isModified()):
            with QSignalBlocker(self.seed):
                fits = seed <= LAST_SEED  # A seed that trained is far too long to show.
                self.seed.setMinimum(0 if fits else -1)
                self.seed.setSpecialValueText("" if fits else "training")
                self.seed.setValue(seed if fits else -1)
