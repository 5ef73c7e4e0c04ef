"""A figure's numbers as CSV."""

from itertools import repeat

import numpy as np

from studio.experiments.tables import Rows, as_csv
from studio.gui.plots.figure import Chart, Figure, Heatmap, Line, Series


def csv_bytes(figure: Figure) -> bytes:
    return as_csv(
        figure.table
        or (_chart_rows(figure) if isinstance(figure, Chart) else _heatmap_rows(figure))
    )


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

    band = next((s.band for s in shown if isinstance(s, Line) and s.spread is not None), "")
    if shown and all(np.array_equal(series.x, shown[0].x) for series in shown):
        columns = [[chart.x_label, *places(shown[0])]]
        for series in shown:
            columns.append([series.label or chart.y_label, *series.y.tolist()])
            if deviations := spread(series):
                columns.append([f"{series.label} {band}", *deviations])
        return list(zip(*columns, strict=True))
    rows: list[tuple[object, ...]] = [("series", chart.x_label, chart.y_label, band)]
    for series in shown:
        sd = spread(series) or repeat("")
        rows += zip(repeat(series.label), places(series), series.y.tolist(), sd, strict=False)
    return rows if band else [row[:3] for row in rows]


def _heatmap_rows(heatmap: Heatmap) -> Rows:
    rows: list[tuple[object, ...]] = [
        ("panel", heatmap.y_label, heatmap.x_label, heatmap.value_label)
    ]
    for (panel, row, column), value in np.ndenumerate(heatmap.values):
        rows.append(
            (heatmap.panels[panel], heatmap.rows[row], heatmap.columns[column], float(value))
        )
    return rows if len(heatmap.panels) > 1 else [row[1:] for row in rows]
