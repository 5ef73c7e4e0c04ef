"""A comparison's charts: mean learning curves, and final scores with a dot for each seed."""

from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np

from studio.experiments.comparison import Comparison, Group, Member
from studio.experiments.curves import mean_curve, read_history
from studio.gui.figures.curves import AXES, SCORES, SHARES, column_title
from studio.gui.figures.record import with_world
from studio.gui.plots.figure import SOLVED_RULE, Chart, Dots, Line, Means, Rule
from studio.lab.tables import Columns
from studio.render.colours import DARK

type Shown = Mapping[Group, int]
"""The groups to draw, each with its colour."""

type Histories = Mapping[Member, Columns]

MOST_SHOWN = 24
BEST_SHOWN = 8
SOLVED_ACROSS = Rule(SOLVED_RULE.value, SOLVED_RULE.label, vertical=True)


def shown_groups(comparison: Comparison) -> Shown:
    """All in the order given, or of too many the best by validation."""
    few = len(comparison.listed) <= MOST_SHOWN
    groups = comparison.listed if few else comparison.groups[:BEST_SHOWN]
    return {group: colour for colour, group in enumerate(groups)}


def read_histories(
    groups: Iterable[Group],
    read: Callable[[Group, Member], Columns] = read_history,
    most: int | None = None,
) -> Histories:
    """Of the `most` first runs of each."""
    return {member: read(group, member) for group in groups for member in group.members[:most]}


def metrics_in(histories: Iterable[Columns]) -> list[str]:
    """The columns worth drawing."""
    own = (key for history in histories for key in history if key not in (*AXES, "std"))
    return list(dict.fromkeys([*SCORES, *SHARES, *own]))


def learning_curves(
    comparison: Comparison,
    shown: Shown,
    histories: Histories,
    metric: str,
    axis: str,
    smoothing: int = 1,
) -> Chart:
    """A group's line is the mean of its finished runs. Others are faint until they join it."""
    lines, under_way = [], []
    for group, colour in shown.items():
        read = [member for member in group.members if histories.get(member)]
        finished = [histories[member] for member in read if member.scored]
        training = [histories[member] for member in read if not member.result]
        dashed = colour // len(DARK.series) % 2 == 1  # once the colours have run out
        runs = finished or training
        if mean := mean_curve(runs, metric, axis, smoothing, finished=bool(finished)):
            line = Line(
                group.label, mean.x, mean.y, colour, spread=mean.ci95, band="ci95", dashed=dashed
            )
            lines.append(line)
        for history in training if finished else ():
            if own := mean_curve([history], metric, axis, smoothing, finished=False):
                under_way.append(Line("", own.x, own.y, colour, width=1, faint=True))
    parts = [column_title(metric), *[f"mean of {smoothing}"] * (smoothing > 1)]
    if any(line.spread is not None for line in lines):
        parts.append("mean and 95% band")
    counts = [sum(member in histories for member in group.members) for group in shown]
    if counts != [len(group.members) for group in shown]:
        parts.append(f"first {max(counts):,} seeds")
    return Chart(
        _titled(parts, comparison, shown),
        AXES[axis],
        "Total reward" if metric in SCORES else column_title(metric),
        [*under_way, *lines],
        rules=[SOLVED_RULE] if metric in SCORES else [],
        empty="These runs have nothing to show here yet.",
    )


def final_scores(comparison: Comparison, shown: Shown) -> Chart:
    """A row for each group. Its `Dots` are in the order of its scored members."""
    series: list[Dots] = []
    table: list[Sequence[object]] = [("variant", "seed", "score", "validation", "world")]
    for row, (group, colour) in enumerate(shown.items()):
        scores = np.array(group.scores)
        if group.mean is not None:
            x, y, ci95 = np.array([[group.mean], [-row], [group.ci95 or np.nan]], float)
            series.append(Means("", x, y, colour, ci95=ci95))
        lanes = scores.argsort().argsort() % 3 - 1  # Neighbours would hide each other.
        series.append(Dots("", scores, -row + 0.09 * lanes * (len(scores) > 2), colour))
    for group in comparison.listed:
        table += [
            (group.label, m.seed, m.metric("score"), m.metric("validation"), group.world)
            for m in group.scored
        ]
    return Chart(
        _titled(["Each seed's score", "with the mean and its 95% interval"], comparison, shown),
        "Gymnasium score",
        "",
        series,
        rows=[group.label for group in shown],
        rules=[SOLVED_ACROSS],
        empty="No run has finished yet.",
        table=table,
    )


def _titled(parts: list[str], comparison: Comparison, shown: Shown) -> str:
    if len(shown) < len(comparison.groups):
        parts = [*parts, f"best {len(shown)} of {len(comparison.groups):,}"]
    return with_world(", ".join(parts), comparison.world)
