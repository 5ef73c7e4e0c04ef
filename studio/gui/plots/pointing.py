"""What lies under the pointer on a chart."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF

from studio.gui.plots.figure import Bars, Chart, Dots, Line, Means, Series, Spot, number
from studio.gui.plots.marks import Frame

REACH = 12  # pixels within which a dot is picked
MAX_ENTRIES = 8


@dataclass(frozen=True, eq=False)
class Pick:
    """A place on a chart, with the dot or bar that is there."""

    x: float
    series: Series | None = None
    index: int | None = None
    shift: bool = False
    """Whether that key was down."""


@dataclass(frozen=True, eq=False)
class Readout:
    target: Pick | Spot
    heading: str
    entries: list[tuple[Series | None, str]]
    marker: QPointF | None = None
    """A dot to ring."""
    across: float | None = None
    """Where to draw a vertical line."""


def read_chart(chart: Chart, frame: Frame, point: QPointF) -> Readout | None:
    if chart.blank or not frame.box.adjusted(-2, -2, 2, 2).contains(point):
        return None
    return _nearest_dot(chart, frame, point) or _values_at(chart, frame, point)


def _nearest_dot(chart: Chart, frame: Frame, point: QPointF) -> Readout | None:
    reach, found = float(REACH), None
    for dots in (s for s in chart.series if isinstance(s, Dots) and len(s.x)):
        across, down = frame.across(dots.x), frame.down(dots.y)
        distances = np.nan_to_num(np.hypot(across - point.x(), down - point.y()), nan=np.inf)
        if distances[index := int(distances.argmin())] < reach:
            reach, x = distances[index], float(dots.x[index])
            heading = f"{chart.x_label} {number(x)}"
            text = f"{dots.label or chart.y_label}  {number(dots.y[index])}"
            if chart.rows:
                heading, text = chart.rows[round(-dots.y[index])], heading
            if isinstance(dots, Means):
                known = np.isfinite(ci95 := dots.ci95[index])
                text = f"Mean {number(x)}" + (f" ± {number(ci95)}" if known else "")
            marker = QPointF(across[index], down[index])
            found = Readout(Pick(x, dots, index), heading, [(dots, text)], marker)
    return found


def _values_at(chart: Chart, frame: Frame, point: QPointF) -> Readout | None:
    x = frame.x_at(point.x())
    slack = abs(frame.x_at(point.x() + 4) - x)
    hits: list[tuple[Series, int]] = []
    for series in chart.series:
        if isinstance(series, Dots) or not (series.label or isinstance(series, Bars)):
            continue
        known = np.flatnonzero(np.isfinite(series.y))
        if not len(known):
            continue
        index = int(known[np.abs(series.x[known] - x).argmin()])
        if isinstance(series, Bars):
            within = abs(series.x[index] - x) <= series.width * 0.56 and series.y[index] != 0
        else:
            within = series.x[known[0]] - slack <= x <= series.x[known[-1]] + slack
        if within:
            hits.append((series, index))
    if not hits:
        return None
    x = min((float(series.x[index]) for series, index in hits), key=lambda at: abs(at - x))
    if len(hits) > MAX_ENTRIES:
        hits.sort(key=lambda hit: abs(frame.down(hit[0].y[hit[1]]) - point.y()))
    entries: list[tuple[Series | None, str]] = []
    for series, index in hits[:MAX_ENTRIES]:
        text = f"{series.label or chart.y_label}  {number(series.y[index])}"
        if isinstance(series, Line) and series.spread is not None:
            text += f" ± {number(series.spread[index])}"
        entries.append((series, text))
    heading = chart.categories[round(x)] if chart.categories else f"{chart.x_label} {number(x)}"
    if isinstance(hits[0][0], Bars):
        return Readout(Pick(x, *hits[0]), heading, entries)
    return Readout(Pick(x), heading, entries, across=float(frame.across(x)))
