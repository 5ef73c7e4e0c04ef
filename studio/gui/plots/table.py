"""A figure's numbers as CSV."""

import csv
import io
from itertools import repeat

import numpy as np

from studio.gui.plots.figure import Chart, Figure, Heatmap, Line, Rows, Series

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def csv_bytes(figure: Figure) -> bytes:
    rows = figure.table or (
        _chart_rows(figure) if isinstance(figure, Chart) else _heatmap_rows(figure)
    )
    file = io.StringIO()
    csv.writer(file).writerows(map(_cell, row) for row in rows)
    text = file.getvalue()
    return text.encode("ascii" if text.isascii() else "utf-8-sig")  # Excel needs the mark.


def _cell(value: object) -> object:
    if isinstance(value, float):
        return "" if np.isnan(value) else int(value) if value.is_integer() else value
    if isinstance(value, str) and value.lstrip(" ").startswith(_FORMULA_STARTS):
        is_number = value[0] == "-" and value[1:].replace(".", "", 1).isdecimal()
        return value if is_number else f"'{value}"
    return value


def _chart_rows(chart: Chart) -> Rows:
    """A column for each series where they share their x, and otherwise a row for each point."""
    shown = [series for series in chart.series if series.label] or list(chart.series)

    def places(series: Series) -> list[object]:
        names = chart.categories
        return [names[round(x)] for x in series.x] if names else series.x.tolist()

    def spread(series: Series) -> list[float] | None:
        if isinstance(series, Line) and series.spread is not None:
            return series.spread.tolist()
        return None

    if shown and all(np.array_equal(series.x, shown[0].x) for series in shown):
        columns = [[chart.x_label, *places(shown[0])]]
        for series in shown:
            columns.append([series.label or chart.y_label, *series.y.tolist()])
            if deviations := spread(series):
                columns.append([f"{series.label} sd", *deviations])
        return list(zip(*columns, strict=True))
    rows: list[tuple[object, ...]] = [("series", chart.x_label, chart.y_label, "sd")]
    for series in shown:
        sd = spread(series) or repeat("")
        rows += zip(repeat(series.label), places(series), series.y.tolist(), sd, strict=False)
    return rows if any(map(spread, shown)) else [row[:3] for row in rows]


def _heatmap_rows(heatmap: Heatmap) -> Rows:
    rows: list[tuple[object, ...]] = [
        ("panel", heatmap.y_label, heatmap.x_label, heatmap.value_label)
    ]
    for (panel, row, column), value in np.ndenumerate(heatmap.values):
        rows.append(
            (heatmap.panels[panel], heatmap.rows[row], heatmap.columns[column], float(value))
        )
    return rows if len(heatmap.panels) > 1 else [row[1:] for row in rows]
