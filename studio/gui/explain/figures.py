"""The figures that explain a flight and a policy, as data with no Qt in it."""

from enum import Enum

import numpy as np

from studio.explanation.flight import Explanation
from studio.explanation.policy_map import PolicyMap, span_of
from studio.gui.figures.record import with_world
from studio.gui.plots.figure import Bars, Dots, Ink, Line, Rule
from studio.gui.plots.kinds import MapChart, Strip, StripChart
from studio.policy.base import engines
from studio.task import DISCRETE_ACTIONS, OBSERVATIONS, STEPS_PER_SECOND, Array

AXIS_TITLES = (
    *("x, right of the pad", "y, height", "vx, speed to the right", "vy, speed upward"),
    *("angle, to the left", "spin, to the left", "right leg down", "left leg down"),
)
MOST_DOTS = 80
THROTTLE_WINDOW = 9  # steps: most pilots flick their engines on and off
_NONE = np.zeros(0)
# By whether the main engine fires, and then whether the side engines push left or right.
_INKS: dict[str, Ink] = {
    "left": 0, "idle": "disabled", "right": 2, "main+left": 6, "main": 1, "main+right": 3,
}  # fmt: skip
_ENGINES = [Bars(label, _NONE, _NONE, colour) for label, colour in _INKS.items()]
_DISCRETE_ENGINES = 1, 0, 4, 2


class Layer(Enum):
    ACTION = "Action"
    MAIN = "Main throttle"
    SIDE = "Side throttle"
    VALUE = "Value"


def flight_chart(explanation: Explanation) -> StripChart:
    flight, telemetry, ending = explanation.flight, explanation.telemetry, explanation.ending
    strips: dict[Strip, dict[str, Array]] = {
        Strip("Position, m", 2, 1, (0, 1)): {
            "height": telemetry.height,
            "offset": telemetry.offset,
        },
        Strip("Speed, m/s", 2, 1, (-1, 1)): {"climb": telemetry.climb, "drift": telemetry.drift},
        Strip("Tilt, °", 1, 0, (-10, 10)): {"tilt": telemetry.tilt},
        Strip("Throttle", 2, 2, (-1, 1), THROTTLE_WINDOW): {
            "main": flight.power[:, 0],
            "side": flight.power[:, 1],
        },
    }
    if values := explanation.values:
        lines = {"predicted": values.predicted, "followed": values.followed}
        strips[Strip("Value", 2, 0, (0, 1))] = lines
    name = " · ".join(filter(None, (explanation.name, f"seed {flight.seed}")))
    return StripChart(
        with_world(f"{ending.cause.title} · {name}", flight.task.world_label),
        "Seconds",
        series=[
            Line(label, telemetry.seconds, y, colour, width=1.3)
            for lines in strips.values()
            for colour, (label, y) in enumerate(lines.items())
        ],
        rules=[Rule(telemetry.seconds[ending.step], vertical=True)],
        table=explanation.rows(),
        strips=list(strips),
        caption=f"{ending.sentence} {ending.cause.lesson}".strip(),
        cursor=ending.step,
        totals_title="Points",
        totals=[(name.replace("_", " "), points) for name, points in explanation.terms.items()],
    )


def layers_of(found: PolicyMap) -> list[Layer]:
    throttles = [Layer.MAIN, Layer.SIDE] * (found.actions.ndim == 3)
    return [Layer.ACTION, *throttles, *[Layer.VALUE] * (found.values is not None)]


def map_chart(found: PolicyMap, layer: Layer) -> MapChart:
    limits = -1.0, 1.0
    if layer is Layer.VALUE and found.values is not None:
        cells = found.values
        seen = np.nan_to_num(cells[found.visited])
        limits = float(seen.min()), max(float(seen.max()), float(seen.min()) + 1)
    elif layer is Layer.ACTION:
        cells = engines(found.actions.reshape(-1, *found.actions.shape[2:])).reshape(
            found.visited.shape
        )
    else:
        cells = found.actions[..., int(layer is Layer.SIDE)]
    x, y = found.flight.seen[:, found.axes].T
    trail, now = slice(None, None, len(x) // MOST_DOTS + 1), slice(found.step, found.step + 1)
    kinds = _ENGINES if found.actions.ndim == 3 else [_ENGINES[i] for i in _DISCRETE_ENGINES]
    moment = f"{layer.value} at {found.step / STEPS_PER_SECOND:.1f} s"
    return MapChart(
        " · ".join(filter(None, (moment, found.pilot.name))),
        AXIS_TITLES[found.axes[0]],
        AXIS_TITLES[found.axes[1]],
        series=[
            Dots("", x[trail], y[trail], "panel", size=4.2),
            Dots("flight", x[trail], y[trail], "text", size=2.6),
            Dots("", x[now], y[now], "panel", size=12),
            Dots("", x[now], y[now], "text", size=8),
        ],
        cells=cells,
        faded=~found.visited,
        extent=(span_of(found.across), span_of(found.up)),
        kinds=kinds if layer is Layer.ACTION else (),
        limits=limits,
        cell_label=layer.value,
    )


def map_rows(found: PolicyMap) -> list[tuple[object, ...]]:
    """For a CSV: each cell's whole observation, and what the policy makes of it."""
    observations = found.observations.reshape(-1, len(OBSERVATIONS))
    columns = dict(zip(OBSERVATIONS, observations.T.tolist(), strict=True))
    if found.actions.ndim == 2:
        columns["action"] = [DISCRETE_ACTIONS[action] for action in found.actions.flat]
    else:
        columns["main"], columns["side"] = found.actions.reshape(-1, 2).T.tolist()
    if found.values is not None:
        columns["value"] = found.values.ravel().tolist()
    columns["visited"] = found.visited.ravel().tolist()
    return [tuple(columns), *zip(*columns.values(), strict=True)]
