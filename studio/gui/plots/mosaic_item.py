"""A Mosaic: thousands of small cells between numbered axes, beside a colour scale."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from studio.gui.plots.figure import Spot, number
from studio.gui.plots.heatmap_item import SCALE, TOP, HeatmapItem
from studio.gui.plots.kinds import Mosaic
from studio.gui.plots.lettering import MARGIN, ROW, Align, write, write_title, write_upward
from studio.gui.plots.pointing import Readout
from studio.task import Array

_SHADES = 64
_NUMBERS = 26  # pixels kept for the y axis's


class MosaicItem(HeatmapItem):
    _map: Mosaic

    def cell(self, spot: Spot) -> QRectF:
        """On whole pixels, so that no viewer shows seams."""
        (_, row, column), (x, y) = spot, self._edges()
        return QRectF(QPointF(x[column], y[row]), QPointF(x[column + 1], y[row + 1]))

    def read(self, point: QPointF) -> Readout | None:
        (x, y), mosaic = self._edges(), self._map
        row, column = (
            int(e.searchsorted(at, "right")) - 1 for e, at in ((y, point.y()), (x, point.x()))
        )
        if not (0 <= row < len(mosaic.rows) and 0 <= column < len(mosaic.columns)):
            return None
        value = mosaic.values[0, row, column]
        text = "Empty" if np.isnan(value) else f"{mosaic.value_label}  {value:.1f}"
        heading = f"{mosaic.columns[column]}, {mosaic.rows[row]}"
        return Readout((0, row, column), heading, [(None, text)])

    def stops(self) -> list[QPointF]:
        """The best cell of each column."""
        best = np.nan_to_num(self._map.values[0], nan=-np.inf).argmax(axis=0).tolist()
        return [self.cell((0, row, column)).center() for column, row in enumerate(best)]

    def _edges(self) -> tuple[Array, Array]:
        (grid,), (_, rows, columns) = self._grids, self._map.values.shape
        x = np.linspace(grid.left(), grid.right(), columns + 1)
        return x.round(), np.linspace(grid.top(), grid.bottom(), rows + 1).round()

    def _arrange(self) -> None:
        left, size = MARGIN + ROW + _NUMBERS, self.size()
        wide, tall = size.width() - left - SCALE - 4, size.height() - TOP - 2 * ROW - 4
        self._grids = [QRectF(left, TOP, max(wide, 1), max(tall, 1))]
        self.update()

    def paint(self, painter: QPainter, *_: object) -> None:
        mosaic, colours = self._map, self._colours
        write_title(painter, self.size().width(), mosaic.title, colours.text)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.fillRect(self._grids[0], QColor(colours.grid))
        self._paint_cells(painter)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        self._paint_axes(painter)
        self._paint_scale(painter)
        if mosaic.ringed:
            painter.setBrush(Qt.BrushStyle.NoBrush)
            for colour, width in (colours.panel, 4), (colours.text, 2):
                painter.setPen(QPen(QColor(colour), width))
                painter.drawRoundedRect(self.cell(mosaic.ringed).adjusted(-2, -2, 2, 2), 3, 3)

    def _paint_cells(self, painter: QPainter) -> None:
        """One call for each shade, where one for each cell would stall the window."""
        if not self._limits:
            return
        (low, high), (x, y), (values,) = self._limits, self._edges(), self._map.values
        rows, columns = np.nonzero(np.isfinite(values))
        boxes = np.stack([x[columns], y[rows], np.diff(x)[columns], np.diff(y)[rows]], axis=1)
        shades = (((values[rows, columns] - low) / (high - low or 1)).clip(0, 1) * _SHADES).round()
        painter.setPen(Qt.PenStyle.NoPen)
        batch = pg.Qt.internals.PrimitiveArray(QRectF, 4)
        for shade in np.unique(shades).tolist():
            batch.resize(len(own := boxes[shades == shade]))
            batch.ndarray()[:] = own
            painter.setBrush(QColor(self._colours.graded(shade / _SHADES)))
            painter.drawRects(*batch.drawargs())

    def _paint_axes(self, painter: QPainter) -> None:
        mosaic, muted, (grid,) = self._map, self._colours.muted, self._grids
        for value, share in _ticks(*mosaic.x_range, grid.width() / 45):
            box = QRectF(grid.left() + share * grid.width() - 25, grid.bottom() + 1, 50, ROW)
            write(painter, box, number(value), muted)
        for value, share in _ticks(*mosaic.y_range, grid.height() / 20):
            middle = grid.top() + share * grid.height()
            box = QRectF(grid.left() - _NUMBERS - 6, middle - ROW / 2, _NUMBERS, ROW)
            write(painter, box, number(value), muted, Align.AlignRight)
        below = QRectF(grid.left(), grid.bottom() + ROW - 1, grid.width(), ROW)
        write(painter, below, mosaic.x_label, muted)
        beside = QRectF(MARGIN - 3, grid.top() - ROW / 2, ROW, grid.height() + ROW)
        write_upward(painter, beside, mosaic.y_label, muted)


def _ticks(first: float, last: float, most: float) -> list[tuple[float, float]]:
    """Round numbers between the two, each with its share of the way."""
    low, high = sorted((first, last))
    least = (high - low) / max(most, 2)
    power = 10 ** np.floor(np.log10(least))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least)
    values = step * np.arange(np.ceil(low / step), np.floor(high / step) + 1)
    return [(value, (value - first) / (last - first)) for value in values.tolist()]
