"""A Heatmap: small multiples of labelled cells, beside one colour scale."""

from math import ceil
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QLinearGradient, QPainter, QPen

from studio.gui.plots.figure import Heatmap, Spot, number
from studio.gui.plots.lettering import (
    MARGIN,
    ROW,
    Align,
    text_width,
    write,
    write_title,
    write_upward,
)
from studio.gui.plots.pointing import Readout
from studio.render.colours import DARK, LIGHT, Colours, rgb

SCALE = 62  # pixels kept for the colour scale
TOP = 30
_MOST_DRAWN = 600  # cells that are drawn one by one, with their values


class HeatmapItem(pg.GraphicsWidget):
    zoom = None

    def __init__(self, heatmap: Heatmap, colours: Colours) -> None:
        super().__init__()
        self._grids: list[QRectF] = []
        self.draw(heatmap, colours)

    def draw(self, heatmap: Heatmap, colours: Colours) -> None:
        self._map, self._colours = heatmap, colours
        known = heatmap.values[np.isfinite(heatmap.values)]
        self._limits = heatmap.limits or ((known.min(), known.max()) if len(known) else None)
        self._arrange()

    def read(self, point: QPointF) -> Readout | None:
        heatmap = self._map
        for panel, grid in enumerate(self._grids):
            if grid.adjusted(0, 0, -0.01, -0.01).contains(point):
                row = int((point.y() - grid.top()) / grid.height() * len(heatmap.rows))
                column = int((point.x() - grid.left()) / grid.width() * len(heatmap.columns))
                value = heatmap.values[spot := (panel, row, column)]
                places = (
                    f"{heatmap.x_label} {heatmap.columns[column]}".strip(),
                    f"{heatmap.y_label} {heatmap.rows[row]}".strip(),
                    heatmap.panels[panel],
                )
                text = (
                    dict(heatmap.notes).get(spot, "not yet") if np.isnan(value) else number(value)
                )
                entry = None, f"{heatmap.value_label}  {text}"
                return Readout(spot, ", ".join(filter(None, places)), [entry])
        return None

    def stops(self) -> list[QPointF]:
        """Where the arrow keys take the pointer."""
        return [self.cell(spot).center() for spot in np.ndindex(self._map.values.shape)]

    def cell(self, spot: Spot) -> QRectF:
        panel, row, column = spot
        grid = self._grids[panel]
        wide, tall = grid.width() / len(self._map.columns), grid.height() / len(self._map.rows)
        return QRectF(grid.left() + column * wide, grid.top() + row * tall, wide, tall)

    def resizeEvent(self, event: Any) -> None:
        self._arrange()

    def _arrange(self) -> None:
        heatmap = self._map
        count, rows, columns = heatmap.values.shape
        self._names = min(text_width(max(heatmap.rows, key=len)), 110) + 8
        left, above = MARGIN + ROW * bool(heatmap.y_label), ROW * any(heatmap.panels)
        width, height = self.size().width() - left - SCALE, self.size().height() - TOP - 4

        def grid_size(across: int) -> tuple[float, float]:
            tall = height / ceil(count / across) - above - 2 * ROW - 2
            return max(width / across - self._names - MARGIN, 1), max(tall, 1)

        def legibility(across: int) -> float:
            wide, tall = grid_size(across)
            filled = count / (across * ceil(count / across))  # An empty place looks like a fault.
            return min(wide / columns / 1.6, tall / rows) * filled

        across = max(range(1, count + 1), key=legibility)
        wide, tall = grid_size(across)
        spare = max(tall - wide / columns * rows, 0)  # Cells are never taller than wide.
        down = ceil(count / across)
        self._grids = [
            QRectF(
                left + self._names + panel % across * width / across,
                TOP + above + spare * down / 2 + panel // across * (height / down - spare),
                wide,
                tall - spare,
            )
            for panel in range(count)
        ]
        self.update()

    def paint(self, painter: QPainter, *_: object) -> None:
        heatmap, colours = self._map, self._colours
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        write_title(painter, self.size().width(), heatmap.title, colours.text)
        for panel, grid in enumerate(self._grids):
            self._paint_labels(painter, panel, grid)
        notes = dict(heatmap.notes)
        if heatmap.values.size > _MOST_DRAWN:
            self._paint_pictures(painter)
        else:
            for spot in np.ndindex(heatmap.values.shape):
                self._paint_cell(painter, spot, notes.get(spot, ""))
        if heatmap.ringed:
            painter.setPen(QPen(QColor(colours.text), 2))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRoundedRect(self.cell(heatmap.ringed), 4, 4)
        self._paint_scale(painter)

    def _paint_labels(self, painter: QPainter, panel: int, grid: QRectF) -> None:
        heatmap, muted = self._map, self._colours.muted
        above = QRectF(grid.left(), grid.top() - ROW - 1, grid.width(), ROW)
        write(painter, above, heatmap.panels[panel], self._colours.text)
        first = self.cell((panel, 0, 0))
        every = ceil(min(text_width(max(heatmap.columns, key=len)) + 6, 40) / first.width())
        for column in range(0, len(heatmap.columns), every):
            middle, wide = self.cell((panel, 0, column)).center().x(), first.width() * every
            box = QRectF(middle - wide / 2, grid.bottom() + 1, wide, ROW)
            write(painter, box, heatmap.columns[column], muted)
        for row in range(0, len(heatmap.rows), ceil(12 / first.height())):
            box = self.cell((panel, row, 0))
            box = QRectF(grid.left() - self._names, box.top(), self._names - 6, box.height())
            write(painter, box, heatmap.rows[row], muted, Align.AlignRight)
        write(
            painter,
            QRectF(grid.left(), grid.bottom() + ROW - 1, grid.width(), ROW),
            heatmap.x_label,
            muted,
        )
        if grid.left() == self._grids[0].left():
            box = QRectF(MARGIN - 3, grid.top() - ROW, ROW, grid.height() + 2 * ROW)
            write_upward(painter, box, heatmap.y_label, muted)

    def _paint_pictures(self, painter: QPainter) -> None:
        """Each panel as an image with a pixel for each cell."""
        colours, (low, high) = self._colours, self._limits or (0.0, 0.0)
        shades = [*(rgb(colours.graded(step / 127)) for step in range(128)), rgb(colours.grid)]
        values = self._map.values
        shares = ((values - low) / (high - low)).clip(0, 1) if high > low else values * 0 + 0.5
        pixels = np.array(shades, np.uint8)[np.nan_to_num(shares * 127, nan=128).astype(int)]
        _, rows, columns = values.shape
        for grid, panel in zip(self._grids, pixels, strict=True):
            picture = QImage(panel.data, columns, rows, 3 * columns, QImage.Format.Format_RGB888)
            painter.drawImage(grid, picture.scaled((grid.size() * 2).toSize()))

    def _paint_cell(self, painter: QPainter, spot: Spot, note: str) -> None:
        value, box, colours = self._map.values[spot], self.cell(spot), self._colours
        fill, text, lettering = colours.grid, note, colours.muted
        if self._limits and np.isfinite(value):
            low, high = self._limits
            fill = colours.graded((value - low) / (high - low) if high > low else 0.5)
            text = f"{value:.1f}" if high - low < 20 else f"{round(value):,}"
            lettering = LIGHT.text if np.dot(rgb(fill), (0.3, 0.59, 0.11)) > 125 else DARK.text
        gap = min(1.0, box.width() / 10, box.height() / 10)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(fill))
        painter.drawRoundedRect(box.adjusted(gap, gap, -gap, -gap), 3 * gap, 3 * gap)
        if box.height() >= 13 and text_width(text) < box.width() - 2:
            write(painter, box, text, lettering)

    def _paint_scale(self, painter: QPainter) -> None:
        if not self._limits:
            return
        top, bottom = self._grids[0].top(), self._grids[-1].bottom()
        bar = QRectF(self.size().width() - SCALE + 6, top + 1, 10, bottom - top - 2)
        shades = QLinearGradient(bar.bottomLeft(), bar.topLeft())
        for index, colour in enumerate(ramp := self._colours.ramp):
            shades.setColorAt(index / (len(ramp) - 1), QColor(colour))
        painter.fillRect(bar, shades)
        low, high = self._limits
        for share in (0, 0.5, 1) if high > low else (0.5,):
            value, y = low + share * (high - low), bottom - 14 - share * (bottom - top - 14)
            box = QRectF(bar.right() + 5, y, SCALE - 21, 14)
            text = number(round(value, 1 if high - low < 20 else 0))
            write(painter, box, text, self._colours.muted, Align.AlignLeft)
