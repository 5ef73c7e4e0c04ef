"""Edits an experiment's design: its axes, its named variants and its count of seeds."""

from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QGridLayout, QMenu, QPushButton, QSpinBox, QWidget

from studio.errors import InputError
from studio.experiments.design import MAX_CELLS, Design
from studio.experiments.labels import departures, label
from studio.experiments.suggestions import suggested
from studio.gui.choosers import ask_text
from studio.gui.experiments.axes import Axis
from studio.gui.training.form import Form
from studio.gui.widgets import menu_text, tip
from studio.lab.budget import BUDGET_KEYS
from studio.lab.config import FILE_KEYS, Config
from studio.options import Option

USUAL_SEEDS = 5
LEFT_WIDTH = 140
_AXES = ("First axis", "Second axis", "Third axis")


class DesignEditor(QWidget):
    edited = Signal()

    def __init__(self, form: Form) -> None:
        super().__init__()
        self.touched = False
        """Whether the user has changed the design that was loaded."""
        self._form = form
        self._loaded: Design | None = None
        """None while the settings are the form's."""
        self._offered: Config | None = None
        self._added: dict[str, Config] = {}
        self._removed: set[str] = set()
        self._own_axes = False
        self.axes = [Axis(name, self) for name in _AXES]
        self.seeds = QSpinBox(minimum=1, maximum=MAX_CELLS, prefix="Seeds: ", value=USUAL_SEEDS)
        self.seeds.setAccessibleName("Seeds")
        self.seeds.setToolTip(tip("How many runs each variant gets. More give a surer verdict."))
        self.seeds.lineEdit().setAcceptDrops(False)
        self.variants = QPushButton("Name a variant")
        self.variants.setToolTip(
            tip("To compare whole settings: fill in the form and add it as a variant, for each.")
        )
        self.menu = QMenu(self.variants)
        self.menu.aboutToShow.connect(self._list_variants)
        self.variants.setMenu(self.menu)
        grid = QGridLayout(self)
        grid.setSpacing(4)
        grid.setContentsMargins(0, 0, 0, 0)
        rows = [*((axis.option, axis.values) for axis in self.axes), (self.seeds, self.variants)]
        for row, (left, right) in enumerate(rows):
            left.setFixedWidth(LEFT_WIDTH)
            grid.addWidget(left, row, 0)
            grid.addWidget(right, row, 1)
        for axis in self.axes:
            axis.edited.connect(partial(self._touch, axes=True))
        self.seeds.valueChanged.connect(lambda: self._touch())

    def load(self, design: Design | None) -> None:
        """With none, the design follows the form."""
        self._loaded, self._offered = design, None
        self._added, self._removed, self.touched, self._own_axes = {}, set(), False, False
        with QSignalBlocker(self.seeds):
            self.seeds.setValue(design.seeds if design else USUAL_SEEDS)
        if design:
            configs = {variant.config.trainer: variant.config for variant in design.variants}
            self._show_axes(list(configs.values()), dict(design.axes))
        self._count_variants()

    def design(self) -> Design:
        """Raises an InputError for a mistake that is quick to find."""
        design = self._loaded or self._of_form()
        axes: dict[str, Any] = {}
        for axis in self.axes:
            if (key := axis.key) in axes:
                raise InputError(f"{axis.typed.text()} is on two axes.")
            if key:
                axes[key] = axis.listed()
        axes |= dict(list(design.axes.items())[len(_AXES) :])
        if not self._loaded and "preset" in axes and self._form.config and not self._added:
            design = Design(departures(self._form.config))
        named = {name: own for name, own in design.named.items() if name not in self._removed}
        design = replace(design, axes={}, named=named).changed(None, axes, self.seeds.value())
        for name, config in self._added.items():
            design = _with_variant(design, name, config)
        return design

    def _of_form(self) -> Design:
        if self._added:
            return Design()
        if not (config := self._form.config):
            raise InputError("Put the settings on the left right first.")
        if not self._offered or self._offered.trainer != config.trainer:
            kept = {a.key: a.listed() for a in self.axes if a.option.currentData() == "preset"}
            kept = kept if self._offered else {}
            self._show_axes([config], kept or _first_axis(config))
        for axis in self.axes:
            axis.follow(config)
        self._offered = config
        return Design(config.settings())

    def _show_axes(self, configs: list[Config], axes: dict[str, Any]) -> None:
        groups = (group for config in configs for group in config.groups)
        options: dict[str, Option] = {o.key: o for group in groups for o in group.declared()}
        listed = [*axes.items(), *[("", ())] * len(self.axes)]
        for axis, (key, values) in zip(self.axes, listed, strict=False):
            axis.show(configs[0], options, key, values)

    def _names(self) -> list[str]:
        loaded = self._loaded.named if self._loaded else ()
        return [*(name for name in loaded if name and name not in self._removed), *self._added]

    def _count_variants(self) -> None:
        count = len(self._names())
        self.variants.setText(f"Named variants: {count:,}" if count else "Name a variant")

    def _list_variants(self) -> None:
        self.menu.clear()
        add = self.menu.addAction("Add the form's settings as a variant…", self._add)
        add.setEnabled(self._form.config is not None)
        self.menu.addSeparator()
        for name in self._names():
            self.menu.addAction(f"Remove {menu_text(name)}", partial(self._remove, name))

    def _add(self) -> None:
        if not (config := self._form.config):
            return
        if name := ask_text(self, "Add a variant", "Name", label(departures(config))):
            if not (self._loaded or self._own_axes or self._added):
                self._show_axes([config], {})  # That axis was only a suggestion.
            self._added[name] = config
            self._touch()

    def _remove(self, name: str) -> None:
        if not self._added.pop(name, None):
            self._removed.add(name)
        self._touch()

    def _touch(self, *, axes: bool = False) -> None:
        self.touched, self._own_axes = True, self._own_axes or axes
        self._count_variants()
        self.edited.emit()


def _with_variant(design: Design, name: str, config: Config) -> Design:
    """It holds just the settings that it needs, and none that an axis varies."""
    named, own = dict(design.named), departures(config)
    if design.base:
        named = named or {"": {}}  # What the design held so far becomes a variant with no name.
        settings = config.settings()
        keys = {*own, "trainer", *(k for k, v in settings.items() if v != design.base.get(k, v))}
        if any(settings.get(key) != design.base.get(key) for key in BUDGET_KEYS):
            keys.update(BUDGET_KEYS)
        own = {key: value for key, value in settings.items() if key in keys}
        own |= {key: None for key in FILE_KEYS if key in design.base and key not in settings}
    own = {key: value for key, value in own.items() if key not in design.axes}
    return replace(design, named=named | {name: own})


def _first_axis(config: Config) -> dict[str, Any]:
    own = [o for o in config.options.declared() if o.main and o.kind in ("int", "float")]
    return {option.key: suggested(option, config) for option in own[:1]}
