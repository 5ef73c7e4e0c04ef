"""The mean learning curve of a group. At every x it is the mean of the same runs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from studio.errors import StudioError
from studio.experiments.comparison import Group, Member
from studio.experiments.results import rows_within
from studio.experiments.statistics import half_width
from studio.lab.tables import Columns
from studio.task import Array

MOST_POINTS = 2000


@dataclass(frozen=True, eq=False)
class MeanCurve:
    x: Array
    y: Array
    ci95: Array | None
    """None for one run."""


def read_history(group: Group, member: Member) -> Columns:
    """Without whatever its run has trained since. Empty if it has none, or has gone."""
    try:
        history = member.run.history()
    except StudioError:
        return {}
    rows = member.result and member.result.iterations
    rows = rows or rows_within(history, group.all_settings)
    return {name: column[:rows] for name, column in history.items()}


def trailing_mean(values: Array, window: int) -> Array:
    """The mean of each value and those before it, up to `window` of them."""
    if window <= 1:
        return values
    sums = np.cumsum(values, dtype=float)
    sums[window:] = sums[window:] - sums[:-window]
    return sums / np.minimum(np.arange(1, len(values) + 1), window)


def mean_curve(
    histories: Sequence[Columns], metric: str, axis: str, smoothing: int, *, finished: bool
) -> MeanCurve | None:
    """It ends where the first run does, so that none drops out and bends it.

    The exception is the champion of runs that have `finished`, which stays what it last was.
    """
    runs = [_points(history, metric, axis, smoothing) for history in histories if metric in history]
    if not (runs := [run for run in runs if len(run[0])]):
        return None
    if len(runs) == 1:
        return MeanCurve(*runs[0], None)
    held = metric == "champion"
    ends = [x[-1] for x, _ in runs]
    first, last = max(x[0] for x, _ in runs), max(ends) if held and finished else min(ends)
    if first > last:
        return None
    x = runs[int(np.argmax(ends))][0]
    x = np.unique([first, *x[(x > first) & (x < last)][:: len(x) // MOST_POINTS + 1], last])
    values = np.array(
        [y[at.searchsorted(x, "right") - 1] if held else np.interp(x, at, y) for at, y in runs]
    )
    return MeanCurve(x, values.mean(axis=0), half_width(values.std(axis=0, ddof=1), len(runs)))


def _points(history: Columns, metric: str, axis: str, smoothing: int) -> tuple[Array, Array]:
    x, y = history[axis], history[metric]
    if not (known := np.isfinite(y)).all():
        x, y = x[known], y[known]
    return x, trailing_mean(y, smoothing)
