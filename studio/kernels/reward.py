"""The terms of Gymnasium's reward, and the costs that an objective can add to them.

Each function serves one lander or a vector of them. `before` and `after` are the observations on
either side of a step, free of any sensor noise.
"""

from math import sqrt
from typing import Any, NamedTuple

from studio.kernels.jit import inline, kernel
from studio.kernels.vectors import Mask, Vector, where
from studio.task import (
    END_REWARD,
    HEIGHT,
    MAIN_FUEL,
    PAD_RIGHT,
    SIDE_FUEL,
    STEPS_PER_SECOND,
    WIDTH,
    Array,
    Outcome,
)

type Observation = Any

FLYING, LANDED, CRASHED, OUT_OF_BOUNDS, TIMED_OUT = map(float, Outcome)
SHAPING_POINTS, LEG_POINTS = 100, 10
# What one unit of an observation is, in metres and m/s.
X_UNIT, VX_UNIT, VY_UNIT = WIDTH / 2, 2 * STEPS_PER_SECOND / WIDTH, 2 * STEPS_PER_SECOND / HEIGHT
_PAD_EDGE = PAD_RIGHT / X_UNIT - 1


class Terms(NamedTuple):
    """A step's points. The first eight sum to Gymnasium's reward. The rest are costs at 1."""

    distance: Vector
    speed: Vector
    tilt: Vector
    legs: Vector
    main_engine: Vector
    side_engines: Vector
    crash: Vector
    rest: Vector
    time: Vector
    touchdown: Vector
    miss: Vector


GYMNASIUM_TERMS = Terms._fields[:8]
_TERM_COUNT = len(Terms._fields)


@inline
def _distance(seen: Observation) -> Vector:
    return sqrt(seen[0] * seen[0] + seen[1] * seen[1])


@inline
def _speed(seen: Observation) -> Vector:
    return sqrt(seen[2] * seen[2] + seen[3] * seen[3])


@inline
def _tilt(seen: Observation) -> Vector:
    return abs(seen[4])


@inline
def _legs(seen: Observation) -> Vector:
    return seen[6] + seen[7]


@inline
def shaping_of(seen: Observation) -> Vector:
    """Gymnasium pays each step the change in this: the first four terms, all at once."""
    remaining = _distance(seen) + _speed(seen) + _tilt(seen)
    return LEG_POINTS * _legs(seen) - SHAPING_POINTS * remaining


@inline
def fuel_for(main: Vector, side: Vector) -> Vector:
    return main * MAIN_FUEL + abs(side) * SIDE_FUEL


@inline
def is_ordinary(outcome: Vector) -> Mask:
    """The reward for coming to rest, crashing or leaving replaces the step's own, fuel included."""
    return (outcome == FLYING) | (outcome == TIMED_OUT)


@inline
def touches_down(before: Observation, after: Observation, outcome: Vector) -> Mask:
    """Whether the legs met the ground from the air, or the hull did."""
    return ((_legs(before) == 0.0) & (_legs(after) > 0.0)) | (outcome == CRASHED)


@inline
def terms_of(
    before: Observation, after: Observation, main: Vector, side: Vector, outcome: Vector
) -> Terms:
    paid = where(is_ordinary(outcome), 1.0, 0.0)
    vx, vy = before[2] * VX_UNIT, before[3] * VY_UNIT
    on_pad = (outcome == LANDED) & (abs(after[0]) <= _PAD_EDGE)
    return Terms(
        paid * SHAPING_POINTS * (_distance(before) - _distance(after)),
        paid * SHAPING_POINTS * (_speed(before) - _speed(after)),
        paid * SHAPING_POINTS * (_tilt(before) - _tilt(after)),
        paid * LEG_POINTS * (_legs(after) - _legs(before)),
        -paid * fuel_for(main, 0.0),
        -paid * fuel_for(0.0, side),
        where((outcome == CRASHED) | (outcome == OUT_OF_BOUNDS), -END_REWARD, 0.0),
        where(outcome == LANDED, END_REWARD, 0.0),
        paid * 0.0 - 1 / STEPS_PER_SECOND,
        where(touches_down(before, after, outcome), -sqrt(vx * vx + vy * vy), 0.0),
        where((outcome == FLYING) | on_pad, 0.0, -1.0),
    )


@inline
def adjustment(factors: Array, terms: Terms) -> Vector:
    """What an objective adds to a step's reward. See `Objective.factors`."""
    total = terms[0] * factors[0]
    for index in range(1, _TERM_COUNT):
        total += terms[index] * factors[index]
    return total


@kernel
def itemise(observations: Array, power: Array, outcome: int, points: Array) -> None:
    """Fill in the terms of each frame of a flight but the first, as (frames, terms)."""
    for t in range(1, len(observations)):
        ending = outcome if t == len(observations) - 1 else FLYING
        terms = terms_of(observations[t - 1], observations[t], power[t, 0], power[t, 1], ending)
        for index in range(_TERM_COUNT):
            points[t, index] = terms[index]
