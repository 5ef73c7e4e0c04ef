"""The pyqtgraph view that holds one figure, on screen or on its way to a file."""

import pyqtgraph as pg
from PySide6.QtWidgets import QWidget

from studio.gui.plots.chart_item import ChartItem
from studio.gui.plots.figure import Chart, Figure
from studio.gui.plots.heatmap_item import HeatmapItem
from studio.render.colours import Colours


class Canvas(pg.GraphicsView):
    def __init__(self, colours: Colours, parent: QWidget | None = None, quick: bool = True) -> None:
        super().__init__(parent, background=colours.panel)
        self.colours = colours
        self._chart = ChartItem(colours, quick)
        self._heatmap: HeatmapItem | None = None
        self.item: ChartItem | HeatmapItem = self._chart
        self.setCentralItem(self._chart)

    def draw(self, figure: Figure) -> None:
        item: ChartItem | HeatmapItem
        if isinstance(figure, Chart):
            item = self._chart
            item.draw(figure, self.colours)
        else:
            item = self._heatmap = self._heatmap or HeatmapItem(figure, self.colours)
            item.draw(figure, self.colours)
        if item is not self.item:
            self.item = item
            self.setCentralItem(item)
