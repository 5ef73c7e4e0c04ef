"""Paints lines, bands, bars and dots.

pyqtgraph's own items scale the painter to the data and rely on cosmetic pens, which SVG viewers
draw at the wrong width. These are mapped to pixels first, so every output gets the same picture.
"""

from dataclasses import dataclass

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF

from studio.gui.plots.figure import Bars, Dots, Line, Means, Series, ink
from studio.gui.plots.thinning import Range, Trace
from studio.render.colours import Colours, mixed
from studio.task import Array

_DASH = 6  # pixels across, and as many for the gap
_FAR = 1e5  # pixels; Qt's rasteriser misbehaves much beyond


@dataclass(frozen=True)
class Frame:
    """Where data falls on the page."""

    box: QRectF
    x_range: Range
    y_range: Range

    def across(self, x: Array | float) -> Array:
        low, high = self.x_range
        return np.clip(self.box.left() + (x - low) * (self.box.width() / (high - low)), -_FAR, _FAR)

    def down(self, y: Array | float) -> Array:
        low, high = self.y_range
        scale = self.box.height() / (high - low)
        return np.clip(self.box.bottom() - (y - low) * scale, -_FAR, _FAR)

    def x_at(self, pixel: float) -> float:
        low, high = self.x_range
        return low + (pixel - self.box.left()) / self.box.width() * (high - low)

    def crosses(self, trace: Trace, box: QRectF) -> bool:
        """Whether any of its dots lies in the box, or any stroke of its line spans part of it."""
        x, y = self.across(trace.x), self.down(trace.y)
        ends = (x[:-1], x[1:], y[:-1], y[1:]) if isinstance(trace.series, Line) else (x, x, y, y)
        above, below = np.maximum(*ends[2:]) < box.top(), np.minimum(*ends[2:]) > box.bottom()
        return bool(((ends[1] >= box.left()) & (ends[0] <= box.right()) & ~above & ~below).any())

    def polygon(self, x: Array, y: Array) -> QPolygonF:
        return pg.functions.arrayToQPolygonF(self.across(x), self.down(y))


def series_colour(series: Series, colours: Colours) -> str:
    colour = ink(colours, series.colour)
    faint = isinstance(series, Line) and series.faint
    return mixed(colour, colours.panel, 0.6) if faint else colour


def paint_fill(painter: QPainter, frame: Frame, trace: Trace, colours: Colours) -> None:
    if not trace.fill or not len(trace.x):
        return
    series, (x, low, high) = trace.series, trace.fill
    colour = QColor(ink(colours, series.colour))
    colour.setAlphaF(0.2 if isinstance(series, Line) else 0.88)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(colour)
    if isinstance(series, Bars):
        left, right = frame.across(x - series.width / 2), frame.across(x + series.width / 2)
        top, bottom = frame.down(high), frame.down(low)
        boxes = np.stack([left, top, right - left, bottom - top], axis=1)[low != high]
        for box in boxes.tolist():
            painter.drawRect(QRectF(*box))
    else:
        painter.drawPolygon(frame.polygon(np.append(x, x[::-1]), np.append(high, low[::-1])))


def _strokes(x: Array, y: Array) -> Array:
    return np.stack([x[:-1], y[:-1], x[1:], y[1:]], axis=1)


def _dashes(x: Array, y: Array, box: QRectF) -> Array:
    """Cut the line into upright strips, and keep its strokes in every other one."""
    cuts = np.arange(box.left(), box.right() + _DASH, _DASH)
    inside = cuts[(cuts > x[0]) & (cuts < x[-1])]
    places = x.searchsorted(inside)
    ends = _strokes(np.insert(x, places, inside), np.insert(y, places, np.interp(inside, x, y)))
    return ends[cuts.searchsorted(ends[:, 0], "right") % 2 == 1]


def paint_points(
    painter: QPainter, frame: Frame, trace: Trace, colours: Colours, quick: bool
) -> None:
    """`quick` draws a line as separate strokes, which spares Qt seconds of joining a noisy one."""
    series, colour = trace.series, QColor(series_colour(trace.series, colours))
    if isinstance(series, Means):
        _paint_means(painter, frame, series, colour)
    elif isinstance(series, Dots) or (isinstance(series, Line) and len(trace.x) == 1):
        radius = series.size / 2 if isinstance(series, Dots) else 2.5
        colour.setAlphaF(0.85)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(colour)
        spots = np.stack([frame.across(trace.x), frame.down(trace.y)], axis=1)
        _, distinct = np.unique(spots.round() @ (4 * _FAR, 1), return_index=True)
        for spot in spots[distinct].tolist():
            painter.drawEllipse(QPointF(*spot), radius, radius)
    elif isinstance(series, Line) and series.width and len(trace.x):
        style = Qt.PenStyle.DashLine if series.dashed else Qt.PenStyle.SolidLine
        pen = QPen(colour, series.width, style, Qt.PenCapStyle.FlatCap, Qt.PenJoinStyle.RoundJoin)
        painter.setPen(pen)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        if quick and len(trace.x) > 60:
            x, y = frame.across(trace.x), frame.down(trace.y)
            ends = _dashes(x, y, frame.box) if series.dashed else _strokes(x, y)
            strokes = pg.Qt.internals.PrimitiveArray(QLineF, 4)
            strokes.resize(len(ends))
            strokes.ndarray()[:] = ends
            pen.setStyle(Qt.PenStyle.SolidLine)
            pen.setCapStyle(Qt.PenCapStyle.SquareCap)
            painter.setPen(pen)
            painter.drawLines(*strokes.drawargs())
        else:
            painter.drawPolyline(frame.polygon(trace.x, trace.y))


def _paint_means(painter: QPainter, frame: Frame, means: Means, colour: QColor) -> None:
    reach = min(8.0, 0.4 * abs(float(frame.down(1) - frame.down(0))))
    wash = QColor(colour)
    wash.setAlphaF(0.22)
    ci95 = np.nan_to_num(means.ci95)
    columns = (*(frame.across(means.x + side * ci95) for side in (-1, 0, 1)), frame.down(means.y))
    for left, x, right, y in zip(*(column.tolist() for column in columns), strict=True):
        painter.fillRect(QRectF(left, y - reach, right - left, 2 * reach), wash)
        painter.fillRect(QRectF(x - 1, y - reach, 2, 2 * reach), colour)


def paint_key(painter: QPainter, middle: QPointF, series: Series, colours: Colours) -> None:
    """The legend's sample of a series, 14 pixels wide."""
    colour = QColor(series_colour(series, colours))
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(colour)
    x, y = middle.x(), middle.y()
    if isinstance(series, Dots):
        painter.drawEllipse(middle, 3.5, 3.5)
    elif isinstance(series, Line):
        for left, width in [(-7, 5.5), (1.5, 5.5)] if series.dashed else [(-7, 14)]:
            painter.drawRect(QRectF(x + left, y - 1.25, width, 2.5))
        if series.spread is not None:
            colour.setAlphaF(0.25)
            painter.fillRect(QRectF(x - 7, y - 5, 14, 10), colour)
    else:
        painter.drawRoundedRect(QRectF(x - 5, y - 5, 10, 10), 2, 2)
