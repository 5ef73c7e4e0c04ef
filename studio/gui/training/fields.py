"""One input for one declared option. Numbers are typed, and checked exactly as `--set` is."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from studio.experiments.labels import shown
from studio.gui.training.range_slider import RangeSlider
from studio.gui.widgets import Choice, label, text_box, tip
from studio.options import Option
from studio.ranges import as_ranged, ends
from studio.typed import is_off, unmistakable


class Field:
    def __init__(self, option: Option, edited: Callable[[], None]) -> None:
        self.option = option
        self.label = label(option.title, "muted", wrap=True)
        self.input: QWidget
        if option.kind == "bool":
            self.input = tick = QCheckBox()
            self.input.setAccessibleName(option.title)
            tick.toggled.connect(lambda: edited())
        elif option.kind == "choice":
            self.input = choice = Choice(option.title)
            choice.addItems(option.choices)
            choice.currentIndexChanged.connect(lambda: edited())
        else:
            self.input = box = text_box(option.title)
            box.setPlaceholderText(
                "none" if option.optional or option.kind == "list" else option.allowed
            )
            box.textEdited.connect(lambda: edited())
        self.slider: RangeSlider | None = None
        if option.kind == "range":
            self.slider = RangeSlider(option.title, option.bounds)
            self.slider.dragged.connect(self._take_ends)
            self.slider.dragged.connect(lambda: edited())
            box.textChanged.connect(self._move_slider)
        self._explain()
        self.label.setBuddy(self.input)

    def enable_for(self, settings: Mapping[str, Any]) -> None:
        """Grey it out if these settings leave it without effect."""
        when = self.option.only_if
        if when and (active := when.holds(settings)) != self.input.isEnabled():
            self.label.setEnabled(active)
            self.input.setEnabled(active)
            self._explain("" if active else f"It has an effect only {when.words}.")

    def _explain(self, idle: str = "") -> None:
        option = self.option
        allowed = f"Allowed: {option.allowed}. " if option.bounds else ""
        for widget in filter(None, (self.label, self.input, self.slider)):
            widget.setToolTip(tip(idle, option.help, f"{allowed}In files: {option.key}"))
        self.input.setAccessibleDescription(f"{idle} {option.help}".strip())

    @property
    def value(self) -> object:
        if isinstance(self.input, QCheckBox):
            return self.input.isChecked()
        if isinstance(self.input, Choice):
            return self.input.currentText()
        assert isinstance(self.input, QLineEdit)
        return self.input.text().strip()

    def show(self, value: object) -> None:
        self.input.blockSignals(True)
        if isinstance(self.input, QCheckBox):
            self.input.setChecked(bool(value))
        elif isinstance(self.input, Choice):
            self.input.setCurrentText(str(value))
        elif isinstance(self.input, QLineEdit):
            text = unmistakable(value) if isinstance(value, float) else shown(value)
            if self.slider:  # Files have -9..-4, which is hard on the eye.
                text = text.replace("..", " to ")
            self.input.setText("" if is_off(value) else text)
            self.input.setCursorPosition(0)
        self.input.blockSignals(False)
        self._move_slider()

    def _take_ends(self, low: float, high: float) -> None:
        self.show(as_ranged((low, high)))

    def _move_slider(self) -> None:
        """Text that is not yet a range leaves it where it was."""
        if self.slider:
            with suppress(ValueError):
                self.slider.show_ends(*ends(as_ranged(self.option.read(self.value))))
