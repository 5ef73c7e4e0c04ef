"""The policy map and its choosers. Maps are computed off the GUI thread, one at a time."""

from dataclasses import replace
from functools import partial
from time import perf_counter, thread_time
from typing import Any

from PySide6.QtCore import QSignalBlocker, QTimer
from PySide6.QtWidgets import QWidget

from studio.explanation.policy_map import Axes, Mapper, PolicyMap
from studio.gui.boxes import hbox
from studio.gui.explain.figures import Layer, layers_of, map_chart, map_rows
from studio.gui.flight.recordings import FlightRecorder, Moment
from studio.gui.jobs import Job
from studio.gui.plots.figure import Chart, Figure
from studio.gui.plots.kinds import MapChart
from studio.gui.plots.plot import Plot
from studio.gui.widgets import Choice, label, tip
from studio.halt import Halt
from studio.render.colours import Colours
from studio.task import OBSERVATIONS

HELP = (
    "What the pilot would do at each pair of these two observations, with the other six as they "
    "are at this moment of the flight. The dots are the flight. Dimmed cells are those that its "
    "flights never visit."
)
_DUTY, _TRAINING_DUTY = 0.4, 0.04  # the share of a core that mapping may take
_FIRST_AXES = "vy", "y"


class MapView(Plot):
    def __init__(self, colours: Colours) -> None:
        super().__init__(colours)
        self.found: PolicyMap | None = None
        self.sparing = False
        """Whether training wants the cores."""
        self._moment: Moment | None = None
        self._asked: tuple[Moment, Axes] | None = None
        self._mapper: Mapper | None = None
        self._recorder = FlightRecorder()
        self._job = Job(self)
        self._job.finished.connect(self._show)
        self._job.failed.connect(self._fail)
        self._rest = QTimer(self, singleShot=True)
        self._rest.timeout.connect(self._ask)
        self.setAccessibleDescription(HELP)
        self._make_chooser()
        self.show_figure(Chart("Policy map"))

    def show_moment(self, moment: Moment | None) -> None:
        self._moment = moment
        self._ask()

    def as_seen(self) -> Figure:
        if self.found and isinstance(self.figure, MapChart):
            return replace(self.figure, table=map_rows(self.found))
        return self.figure

    def shutdown(self) -> None:
        self._moment = None
        self._job.shutdown()
        self._mapper = None
        self._recorder.close()

    def showEvent(self, event: Any) -> None:
        super().showEvent(event)
        self._ask()

    def _make_chooser(self) -> None:
        self.layer = Choice("Map of", 10)
        self.layer.addItem(Layer.ACTION.value, Layer.ACTION)
        self.layer.activated.connect(self._draw)
        self.across, self.up = Choice("Map across", 6), Choice("Map upward", 6)
        for choice, first in zip((self.across, self.up), _FIRST_AXES, strict=True):
            choice.addItems(OBSERVATIONS)
            choice.setCurrentText(first)
            choice.currentIndexChanged.connect(partial(self._choose_axis, choice))
        self._axes: Axes = self.across.currentIndex(), self.up.currentIndex()
        self.chooser = QWidget(toolTip=tip(HELP))
        """To go beside the tabs."""
        row = hbox(self.chooser, spacing=6)
        for word, choice in ("Map", self.layer), ("over", self.across), ("and", self.up):
            row.addWidget(label(word, "caption"))
            row.addWidget(choice)

    def _choose_axis(self, chosen: Choice, _: int) -> None:
        """Choosing the other axis's observation swaps the two."""
        if self.across.currentIndex() == self.up.currentIndex():
            other = self.up if chosen is self.across else self.across
            with QSignalBlocker(other):
                other.setCurrentIndex(self._axes[chosen is self.up])
        self._axes = self.across.currentIndex(), self.up.currentIndex()
        self._rest.stop()
        self._ask()

    def _ask(self) -> None:
        moment, asked = self._moment, self._asked
        if not moment:
            self._job.cancel()
            self.found = self._asked = None
            self.show_figure(Chart("Policy map"))
        elif self.isVisible() and (moment, self._axes) != asked:
            another = not asked or (moment.pilot is not asked[0].pilot and not self.sparing)
            if another or not (self._job.busy or self._rest.isActive()):
                if another and not self.found:
                    self.show_figure(Chart("Policy map", empty="Mapping the policy…"))
                self._asked = moment, self._axes
                self._job.start(partial(self._compute, *self._asked))

    def _compute(self, moment: Moment, axes: Axes, halt: Halt) -> tuple[PolicyMap, float]:
        """With the processor time that it took."""
        engine, began = self._recorder.engine(halt, fast=True), thread_time()
        if not self._mapper or self._mapper.pilot is not moment.pilot:
            self._mapper = Mapper(engine, moment.pilot, halt)
        return self._mapper.map(moment.flight, moment.step, axes, halt), thread_time() - began

    def _show(self, result: tuple[PolicyMap, float]) -> None:
        (self.found, seconds), began = result, perf_counter()
        layers = layers_of(result[0])
        if layers != [self.layer.itemData(index) for index in range(self.layer.count())]:
            chosen = self.layer.currentData()
            self.layer.clear()
            for layer in layers:
                self.layer.addItem(layer.value, layer)
            self.layer.choose(chosen)
        self._draw()
        self.viewport().repaint()
        seconds += perf_counter() - began
        rest = seconds / _TRAINING_DUTY if self.sparing else min(seconds / _DUTY, 0.1)
        self._rest.start(round(1000 * min(rest - seconds, 3) * (rest > seconds)))

    def _draw(self) -> None:
        if self.found:
            self.show_figure(map_chart(self.found, self.layer.currentData()))

    def _fail(self, message: str) -> None:
        """A user's pilot may fail on states that it never meets, which is no fault in a flight."""
        self.found = None
        self.show_figure(Chart("Policy map", empty=f"This pilot could not be mapped.\n{message}"))
        self._rest.start(3000)
