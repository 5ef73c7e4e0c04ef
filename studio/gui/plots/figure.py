"""What a figure shows, as plain data with no Qt in it. All of its text is shown as typed."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal

import numpy as np

from studio.experiments.tables import Rows
from studio.render.colours import Colours
from studio.task import SOLVED, Array

type Ink = str | int
"""The name of a colour token, such as "accent" or "landed", or an index into the series."""


def ink(colours: Colours, name: Ink) -> str:
    return colours.run(name) if isinstance(name, int) else getattr(colours, name)


@dataclass(frozen=True, eq=False)
class Series:
    """Points with a NaN are left out. Without a label, it stays out of the legend and the CSV."""

    label: str
    x: Array
    y: Array
    colour: Ink = "accent"

    @property
    def legend(self) -> str:
        return self.label


@dataclass(frozen=True, eq=False)
class Line(Series):
    """A long one needs a rising `x`."""

    _: KW_ONLY
    width: float = 1.6
    """At 0, only its band is drawn."""
    faint: bool = False
    """For raw values behind a smoother line."""
    dashed: bool = False
    spread: Array | None = None
    """Drawn as a band on either side."""
    band: Literal["sd", "ci95"] = "sd"
    """What the spread is. The title tells of a 95% interval, which every line then has."""

    @property
    def legend(self) -> str:
        return self.label if self.spread is None or self.band != "sd" else f"{self.label} ± sd"


@dataclass(frozen=True, eq=False)
class Area(Series):
    """Each is stacked on the areas before it, which have the same `x`."""


@dataclass(frozen=True, eq=False)
class Bars(Series):
    """Centred on `x`. Each is stacked on the bars before it that have the same `x`."""

    _: KW_ONLY
    width: float = 0.7


@dataclass(frozen=True, eq=False)
class Dots(Series):
    _: KW_ONLY
    size: float = 6.0


@dataclass(frozen=True, eq=False)
class Means(Dots):
    """For a chart of rows: each is an upright stroke, with a bar across its interval."""

    _: KW_ONLY
    ci95: Array


@dataclass(frozen=True)
class Rule:
    """A dashed line across the chart, which always stays in view."""

    value: float
    label: str = ""
    vertical: bool = False


SOLVED_RULE = Rule(SOLVED, f"solved, {SOLVED:g}")


@dataclass(frozen=True, eq=False)
class Chart:
    title: str
    x_label: str = ""
    y_label: str = ""
    series: Sequence[Series] = ()
    _: KW_ONLY
    rules: Sequence[Rule] = ()
    x_range: tuple[float, float] | None = None
    y_range: tuple[float, float] | None = None
    categories: Sequence[str] = ()
    """Names for x = 0, 1, 2 and so on, in place of numbers."""
    rows: Sequence[str] = ()
    """Names for y = 0, -1, -2 and so on."""
    empty: str = ""
    """What to say while there is nothing to draw."""
    table: Rows | None = None
    """A header and rows for the CSV, in place of the series."""

    @property
    def blank(self) -> bool:
        return not any(len(series.x) for series in self.series)


type Spot = tuple[int, int, int]
"""A heatmap's panel, row and column."""


@dataclass(frozen=True, eq=False)
class Heatmap:
    """Panels of cells on one colour scale. Row 0 is at the top."""

    title: str
    x_label: str
    y_label: str
    columns: Sequence[str]
    rows: Sequence[str]
    values: Array
    """(panels, rows, columns), with NaN for no value."""
    _: KW_ONLY
    panels: Sequence[str] = ("",)
    value_label: str = "Score"
    limits: tuple[float, float] | None = None
    """The ends of the colour scale. By default, the lowest and highest value."""
    notes: Sequence[tuple[Spot, str]] = ()
    """A word for cells with no value, such as "failed"."""
    ringed: Spot | None = None
    table: Rows | None = None
    """A header and rows for the CSV, in place of the cells."""
    blank = False


type Figure = Chart | Heatmap


def histogram(
    groups: Sequence[tuple[str, Array, Ink]],
    bins: int = 30,
    span: tuple[float, float] | None = None,
) -> list[Bars]:
    """Stacked bars on shared bins, for each (label, values, colour) that has any values."""
    edges = np.histogram_bin_edges(np.concatenate([group[1] for group in groups]), bins, span)
    middles, width = (edges[:-1] + edges[1:]) / 2, 0.9 * float(edges[1] - edges[0])
    return [
        Bars(label, middles, np.histogram(values, edges)[0], colour, width=width)
        for label, values, colour in groups
        if len(values)
    ]


def number(value: float) -> str:
    """Short enough for a tick or a read-out: 0.025, 281.4, 12,000, 1.5M."""
    for size, letter in (1e12, "T"), (1e9, "G"), (1e6, "M"):
        if abs(value) >= size:
            return f"{value / size:.5g}{letter}"
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value + 0.0:.4g}"
