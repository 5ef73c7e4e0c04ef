"""An evaluation's episodes, grouped by how they ended."""

from typing import NamedTuple

import numpy as np

from studio.ending import Cause
from studio.explanation.failures import Causes
from studio.gui.figures.record import with_world
from studio.gui.plots.figure import Chart, Dots
from studio.task import ENDINGS, Array, Episodes, Outcome, Task

MOST_DOTS = 400  # in a row


class Group(NamedTuple):
    title: str
    label: str
    outcome: Outcome


# Each cause, and then each bare outcome for failures that have not been examined.
GROUPS = (
    *(Group(cause.title, cause.label, cause.outcome) for cause in Cause),
    *(Group(outcome.label.capitalize(), outcome.label, outcome) for outcome in ENDINGS),
)


def groups_of(episodes: Episodes, causes: Causes) -> Array:
    """Each episode's place in GROUPS."""
    places = {cause: place for place, cause in enumerate(Cause)}
    groups = episodes.outcomes.astype(int) + (len(Cause) - ENDINGS[0])
    groups[episodes.outcomes == Cause.OFF_PAD.outcome] = places[Cause.OFF_PAD]
    groups[episodes.on_pad] = places[Cause.ON_PAD]
    examined = np.flatnonzero(np.isin(episodes.seeds, list(causes)))
    groups[examined] = [places[causes[seed]] for seed in episodes.seeds[examined].tolist()]
    return groups


def members(groups: Array) -> list[Array]:
    """The episodes of each row of the chart, the most common ending first."""
    found, counts = np.unique(groups, return_counts=True)
    return [np.flatnonzero(groups == group) for group in found[np.argsort(-counts, kind="stable")]]


def by_cause(episodes: Episodes, groups: Array, task: Task) -> Chart:
    rows, dots = [], []
    for row, own in enumerate(members(groups)):
        (_, label, outcome), shown = GROUPS[groups[own[0]]], own[:MOST_DOTS]
        scatter = (np.arange(1, len(shown) + 1) * 0.618 % 1 - 0.5) * 0.5 * (len(own) > 3)
        rows.append(f"{label} · {len(own):,}")
        dots.append(Dots("", episodes.returns[shown], scatter - row, outcome.key, size=5))
    titles = [GROUPS[group].title for group in groups.tolist()]
    table = zip(episodes.seeds.tolist(), episodes.returns.tolist(), titles, strict=True)
    return Chart(
        with_world("Endings by cause", task.world_label),
        "Return",
        series=dots,
        rows=rows,
        table=[("seed", "return", "ending"), *table],
    )
