"""The Explain tab: the flight on show as telemetry and points, beside a map of its policy."""

from dataclasses import replace
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QWidget

from studio.explanation.flight import Explanation
from studio.gui.boxes import hbox
from studio.gui.explain.figures import flight_chart
from studio.gui.explain.map_view import MapView
from studio.gui.flight.player import FlightPlayer
from studio.gui.flight.playlist import View
from studio.gui.flight.recordings import Moment
from studio.gui.plots.figure import Chart
from studio.gui.plots.kinds import StripChart
from studio.gui.plots.plot import Plot
from studio.gui.plots.pointing import Pick
from studio.gui.plots.strip_item import StripItem
from studio.render.colours import Colours
from studio.task import STEPS_PER_SECOND, Flight, Outcome

_EMPTY = Chart("", empty="When a flight has ended, this says why it ended as it did.")


class TelemetryPlot(Plot):
    """Dragging along it scrubs the flight."""

    sought = Signal(int)

    def __init__(self, colours: Colours) -> None:
        super().__init__(colours, "Click or drag to go there")
        self.picked.connect(self._seek)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        if event.buttons() & Qt.MouseButton.LeftButton and isinstance(self.item, StripItem):
            self._seek(Pick(self.item.x_at(event.position().x())))

    def _seek(self, pick: Pick) -> None:
        self.sought.emit(round(pick.x * STEPS_PER_SECOND))


class ExplainTab(QWidget):
    """It computes nothing while hidden."""

    def __init__(self, player: FlightPlayer, colours: Colours) -> None:
        super().__init__()
        self._player = player
        self._flight: Flight | None = None
        self._chart: StripChart | None = None
        self.telemetry, self.map = TelemetryPlot(colours), MapView(colours)
        self.chooser = self.map.chooser
        self.telemetry.show_figure(_EMPTY)
        row = hbox(self, spacing=0, margins=(4, 2, 4, 0))
        row.addWidget(self.telemetry, 13)
        row.addWidget(self.map, 7)
        self.telemetry.sought.connect(player.pause_at)
        player.moment_changed.connect(self._follow)

    def set_colours(self, colours: Colours) -> None:
        for plot in self.telemetry, self.map:
            plot.set_colours(colours)

    def shutdown(self) -> None:
        self.map.shutdown()

    def refresh(self) -> None:
        self._follow(self._player.moment)

    def showEvent(self, event: Any) -> None:
        self.refresh()

    def _follow(self, moment: Moment | None) -> None:
        if not self.isVisible():
            return
        playlist = self._player.playlist
        newer = playlist.champion if playlist.outdated else None
        self.map.show_moment(replace(moment, pilot=newer) if moment and newer else moment)
        if not moment or moment.flight.outcome == Outcome.FLYING:
            self.telemetry.show_figure(_EMPTY)
            return
        if moment.flight is not self._flight or not self._chart:
            flown_by = None if playlist.view is View.BY_HAND else moment.pilot
            self._flight = moment.flight
            self._chart = flight_chart(Explanation.of(moment.flight, flown_by))
            self.telemetry.setAccessibleDescription(self._chart.caption)
        self.telemetry.show_figure(replace(self._chart, cursor=moment.step))
