"""Several runs on shared axes, and the settings that set them apart."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from studio.gui.figures.curves import AXES, SCORES, SHARES, column_title, own_columns
from studio.gui.figures.record import Record, shown, trailing_mean, with_world
from studio.gui.plots.figure import SOLVED_RULE, Chart, Line
from studio.render.colours import DARK
from studio.task import Array


@dataclass(frozen=True, eq=False)
class Group:
    """Runs that are drawn as one line."""

    records: Sequence[Record]
    colour: int

    @property
    def label(self) -> str:
        first, count = self.records[0], len(self.records)
        name = with_world(first.name, first.config.task.world_label)
        return name if count == 1 else f"{name} and {count - 1} more, mean"


def grouped(
    records: Sequence[Record], fold: bool, colours: Mapping[Path, int] | None = None
) -> list[Group]:
    """With `fold`, runs that differ only by seed go together, in the colour of the first."""
    groups: dict[object, list[Record]] = {}
    for record in records:
        kind = str(sorted((record.settings() | {"seed": 0}).items())) if fold else record
        groups.setdefault(kind, []).append(record)
    return [
        Group(members, colours[members[0].run.folder] if colours else index)
        for index, members in enumerate(groups.values())
    ]


def metrics(records: Sequence[Record]) -> list[str]:
    """The columns of history worth overlaying."""
    own = (key for record in records for key in own_columns(record))
    return list(dict.fromkeys([*SCORES, *SHARES, *own]))


def overlay(groups: Sequence[Group], metric: str, axis: str, smoothing: int = 1) -> Chart:
    lines = []
    for group in groups:
        found = [_points(r, metric, axis, smoothing) for r in group.records if metric in r.history]
        if found := [points for points in found if len(points[0])]:
            x, y, spread = _folded(found) if len(found) > 1 else (*found[0], None)
            dashed = group.colour // len(DARK.series) % 2 == 1  # once the colours have run out
            lines.append(Line(group.label, x, y, group.colour, spread=spread, dashed=dashed))
    title = column_title(metric)
    return Chart(
        f"{title}, mean of {smoothing}" if smoothing > 1 else title,
        AXES[axis],
        "Total reward" if metric in SCORES else title,
        lines,
        rules=[SOLVED_RULE] if metric in SCORES else [],
        empty="These runs have nothing to show here yet.",
    )


def _points(record: Record, metric: str, axis: str, smoothing: int) -> tuple[Array, Array]:
    x, y = record.history[axis], record.history[metric]
    if not (known := np.isfinite(y)).all():
        x, y = x[known], y[known]
    return x, trailing_mean(y, smoothing)


def _folded(runs: Sequence[tuple[Array, Array]]) -> tuple[Array, Array, Array]:
    """At each x of the longest run: the mean and deviation of the runs that got that far."""
    x = max((x for x, _ in runs), key=lambda x: x[-1])
    values = np.array([np.interp(x, *run, right=np.nan) for run in runs])
    mean, count = np.nanmean(values, axis=0), np.isfinite(values).sum(axis=0)
    return x, mean, np.sqrt(np.nansum((values - mean) ** 2, axis=0) / np.maximum(count - 1, 1))


def differences(records: Sequence[Record]) -> dict[str, list[str]]:
    """Each setting that is not the same for all, with every run's value. Shared ones first."""
    settings = [record.settings() for record in records]
    keys = dict.fromkeys(key for each in settings for key in each)
    table = {key: [shown(each.get(key)) for each in settings] for key in keys}
    order = sorted(table, key=lambda key: not all(key in each for each in settings))
    return {key: table[key] for key in order if len(set(table[key])) > 1}
