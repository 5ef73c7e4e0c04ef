"""A Chart as a pyqtgraph plot: pyqtgraph lays out the axes, and zooms and pans along x."""

from math import ceil, floor
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from studio.gui.fonts import font
from studio.gui.plots import marks
from studio.gui.plots.figure import Chart, Series, number
from studio.gui.plots.lettering import (
    MARGIN,
    ROW,
    SMALL,
    Align,
    text_width,
    write,
    write_title,
    write_upward,
)
from studio.gui.plots.pointing import Readout, read_chart
from studio.gui.plots.thinning import Range, Trace, traces, x_extent, y_extent
from studio.gui.plots.ticks import round_step
from studio.render.colours import Colours

_KEY = 19  # pixels from a legend entry's start to its text
_HEADER = 26
_POINTS = 4000  # columns shared between a chart's series, so that many draw as fast as few


class _Axis(pg.AxisItem):
    """One level of round ticks, with no lines of its own."""

    def __init__(self, side: str) -> None:
        super().__init__(side, pen=pg.mkPen(None), tickPen=(0, 0, 0, 0), maxTickLength=0)
        self.setStyle(tickFont=font(SMALL), tickTextOffset=5, hideOverlappingLabels=False)
        self.setStyle(textFillLimits=[(0, 1.0)], tickAlpha=0)

    def tickSpacing(self, low: float, high: float, pixels: float) -> list[tuple[float, float]]:
        widest = max(text_width(number(float(f"{end:.2g}"))) for end in (low, high))
        gap = (
            max(widest + 18, pixels / 12) if self.orientation == "bottom" else max(20, pixels / 10)
        )
        least = abs(high - low) / max(pixels / gap, 2.5) or 1.0
        return [(round_step(least), 0)]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        return [number(round(value / spacing) * spacing) for value in values]

    def places(self, span: Range, pixels: float) -> list[float]:
        return [value for _, level in self.tickValues(*span, pixels) for value in level]


class ChartItem(pg.GraphicsWidget):
    def __init__(self, colours: Colours, quick: bool) -> None:
        super().__init__()
        self.chart, self._colours, self._quick = Chart(""), colours, quick
        self.zoom: Range | None = None
        """The part of x that the user has chosen to see."""
        self._traces: list[Trace] = []
        self._legend: list[tuple[QRectF, Series | None, str]] = []
        self.view = pg.ViewBox(self, enableMenu=False, defaultPadding=0)
        self.view.disableAutoRange()
        self.view.setMouseEnabled(x=True, y=False)
        self.view.sigRangeChangedManually.connect(self._zoomed)
        self._left, self._bottom = _Axis("left"), _Axis("bottom")
        for axis in self._left, self._bottom:
            axis.setParentItem(self)
        self._frame = marks.Frame(QRectF(0, 0, 1, 1), (0, 1), (0, 1))

    def draw(self, chart: Chart, colours: Colours) -> None:
        if (chart.title, chart.x_label) != (self.chart.title, self.chart.x_label) or chart.blank:
            self.zoom = None
        self.chart, self._colours = chart, colours
        self._bottom.setTicks([list(enumerate(chart.categories))] if chart.categories else None)
        for axis in self._left, self._bottom:
            axis.setTextPen(colours.muted)
            axis.setVisible(not (chart.blank or (chart.rows and axis is self._left)))
        self._arrange()

    def read(self, point: QPointF) -> Readout | None:
        return read_chart(self.chart, self._frame, point)

    def stops(self) -> list[QPointF]:
        """Where the arrow keys take the pointer."""
        box = self._frame.box
        return [QPointF(x, box.center().y()) for x in np.linspace(box.left(), box.right(), 61)]

    def reset_zoom(self) -> None:
        self.zoom = None
        self._arrange()

    def resizeEvent(self, event: Any) -> None:
        self._arrange()

    def _zoomed(self) -> None:
        (low, high), (first, last) = self.view.viewRange()[0], x_extent(self.chart)
        self.zoom = (low, high) if high - low < 0.999 * (last - first) else None
        self._arrange()

    def _arrange(self) -> None:
        chart, width, height = self.chart, self.size().width(), self.size().height()
        top = self._arrange_legend(width, height) + 8
        tall = max(height - top - 22 - (ROW if chart.x_label else 4), 10)
        extent = x_extent(chart)
        span = self.zoom or extent
        columns = int(min(width * 0.8, _POINTS / max(len(chart.series), 1)))
        self._traces = traces(chart, span, max(columns, 60))
        heights = y_extent(chart, self._traces, span)
        ticks = max((text_width(number(v)) for v in self._left.places(heights, tall)), default=0)
        if chart.rows:
            ticks = min(max(map(text_width, chart.rows)) + 4, 0.4 * width)
        left = MARGIN + (ROW if chart.y_label else 0) + 8 * (max(ticks, 24) // 8 + 1)
        box = QRectF(left, top, max(width - left - 2 * MARGIN, 10), tall)
        self._frame = marks.Frame(box, span, heights)

        self.view.setGeometry(box)
        least = (extent[1] - extent[0]) / 1000
        self.view.setLimits(xMin=extent[0], xMax=extent[1], minXRange=least)
        self.view.setRange(xRange=span, yRange=heights)
        self._left.setWidth(left)
        self._left.setGeometry(QRectF(0, top, left, tall))
        self._left.setRange(*heights)
        self._bottom.setHeight(22)
        self._bottom.setGeometry(QRectF(left, box.bottom(), box.width(), 22))
        self._bottom.setRange(*span)
        self.update()

    def _arrange_legend(self, width: float, height: float) -> float:
        """Flow the entries beside the title if they all fit, or else under it. Returns the end."""
        named = [series for series in self.chart.series if series.label]
        self._legend = []
        if self.chart.blank or [series.label for series in named] in ([], [self.chart.y_label]):
            return _HEADER
        right = width - MARGIN
        widths = [min(_KEY + text_width(s.legend) + 12, right - MARGIN) for s in named]
        x, y = MARGIN + text_width(self.chart.title, 13, bold=True) + 20, 6.0
        if x + sum(widths) > right - 20:
            x, y = MARGIN, _HEADER - 1
        for shown, (series, wide) in enumerate(zip(named, widths, strict=True)):
            last_row = y + 2 * ROW > max(height * 0.33, _HEADER + 2 * ROW)
            if last_row and x + sum(widths[shown:]) > right + 12 and x + wide > right - 60:
                self._legend.append((QRectF(x, y, 80, ROW), None, f"{len(named) - shown} more"))
                break
            if x + wide > right + 12:
                x, y = MARGIN, y + ROW - 2
            self._legend.append((QRectF(x, y, wide, ROW), series, series.legend))
            x += wide
        return max(y + ROW, _HEADER)

    def paint(self, painter: QPainter, *_: object) -> None:
        chart, colours, box = self.chart, self._colours, self._frame.box
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        write_title(painter, self.size().width(), chart.title, colours.text)
        if chart.blank:
            painter.setFont(font(13))
            painter.setPen(QColor(colours.muted))
            room = self.rect().adjusted(24, _HEADER, -24, -MARGIN)
            painter.drawText(room, int(Align.AlignCenter) | Qt.TextFlag.TextWordWrap, chart.empty)
            return
        for place, series, text in self._legend:
            if series:
                marks.paint_key(
                    painter, QPointF(place.x() + 7, place.center().y()), series, colours
                )
            write(
                painter,
                place.adjusted(_KEY * bool(series), 0, 0, 0),
                text,
                colours.muted,
                Align.AlignLeft,
            )
        below = QRectF(box.left(), box.bottom() + 19, box.width(), ROW)
        write(painter, below, chart.x_label, colours.muted)
        beside = QRectF(MARGIN - 3, box.top() - 8, ROW, box.height() + 32)
        write_upward(painter, beside.translated(0, -8), chart.y_label, colours.muted)
        self._paint_grid(painter)
        self._paint_rows(painter)
        painter.save()
        painter.setClipRect(
            box.adjusted(-1, -2, 2, 1),
            Qt.ClipOperation.IntersectClip
            if painter.hasClipping()
            else Qt.ClipOperation.ReplaceClip,
        )
        for trace in self._traces:
            marks.paint_fill(painter, self._frame, trace, colours)
        for trace in self._traces:
            marks.paint_points(painter, self._frame, trace, colours, self._quick)
        painter.restore()
        self._paint_rules(painter)

    def _paint_grid(self, painter: QPainter) -> None:
        frame, box = self._frame, self._frame.box
        levels = -np.arange(len(self.chart.rows))
        for value in levels if len(levels) else self._left.places(frame.y_range, box.height()):
            line = QRectF(box.left(), floor(frame.down(float(value))), box.width(), 1)
            painter.fillRect(line, QColor(self._colours.grid))
        edge = QColor(self._colours.border)
        painter.fillRect(QRectF(box.left(), box.bottom(), box.width(), 1), edge)
        for value in self._bottom.places(frame.x_range, box.width()):
            if not self.chart.categories:
                painter.fillRect(QRectF(floor(frame.across(value)), box.bottom(), 1, 4), edge)

    def _paint_rows(self, painter: QPainter) -> None:
        rows, box = self.chart.rows, self._frame.box
        left = MARGIN + ROW * bool(self.chart.y_label)
        for row in range(0, len(rows), max(ceil(12 * len(rows) / box.height()), 1)):
            place = QRectF(
                left, float(self._frame.down(-row)) - ROW / 2, box.left() - left - 6, ROW
            )
            write(painter, place, rows[row], self._colours.text, Align.AlignRight)

    def _paint_rules(self, painter: QPainter) -> None:
        frame, box, muted = self._frame, self._frame.box, self._colours.muted
        for rule in self.chart.rules:
            wide = text_width(rule.label) + 8
            if rule.vertical:
                x = floor(frame.across(rule.value)) + 0.5
                line = QLineF(x, box.top(), x, box.bottom())
                tag = QRectF(x + 2 if x - wide < box.left() else x - wide - 2, box.top(), wide, 14)
            else:
                y = floor(frame.down(rule.value)) + 0.5
                line = QLineF(box.left(), y, box.right(), y)
                tops = [y - 16, y + 2] if y - 16 > box.top() - 8 else [y + 2]
                lefts = box.left() + 2, box.right() - wide - 2
                tags = (QRectF(left, top, wide, 14) for left in lefts for top in tops)
                tag = min(tags, key=lambda tag: sum(frame.crosses(t, tag) for t in self._traces))
            if not box.adjusted(-1, -1, 1, 1).contains(line.center()):
                continue
            pen = QPen(QColor(muted), 1, Qt.PenStyle.CustomDashLine, Qt.PenCapStyle.FlatCap)
            pen.setDashPattern([4, 4])
            painter.setPen(pen)
            painter.drawLine(line)
            if rule.label:
                backing = QColor(self._colours.panel)
                backing.setAlphaF(0.75)
                painter.fillRect(tag, backing)
                write(painter, tag, rule.label, muted)
