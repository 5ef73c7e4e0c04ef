"""One axis of an experiment: an option, and the values to try."""

from collections.abc import Mapping, Sequence
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QCompleter

from studio.errors import InputError
from studio.experiments.labels import brief
from studio.experiments.suggestions import suggested, suggested_presets
from studio.gui.widgets import Choice, text_box, tip
from studio.lab.config import Config
from studio.options import Option
from studio.typed import ALIASES, check_name, split_axis

_PRESET = "preset"


class Axis(QObject):
    """The option is chosen from a list, or typed by its title, its key or its name elsewhere."""

    edited = Signal()

    def __init__(self, name: str, parent: QObject) -> None:
        super().__init__(parent)
        self.option, self.values = Choice(f"{name}: option"), text_box(f"{name}: values")
        self.option.setEditable(True)
        self.option.setInsertPolicy(Choice.InsertPolicy.NoInsert)
        self.option.setToolTip(tip("An option to vary. Choose it, or type its name."))
        typed = self.option.lineEdit()
        assert typed
        self.typed = typed
        typed.setPlaceholderText("Also vary…")
        typed.setAcceptDrops(False)
        self.values.setToolTip(tip("Values to try, between commas. Write layers as 32x16."))
        self._config: Config | None = None
        self._options: dict[str, Option] = {}
        self._keys: dict[str, str] = {}
        """By whatever may be typed for them, in lower case."""
        self._given: dict[str, Any] = {}
        """The values that it was shown, by their text."""
        self._suggested_for, self._mistyped = "", False
        self.option.activated.connect(self._choose)
        typed.editingFinished.connect(self._choose)
        self.values.textEdited.connect(self.edited)

    @property
    def key(self) -> str:
        """Empty for none. Raises an InputError for a name that is no option."""
        if not (text := self.typed.text().strip()):
            return ""
        if key := self._keys.get(text.casefold()):
            return key
        return check_name("option", text, [_PRESET, *self._options])

    def listed(self) -> list[Any]:
        return [self._given.get(text, text) for text in split_axis(self.values.text())]

    def show(
        self, config: Config, options: Mapping[str, Option], key: str, values: Sequence[Any]
    ) -> None:
        self._config, self._options = config, dict(options)
        titles = {_PRESET: "Preset"} | {k: options[k].title for k in sorted(options)}
        titles = dict(sorted((({key: key} if key else {}) | titles).items(), key=lambda t: t[1]))
        others = {f"{titles[k]} ({name})": k for name, k in ALIASES.items() if k in titles}
        names = {k: k for k in titles} | {n: k for n, k in ALIASES.items() if k in titles}
        names |= others | {title: k for k, title in titles.items()}
        self._keys = {name.casefold(): k for name, k in names.items()}
        self.option.clear()
        self.option.addItem("", "")
        for each, title in titles.items():
            self.option.addItem(title, each)
            meaning = tip(options[each].help) if each in options else ""
            self.option.setItemData(self.option.count() - 1, meaning, Qt.ItemDataRole.ToolTipRole)
        completer = QCompleter([*titles.values(), *others], self.option)
        completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        completer.setFilterMode(Qt.MatchFlag.MatchContains)
        self.option.setCompleter(completer)
        completer.activated.connect(self._choose)
        self._show(key, values)

    def follow(self, config: Config) -> None:
        """Later suggestions lie around these settings."""
        self._config = config

    def _show(self, key: str, values: Sequence[Any]) -> None:
        self._suggested_for = key
        self._given = {brief(key, value): value for value in values}
        self.option.choose(key)
        self.typed.setText(self.option.itemText(self.option.currentIndex()))
        self.values.setText(", ".join(self._given))
        self.values.setEnabled(bool(key))
        for box in self.typed, self.values:
            box.setCursorPosition(0)

    def _choose(self) -> None:
        try:
            key = self.key
        except InputError:
            self._mistyped = True
            self.edited.emit()  # which shows the mistake
            return
        if key != self._suggested_for and self._config:
            values: Sequence[Any] = suggested_presets(self._config) if key == _PRESET else ()
            if option := self._options.get(key):
                values = suggested(option, self._config)
            self._show(key, values)
            self.edited.emit()
        elif self._mistyped:
            self.edited.emit()
        self._mistyped = False
