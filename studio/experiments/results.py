"""What one finished run contributes to an experiment."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from studio.errors import InputError
from studio.lab.budget import COUNTS, Settings
from studio.lab.run import Run
from studio.lab.tables import Columns
from studio.task import SOLVED

METRICS = {
    "last100": "Mean of the last 100 training episodes",
    "gain": "Gain of the last 100 training episodes over the first 100",
    "score": "Gymnasium score",
    "validation": "Champion's validation score",
}
COSTS = ("steps", "episodes", "seconds")
_BUDGET_COLUMNS = COUNTS | {"max_seconds": "seconds"}


@dataclass(frozen=True)
class Result:
    """Kept apart from the run, so that training that further leaves the figures alone."""

    metrics: Mapping[str, float]
    """By the keys of METRICS. Empty for a run that failed."""
    error: str | None = None
    iterations: int | None = None
    """How many rows of the run's history it covers."""
    to_solve: Mapping[str, float] | None = None
    """The COSTS until a champion first validated as solved, if one did."""


def measure(run: Run, score: float) -> Result:
    """Of the run as it stands, given its champion's test."""
    history, validation = run.history(), run.progress().validation
    if not history or validation is None:
        raise InputError(f"Cannot compare {run.folder}: it has no history.")
    if log := run.episode_log():
        returns = log["return"]
    else:  # Evolution logs no episodes, so each generation's mean stands for its own.
        counts = np.diff(history["episodes"], prepend=0).clip(max=100).astype(int)
        returns = np.repeat(history["mean"], counts)
    first100, last100 = float(returns[:100].mean()), float(returns[-100:].mean())
    metrics = dict(zip(METRICS, (last100, last100 - first100, score, validation), strict=True))
    return Result(metrics, None, len(history["iteration"]), cost_to_solve(history))


def cost_to_solve(history: Columns) -> dict[str, float] | None:
    if not history or not (solved := history["champion"] >= SOLVED).any():
        return None
    return {cost: float(history[cost][solved.argmax()]) for cost in COSTS}


def rows_within(history: Columns, budget: Settings) -> int:
    """How many of these rows a run with this budget would have made."""
    rows = len(history.get("iteration", ()))
    for key, column in _BUDGET_COLUMNS.items():
        if rows and (limit := budget.get(key)):
            rows = min(rows, int(history[column].searchsorted(limit)) + 1)
    return rows
