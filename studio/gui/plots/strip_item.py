"""Draws a StripChart. On screen, moving its cursor costs a copy and a few words."""

from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPen, QPixmap

from studio.gui.fonts import font
from studio.gui.plots import marks
from studio.gui.plots.figure import Series, ink, number
from studio.gui.plots.kinds import Strip, StripChart
from studio.gui.plots.lettering import MARGIN, ROW, Align, text_width, write, write_title
from studio.gui.plots.pointing import Pick, Readout
from studio.gui.plots.thinning import Range, traces, x_extent
from studio.gui.plots.ticks import round_ticks
from studio.render.colours import Colours
from studio.render.panel import signed
from studio.task import Array

_CAPTION = 12  # pixels of its letters
_WRAPPED = int(Align.AlignLeft | Align.AlignTop) | Qt.TextFlag.TextWordWrap
_GAP = 5  # pixels between strips


class StripItem(pg.GraphicsWidget):
    zoom = None

    def __init__(self, chart: StripChart, colours: Colours, quick: bool) -> None:
        super().__init__()
        self.chart, self._colours, self._quick = chart, colours, quick
        self._arrange()

    def draw(self, chart: StripChart, colours: Colours) -> None:
        same = chart.series is self.chart.series and colours is self._colours
        self.chart, self._colours = chart, colours
        if not same:
            self._arrange()
        self.update()

    def read(self, point: QPointF) -> Readout | None:
        if not self._area.box.adjusted(-4, 0, 4, ROW).contains(point):
            return None
        x = self.x_at(point.x())
        return Readout(Pick(x), f"{self.chart.x_label} {x:.2f}", [])

    def x_at(self, pixel: float) -> float:
        return float(np.clip(self._area.x_at(pixel), *self._area.x_range))

    def stops(self) -> list[QPointF]:
        box = self._area.box
        return [QPointF(x, box.center().y()) for x in np.linspace(box.left(), box.right(), 61)]

    def resizeEvent(self, event: Any) -> None:
        self._arrange()

    def _arrange(self) -> None:
        chart, width, height = self.chart, self.size().width(), self.size().height()
        self._static: QPixmap | None = None
        room = QRectF(MARGIN, ROW + 7, max(width - 2 * MARGIN, 1), 3 * ROW)
        tall = QFontMetricsF(font(_CAPTION)).boundingRect(room, _WRAPPED, chart.caption).height()
        self._caption = QRectF(room.left(), room.top(), room.width(), min(tall, room.height()))
        top = self._caption.bottom() + 8
        wide = min(max(0.28 * width, 170), 320)
        self._totals = QRectF(width - MARGIN - wide, top, wide, max(height - top - 6, 1))
        left = MARGIN + max(text_width(strip.title) for strip in chart.strips) + 36
        self._values = max(text_width(series.label) for series in chart.series) + 50
        box = QRectF(left, top, self._totals.left() - 16 - self._values - left, height - top - 22)
        box.setSize(box.size().expandedTo(QRectF(0, 0, 20, 40).size()))
        self._area = marks.Frame(box, x_extent(chart), (0, 1))
        self._strips: list[tuple[Strip, list[Series], marks.Frame]] = []
        remaining, pitch = iter(chart.series), (box.height() + _GAP) / len(chart.strips)
        for index, strip in enumerate(chart.strips):
            lines = list(islice(remaining, strip.lines))
            place = QRectF(left, top + index * pitch, box.width(), max(pitch - _GAP, 1))
            frame = marks.Frame(
                place.adjusted(0, 2, 0, -2), self._area.x_range, _span(strip, lines)
            )
            self._strips.append((strip, lines, frame))

    def paint(self, painter: QPainter, *_: object) -> None:
        if not self._quick:
            self._paint_static(painter)
        else:
            ratio = painter.device().devicePixelRatio()
            if self._static is None or self._static.devicePixelRatio() != ratio:
                self._static = QPixmap((self.size() * ratio).toSize())
                self._static.setDevicePixelRatio(ratio)
                self._static.fill(QColor(self._colours.panel))
                with QPainter(self._static) as once:
                    self._paint_static(once)
            painter.drawPixmap(0, 0, self._static)
        self._paint_cursor(painter)

    def _paint_static(self, painter: QPainter) -> None:
        chart, colours, area = self.chart, self._colours, self._area
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        write_title(painter, self.size().width(), chart.title, colours.text)
        painter.setFont(font(_CAPTION))
        painter.drawText(self._caption, _WRAPPED, chart.caption)
        for strip, lines, frame in self._strips:
            self._paint_strip(painter, strip, lines, frame)
        below = QRectF(MARGIN, area.box.bottom() + 2, area.box.left() - 2 * MARGIN, ROW)
        write(painter, below, chart.x_label, colours.muted, Align.AlignLeft)
        for value in round_ticks(area.x_range, area.box.width() / 45):
            box = QRectF(float(area.across(value)) - 20, below.top(), 40, ROW)
            write(painter, box, number(value), colours.muted)
        for rule in chart.rules:
            self._paint_upright(
                painter, rule.value, QPen(QColor(colours.muted), 1, Qt.PenStyle.DotLine)
            )
        self._paint_totals(painter)

    def _paint_strip(
        self, painter: QPainter, strip: Strip, lines: list[Series], frame: marks.Frame
    ) -> None:
        colours, box, (low, high) = self._colours, frame.box, frame.y_range
        painter.fillRect(box.adjusted(0, -2, 0, 2), QColor(colours.field))
        if low < 0 < high:
            zero = QRectF(box.left(), round(float(frame.down(0))), box.width(), 1)
            painter.fillRect(zero, QColor(colours.border))
        name = QRectF(MARGIN, box.top(), box.left() - MARGIN, box.height())
        write(painter, name, strip.title, colours.text, Align.AlignLeft)
        for value, y in (high, box.top() - 2), (low, box.bottom() - 8):
            if box.height() > 16:
                tick = QRectF(box.left() - 44, y, 40, 10)
                write(painter, tick, signed(value, 0), colours.muted, Align.AlignRight, 9)
        first, last = frame.x_range
        seen = (lines[0].x >= first) & (lines[0].x <= last)
        lines = [replace(s, x=s.x[seen], y=_centred_mean(s.y, strip.window)[seen]) for s in lines]
        for trace in traces(
            replace(self.chart, series=lines), frame.x_range, int(box.width()) // 2
        ):
            marks.paint_points(painter, frame, trace, colours, self._quick)

    def _paint_totals(self, painter: QPainter) -> None:
        chart, colours, box = self.chart, self._colours, self._totals
        pitch = min(box.height() / (len(chart.totals) + 1), 1.6 * ROW)
        row = QRectF(box.left(), box.top() - 2, box.width(), pitch)
        values = [value for _, value in chart.totals]
        write(painter, row, chart.totals_title, colours.text, Align.AlignLeft, bold=True)
        write(painter, row, signed(sum(values)), colours.text, Align.AlignRight, bold=True)
        names = max(text_width(name) for name, _ in chart.totals) + 6
        span = min(*values, -1), max(*values, 1)
        bars = marks.Frame(box.adjusted(names, 0, -text_width("−0000.0"), 0), span, (0, 1))
        zero = float(bars.across(0))
        for name, value in chart.totals:
            row.translate(0, pitch)
            write(painter, row, name, colours.muted, Align.AlignLeft)
            write(
                painter,
                row,
                signed(value),
                colours.text if value else colours.muted,
                Align.AlignRight,
            )
            bar = QRectF(
                zero, row.top() + 0.2 * pitch, float(bars.across(value)) - zero, 0.6 * pitch
            )
            painter.fillRect(
                bar.normalized(), QColor(colours.landed if value > 0 else colours.crashed)
            )
            painter.fillRect(QRectF(zero - 0.5, row.top(), 1, pitch), QColor(colours.border))

    def _paint_upright(self, painter: QPainter, x: float, pen: QPen) -> None:
        box, across = self._area.box, float(self._area.across(x))
        painter.setPen(pen)
        if box.left() - 1 <= across <= box.right() + 1:
            painter.drawLine(QLineF(across, box.top(), across, box.bottom()))

    def _paint_cursor(self, painter: QPainter) -> None:
        chart, colours = self.chart, self._colours
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        self._paint_upright(painter, chart.series[0].x[chart.cursor], QPen(QColor(colours.text), 1))
        for strip, lines, frame in self._strips:
            pitch = min((frame.box.height() + 4 + _GAP) / len(lines), 14)
            top = frame.box.center().y() - pitch * len(lines) / 2
            for index, line in enumerate(lines):
                row = QRectF(frame.box.right() + 8, top + index * pitch, self._values - 8, pitch)
                write(painter, row, line.label, ink(colours, line.colour), Align.AlignLeft)
                value = float(line.y[chart.cursor])
                text = signed(value, strip.places) if abs(value) < 1e4 else f"{value:.0e}"
                write(painter, row, text, colours.text, Align.AlignRight)


def _centred_mean(values: Array, window: int) -> Array:
    padded = np.pad(values, window // 2, "edge")
    return np.convolve(padded, np.full(window, 1 / window), "valid")


def _span(strip: Strip, lines: list[Series]) -> Range:
    values = np.concatenate([strip.least, *(line.y for line in lines)])
    values = values[np.isfinite(values)]
    return float(np.floor(values.min())), float(np.ceil(values.max()))
