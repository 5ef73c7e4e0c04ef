"""The buttons beside the tabs that choose how a comparison is shown."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QButtonGroup, QMenu, QPushButton, QToolButton, QWidget

from studio.experiments.results import METRICS
from studio.gui.boxes import hbox
from studio.gui.experiments.findings import Choices, View
from studio.gui.figures.curves import AXES, SCORES, column_title
from studio.gui.widgets import menu_text, tip

SMOOTHINGS = (1, 2, 5, 10, 20, 50, 100, 200, 500)
_SHORT = {"last100": "Last 100 episodes", "gain": "Gain over first 100", "validation": "Validation"}


class Chooser(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._choices = Choices(View.CURVES, "champion", "steps", 1, "score")
        self._columns: Sequence[str] = list(SCORES)
        self.options = QPushButton()
        self.options.setProperty("role", "compact")
        self.options.setAccessibleName("What to draw")
        self.menu = QMenu(self.options)
        self.menu.aboutToShow.connect(self._list_options)
        self.options.setMenu(self.menu)
        row = hbox(self, spacing=2)
        row.addWidget(self.options)
        row.addSpacing(6)
        self.chips: dict[View, QToolButton] = {}
        group = QButtonGroup(self)
        for view in View:
            self.chips[view] = chip = QToolButton()
            text, meaning = view.value
            chip.setText(text)
            chip.setAccessibleName(text)
            chip.setToolTip(tip(meaning))
            chip.setProperty("role", "chip")
            chip.setCheckable(True)
            chip.setChecked(view is View.CURVES)
            group.addButton(chip)
            row.addWidget(chip)
        self._offered: Collection[View] = ()
        group.buttonToggled.connect(lambda _, on: self._change() if on else None)
        self.offer_views((), 0)

    @property
    def view(self) -> View:
        return next(view for view, chip in self.chips.items() if chip.isChecked())

    @property
    def choices(self) -> Choices:
        return replace(self._choices, view=self.view)

    def choose(self, view: View) -> None:
        self.chips[view].setChecked(True)

    def offer_views(self, views: Collection[View], queued: int) -> None:
        """The queue is on offer while it holds something, and then a draft has a button too."""
        self._offered = views
        shown = {*(views or [View.CURVES] * bool(queued)), *[View.QUEUE] * bool(queued)}
        self.chips[View.CURVES].setText("Curves" if views else "Plan")
        self.chips[View.QUEUE].setText(f"Queue ({queued:,})")
        for view, chip in self.chips.items():
            chip.setVisible(view in shown)
        if self.view not in shown:
            self.choose(View.CURVES)
        self._show_controls()

    def offer_columns(self, keys: Sequence[str]) -> None:
        self._columns = keys

    def _list_options(self) -> None:
        self.menu.clear()
        for old in self.menu.findChildren(QMenu):
            old.setParent(None)
        if self.view is View.HEATMAP:
            self._add(self.menu, "metric", METRICS)
            return
        self._add(self.menu.addMenu("Against"), "axis", AXES)
        smoothings = {n: f"Mean of {n}" if n > 1 else "None" for n in SMOOTHINGS}
        self._add(self.menu.addMenu("Smoothing"), "smoothing", smoothings)
        self.menu.addSeparator()
        self._add(self.menu, "column", {key: column_title(key) for key in self._columns})

    def _add(self, menu: QMenu, field: str, titles: Mapping[Any, str]) -> None:
        for value, title in titles.items():
            action = menu.addAction(menu_text(title), partial(self._set, {field: value}))
            action.setCheckable(True)
            action.setChecked(getattr(self._choices, field) == value)

    def _set(self, change: Mapping[str, Any]) -> None:
        self._choices = replace(self._choices, **change)
        self._change()

    def _change(self) -> None:
        self._show_controls()
        self.changed.emit()

    def _show_controls(self) -> None:
        view, chosen = self.view, self._choices
        self.options.setVisible(view in self._offered and view in (View.CURVES, View.HEATMAP))
        text = f"{chosen.column.replace('_', ' ').capitalize()} by {chosen.axis}"
        if view is View.HEATMAP:
            text = _SHORT.get(chosen.metric, METRICS[chosen.metric])
        elided = self.options.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, 150)
        self.options.setText(menu_text(elided))
