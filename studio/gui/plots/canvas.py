"""The pyqtgraph view that holds one figure, on screen or on its way to a file."""

from typing import Any

import pyqtgraph as pg
from PySide6.QtWidgets import QWidget

from studio.gui.plots.chart_item import ChartItem
from studio.gui.plots.figure import Chart, Figure
from studio.gui.plots.heatmap_item import HeatmapItem
from studio.gui.plots.kinds import MapChart, Mosaic, StripChart
from studio.gui.plots.map_item import MapItem
from studio.gui.plots.mosaic_item import MosaicItem
from studio.gui.plots.strip_item import StripItem
from studio.render.colours import Colours

type Item = ChartItem | HeatmapItem | MapItem | StripItem


class Canvas(pg.GraphicsView):
    def __init__(self, colours: Colours, parent: QWidget | None = None, quick: bool = True) -> None:
        super().__init__(parent, background=colours.panel)
        self.colours = colours
        self._quick = quick
        self.item: Item = ChartItem(colours, quick)
        self._items: dict[type, Any] = {Chart: self.item}
        self.setCentralItem(self.item)

    def draw(self, figure: Figure) -> None:
        if (kind := type(figure)) not in self._items:
            self._items[kind] = self._item_for(figure)
        item = self._items[kind]
        item.draw(figure, self.colours)
        if item is not self.item:
            self.item = item
            self.setCentralItem(item)

    def _item_for(self, figure: Figure) -> Item:
        match figure:
            case StripChart():
                return StripItem(figure, self.colours, self._quick)
            case MapChart():
                return MapItem(figure, self.colours, self._quick)
            case Mosaic():
                return MosaicItem(figure, self.colours)
            case Chart():
                return ChartItem(self.colours, self._quick)
        return HeatmapItem(figure, self.colours)
