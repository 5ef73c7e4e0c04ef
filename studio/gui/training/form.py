"""The settings of the next run, generated from the options' declarations."""

from contextlib import suppress
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSize, Qt, QTimer, Signal
from PySide6.QtWidgets import (
    QFrame,
    QGridLayout,
    QScrollArea,
    QWidget,
)

from studio.errors import InputError
from studio.gui.boxes import hbox, vbox
from studio.gui.glossary import in_units
from studio.gui.icons import EITHER_THEME, icon
from studio.gui.jobs import Job
from studio.gui.training.fields import Field
from studio.gui.training.preset_picker import PresetPicker
from studio.gui.widgets import ShortLabel, label, link, set_role, tip
from studio.lab.config import Config, Preset, make_config, presets
from studio.lab.pilots import open_pilot
from studio.lab.setup import make_trainer
from studio.options import Option
from studio.pilot import Pilot
from studio.usercode.trainers import AnyTrainer, StandIn, installed

MANY_SEEDS = 10
_HEADINGS = ("World", "Learning", "Reward", "When to stop", "Run")  # for `Config.groups`


class Form(QWidget):
    changed = Signal()
    revert_requested = Signal()
    seeds_requested = Signal()
    failed = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.config: Config | None = None
        """What the fields say, or None while they hold a mistake."""
        self.fields: dict[str, Field] = {}
        self._naming: dict[str, Any] = {}
        self._kind: AnyTrainer | None = None
        self._start_pilot: Pilot | str | None = None
        """The pilot to continue from, or why it did not open. None while it is being opened."""
        self._job = Job(self)
        self._job.finished.connect(self._take_pilot)
        self._job.failed.connect(self._take_pilot)
        self.preset = PresetPicker(presets())
        for name in installed():
            self.preset.offer(name, Preset(name, "From an installed package.", {}))
        self._loader = Job(self)
        self._loader.finished.connect(self._take_preset)
        self._loader.failed.connect(self.failed)
        self.preset.activated.connect(self._choose_preset)
        self._about = label(role="caption", wrap=True)
        self.ancestor, self.drop_ancestor = ShortLabel(), link("Remove")
        self.drop_ancestor.clicked.connect(partial(self._remove, "start_from"))
        self.reward, self.drop_reward = ShortLabel(), link("Remove")
        self.drop_reward.clicked.connect(partial(self._remove, "reward"))
        self.advanced = link("Advanced")
        self.advanced.setCheckable(True)
        self.advanced.setIconSize(QSize(12, 12))
        self.advanced.toggled.connect(self._unfold)
        self.advanced.toggled.connect(lambda: QTimer.singleShot(0, self, self._reveal))
        self.many_seeds = link(f"Run {MANY_SEEDS} seeds")
        self.many_seeds.setToolTip(
            tip("One run can be lucky. Train these settings on many seeds, as an experiment.")
        )
        self.many_seeds.clicked.connect(self.seeds_requested)
        self.summary = label(role="caption", wrap=True)
        self.summary.setMinimumWidth(1)
        self.difference, self.revert = ShortLabel("caption"), link("Revert")
        self.revert.clicked.connect(self.revert_requested)

        self._main, self._rest = QWidget(), QWidget()
        self._scroll = QScrollArea(widgetResizable=True)
        self._scroll.setFrameShape(QFrame.Shape.NoFrame)
        self._scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._scroll.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._scroll.setWidget(QWidget())
        self._page = vbox(self._scroll.widget(), spacing=6, margins=(12, 2, 12, 4))
        self._files = {
            "start_from": _row(self.ancestor, self.drop_ancestor),
            "reward": _row(self.reward, self.drop_reward),
        }
        for widget in (
            self.preset,
            self._about,
            *self._files.values(),
            self._main,
            self.advanced,
            self._rest,
        ):
            self._page.addWidget(widget)
        self._page.addStretch()
        self._changes = _row(self.difference, self.revert)
        footer = QFrame()
        footer.setObjectName("footer")
        notes = vbox(footer, spacing=0, margins=(12, 6, 12, 6))
        notes.addWidget(_row(self.summary, self.many_seeds))
        notes.addWidget(self._changes)
        layout = vbox(self, spacing=0)
        layout.addWidget(self._scroll, 1)
        layout.addWidget(footer)
        self.setMinimumWidth(250)
        self.show_difference("")
        self.fill(make_config())

    def fill(self, config: Config) -> None:
        if config.kind is not self._kind:
            self._kind = config.kind
            self._build(config)
        settings = config.settings()
        if (source := config.start_from) and not (
            source == self._naming.get("start_from") and isinstance(self._start_pilot, Pilot)
        ):  # An import can take seconds, so it is opened once and not at every keystroke.
            self._start_pilot = None
            self._job.start(lambda halt: open_pilot(source, halt=halt))
        self._naming = {key: settings.get(key) for key in ("preset", "trainer", *self._files)}
        if issubclass(config.kind, StandIn):
            self.preset.offer(config.trainer, config.defaults)
        self.preset.choose(config.trainer if issubclass(config.kind, StandIn) else config.preset)
        self._about.setText(config.defaults.description)
        for key, row in self._files.items():
            row.setVisible(bool(self._naming[key]))
        self.reward.setText(f"Reward from {Path(config.reward or '').name}")
        self.reward.setToolTip(tip(config.reward or "", "The score stays Gymnasium's."))
        self.ancestor.setText(f"Continues from {Path(config.start_from or '').stem}")
        self.ancestor.setToolTip(
            tip(config.start_from or "", "Its network replaces the layers below.")
        )
        for key, field in self.fields.items():
            field.show(settings.get(key))
        self._check()

    def take_code(self, key: str, path: Path) -> None:
        """Use this reward or trainer. If it is in use already, the user's other choices stay."""
        config = self.config or make_config(self._naming)
        if key == "reward":
            self.fill(config.changed({key: str(path)}))
            return
        fresh, kept = make_config({key: str(path)}), {"reward": config.reward}
        if config.trainer == fresh.trainer:
            typed = config.options.model_dump(exclude_defaults=True)
            own = type(config.options).model_fields
            kept = {k: v for k, v in config.settings().items() if k in typed or k not in own}
        with suppress(InputError):
            fresh = fresh.changed(kept)
        self.fill(fresh)

    def show_difference(self, text: str) -> None:
        """Say how the settings stand to the run in hand, where they are not the same."""
        self.difference.setText(text)
        self._changes.setVisible(bool(text))

    def _build(self, config: Config) -> None:
        main, rest = _grid(), _grid()
        self.fields = {}
        for heading, group in zip(_HEADINGS, config.groups, strict=True):
            rest.addWidget(label(heading, "section"), rest.rowCount(), 0, 1, 2)
            for option in group.declared():
                worded = in_units(option, config.kind.unit)
                field = self.fields[option.key] = Field(worded, partial(self._edited, option))
                grid = main if option.main else rest
                grid.addWidget(field.label, row := grid.rowCount(), 0)
                grid.addWidget(field.input, row, 1)
                if field.slider:
                    grid.addWidget(field.slider, row + 1, 0, 1, 2)
        pages = QWidget(), QWidget()
        for old, new, grid in zip((self._main, self._rest), pages, (main, rest), strict=True):
            new.setLayout(grid)
            self._page.replaceWidget(old, new)
            old.hide()
            old.deleteLater()
        self._main, self._rest = pages
        inputs = {
            flag: [f.input for f in self.fields.values() if f.option.main == flag]
            for flag in (True, False)
        }
        links = self.drop_ancestor, self.drop_reward
        order = self.preset, *links, *inputs[True], self.advanced, *inputs[False]
        for first, second in pairwise(order):
            self.setTabOrder(first, second)
        self._unfold()

    def _unfold(self) -> None:
        self._rest.setVisible(self.advanced.isChecked())
        self.advanced.setIcon(icon("down" if self.advanced.isChecked() else "right", EITHER_THEME))

    def _reveal(self) -> None:
        """Unfolded options would otherwise lie out of sight."""
        top = self.advanced.y() if self.advanced.isChecked() else 0
        self._scroll.verticalScrollBar().setValue(top)

    def _choose_preset(self) -> None:
        if (name := self.preset.currentData()) in presets():
            self._loader.cancel()
            self._take_preset(make_config({"preset": name}))
        else:  # Loading a user's trainer takes a moment.
            self._loader.start(lambda _: make_config({"trainer": name}))

    def _take_preset(self, config: Config) -> None:
        config = config.changed({"reward": self._naming["reward"]})
        if (ancestor := self._naming["start_from"]) and config.kind.takes_ancestor:
            config = config.changed(
                {"start_from": ancestor, "actions": self.fields["actions"].value}
            )
        self.fill(config)

    def _remove(self, key: str) -> None:
        self._naming[key] = None
        self._files[key].hide()
        self._check()

    def _edited(self, option: Option) -> None:
        for key, value in option.implies.items():
            self.fields[key].show(value)
        self._check()

    def _take_pilot(self, outcome: Pilot | str) -> None:
        self._start_pilot = outcome
        self._check()

    def _summary(self, config: Config) -> str:
        if not config.start_from:
            return make_trainer(config).summary
        if isinstance(self._start_pilot, str):
            raise InputError(self._start_pilot, key="start_from")
        if self._start_pilot is None:
            return f"Opening {Path(config.start_from).name}…"
        return make_trainer(config, self._start_pilot).summary

    def _check(self) -> None:
        values = {key: field.value for key, field in self.fields.items()}
        self.config, wrong = None, None
        try:
            config = make_config(self._naming | values)
            settings = config.settings()
            for field in self.fields.values():
                field.enable_for(settings)
            text = self._summary(config)
            self.config, text = config, text[:1].upper() + text[1:]
        except InputError as error:
            text, wrong = str(error), self.fields.get(error.key or "")
        for field in self.fields.values():
            set_role(field.input, "problem" if field is wrong else "")
        if wrong:
            text = text.replace(f"Option {wrong.option.key}", wrong.option.title)
        self.summary.setText(text)
        set_role(self.summary, "caption" if self.config else "problem")
        self.many_seeds.setVisible(self.config is not None)
        self.changed.emit()


def _row(text: QWidget, button: QWidget) -> QWidget:
    row = hbox(holder := QWidget(), spacing=4)
    row.addWidget(text, 1)
    row.addWidget(button)
    return holder


def _grid() -> QGridLayout:
    grid = QGridLayout()
    grid.setHorizontalSpacing(8)
    grid.setVerticalSpacing(3)
    grid.setContentsMargins(0, 0, 0, 0)
    grid.setColumnMinimumWidth(0, 130)
    grid.setColumnStretch(1, 1)
    return grid
