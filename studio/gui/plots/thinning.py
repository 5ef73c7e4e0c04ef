"""Cuts a chart's series down to what its pixels can show, and finds the ranges that fit them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from studio.gui.plots.figure import Area, Bars, Chart, Dots, Line, Means, Series
from studio.task import Array

type Range = tuple[float, float]


@dataclass(frozen=True, eq=False)
class Trace:
    """What is drawn for one series. All of its numbers are finite."""

    series: Series
    x: Array
    y: Array
    fill: tuple[Array, Array, Array] | None = None
    """The x, bottom and top of a band, an area or bars."""


def traces(chart: Chart, span: Range, columns: int) -> list[Trace]:
    """Series with more points than there are columns keep each column's extremes."""
    found: list[Trace] = []
    for series in chart.series:
        if isinstance(series, Line):
            found.append(_line(series, span, columns))
        elif isinstance(series, Dots):
            known = np.isfinite(series.x) & np.isfinite(series.y)
            found.append(Trace(series, series.x[known], series.y[known]))
        else:
            found.append(_stacked(series, span, columns, found))
    return found


def _buckets(x: Array, span: Range, columns: int) -> tuple[slice, Array | None]:
    """The points in view, and the first of those in each column if they need thinning."""
    if len(x) <= columns:
        return slice(None), None
    first, last = x.searchsorted(span)
    view = slice(max(first - 1, 0), last + 1)
    if len(x := x[view]) <= columns:
        return view, None
    return view, np.unique(x.searchsorted(np.linspace(x[0], x[-1], columns, endpoint=False)))


def _means(values: Array, starts: Array | None) -> Array:
    if starts is None:
        return values
    return np.add.reduceat(values, starts) / np.diff(starts, append=len(values))


def _line(line: Line, span: Range, columns: int) -> Trace:
    known = np.isfinite(line.y)
    kept = slice(None) if known.all() else known
    view, starts = _buckets(line.x[kept], span, columns)
    x, y, fill = line.x[kept][view], line.y[kept][view], None
    if line.spread is not None:
        middle, spread = _means(y, starts), np.nan_to_num(_means(line.spread[kept][view], starts))
        fill = _means(x, starts), middle - spread, middle + spread
    if starts is not None:
        ends = np.append(starts[1:], len(x)) - 1
        low, high = np.minimum.reduceat(y, starts), np.maximum.reduceat(y, starts)
        y = np.where(y[starts] <= y[ends], (low, high), (high, low)).T.ravel()
        x = np.stack([x[starts], x[ends]], axis=1).ravel()
    return Trace(line, x, y, fill)


def _stacked(series: Series, span: Range, columns: int, earlier: Sequence[Trace]) -> Trace:
    x, y = series.x, np.nan_to_num(series.y, posinf=0, neginf=0)
    if isinstance(series, Area):
        view, starts = _buckets(x, span, columns // 2)
        x, y = _means(x[view], starts), _means(y[view], starts)
    below = [t.y for t in earlier if type(t.series) is type(series) and np.array_equal(t.x, x)]
    base = below[-1] if below else np.zeros(len(x))
    return Trace(series, x, base + y, (x, base, base + y))


def x_extent(chart: Chart) -> Range:
    if chart.x_range:
        return chart.x_range
    if chart.categories:
        return -0.5, len(chart.categories) - 0.5
    ends = [rule.value for rule in chart.rules if rule.vertical]
    intervals: list[float] = []
    for series in (series for series in chart.series if len(series.x)):
        margin = series.width * 0.6 if isinstance(series, Bars) else 0.0
        ends += [np.nanmin(series.x) - margin, np.nanmax(series.x) + margin]
        if isinstance(series, Means):
            intervals += _reach(series.x, series.ci95)
    continuous = any(isinstance(series, Line | Area) for series in chart.series)
    return _padded(_with_intervals(ends, intervals), 0.0 if continuous else 0.03)


def y_extent(chart: Chart, drawn: Sequence[Trace], span: Range) -> Range:
    """It holds every point whatever the pixels, so an export shows what the screen does."""
    if chart.y_range:
        return chart.y_range
    if chart.rows:
        return 0.5 - len(chart.rows), 0.5
    ends = [rule.value for rule in chart.rules if not rule.vertical]
    intervals: list[float] = []
    for trace in drawn:
        line = trace.series if isinstance(trace.series, Line) else None
        x, y = (line.x, line.y) if line else (trace.x, trace.y)
        if not (seen := (x >= span[0]) & (x <= span[1]) & np.isfinite(y)).any():
            continue
        ends += [y[seen].min(), y[seen].max()]
        if line and line.spread is not None:
            (ends if line.band == "sd" else intervals).extend(_reach(y[seen], line.spread[seen]))
        elif trace.fill:
            ends += [trace.fill[1][seen].min(), trace.fill[1][seen].max()]
    bottom, top = _padded(_with_intervals(ends, intervals), 0.06)
    return (0.0 if ends and min(ends) == 0 == min([0, *intervals]) else bottom), top


def _reach(middles: Array, spread: Array) -> list[float]:
    spread = np.nan_to_num(spread)
    return [(middles - spread).min(), (middles + spread).max()]


def _with_intervals(ends: list[float], intervals: list[float]) -> list[float]:
    """An interval over two runs can dwarf the data. It gets half their span more each way."""
    if not intervals:
        return ends
    room = (max(ends) - min(ends)) / 2 or np.inf
    return [*ends, *np.clip(intervals, min(ends) - room, max(ends) + room)]


def _padded(ends: Sequence[float], share: float) -> Range:
    low, high = (float(min(ends)), float(max(ends))) if ends else (0.0, 1.0)
    margin = (high - low) * share if high - low > 1e-9 * abs(high) else abs(high) / 10 or 1.0
    return low - margin, high + margin
