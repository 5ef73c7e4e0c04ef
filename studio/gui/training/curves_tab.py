"""The live charts of the run in hand. A click on one replays that moment's champion."""

from functools import partial
from math import ceil
from time import thread_time
from typing import Any

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import (
    QFrame,
    QGridLayout,
    QLabel,
    QMenu,
    QScrollArea,
    QSizePolicy,
    QToolButton,
    QWidget,
)

from studio.gui.boxes import hbox
from studio.gui.figures.curves import Curve, curves
from studio.gui.figures.overviews import pilot_at
from studio.gui.flight.recordings import MOST_PANELS
from studio.gui.glossary import curve_meaning
from studio.gui.jobs import Job
from studio.gui.plots.figure import Chart, Figure, Spot
from studio.gui.plots.plot import Plot
from studio.gui.plots.pointing import Pick
from studio.gui.training.model import Training
from studio.gui.training.timeline import champion_at, iteration_at
from studio.gui.widgets import label, tip
from studio.render.colours import Colours
from studio.trainers.overviews import Archive

_EMPTY = Chart("", empty="Press Start, and the learning curves will grow here.")
_HINT = "Click to replay, Shift+click to add side by side"
_CHIPS = 3  # Further curves are in a menu.
_ARCHIVE_HINT = "Click to watch this pilot"
_DUTY = 0.03  # the share of a core that redrawing may take from training


class CurvesTab(QScrollArea):
    champions_picked = Signal(object)
    """The champions of up to four moments."""
    elite_picked = Signal(object, object, object)
    """A pilot from the archive, the seed on which it earned its cell, and that cell."""
    failed = Signal(str)

    def __init__(self, training: Training, colours: Colours) -> None:
        super().__init__(widgetResizable=True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self._training, self._colours = training, colours
        self.plots: dict[str, Plot] = {}
        self.captions: dict[str, QLabel] = {}
        self.chips: dict[str, QToolButton] = {}
        self.chooser = QWidget()
        """A button for each chart, to go beside the tabs."""
        self._row = hbox(self.chooser, spacing=2)
        self.more = QToolButton()
        self.more.setText("More…")
        self.more.setToolTip("Show other curves")
        self.more.setAccessibleName("More curves")
        self.more.setProperty("role", "chip")
        self.more.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.more.setMenu(menu := QMenu(self.more, toolTipsVisible=True))
        menu.aboutToShow.connect(self._list_more)
        self._row.addWidget(self.more)
        self.more.hide()
        self._chosen: dict[tuple[str, ...], set[str]] = {}
        """The charts on show, for each set of them on offer."""
        self._moments: list[int] = []
        self._undrawn = 0
        self._ringed: Spot | None = None
        self.setWidget(QWidget())
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._grid = QGridLayout(self.widget())
        self._grid.setSpacing(0)
        self._grid.setContentsMargins(4, 4, 4, 0)
        self._blank = Plot(colours)
        self._blank.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._blank.show_figure(_EMPTY)
        self._grid.addWidget(self._blank)
        self._timer = QTimer(self, singleShot=True, interval=100)
        self._timer.timeout.connect(self._draw_next)
        self._job = Job(self)
        self._job.finished.connect(self.champions_picked)
        self._job.failed.connect(self.failed)
        training.changed.connect(self.redraw)
        training.changed.connect(self._moments.clear)
        training.advanced.connect(self._mark_dirty)

    def figures(self) -> list[Figure]:
        """Every chart of the run, on show or not."""
        return [
            self.plots[key].as_seen() if self.plots[key].isVisible() else curve.make()
            for key, curve in self._curves().items()
            if key in self.plots
        ]

    def set_colours(self, colours: Colours) -> None:
        self._colours = colours
        for plot in self._blank, *self.plots.values():
            plot.set_colours(colours)

    def ring(self, spot: Spot | None) -> None:
        """Mark the cell of the archive whose pilot is on show."""
        if spot != self._ringed:
            self._ringed = spot
            self.redraw()

    def redraw(self) -> None:
        found = self._curves()
        if list(found) != list(self.plots):
            self._rebuild(found)
        for key in self._on_show() if self.isVisible() else ():
            self.plots[key].show_figure(found[key].make())

    def showEvent(self, event: Any) -> None:
        self.redraw()

    def _curves(self) -> dict[str, Curve]:
        return curves(self._training.record, self._ringed) if self._training.record else {}

    def _on_show(self) -> list[str]:
        keys = tuple(self.plots)
        chosen = self._chosen.setdefault(keys, set(keys[:2]))
        return [key for key in keys if key in chosen]

    def _mark_dirty(self) -> None:
        if not self.plots:
            self.redraw()
        self._undrawn = self._undrawn or len(self._on_show())
        if not self._timer.isActive():
            self._timer.start()

    def _draw_next(self) -> None:
        """One chart at a time, so that the viewport never waits for them all."""
        began, found, keys = thread_time(), self._curves(), self._on_show()
        if self.isVisible() and keys and list(found) == list(self.plots):
            key = keys[(self._undrawn - 1) % len(keys)]
            self.plots[key].show_figure(found[key].make())
            self.plots[key].viewport().repaint()
        self._undrawn = max(self._undrawn - 1, 0)
        self._timer.setInterval(round(1000 * max(0.05, (thread_time() - began) / _DUTY)))
        if self._undrawn:
            self._timer.start()

    def _rebuild(self, found: dict[str, Curve]) -> None:
        old: list[QWidget] = [*self.plots.values(), *self.captions.values(), *self.chips.values()]
        for widget in old:
            widget.hide()
            widget.deleteLater()
        self.plots, self.chips, self.captions = {}, {}, {}
        unit = self._training.record.unit if self._training.record else ""
        for key, curve in found.items():
            plot = self.plots[key] = Plot(
                self._colours,
                _ARCHIVE_HINT if key == "archive" else _HINT * curve.timeline,
                self.widget(),
            )
            plot.setMinimumHeight(150)
            # Beside a wrapping caption, its preferred height would count as its least.
            plot.setSizePolicy(plot.sizePolicy().horizontalPolicy(), QSizePolicy.Policy.Ignored)
            meaning = curve_meaning(key, unit)
            plot.setAccessibleDescription(" ".join(meaning))
            caption = self.captions[key] = label(meaning[0], "caption", wrap=True)
            caption.setToolTip(tip(*meaning))
            caption.setAlignment(Qt.AlignmentFlag.AlignTop)
            caption.setContentsMargins(12, 0, 12, 4)
            caption.setMinimumWidth(1)
            caption.setParent(self.widget())
            if curve.timeline:
                plot.picked.connect(self._pick)
            elif key == "archive":
                plot.picked.connect(self._pick_elite)
            chip = self.chips[key] = QToolButton()
            chip.setText(curve.name)
            chip.setCheckable(True)
            chip.setProperty("role", "chip")
            chip.setAccessibleName(f"Show {curve.name}")
            chip.setToolTip(tip(*meaning))
            chip.clicked.connect(partial(self._toggle, key))
            self._row.insertWidget(self._row.indexOf(self.more), chip)
        self._arrange()

    def _list_more(self) -> None:
        (menu := self.more.menu()).clear()
        for key, chip in list(self.chips.items())[_CHIPS:]:
            action = menu.addAction(chip.text(), partial(self._toggle, key))
            action.setToolTip(chip.toolTip())
            action.setCheckable(True)
            action.setChecked(chip.isChecked())

    def _toggle(self, key: str) -> None:
        self._chosen[tuple(self.plots)] = set(self._on_show()) ^ {key} or {key}
        self._arrange()
        self.redraw()

    def _arrange(self) -> None:
        keys = self._on_show()
        across = ceil(len(keys) / ceil(len(keys) / 4)) if keys else 1
        self._blank.setVisible(not keys)
        for row in range(self._grid.rowCount()):
            self._grid.setRowStretch(row, 0)
        for key, plot in self.plots.items():
            pair: list[QWidget] = [plot, self.captions[key]]
            for below, widget in enumerate(pair):
                self._grid.removeWidget(widget)
                if key in keys:
                    row, column = divmod(keys.index(key), across)
                    self._grid.addWidget(widget, 2 * row + below, column)
                    self._grid.setRowStretch(2 * row, 1)
                widget.setVisible(key in keys)
            self.chips[key].setChecked(key in keys)
        for index, chip in enumerate(self.chips.values()):
            chip.setVisible(index < _CHIPS or len(self.chips) == _CHIPS + 1)
        self.more.setVisible(len(self.chips) > _CHIPS + 1)
        for column in range(4):
            self._grid.setColumnStretch(
                column, 3 * (column < across) + (column == 0 and across == 2)
            )

    def _pick(self, pick: Pick) -> None:
        if not (record := self._training.record):
            return
        if not pick.shift:
            self._moments.clear()
        self._moments[:] = [*self._moments, iteration_at(record, pick.x)][-MOST_PANELS:]
        moments = sorted(set(self._moments))
        self._job.start(lambda _: [champion_at(record, moment) for moment in moments])

    def _pick_elite(self, spot: Spot) -> None:
        record = self._training.record
        if not (record and isinstance(archive := record.overview, Archive)):
            return
        if pilot := pilot_at(record, archive, spot):
            self.elite_picked.emit(pilot, archive.seed, spot)
