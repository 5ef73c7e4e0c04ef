"""Two charts with a layout of their own, as plain data with no Qt in it."""

from collections.abc import Sequence
from dataclasses import dataclass

from studio.gui.plots.figure import Bars, Chart, Heatmap
from studio.task import Array


@dataclass(frozen=True)
class Strip:
    title: str
    lines: int
    """How many of the chart's series it holds."""
    places: int
    """Decimal places of its figures."""
    least: tuple[float, float]
    """What its scale covers at least, so that a steady value looks steady."""
    window: int = 1
    """Points to average in its lines. The figures beside them stay exact."""


@dataclass(frozen=True, eq=False, kw_only=True)
class StripChart(Chart):
    """Lines in strips that share their x, under a caption, and beside them bars that add up."""

    strips: Sequence[Strip]
    caption: str
    cursor: int
    """The point whose values are written beside the strips."""
    totals_title: str
    totals: Sequence[tuple[str, float]]


@dataclass(frozen=True, eq=False, kw_only=True)
class MapChart(Chart):
    """Series over a grid of coloured cells, whose first row is the lowest."""

    cells: Array
    """Indices into `kinds`, or without those, numbers on a colour scale."""
    faded: Array
    extent: tuple[tuple[float, float], tuple[float, float]]
    kinds: Sequence[Bars] = ()
    limits: tuple[float, float] = (0, 1)
    cell_label: str = ""


@dataclass(frozen=True, eq=False, kw_only=True)
class Mosaic(Heatmap):
    """One panel of small cells between numbered axes. The rows' and columns' names are tips."""

    x_range: tuple[float, float]
    """Left, then right."""
    y_range: tuple[float, float]
    """Top, then bottom."""
