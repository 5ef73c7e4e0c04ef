"""Draws a MapChart: coloured cells under some dots, with their key on the right."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QLinearGradient, QPainter

from studio.gui.plots import marks
from studio.gui.plots.figure import Bars, ink, number
from studio.gui.plots.kinds import MapChart
from studio.gui.plots.lettering import MARGIN, ROW, Align, write, write_title, write_upward
from studio.gui.plots.pointing import Pick, Readout
from studio.gui.plots.thinning import traces
from studio.gui.plots.ticks import round_ticks
from studio.render.colours import Colours, rgb
from studio.task import Array

_SHADES = 64
_STRENGTH = 0.85, 0.25  # of a cell's colour over the background, plain and faded
_LEFT, _TOP, _KEY, _BELOW = 54, 30, 96, 38  # pixels around the cells


class MapItem(pg.GraphicsWidget):
    zoom = None

    def __init__(self, chart: MapChart, colours: Colours, quick: bool) -> None:
        super().__init__()
        self._quick = quick
        self.draw(chart, colours)

    def draw(self, chart: MapChart, colours: Colours) -> None:
        self.chart, self._colours, self._pixels = chart, colours, _pixels(chart, colours)
        self._arrange()

    def read(self, point: QPointF) -> Readout | None:
        chart, box = self.chart, self._cell_box
        if not (self._frame.box & box).adjusted(0, 1, -1, 0).contains(point):
            return None
        shares = (point.x() - box.left()) / box.width(), (box.bottom() - point.y()) / box.height()
        x, y = (low + s * (high - low) for s, (low, high) in zip(shares, chart.extent, strict=True))
        rows, columns = chart.cells.shape
        value = chart.cells[cell := (int(shares[1] * rows), int(shares[0] * columns))]
        kind = chart.kinds[value] if chart.kinds else None
        entries = [(kind, kind.label if kind else f"{chart.cell_label}  {number(value)}")]
        entries += [(None, "Dimmed: its flights never come here")] * bool(chart.faded[cell])
        return Readout(Pick(x), f"{x:z.2f}, {y:z.2f}", [*entries], point)

    def stops(self) -> list[QPointF]:
        """Where the arrow keys take the pointer: row by row."""
        box, shares = self._frame.box, np.linspace(0.05, 0.95, 9).tolist()
        return [
            QPointF(box.left() + across * box.width(), box.top() + down * box.height())
            for down in shares
            for across in shares
        ]

    def resizeEvent(self, event: Any) -> None:
        self._arrange()

    def _arrange(self) -> None:
        chart, size, (across, up) = self.chart, self.size(), self.chart.extent
        wide, tall = max(size.width() - _LEFT - _KEY, 10), max(size.height() - _TOP - _BELOW, 10)
        box = QRectF(_LEFT, _TOP, wide, tall)
        self._frame = frame = marks.Frame(box, chart.x_range or across, chart.y_range or up)
        left, right = frame.across(np.array(across)).tolist()
        bottom, top = frame.down(np.array(up)).tolist()
        self._cell_box = QRectF(left, top, right - left, bottom - top)
        self.update()

    def paint(self, painter: QPainter, *_: object) -> None:
        chart, colours, frame = self.chart, self._colours, self._frame
        write_title(painter, self.size().width(), chart.title, colours.text)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        self._paint_axes(painter)  # First, since Qt's SVG keeps a clip for all that follows it.
        self._paint_key(painter)
        painter.restore()
        rows, columns, _channels = self._pixels.shape
        picture = QImage(self._pixels.data, columns, rows, 3 * columns, QImage.Format.Format_RGB888)
        if not self._quick:  # Viewers of SVG and PDF would blur a pixel for each cell.
            picture = picture.scaled(columns * (900 // columns), rows * (900 // rows))
        painter.save()
        clips = Qt.ClipOperation
        painter.setClipRect(
            frame.box, clips.IntersectClip if painter.hasClipping() else clips.ReplaceClip
        )
        painter.drawImage(self._cell_box, picture)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for trace in traces(chart, frame.x_range, 1):
            marks.paint_points(painter, frame, trace, colours, self._quick)
        painter.restore()

    def _paint_axes(self, painter: QPainter) -> None:
        chart, frame, box, muted = self.chart, self._frame, self._frame.box, self._colours.muted
        rows, columns = chart.cells.shape
        for x in (0, 1) if columns == 2 else round_ticks(frame.x_range, box.width() / 40):
            place = QRectF(float(frame.across(x)) - 20, box.bottom() + 1, 40, ROW)
            write(painter, place, number(x), muted)
        for y in (0, 1) if rows == 2 else round_ticks(frame.y_range, box.height() / 26):
            place = QRectF(box.left() - 45, float(frame.down(y)) - ROW / 2, 40, ROW)
            write(painter, place, number(y), muted, Align.AlignRight)
        below = QRectF(box.left() - 20, box.bottom() + ROW - 1, box.width() + 40, ROW)
        write(painter, below, chart.x_label, muted)
        beside = QRectF(MARGIN - 3, box.top() - 8, ROW, box.height() + 16)
        write_upward(painter, beside, chart.y_label, muted)

    def _paint_key(self, painter: QPainter) -> None:
        chart, colours, box = self.chart, self._colours, self._frame.box
        notes = [
            *(s for s in chart.series if s.label),
            Bars("unvisited", np.zeros(0), np.zeros(0), "grid"),
        ]
        entries = [*chart.kinds, *notes]
        pitch = min((box.height() + _BELOW - 6) / len(entries), ROW)
        row = QRectF(box.right() + 10, box.top(), _KEY - 12, pitch)
        if not chart.kinds:
            tall = max(box.height() - pitch * len(notes), 30)
            self._paint_scale(painter, QRectF(row.left() + 2, row.top(), 10, tall))
            row.translate(0, tall + 8)
        for entry in entries:
            marks.paint_key(painter, QPointF(row.left() + 7, row.center().y()), entry, colours)
            write(painter, row.adjusted(19, 0, 0, 0), entry.label, colours.muted, Align.AlignLeft)
            row.translate(0, pitch)

    def _paint_scale(self, painter: QPainter, bar: QRectF) -> None:
        colours, shades = self._colours, QLinearGradient(bar.bottomLeft(), bar.topLeft())
        for index, colour in enumerate(colours.ramp):
            shades.setColorAt(index / (len(colours.ramp) - 1), QColor(colour))
        painter.fillRect(bar, shades)
        for end, y in zip(self.chart.limits, (bar.bottom() - 12, bar.top()), strict=True):
            place = QRectF(bar.right() + 7, y, _KEY - 30, 12)
            write(painter, place, number(round(end)), colours.muted, Align.AlignLeft)


def _pixels(chart: MapChart, colours: Colours) -> Array:
    if chart.kinds:
        palette, indices = [ink(colours, kind.colour) for kind in chart.kinds], chart.cells
    else:
        palette = [colours.graded(step / (_SHADES - 1)) for step in range(_SHADES)]
        shares = np.interp(np.nan_to_num(chart.cells), chart.limits, (0, _SHADES - 1))
        indices = shares.round().astype(int)
    behind, strength = np.array(rgb(colours.panel)), np.take(_STRENGTH, chart.faded)[..., None]
    pixels = behind + (np.array([*map(rgb, palette)])[indices] - behind) * strength
    return np.ascontiguousarray(pixels[::-1], np.uint8)
