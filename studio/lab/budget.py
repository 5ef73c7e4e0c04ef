"""When a run ends, and what a new budget means for one that has begun."""

from collections.abc import Mapping
from itertools import groupby
from typing import Any

import numpy as np

from studio.errors import InputError
from studio.lab.progress import Progress
from studio.lab.tables import Columns
from studio.options import Options, keyed, option
from studio.typed import is_off

type Settings = Mapping[str, Any]

COUNTS = {"iterations": "iteration", "episodes": "episodes", "steps": "steps"}
"""The budgets that count something, each with its field of `Progress` and column of the history."""
BUDGET_KEYS = (*COUNTS, "max_seconds")
_EARLY_ENDINGS = {"target": "until", "patience": "patience"}


class Stop(Options):
    """When a run ends: at the first of these that it reaches."""

    iterations: int | None = option(
        None, "Iterations", "Stop after this many generations or blocks.", main=True, ge=1, le=10**9
    )
    episodes: int | None = option(
        None, "Episodes", "Stop after this many training episodes.", main=True, ge=1, le=10**12
    )
    steps: int | None = option(
        None, "Steps", "Stop after this many environment steps.", ge=1, le=10**15
    )
    max_seconds: float | None = option(
        None, "Time limit", "Stop after training for this many seconds.", gt=0, le=10**7
    )
    until: float | None = option(
        None,
        "Until score",
        "Stop early, once the champion's validation mean under Gymnasium's reward clears this by a "
        "safe margin.",
        ge=-10_000,
        le=400,
    )
    patience: int | None = option(
        None,
        "Patience",
        "Stop early, after this many validations in a row with no better champion.",
        ge=1,
        le=10**9,
    )

    def spent(self, progress: Progress, seconds: float = 0.0) -> float:
        """The share of the budget, from 0 to 1. `seconds` are those of this sitting."""
        shares = [used / limit for used, limit in self._counts(progress).values()]
        return min(1.0, max([*shares, seconds / self.max_seconds if self.max_seconds else 0.0]))

    def reached(self, progress: Progress) -> dict[str, int]:
        """The counts that have come to their limits."""
        return {key: used for key, (used, limit) in self._counts(progress).items() if used >= limit}

    def overrun(self, progress: Progress, history: Columns) -> tuple[str, int] | None:
        """A limit that would have ended the run before its latest iteration, and the count."""
        before = {field: column[-2] for field, column in history.items() if len(column) > 1}
        before["iteration"] = progress.iteration - 1
        for key, (used, limit) in self._counts(progress).items():
            if before.get(COUNTS[key], 0) >= limit:
                return key, used
        if self.patience and {"champion", "challenger"} <= history.keys():
            validated = history["champion"][:-1][np.isfinite(history["challenger"][:-1])]
            waited = max((len([*same]) - 1 for _, same in groupby(validated)), default=0)
            if waited >= self.patience:
                return "patience", waited
        return None

    def repeating(self, progress: Progress) -> Stop:
        """What would end a new run where this one ended. A time limit would not."""
        if progress.ended and self.max_seconds:
            return Stop(iterations=progress.iteration, until=self.until, patience=self.patience)
        return self

    def further(self, progress: Progress, before: Stop) -> Stop:
        """To train as long again: limits that have been reached are doubled or dropped."""
        changes: dict[str, Any] = {key: 2 * used for key, used in self.reached(progress).items()}
        if (key := _EARLY_ENDINGS.get(progress.ended or "")) and (
            getattr(self, key) == getattr(before, key)
        ):
            changes[key] = None
        return self.model_copy(update=changes)

    def resumed(self, progress: Progress, asked: Settings, preset: Settings) -> Stop:
        """The limits to go on with, given the stop options that the user has now `asked` for."""
        kept, usual = self.model_dump(), {key: preset.get(key) for key in BUDGET_KEYS}
        if progress.ended == "time":  # That limit was for one sitting.
            kept["max_seconds"] = None
        if asked and (key := _EARLY_ENDINGS.get(progress.ended or "")):
            kept[key] = None  # It would end the run again at once.
        if not is_off(asked.get("max_seconds")):
            presets_own = (key for key in COUNTS if kept[key] == usual[key])
            kept |= dict.fromkeys([*presets_own, *self.reached(progress)])
        settings = overlay(kept, asked)
        return Stop.parse(settings if has_budget(settings) else settings | usual)

    def refuse_overrun(self, progress: Progress, history: Columns) -> None:
        if overrun := self.overrun(progress, history):
            key, used = overrun
            raise InputError(
                f"Option {key} cannot be {getattr(self, key):,}: this run is past that, at "
                f"{used:,}. Give it more, or train a new run.",
                key=key,
            )

    def _counts(self, progress: Progress) -> dict[str, tuple[int, int]]:
        limits = {key: getattr(self, key) for key in COUNTS}
        return {k: (getattr(progress, COUNTS[k]), limit) for k, limit in limits.items() if limit}


def has_budget(settings: Settings) -> bool:
    return not all(is_off(settings.get(key)) for key in BUDGET_KEYS)


def without_budget(settings: Settings) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if key not in BUDGET_KEYS}


def overlay(*layers: Settings) -> dict[str, Any]:
    """Later settings win. A count replaces any earlier budget, and a time limit joins it.

    None, a blank and "none" are settings too: they switch an option off.
    """
    values: dict[str, Any] = {}
    for layer in map(keyed, layers):
        if not all(is_off(layer.get(key)) for key in COUNTS):
            values = without_budget(values)
        values |= layer
    return values


def over_preset(preset: Settings, settings: Settings) -> dict[str, Any]:
    """Any budget of the user's replaces the preset's."""
    return {**(without_budget(preset) if has_budget(settings) else preset), **settings}
