"""The task that pilots fly, and the records of how they flew it."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from enum import IntEnum
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from studio.draws import WORLD, uniform_pair
from studio.options import Options, option
from studio.ranges import Range, Ranged, ends

type Array = NDArray[Any]

SOLVED = 200.0
MAX_STEPS = 1000
STEPS_PER_SECOND = 50
OBSERVATIONS = ("x", "y", "vx", "vy", "angle", "spin", "right leg", "left leg")
DISCRETE_ACTIONS = ("idle", "left engine", "main engine", "right engine")
CONTINUOUS_ACTIONS = ("main engine", "side engines")
MAIN_FUEL, SIDE_FUEL = 0.3, 0.03  # points a step at full power
END_REWARD = 100.0  # won by coming to rest, lost by crashing or leaving the screen

# The world, in metres, with y upward. Gymnasium draws 30 pixels to the metre.
WIDTH, HEIGHT = 20.0, 40 / 3
TERRAIN_POINTS = 11  # evenly spaced from x = 0 to WIDTH
PAD_LEFT, PAD_RIGHT = 8.0, 12.0
HULL_OUTLINE = np.array([(17, -10), (17, 0), (14, 17), (-14, 17), (-17, 0), (-17, -10)]) / 30
LEG_OUTLINE = np.array([(-2, -8), (2, -8), (2, 8), (-2, 8)]) / 30

FAULTS = ("sensor_noise", "engine_failure")
RANGED = ("gravity", "wind_power", "turbulence", *FAULTS)
_FINENESS = np.array([100, 100, 100, 1000, 1000])  # Draws are rounded, so that labels are exact.


class Task(Options):
    """Which lander flies, and in what world or mix of worlds."""

    actions: Literal["discrete", "continuous"] = option(
        "continuous",
        "Lander",
        "A discrete pilot fires one engine at a time at full power. A continuous one throttles "
        "the main and side engines together.",
        main=True,
    )
    gravity: Ranged = option(
        -10.0,
        "Gravity",
        "In m/s². The standard world has -10. With a range, such as -11.9..-4, each episode draws "
        "its own.",
        gt=-12.0,
        lt=0.0,
    )
    wind: bool = option(
        False, "Wind", "Gusts push and twist the lander until a leg touches down.", main=True
    )
    wind_power: Ranged = option(
        15.0,
        "Wind power",
        "The strongest sideways push, or a range such as 0..20. Giving one turns wind on.",
        implies={"wind": True},
        ge=0,
        le=20,
    )
    turbulence: Ranged = option(
        1.5,
        "Turbulence",
        "The strongest twist, or a range such as 0..2. Giving one turns wind on.",
        implies={"wind": True},
        ge=0,
        le=2,
    )
    sensor_noise: Ranged = option(
        0.0,
        "Sensor noise",
        "The standard deviation of the noise on each of the six real observations, drawn afresh "
        "every step. The reward is for the true state. It can be a range.",
        ge=0,
        le=1,
    )
    engine_failure: Ranged = option(
        0.0,
        "Engine failure",
        "The chance that a step's engines do nothing, and burn nothing. It can be a range.",
        ge=0,
        le=1,
    )

    @property
    def continuous(self) -> bool:
        return self.actions == "continuous"

    @property
    def action_names(self) -> tuple[str, ...]:
        """One name for each output of a pilot's network."""
        return CONTINUOUS_ACTIONS if self.continuous else DISCRETE_ACTIONS

    @property
    def world_label(self) -> str:
        """What sets this world apart, to show beside its scores. Empty for the standard world."""
        parts = [] if self.gravity == -10 else [f"gravity {self.gravity:g}"]
        if self.wind:
            parts.append(f"wind {self.wind_power:g}, turbulence {self.turbulence:g}")
        parts += [f"{k.replace('_', ' ')} {getattr(self, k):g}" for k in FAULTS if getattr(self, k)]
        return ", ".join(parts)

    @property
    def is_mix(self) -> bool:
        return any(isinstance(getattr(self, key), Range) for key in RANGED)

    def draw(self, seeds: Array) -> Array:
        """(n, 5): the `RANGED` values of each seed's episode, each uniform over its range."""
        low, high = np.transpose([ends(getattr(self, key)) for key in RANGED])
        if np.array_equal(low, high):
            return np.tile(low, (len(seeds), 1))
        shares, _ = uniform_pair(
            np.asarray(seeds, np.uint64)[:, None], WORLD + np.arange(len(RANGED), dtype=np.uint64)
        )
        return (np.rint((low + shares * (high - low)) * _FINENESS) / _FINENESS).clip(low, high)

    def drawn(self, seed: int) -> Self:
        """The one world in which this seed flies."""
        if not self.is_mix:
            return self
        values = self.draw(np.array([seed]))[0].tolist()
        return self.model_copy(update=dict(zip(RANGED, values, strict=True)))

    def changed(self, **changes: object) -> Self:
        return self.parse(self.model_dump() | self.with_implied(changes))


class Outcome(IntEnum):
    FLYING = 0
    LANDED = 1  # came to rest, on the pad or not
    CRASHED = 2
    OUT_OF_BOUNDS = 3
    TIMED_OUT = 4

    @property
    def key(self) -> str:
        return self.name.lower()

    @property
    def label(self) -> str:
        return self.key.replace("_", " ")


ENDINGS = tuple(Outcome)[1:]


def over_pad(x: Any) -> Any:
    """Whether a world position lies between the flags."""
    return (x >= PAD_LEFT) & (x <= PAD_RIGHT)


@dataclass(frozen=True, eq=False)
class Episodes:
    """How some episodes went. Each array has one entry an episode."""

    seeds: Array
    returns: Array
    """Under Gymnasium's reward, always."""
    objective: Array
    """Under the objective and reward function that were asked for. By default, `returns`."""
    lengths: Array
    outcomes: Array
    fuel: Array
    """Points lost to the engines."""
    final_x: Array
    """Where the lander ended, in metres."""
    touchdown_x: Array
    """Where a leg or the hull first met the ground, in metres. NaN if neither did."""
    touchdown_vy: Array
    """The vertical speed just before that, in m/s, and negative on the way down. NaN likewise."""
    seconds: Array
    """Its share of the wall time, where it was stepped from Python. Otherwise 0."""

    @classmethod
    def blank(cls, seeds: Array) -> Self:
        count = len(seeds)
        lengths, outcomes = np.zeros(count, np.int64), np.zeros(count, np.int8)
        returns, objective, fuel, final_x, seconds = np.zeros((5, count))
        x, vy = np.full((2, count), np.nan)
        return cls(seeds, returns, objective, lengths, outcomes, fuel, final_x, x, vy, seconds)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(cls)))

    def __len__(self) -> int:
        return len(self.seeds)

    def __getitem__(self, which: slice | Array) -> Self:
        return type(self)(*(getattr(self, field.name)[which] for field in fields(self)))

    @property
    def on_pad(self) -> Array:
        return (self.outcomes == Outcome.LANDED) & over_pad(self.final_x)

    def shares(self) -> dict[str, float]:
        """The fraction of episodes with each ending, by `Outcome.key`."""
        counts = np.bincount(self.outcomes, minlength=len(Outcome))
        return {ending.key: float(counts[ending] / len(self)) for ending in ENDINGS}


@dataclass(frozen=True, eq=False)
class Flight:
    """One recorded episode of T steps. Frame 0 is the start, and frame t follows step t."""

    task: Task
    """The world that its seed drew, so it has no ranges."""
    seed: int
    terrain: Array
    """(TERRAIN_POINTS,) ground heights."""
    poses: Array
    """(T + 1, 3, 3): x, y and angle of the hull's origin, the right leg and the left leg."""
    observations: Array
    """(T + 1, 8), free of sensor noise."""
    power: Array
    """(T + 1, 2) on the way to each frame: main engine 0 to 1, side engines -1 to 1.

    Positive side power pushes the lander to its right and turns it clockwise.
    """
    rewards: Array
    """(T + 1,), 0 for frame 0."""
    outcome: Outcome
    noisy: Array | None = None
    """With sensor noise: the observations as the pilot got them."""
    lost_power: Array | None = None
    """With engine failure: the power that was asked for and did not come, laid out as `power`."""

    @property
    def seen(self) -> Array:
        """The observations that the pilot acted on."""
        return self.observations if self.noisy is None else self.noisy

    @property
    def steps(self) -> int:
        return len(self.rewards) - 1

    @property
    def score(self) -> float:
        return float(self.rewards.sum())

    @property
    def on_pad(self) -> bool:
        return self.outcome == Outcome.LANDED and bool(over_pad(self.poses[-1, 0, 0]))
