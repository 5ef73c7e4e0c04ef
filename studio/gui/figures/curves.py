"""One run's charts."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from studio.experiments.curves import trailing_mean
from studio.gui.figures.overviews import archive_mosaic, species_chart
from studio.gui.figures.record import Record, with_world
from studio.gui.plots.figure import SOLVED_RULE, Area, Chart, Figure, Line, Spot, histogram
from studio.lab.variety import PERCENTILES
from studio.task import ENDINGS, Array
from studio.trainers import TRAINERS
from studio.trainers.overviews import Archive, Census

AXES = {
    "iteration": "Iteration",
    "episodes": "Episode",
    "steps": "Environment steps",
    "seconds": "Seconds",
}
SCORES = {
    "champion": "Champion (validation)",
    "challenger": "Greedy candidate (validation)",
    "mean": "Mean training reward",
    "best": "Best training reward",
}
OBJECTIVES = {
    "objective_mean": "Mean objective",
    "objective_best": "Best objective",
    "objective_champion": "Champion's objective (validation)",
}
VARIETY = {key: f"Fitness, {share}th percentile" for key, share in PERCENTILES.items()}
VALUES = {"predicted": "Predicted value", "followed": "Discounted return"}
_Y_LABELS = {"diversity": "Chance that two act differently"}
SHARES = {ending.key: f"Share {ending.label}" for ending in ENDINGS}


def column_title(key: str) -> str:
    titles = {curve.key: curve.title for each in TRAINERS.values() for curve in each.curves}
    return (SCORES | OBJECTIVES | SHARES | VARIETY | titles).get(key) or key.replace(
        "_", " "
    ).capitalize()


def own_columns(record: Record) -> list[str]:
    """The columns of the history that are particular to its trainer."""
    shared = {*AXES, *SCORES, *OBJECTIVES, *SHARES, "std"}
    for group in VARIETY, VALUES:
        shared |= group.keys() if group.keys() <= record.history.keys() else set()
    return [key for key in record.history if key not in shared]


@dataclass(frozen=True)
class Curve:
    name: str
    """Short enough for a button."""
    make: Callable[[], Figure]
    timeline: bool = True
    """Whether x is the run's time, as `time_column` counts it."""


def time_column(record: Record) -> str:
    return "episodes" if record.episodes else "iteration"


def curves(record: Record, ringed: Spot | None = None) -> dict[str, Curve]:
    """By key, the most telling first. Empty before the first iteration.

    `ringed` marks a cell of the archive.
    """
    if not record.history:
        return {}
    found = {"fitness": Curve("Fitness", partial(_fitness, record))}
    if record.episodes:
        found = {
            "returns": Curve("Returns", partial(_returns, record)),
            "greedy": Curve("Greedy", partial(_greedy, record)),
        }
    match record.overview:
        case Archive() as archive:
            mosaic = partial(archive_mosaic, record, archive, ringed)
            found = {"archive": Curve("Archive", mosaic, timeline=False), **found}
        case Census() as census:
            found["species"] = Curve("Species", partial(species_chart, census))
    if OBJECTIVES.keys() <= record.history.keys():
        found["objective"] = Curve("Objective", partial(_objective, record))
    found["outcomes"] = Curve("Outcomes", partial(_outcomes, record))
    if VARIETY.keys() <= record.history.keys():
        found["percentiles"] = Curve("Spread", partial(_percentiles, record))
    if VALUES.keys() <= record.history.keys():
        found["values"] = Curve("Values", partial(_values, record))
    for key in own_columns(record):
        found[key] = Curve(column_title(key), partial(_column, record, key))
    if record.episodes:
        log = record.episodes
        steps = partial(_spread, "Steps per episode", "Steps", log["length"], 1)
        time = partial(_spread, "Time per episode", "Milliseconds", log["seconds"], 1000)
        found["episode_steps"] = Curve("Steps", steps, timeline=False)
        found["episode_time"] = Curve("Time", time, timeline=False)
    return found


def _time(record: Record) -> tuple[Array, str]:
    key = time_column(record)
    return record.history[key], AXES[key] if record.episodes else record.unit.capitalize()


def _rewards(record: Record, title: str, x_label: str, lines: list[Line]) -> Chart:
    title = with_world(title, record.config.task.world_label)
    y_label = "Gymnasium's reward" if "objective_mean" in record.history else "Total reward"
    return Chart(title, x_label, y_label, lines, rules=[SOLVED_RULE])


def _objective(record: Record) -> Chart:
    history, (x, x_label) = record.history, _time(record)
    lines = [
        Line("mean", x, history["objective_mean"], 0, width=1.3),
        Line("best", x, history["objective_best"], 1, width=1.3),
        Line("champion (validation)", x, history["objective_champion"], 2, width=2.2),
    ]
    title = with_world("Objective", record.config.task.world_label)
    return Chart(title, x_label, "Your own reward", lines)


def _champion(record: Record) -> Line:
    return Line("champion (validation)", _time(record)[0], record.history["champion"], 2, width=2.2)


def _fitness(record: Record) -> Chart:
    history, (x, x_label) = record.history, _time(record)
    mean = Line("mean", x, history["mean"], 0, width=1.3, spread=history["std"])
    best = Line("best", x, history["best"], 1, width=1.3)
    return _rewards(record, "Fitness", x_label, [mean, best, _champion(record)])


def _returns(record: Record) -> Chart:
    x, returns = record.episodes["episode"], record.episodes["return"]
    each = Line("each episode", x, returns, 0, width=1, faint=True)
    mean = Line("100-episode mean", x, trailing_mean(returns, 100), 0, width=2)
    return _rewards(record, "Returns", "Episode", [each, mean])


def _greedy(record: Record) -> Chart:
    history, (x, x_label) = record.history, _time(record)
    exploring = Line("exploring", x, history["mean"], 0, width=1.3)
    greedy = Line("greedy (validation)", x, history["challenger"], 1, width=1.3)
    return _rewards(record, "Greedy and exploring", x_label, [exploring, greedy, _champion(record)])


def _percentiles(record: Record) -> Chart:
    history, (x, x_label) = record.history, _time(record)
    bands = [
        Line("", x, (high + low) / 2, 0, width=0, spread=(high - low) / 2)
        for low, high in ((history["p10"], history["p90"]), (history["p25"], history["p75"]))
    ]
    lines = [
        Line(f"{share}%", x, history[key], 0, width=0.8, faint=share in (10, 90))
        for key, share in PERCENTILES.items()
    ]
    lines[2] = Line("median", x, history["median"], 1)
    title = with_world("Spread of fitness", record.config.task.world_label)
    return Chart(title, x_label, "Fitness", [*bands, *lines])


def _values(record: Record) -> Chart:
    history, (x, x_label) = record.history, _time(record)
    lines = [Line(key, x, history[key], colour, width=1.4) for colour, key in enumerate(VALUES)]
    return Chart("Value against return", x_label, "Discounted return", lines)


def _outcomes(record: Record) -> Chart:
    x, x_label = _time(record)
    areas = [Area(e.label, x, 100 * record.history[e.key], e.key) for e in ENDINGS]
    return Chart("Outcomes", x_label, "% of episodes", areas, y_range=(0, 100))


def _column(record: Record, key: str) -> Chart:
    (x, x_label), title = _time(record), column_title(key)
    declared = _Y_LABELS | {curve.key: curve.y_label for curve in record.config.kind.curves}
    return Chart(
        title, x_label, declared.get(key) or title, [Line(title, x, record.history[key], 3)]
    )


def _spread(title: str, x_label: str, values: Array, scale: float) -> Chart:
    return Chart(
        title, x_label, "Episodes", histogram([("Episodes", np.asarray(values) * scale, 0)])
    )
