"""Runs grouped by their settings: a summary of each group, and a verdict on each pair.

Validation orders the groups and picks the winner. Every figure that is reported is the test's.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from math import inf, isnan, nan
from statistics import fmean, median
from typing import Any

import numpy as np

from studio.experiments import statistics
from studio.experiments.labels import budget_text, counted, differences, distinct, label
from studio.experiments.results import Result
from studio.lab.budget import Settings
from studio.lab.config import Config
from studio.lab.run import Run
from studio.task import SOLVED

ALL_PAIRS = 100
"""With more groups than this, only the winner is compared with each of the others."""


@dataclass(frozen=True, eq=False)
class Member:
    """One run of a group."""

    run: Run
    seed: int
    result: Result | None
    """None while it is unfinished."""
    deleted: bool = False

    @property
    def scored(self) -> bool:
        return bool(self.result and self.result.metrics)

    def metric(self, key: str) -> float:
        return self.result.metrics.get(key, nan) if self.result else nan


@dataclass(frozen=True, eq=False)
class Group:
    """Runs that differ only by seed."""

    config: Config
    all_settings: Settings
    members: Sequence[Member]
    name: str = ""
    """The one that the user gave it, if any."""
    label: str = ""
    settings: Settings | None = None
    """Those that differ from the other groups'."""

    @cached_property
    def scored(self) -> list[Member]:
        return [member for member in self.members if member.scored]

    @cached_property
    def scores(self) -> list[float]:
        return [member.metric("score") for member in self.scored]

    @cached_property
    def validation(self) -> float:
        return fmean([m.metric("validation") for m in self.scored]) if self.scored else -inf

    @cached_property
    def mean(self) -> float | None:
        return fmean(self.scores) if self.scores else None

    @cached_property
    def deviation(self) -> float:
        return float(np.std(self.scores, ddof=1)) if len(self.scores) > 1 else nan

    @cached_property
    def ci95(self) -> float | None:
        count = len(self.scores)
        return float(statistics.half_width(self.deviation, count)) if count > 1 else None

    @property
    def median(self) -> float | None:
        return median(self.scores) if self.scores else None

    @property
    def iqm(self) -> float | None:
        return statistics.interquartile_mean(self.scores) if self.scores else None

    @property
    def solved(self) -> int:
        return sum(score >= SOLVED for score in self.scores)

    @property
    def failed(self) -> int:
        return sum(bool(member.result and member.result.error) for member in self.members)

    def to_solve(self, cost: str) -> float | None:
        """The median over runs, of which those that failed or never solved count as endless."""
        ended = [member.result for member in self.members if member.result]
        costs = [result.to_solve[cost] if result.to_solve else inf for result in ended]
        return median(costs) if costs else None

    @property
    def world(self) -> str:
        return self.config.task.world_label or "standard"


@dataclass(frozen=True, eq=False)
class Pair:
    """`a` has the better validation. With one run on a side, there is no interval and no p."""

    a: Group
    b: Group
    difference: float
    ci95: float | None
    p: float | None
    """Corrected for the number of pairs."""
    more_seeds: int | None
    """Of each, to tell them apart. None if they are already, or if no number is in sight."""

    @property
    def significant(self) -> bool:
        return self.p is not None and self.p < statistics.ALPHA

    @property
    def verdict(self) -> str:
        if self.significant:
            text = f"{(self.a if self.difference > 0 else self.b).label} is better"
        elif self.p is None:
            text = "cannot tell from one run; add seeds"
        elif self.more_seeds is None:
            text = "cannot tell; no difference is in sight"
        else:
            text = f"cannot tell yet; about {counted(self.more_seeds, 'more seed')}"
        unequal = [kind for kind, of in _CONDITIONS.items() if of(self.a) != of(self.b)]
        return f"{text} (unequal {' and '.join(unequal)})" if unequal else text


_CONDITIONS = {
    "worlds": lambda group: group.world,
    "landers": lambda group: group.config.task.actions,
    "budgets": lambda group: budget_text(group.all_settings),
}


class Comparison:
    def __init__(self, groups: Sequence[Group], name: str = "", notes: Sequence[str] = ()) -> None:
        self.name, self._notes = name, notes
        self.listed = _labelled(groups)
        """The groups in the order given."""
        self.groups = sorted(self.listed, key=lambda group: -group.validation)
        """The best mean validation first."""

    @property
    def winner(self) -> Member | None:
        """The best-validated run of the setting with the best mean validation over its seeds."""
        runs = self.groups[0].scored if self.groups else []
        return max(runs, key=lambda member: member.metric("validation"), default=None)

    @cached_property
    def pairs(self) -> list[Pair]:
        groups = [group for group in self.groups if group.scores]
        if len(groups) < 2:
            return []
        places = range(len(groups))
        chosen = (
            combinations(places, 2) if len(groups) <= ALL_PAIRS else ((0, n) for n in places[1:])
        )
        first, second = np.array(list(chosen)).T
        samples = statistics.Samples(
            *np.array([(group.mean, group.deviation, len(group.scores)) for group in groups]).T
        )
        a, b = samples[first], samples[second]
        widths, p = statistics.welch(a, b)
        p = statistics.holm(p)
        needed = statistics.seeds_needed(a, b, int(np.isfinite(p).sum()) or 1)
        more = np.maximum(needed - np.minimum(a.count, b.count), 1)
        more[(needed > statistics.MOST_SEEDS) | ~(p >= statistics.ALPHA)] = 0
        rows = zip(
            *(v.tolist() for v in (first, second, a.mean - b.mean, widths, p, more)), strict=True
        )
        return [
            Pair(groups[i], groups[j], gap, _known(width), _known(chance), int(seeds) or None)
            for i, j, gap, width, chance, seeds in rows
        ]

    @property
    def world(self) -> str:
        """What to say beside its scores: nothing if all are of the standard world."""
        worlds = {group.config.task for group in self.groups}
        labels = {task.world_label for task in worlds}
        return "each in its own world" if len(labels) > 1 else next(iter(labels), "")

    @cached_property
    def headline(self) -> str:
        """The answer in a sentence or two."""
        if not self.winner:
            return "No run has finished yet."
        best = self.groups[0]
        score = f"{best.mean:.1f}" + (f" ± {best.ci95:.1f}" if best.ci95 is not None else "")
        world = f" ({best.world})" if best.config.task.world_label else ""
        text = f"scores {score}{world} over {counted(len(best.scores), 'run')}"
        if not self.pairs:
            return f"{best.label} {text}."
        rival = self.pairs[0]
        against = f"Against {rival.b.label}: {rival.verdict}."
        return f"{best.label} wins on validation, and {text}. {against}"

    @cached_property
    def notes(self) -> list[str]:
        """Whatever a reader must know before trusting the figures."""
        notes = list(self._notes)
        for kind, of in _CONDITIONS.items():
            sharing: dict[str, list[str]] = {}
            for group in self.listed:
                sharing.setdefault(of(group), []).append(group.label)
            if len(sharing) > 1:
                parts = [
                    f"{value} for {_some(labels, ' and ')}" for value, labels in sharing.items()
                ]
                notes.append(f"Unequal {kind}: {_some(parts, '; ', 6)}.")
        members = [member for group in self.listed for member in group.members]
        if failed := [f"{g.failed} of {g.label}" for g in self.listed if g.failed]:
            notes.append(f"Runs failed, and have no score: {_some(failed, '; ')}.")
        if deleted := [member.run.folder.name for member in members if member.deleted]:
            notes.append(
                f"Deleted: {_some(deleted, ', ')}. The scores are kept and the curves are not. "
                "Resume the experiment to train what was deleted again."
            )
        if waiting := sum(member.result is None for member in members):
            notes.append(f"Not finished: {waiting:,} of {counted(len(members), 'run')}.")
        if len([group for group in self.groups if group.scores]) > ALL_PAIRS:
            notes.append(f"With over {ALL_PAIRS} variants, each is compared with the winner only.")
        return notes

    def fields(self) -> dict[str, Any]:
        """For JSON."""
        pairs = [
            {"a": pair.a.label, "b": pair.b.label}
            | {key: getattr(pair, key) for key in _PAIR_FIELDS}
            for pair in self.pairs
        ]
        return {"groups": [*map(_group_fields, self.groups)], "pairs": pairs, "notes": self.notes}


_PAIR_FIELDS = "difference", "ci95", "p", "significant", "more_seeds", "verdict"


def _group_fields(group: Group) -> dict[str, Any]:
    keys = (
        "label",
        "settings",
        "scores",
        "mean",
        "ci95",
        "median",
        "iqm",
        "solved",
        "failed",
        "world",
    )
    costs = {cost: group.to_solve(cost) for cost in ("steps", "episodes", "seconds")}
    return {key: getattr(group, key) for key in keys} | {
        "runs": [str(member.run.folder.resolve()) for member in group.scored],
        "validation": group.validation if group.scored else None,
        "to_solve": {cost: None if value == inf else value for cost, value in costs.items()},
    }


def _labelled(groups: Sequence[Group]) -> list[Group]:
    if not groups:
        return []
    different = _differences(groups)
    namesakes: dict[str, list[int]] = {}
    for index, group in enumerate(groups):
        namesakes.setdefault(group.name, []).append(index)
    labels = [
        label(each) or group.config.preset for group, each in zip(groups, different, strict=True)
    ]
    for name, indices in namesakes.items():
        if name:
            own = _differences([groups[index] for index in indices])
            for index, each in zip(indices, own, strict=True):
                labels[index] = ", ".join(filter(None, (name, label(each))))
    return [
        replace(group, label=text, settings=each)
        for group, text, each in zip(groups, distinct(labels), different, strict=True)
    ]


def _differences(groups: Sequence[Group]) -> list[dict[str, Any]]:
    return differences([g.all_settings for g in groups], [g.config for g in groups])


def _known(value: float) -> float | None:
    return None if isnan(value) else value


def _some(names: Sequence[str], between: str, most: int = 3) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return between.join(names[:most]) + more
