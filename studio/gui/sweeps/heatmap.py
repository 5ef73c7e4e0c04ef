"""A sweep as heatmaps: its first axis across, its second down, and a panel for each of the rest."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from studio.gui.figures.record import shown, with_world
from studio.gui.plots.figure import Heatmap, Rows, Spot
from studio.lab.sweep import METRICS, Grid, Result, Sweep
from studio.task import Array, Task


def _axes(grid: Grid) -> list[tuple[str, list[str]]]:
    """At least two, by name and values. With none to sweep, the seeds lie side by side."""
    axes = [
        (key.replace("_", " "), [shown(value) for value in values])
        for key, values in grid.axes.items()
    ]
    first = int(grid.base.get("seed") or 0)
    axes = axes or [("seed", [str(first + index) for index in range(grid.seeds)])]
    return axes if len(axes) > 1 else [*axes, ("", [""])]


def cells_at(grid: Grid) -> Array:
    """(panels, rows, columns, seeds): the index of each cell of the sweep."""
    sizes = [len(values) for _, values in _axes(grid)]
    seeds = grid.seeds if grid.axes else 1
    indices = np.arange(np.prod(sizes) * seeds).reshape(sizes[0], sizes[1], -1, seeds)
    return indices.transpose(2, 1, 0, 3)


def sweep_heatmap(
    grid: Grid,
    results: Sequence[Result | None],
    metric: str,
    training: Sequence[int] = (),
    table: Rows | None = None,
) -> Heatmap:
    """Each spot is the mean of its finished seeds. The best by validation is ringed."""
    (x_label, columns), (y_label, rows), *rest = _axes(grid)
    named = ([f"{key} = {value}" for value in values] for key, values in rest)
    indices, winner = cells_at(grid), winner_of(results)
    values = np.full(indices.shape[:3], np.nan)
    notes: list[tuple[Spot, str]] = []
    ringed = None
    for panel, row, column in np.ndindex(values.shape):
        cells = indices[spot := (panel, row, column)].tolist()
        ended = [result for cell in cells if results and (result := results[cell])]
        if scores := [result.metrics[metric] for result in ended if result.metrics]:
            values[spot] = np.mean(scores)
        elif set(cells) & set(training):
            notes.append((spot, "…"))
        elif ended:
            notes.append((spot, "failed"))
        if winner in cells:
            ringed = spot
    title = METRICS[metric] + (f", mean of {grid.seeds} seeds" if indices.shape[3] > 1 else "")
    return Heatmap(
        with_world(title, _world(grid)),
        x_label,
        y_label,
        columns,
        rows,
        values,
        panels=[", ".join(names) for names in product(*named)],
        value_label=metric,
        notes=notes,
        ringed=ringed,
        table=table,
    )


def winner_of(results: Sequence[Result | None]) -> int | None:
    scores = {i: r.metrics["validation"] for i, r in enumerate(results) if r and r.metrics}
    return max(scores, key=scores.__getitem__, default=None)


def _world(grid: Grid) -> str:
    if grid.axes.keys() & (Task.model_fields.keys() - {"actions"}):
        return "each in its own world"
    return Task.parse({k: v for k, v in grid.base.items() if k in Task.model_fields}).world_label


def cell_table(sweep: Sweep, results: Sequence[Result | None]) -> Rows:
    """A row for each cell: its settings, seed, folder and every metric."""
    keys = [key for key in sweep.grid.axes if key != "seed"]
    rows: list[list[object]] = [[*keys, "seed", "run", *METRICS, "world", "error"]]
    for cell, result in zip(sweep.cells, results, strict=True):
        metrics = result.metrics if result else {}
        rows.append(
            [
                *(shown(cell.point[key]) for key in keys),
                cell.config.run.seed,
                str(cell.run.folder.absolute()),
                *(metrics.get(metric, "") for metric in METRICS),
                cell.config.task.world_label or "standard",
                result.error or "" if result else "",
            ]
        )
    return rows
