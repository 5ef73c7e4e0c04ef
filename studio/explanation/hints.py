"""Well-known troubles that a run's history can show, each with a setting to try instead."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from studio.lab.config import Config, make_config, presets
from studio.lab.tables import Columns
from studio.task import SOLVED, STEPS_PER_SECOND, Array

FEWEST_ITERATIONS, FEWEST_EPISODES = 20, 800  # before which a slow start is no trouble
STALLED_GAIN = 15.0  # points that the champion must gain over the later half of a run
LOOK_AHEAD = 2 * STEPS_PER_SECOND  # steps from which a landing has to be seen
TIME_COST = 10.0  # points a second, so 200 for a whole episode of hovering

type Changes = Mapping[str, Any]


@dataclass(frozen=True)
class Hint:
    trouble: str
    """Its key, such as "hovering"."""
    finding: str
    changes: Changes
    """The settings to try."""

    def __str__(self) -> str:
        changes = ", ".join(f"{key} = {value:g}" for key, value in self.changes.items())
        return f"{self.finding} Try {changes}."


@dataclass(frozen=True)
class _Run:
    config: Config
    settings: Mapping[str, Any]
    history: Columns

    def recent(self, key: str) -> float:
        """A column's mean over the last quarter of the run. NaN if it has none."""
        column = self.history.get(key, np.array([np.nan]))
        return float(column[-(len(column) // 4 or 1) :].mean())

    def gained_under(self, points: float, episodes: int) -> bool:
        """Whether the champion did over the later half of a run of at least so many episodes."""
        champion = self.history["champion"]
        if len(champion) < max(FEWEST_ITERATIONS, 2 * self.config.run.validate_every):
            return False
        gain = champion[-1] - champion[len(champion) // 2 - 1]
        return bool(self.history["episodes"][-1] >= episodes and gain < points)

    @property
    def slow(self) -> bool:
        """Whether it is far from solving at its pace. That is enough to blame an odd setting."""
        left = SOLVED - self.history["champion"][-1]
        return self.gained_under(max(left / 2, STALLED_GAIN), FEWEST_EPISODES // 2)

    @cached_property
    def usual(self) -> Mapping[str, Any]:
        """The settings of its trainer's own preset, if it has one."""
        known = self.config.trainer in presets()
        return make_config({"preset": self.config.trainer}).settings() if known else self.settings

    def raised(self, *keys: str) -> Changes:
        """The usual values of those of these settings that it has lower."""
        own, usual = self.settings, self.usual
        return {key: usual[key] for key in keys if key in own and own[key] < usual[key]}


def _diverging(run: _Run) -> Hint | None:
    if not (rate := run.settings.get("learning_rate")):
        return None
    history, finding = run.history, ""
    if {"predicted", "followed"} <= history.keys():
        predicted = history["predicted"][-1]
        if abs(predicted) > 3000 + 10 * np.fmax.reduce(abs(history["followed"])):
            finding = f"Its values diverge: it expects {predicted:.3g} points of one episode."
    if not finding and run.slow:
        best = _best_stretch(history["mean"])
        if rate > run.usual["learning_rate"] and (lost := best - run.recent("mean")) > 150:
            finding = f"Learning has diverged: returns fell {lost:,.0f} points from their best."
        elif rate >= 10 * run.usual["learning_rate"]:
            finding = "It has stopped improving, and its updates are too large to settle."
    if not finding:
        return None
    usual = run.usual["learning_rate"]
    return Hint("diverging", finding, {"learning_rate": usual if usual < rate else rate / 4})


def _best_stretch(values: Array) -> float:
    return max(float(part.mean()) for part in np.array_split(values, 10))


def _short_sighted(run: _Run) -> Hint | None:
    worth = run.settings.get("discount", 1) ** LOOK_AHEAD
    if worth > 0.05 or not run.slow:
        return None
    symptom = "It hovers because it" if _hovers(run) else "It"
    share = f"{worth:.0%}" if worth >= 0.01 else "under 1%"
    finding = f"{symptom} cannot see the landing: a reward 2 s ahead is discounted to {share}."
    return Hint("short_discount", finding, {"discount": 0.995})


def _collapsed(run: _Run) -> Hint | None:
    if not (run.recent("diversity") < 0.04 and run.slow):
        return None
    changes = run.raised("mutation_size", "mutation_floor", "mutation_rate")
    if not (changes := changes or run.raised("population", "pairs")):
        return None
    return Hint("collapsed", "The population has collapsed: its genomes all act alike.", changes)


def _unexplored(run: _Run) -> Hint | None:
    if "epsilon" not in run.history or not run.slow:
        return None
    epsilon, episodes = run.history["epsilon"], run.history["episodes"]
    changes = run.raised("epsilon", "epsilon_decay", "epsilon_floor")
    if not (changes and (ended := epsilon < 0.005)[len(epsilon) // 4]):
        return None
    symptom = "It hovers, and exploration" if _hovers(run) else "Exploration"
    finding = f"{symptom} ended too soon: by episode {episodes[ended.argmax()]:,.0f}."
    return Hint("no_exploration", finding, changes)


def _hovers(run: _Run) -> bool:
    return run.recent("timed_out") > 0.5


def _hovering(run: _Run) -> Hint | None:
    if not (_hovers(run) and run.gained_under(STALLED_GAIN, FEWEST_EPISODES)):
        return None
    finding = (
        f"It hovers: {run.recent('timed_out'):.0%} of its episodes run out of time, which it finds "
        "safer than landing."
    )
    deterrents = {"crash_weight": 1.0, "touchdown_cost": 0.0}
    changes = {key: usual for key, usual in deterrents.items() if run.settings[key] > usual}
    changes |= run.raised("rest_weight", "fuel_weight", "main_engine_weight", "distance_weight")
    cost = min(max(TIME_COST, 2 * run.settings["time_cost"]), 10_000)
    return Hint("hovering", finding, changes or {"time_cost": cost})


_CHECKS: tuple[Callable[[_Run], Hint | None], ...] = (
    *(_diverging, _short_sighted, _collapsed, _unexplored),
    _hovering,  # Last, since the others can cause it.
)


def hint_for(config: Config, history: Columns) -> Hint | None:
    """The likeliest trouble of a run that has not solved the task, if it shows one."""
    if not {"champion", "episodes", "mean"} <= history.keys():
        return None
    if not len(history["champion"]) or history["champion"][-1] >= SOLVED:
        return None
    run = _Run(config, config.settings(), history)
    return next(filter(None, (check(run) for check in _CHECKS)), None)
