"""The options that a sweep varies, and their values."""

from contextlib import suppress
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QGridLayout, QLineEdit, QSpinBox, QWidget

from studio.errors import InputError
from studio.gui.figures.record import shown
from studio.gui.widgets import Choice, text_box, tip
from studio.lab.budget import Settings
from studio.lab.config import Config
from studio.lab.sweep import Grid
from studio.options import Option
from studio.task import Task
from studio.typed import is_off, split_axis

_PLACES = ("Across", "Down", "Panels")


class AxesEditor(QWidget):
    edited = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.rows: list[tuple[Choice, QLineEdit]] = []
        self.seeds = QSpinBox(minimum=1, maximum=1000, prefix="Seeds: ")
        self.seeds.setAccessibleName("Seeds")
        self.seeds.setToolTip(tip("Runs of each combination. A cell shows their mean."))
        self.seeds.valueChanged.connect(self.edited)
        self._config: Config | None = None
        self._options: dict[str, Option] = {}
        self._more: dict[str, Any] = {}
        """A file's axes beyond the three that can be edited."""
        grid = QGridLayout(self)
        grid.setHorizontalSpacing(4)
        grid.setVerticalSpacing(3)
        grid.setContentsMargins(0, 0, 0, 0)
        for row, place in enumerate(_PLACES):
            key, values = Choice(f"{place}: option"), text_box(f"{place}: values")
            key.setFixedWidth(136)
            values.setPlaceholderText("1, 2, 3")
            values.setToolTip(tip("Values to try, between commas. Write layers as 32x16."))
            key.activated.connect(lambda _, row=row: self._suggest(row))
            values.textEdited.connect(self.edited)
            grid.addWidget(key, row, 0)
            grid.addWidget(values, row, 1)
            self.rows.append((key, values))

    def grid(self, base: Settings) -> Grid:
        axes: dict[str, Any] = {}
        for key, values in self.rows:
            if key.currentData() in axes:
                raise InputError(f"{key.currentText()} is on two axes.")
            if key.currentData():
                axes[key.currentData()] = split_axis(values.text())
        return Grid({**base, **Task.implied_by(axes)}, axes | self._more, self.seeds.value())

    def offer(self, config: Config) -> None:
        """Follow these settings, keeping the axes unless they are another trainer's."""
        same, self._config = self._config and self._config.trainer == config.trainer, config
        if not same:
            own = [o for o in config.options.declared() if o.main and o.kind in ("int", "float")]
            self.show_grid(config, Grid({}, {o.key: _around(o, config) for o in own[:2]}))

    def show_grid(self, config: Config, grid: Grid) -> None:
        self._config = config
        self._options = {o.key: o for group in config.groups for o in group.declared()}
        axes = list(grid.axes.items())
        self._more = dict(axes[len(_PLACES) :])
        for row, (key, values) in enumerate(self.rows):
            key.clear()
            key.addItem(f"{_PLACES[row]}: none", "")
            for option in sorted(self._options.values(), key=lambda option: option.title):
                key.addItem(option.title, option.key)
                key.setItemData(key.count() - 1, tip(option.help), Qt.ItemDataRole.ToolTipRole)
            name, listed = axes[row] if row < len(axes) else ("", [])
            if key.findData(name) < 0:
                key.addItem(name, name)
            key.choose(name)
            _show(values, listed)
        self.seeds.blockSignals(True)
        self.seeds.setValue(grid.seeds)
        self.seeds.blockSignals(False)

    def _suggest(self, row: int) -> None:
        key, values = self.rows[row]
        option = self._options.get(key.currentData())
        _show(values, _around(option, self._config) if option and self._config else [])
        values.setEnabled(bool(key.currentData()))
        self.edited.emit()


def _show(box: QLineEdit, values: Any) -> None:
    box.setText(", ".join(shown(value).replace(", ", "x") for value in values))
    box.setCursorPosition(0)
    box.setEnabled(bool(values))


def _around(option: Option, config: Config) -> list[Any]:
    """Some allowed values near the present one."""
    value = config.settings().get(option.key)
    if option.kind in ("bool", "choice"):
        return list(option.choices or (False, True))
    if not isinstance(value, int | float) or not value or is_off(value):
        return [] if value is None else [value]
    allowed = []
    for each in dict.fromkeys(
        [value // 2 if option.kind == "int" else value / 2, value, value * 2]
    ):
        with suppress(InputError):
            config.changed({option.key: each})
            allowed.append(each)
    return allowed
