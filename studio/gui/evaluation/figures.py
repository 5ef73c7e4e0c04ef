"""The figures that evaluate a pilot, as data with no Qt in it."""

from dataclasses import replace
from math import ceil

import numpy as np

from studio.experiments.ranking import Race
from studio.gui.plots.figure import SOLVED_RULE, Bars, Chart, Dots, Heatmap, Line, Rule, histogram
from studio.lab.robustness import Survey
from studio.pilot import Pilot
from studio.task import ENDINGS, PAD_RIGHT, SOLVED, WIDTH, Array, Episodes, Outcome, Task

MOST_DOTS = 2000
GRID_EPISODES = 20  # in each world, on the page at first and in reports
BEST_FIRST = Outcome.LANDED, Outcome.TIMED_OUT, Outcome.CRASHED, Outcome.OUT_OF_BOUNDS
FLAG = PAD_RIGHT - WIDTH / 2


def _titled(title: str, task: Task) -> str:
    return f"{title} ({task.world_label})" if task.world_label else title


def marked[Figure: (Chart, Heatmap)](figure: Figure, pilot: Pilot) -> Figure:
    return replace(figure, title=pilot.marked(figure.title))


def _dotted(title: str, count: int) -> str:
    return title if count <= MOST_DOTS else f"{title}, first {MOST_DOTS:,}"


def _bins(values: Array) -> int:
    return int(np.clip(2 * np.sqrt(len(values)), 8, 40))


def _spread(title: str, label: str, values: Array, episodes: Episodes, *rules: Rule) -> Chart:
    groups = [(end.label, values[episodes.outcomes == end], end.key) for end in ENDINGS]
    return Chart(title, label, "Episodes", histogram(groups, _bins(values)), rules=rules)


def returns(episodes: Episodes, task: Task) -> Chart:
    solved = Rule(SOLVED, SOLVED_RULE.label, vertical=True)
    return _spread(_titled("Returns", task), "Return", episodes.returns, episodes, solved)


def lengths(episodes: Episodes, task: Task) -> Chart:
    return _spread("Lengths", "Steps", episodes.lengths, episodes)


def fuel(episodes: Episodes, task: Task) -> Chart:
    return _spread("Fuel", "Points spent", episodes.fuel, episodes)


def ranks(episodes: Episodes) -> Array:
    """Each episode's place in BEST_FIRST."""
    return np.argsort(BEST_FIRST)[episodes.outcomes - Outcome.LANDED]


def outcomes(episodes: Episodes, task: Task) -> Chart:
    places, names = np.arange(len(BEST_FIRST)), [end.label for end in BEST_FIRST]
    landed, *failures = np.diag(np.bincount(ranks(episodes), minlength=len(places)))
    on_pad = (places == 0) * episodes.on_pad.sum()
    bars = [
        Bars("on the pad", places, on_pad, "landed"),
        Bars("off the pad", places, landed - on_pad, "muted"),
        *(Bars("", places, n, end.key) for n, end in zip(failures, BEST_FIRST[1:], strict=True)),
    ]
    kinds = "landed on the pad", "landed off the pad", *names[1:]
    table = [("outcome", "episodes"), *zip(kinds, (int(bar.y.sum()) for bar in bars), strict=True)]
    return Chart(_titled("Outcomes", task), "", "", bars, categories=names, table=table)


def offsets(episodes: Episodes) -> Array:
    """Where each episode ended, in metres right of the pad's middle."""
    return episodes.final_x - WIDTH / 2


def touchdowns(episodes: Episodes, task: Task) -> Chart:
    x, y, ends = (v[:MOST_DOTS] for v in (offsets(episodes), episodes.returns, episodes.outcomes))
    dots = [Dots(e.label, x[ends == e], y[ends == e], e.key) for e in ENDINGS if e in ends]
    reach = max(float(abs(x).max()), FLAG) + 0.8
    columns = episodes.seeds, episodes.returns, episodes.lengths, episodes.fuel, offsets(episodes)
    rows = zip(
        *(column.tolist() for column in columns),
        episodes.on_pad.tolist(),
        (Outcome(outcome).key for outcome in episodes.outcomes.tolist()),
        strict=True,
    )
    return Chart(
        _titled(_dotted("Touchdowns", len(episodes)), task),
        "Metres from the pad's middle",
        "Return",
        dots,
        rules=[Rule(-FLAG, "flags", vertical=True), Rule(FLAG, vertical=True)],
        x_range=(-reach, reach),
        table=[("seed", "return", "steps", "fuel", "metres", "on_pad", "outcome"), *rows],
    )


def robustness(result: Survey) -> tuple[Heatmap, Heatmap]:
    """The mean score in each world. Then the share of landings, or the lead over a rival."""
    grid, records, (pilot, *rivals) = result.grid, result.records(), result.pilots
    table = [tuple(records[0]), *(tuple(record.values()) for record in records)]
    axes = grid.columns.title, grid.rows.title, grid.columns.labels, grid.rows.labels

    def heatmap(title: str, label: str, field: str, limits: tuple[float, float]) -> Heatmap:
        values, ring = np.full((1, *grid.shape), np.nan), (0, *grid.standard)
        for cell, record in zip(sorted(result.cells), records, strict=True):
            values[0][cell] = record[field] * (100 if field == "landed" else 1)
        return Heatmap(
            title, *axes, values, value_label=label, limits=limits, ringed=ring, table=table
        )

    scores = heatmap(f"Score against {grid.name}", "Mean score", "mean", (-100, 300))
    if rivals:
        most = 10 * ceil(max(1, *(abs(record["lead"]) for record in records)) / 10)
        beside = heatmap(f"Lead over {rivals[0].label}", "Lead", "lead", (-most, most))
    else:
        beside = heatmap("Landings, %", "Landed, %", "landed", (0, 100))
    return marked(scores, pilot), marked(beside, pilot)


def head_to_head(race: Race) -> Chart:
    first, second = race.pilots
    ours, theirs = (episodes.returns for episodes in race.episodes)
    x, y = theirs[:MOST_DOTS], ours[:MOST_DOTS]
    ends = np.array([min(x.min(), y.min()) - 5, max(x.max(), y.max()) + 5])
    rows = zip(*(v.tolist() for v in (race.numbering[1], ours, theirs, race.leads)), strict=True)
    return Chart(
        _titled(_dotted("Returns, seed by seed", len(ours)), first.task),
        second.label,
        first.label,
        [
            Line("", ends, ends, "muted", width=1, dashed=True),
            Dots("", x[y >= x], y[y >= x], 0),
            Dots("", x[y < x], y[y < x], 1),
        ],
        table=[(race.numbering[0], first.label, second.label, "difference"), *rows],
    )


def leads(race: Race) -> Chart:
    (first, second), values = race.pilots, race.leads
    groups = [
        (f"{first.label} ahead", values[values > 0], 0),
        (f"{second.label} ahead", values[values < 0], 1),
        ("level", values[values == 0], "muted"),
    ]
    return Chart(
        _titled("Paired differences", first.task),
        f"{first.label} − {second.label}",
        "Seeds",
        histogram(groups, _bins(values)),  # type: ignore[arg-type]
        rules=[Rule(0, vertical=True), Rule(race.lead.mean, "mean", vertical=True)],
    )
