"""An experiment as heatmaps: its first axis across, its second down, and a panel for the rest."""

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from statistics import fmean
from typing import Any

import numpy as np

from studio.experiments.comparison import Comparison
from studio.experiments.design import VARIANT, Design, Variant
from studio.experiments.experiment import Cell, Experiment
from studio.experiments.labels import brief, shown
from studio.experiments.results import METRICS
from studio.experiments.tables import Rows
from studio.gui.figures.record import with_world
from studio.gui.plots.figure import Heatmap, Spot


@dataclass(frozen=True, eq=False)
class Grid:
    heatmap: Heatmap
    cells: Mapping[Spot, Sequence[Cell]]


def empty_grid(design: Design, metric: str) -> Heatmap:
    """What an experiment will fill."""
    return _heatmap(METRICS[metric], metric, _axes(design, design.variants))


def experiment_grid(
    experiment: Experiment, comparison: Comparison, metric: str, training: Collection[Cell] = ()
) -> Grid:
    """Each spot is the mean of its finished seeds. The winner's is ringed."""
    design, by_seed = experiment.design, _by_seed(experiment.design)
    axes = _axes(design, experiment.variants)
    own: dict[Variant, list[Cell]] = {variant: [] for variant in experiment.variants}
    for cell in experiment.cells:
        own[cell.variant].append(cell)
    held = [own[experiment.variants[place]] for place in design.places]
    if by_seed:
        held = [
            cells[n : n + 1] for cells in held for n in range(len(experiment.variants[0].seeds))
        ]
    order = np.arange(len(held)).reshape(len(axes[0][1]), len(axes[1][1]), -1).transpose(2, 1, 0)
    cells: dict[Spot, Sequence[Cell]] = {}
    values, notes, ringed = np.full(order.shape, np.nan), [], None
    winner = comparison.winner and comparison.winner.run.folder.name
    for (panel, row, column), index in np.ndenumerate(order):
        cells[spot := (panel, row, column)] = here = held[index]
        ended = [cell.result for cell in here if cell.result]
        if scores := [result.metrics[metric] for result in ended if result.metrics]:
            values[spot] = fmean(scores)
        elif any(cell in training for cell in here):
            notes.append((spot, "…"))
        elif ended:
            notes.append((spot, "failed"))
        if any(cell.name == winner for cell in here):
            ringed = spot
    counts = {sum(c.result is not None and not c.result.error for c in here) for here in held} - {0}
    title = METRICS[metric]
    if max(counts, default=0) > 1:
        title += f", mean of {'up to ' * (len(counts) > 1)}{max(counts):,} seeds"
    extras = {"notes": notes, "ringed": ringed, "table": _cell_table(experiment)}
    return Grid(
        _heatmap(with_world(title, comparison.world), metric, axes, values, **extras), cells
    )


def _by_seed(design: Design) -> bool:
    """Whether seeds lie side by side, as they do where they are an axis or nothing else is."""
    return "seed" in design.axes or not design.dimensions


def _axes(design: Design, variants: Sequence[Variant]) -> list[tuple[str, list[str]]]:
    """At least two, by name and values."""
    axes = [
        (key, [brief(key, v or "others" if key == VARIANT else v) for v in values])
        for key, values in design.dimensions.items()
    ]
    if _by_seed(design):
        axes.append(("seed", [*map(str, variants[0].seeds)]))
    axes = [(key.replace("_", " "), values) for key, values in axes]
    return axes if len(axes) > 1 else [*axes, ("", [""])]


def _heatmap(
    title: str, metric: str, axes: list[tuple[str, list[str]]], values: Any = None, **extras: Any
) -> Heatmap:
    (x_label, columns), (y_label, rows), *rest = axes
    named = ([f"{key} = {value}" for value in values] for key, values in rest)
    panels = [", ".join(names) for names in product(*named)]
    if values is None:
        values = np.full((len(panels), len(rows), len(columns)), np.nan)
    return Heatmap(
        title, x_label, y_label, columns, rows, values, panels=panels, value_label=metric, **extras
    )


def _cell_table(experiment: Experiment) -> Rows:
    """A row for each cell: its settings, seed, folder and every metric."""
    keys, home = list(experiment.design.dimensions), str(experiment.folder.absolute())
    rows: list[list[object]] = [[*keys, "seed", "run", *METRICS, "world", "error"]]
    for cell in experiment.cells:
        variant, result = cell.variant, cell.result
        metrics = result.metrics if result else {}
        rows.append(
            [
                *(variant.name if k == VARIANT else shown(variant.settings.get(k)) for k in keys),
                cell.seed,
                f"{home}{os.sep}{cell.name}",
                *(metrics.get(metric, "") for metric in METRICS),
                variant.config.task.world_label or "standard",
                result.error or "" if result else "",
            ]
        )
    return rows
