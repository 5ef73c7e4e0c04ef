"""Gymnasium's side of the lander: the start, the wind, the engines, and what a step is worth."""

from math import sqrt
from typing import Any

import numpy as np

from studio.kernels.jit import inline, routine
from studio.kernels.maths import sincos
from studio.kernels.reward import (
    CRASHED,
    FLYING,
    LANDED,
    OUT_OF_BOUNDS,
    TIMED_OUT,
    fuel_for,
    shaping_of,
)
from studio.kernels.vectors import Mask, Vector, where
from studio.kernels.views import clear
from studio.sim.fast.constants import (
    DT,
    FIRST_PUSH,
    FIRST_SPLAY,
    HIP_INWARD,
    HIP_UPWARD,
    HULL_CENTRE,
    HULL_INERTIA,
    HULL_MASS,
    MAIN_THRUST,
    PAD_LEVEL,
    SEGMENT_WIDTH,
    SEGMENTS,
    SIDE_THRUST,
    SLEEP_SPEED,
    SLEEP_SPIN,
    SLEEP_TIME,
)
from studio.sim.fast.hips import Arm, hull_arm, moment
from studio.sim.fast.state import FLAGS, LEFT, RIGHT, Body, Lander, Terrain
from studio.sim.fast.streams import Stream, integer, uniform
from studio.sim.fast.worlds import Episode, World
from studio.task import (
    END_REWARD,
    HEIGHT,
    MAX_STEPS,
    TERRAIN_POINTS,
    WIDTH,
)

_GUST_RANGE = 9999  # The wind's clock starts within this of zero, and ticks once a step.
_PIXEL = 1 / 30


def _gust_at(clock: Any) -> Any:
    tick = clock - _GUST_RANGE
    return np.tanh(np.sin(0.02 * tick) + np.sin(np.pi * 0.01 * tick))


_GUSTS = _gust_at(np.arange(2 * _GUST_RANGE + MAX_STEPS + 1)).astype(np.float32)
_late_gust = routine(_gust_at)


@inline
def _gust(clock: int) -> Vector:
    """Only an episode with a longer time limit than the standard can outlast the table."""
    return _GUSTS[clock] if clock < len(_GUSTS) else np.float32(_late_gust(clock))


@inline
def _raw_height(stream: Stream, index: int) -> float:
    height = uniform(stream, 0.0, HEIGHT / 2)
    return PAD_LEVEL if abs(index - TERRAIN_POINTS // 2) <= 2 else height


@inline
def _make_terrain(terrain: Terrain, stream: Stream) -> None:
    """Each point is 0.33 of the sum of three draws. The twelfth draw neighbours both ends."""
    for index in range(TERRAIN_POINTS):
        terrain.heights[index] = _raw_height(stream, index)
    spare = _raw_height(stream, TERRAIN_POINTS)
    previous = spare
    for index in range(TERRAIN_POINTS):
        here = 1.0 * terrain.heights[index]
        following = terrain.heights[index + 1] if index < SEGMENTS else spare
        terrain.heights[index], previous = 0.33 * (previous + here + following), here
        terrain.peak = max(terrain.peak, terrain.heights[index])
    for index in range(SEGMENTS):
        rise = terrain.heights[index + 1] - terrain.heights[index]
        length = sqrt(SEGMENT_WIDTH**2 + rise * rise)
        terrain.normals_x[index], terrain.normals_y[index] = -rise / length, SEGMENT_WIDTH / length


@inline
def _place(body: Body, x: float, y: float, angle: float) -> None:
    body.x, body.y, body.angle = x, y, angle
    body.sin, body.cos = sincos(angle)


@routine
def reset(lander: Lander, episode: Episode, world: World) -> None:
    """Begin an episode. Its first observation comes from one idle step, at age -1."""
    clear(lander)
    _make_terrain(lander.terrain, episode)
    rig = lander.rig
    _place(rig.hull, WIDTH / 2, HEIGHT + HULL_CENTRE, 0.0)
    # The legs start well off their pins, and the first position solve snaps them on.
    _place(rig.legs[RIGHT], WIDTH / 2 + HIP_INWARD, HEIGHT, FIRST_SPLAY)
    _place(rig.legs[LEFT], WIDTH / 2 - HIP_INWARD, HEIGHT, -FIRST_SPLAY)
    rig.hull.vx = uniform(episode, -FIRST_PUSH, FIRST_PUSH) * (DT / HULL_MASS)
    rig.hull.vy = uniform(episode, -FIRST_PUSH, FIRST_PUSH) * (DT / HULL_MASS)
    if world.wind:
        weather = lander.weather
        weather.wind_power, weather.turbulence = episode.wind_power, episode.turbulence
        weather.wind_clock = _GUST_RANGE + integer(episode, -_GUST_RANGE, _GUST_RANGE)
        weather.twist_clock = _GUST_RANGE + integer(episode, -_GUST_RANGE, _GUST_RANGE)
    lander.alive, lander.age, lander.gravity = 1.0, -1.0, episode.gravity


@inline
def draw_weather(lander: Lander, stream: Stream, windy: bool) -> None:
    """The engines' noise is drawn every step. The wind and its clock stop while a flag is set."""
    lander.scatter_along = uniform(stream, -_PIXEL, _PIXEL)
    lander.scatter_across = uniform(stream, -_PIXEL, _PIXEL)
    if windy:
        weather = lander.weather
        blowing = lander.observation[FLAGS + RIGHT] + lander.observation[FLAGS + LEFT] == 0
        lander.wind = _gust(int(weather.wind_clock)) * weather.wind_power * blowing
        lander.twist = _gust(int(weather.twist_clock)) * weather.turbulence * blowing
        weather.wind_clock += blowing
        weather.twist_clock += blowing


@inline
def _fire(hull: Body, mount: Arm, along: Vector, across: Vector, thrust: Vector) -> None:
    """An engine pushes the hull back along the offset of its nozzle from its mount."""
    x, y = hull.sin * along - hull.cos * across, -hull.cos * along - hull.sin * across
    hull.vx -= x * thrust * (1 / HULL_MASS)
    hull.vy -= y * thrust * (1 / HULL_MASS)
    hull.spin -= moment(mount, x, y) * thrust * (1 / HULL_INERTIA)


@inline
def apply_forces(lander: Lander) -> None:
    hull, along, across = lander.rig.hull, lander.scatter_along, lander.scatter_across
    origin = hull_arm(hull.sin, hull.cos)
    _fire(hull, origin, 4 * _PIXEL + 2 * along, across, lander.main * MAIN_THRUST)
    # Gymnasium has 17 pixels on one axis and 14 on the other, so this mount shifts with the tilt.
    mount = Arm(origin.x - hull.sin * (17 * _PIXEL), origin.y + hull.cos * (14 * _PIXEL))
    away = where(lander.side > 0.0, 12 * _PIXEL, -12 * _PIXEL)
    _fire(hull, mount, along, 3 * across + away, abs(lander.side) * SIDE_THRUST)
    hull.vx += lander.wind * (DT / HULL_MASS)
    hull.spin += lander.twist * (DT / HULL_INERTIA)
    fall = where(lander.alive > 0.0, lander.gravity * DT, 0.0)
    hull.vy += fall
    for side in range(2):
        lander.rig.legs[side].vy += fall


@inline
def _is_still(body: Body) -> Mask:
    return (body.vx * body.vx + body.vy * body.vy <= SLEEP_SPEED**2) & (
        abs(body.spin) <= SLEEP_SPIN
    )


@inline
def count_stillness(lander: Lander) -> None:
    rig = lander.rig
    still = _is_still(rig.hull) & _is_still(rig.legs[RIGHT]) & _is_still(rig.legs[LEFT])
    stillness = where(still, lander.stillness + DT, 0.0)
    lander.stillness = where(lander.alive > 0.0, stillness, lander.stillness)


@inline
def score_step(lander: Lander, max_steps: float) -> None:
    """Observe, pay, and end the episodes that are over. Only living landers' results count."""
    hull, seen = lander.rig.hull, lander.observation
    asleep = (lander.stillness >= SLEEP_TIME) & (lander.rig.solved > 0.0)
    awake = where(asleep, 0.0, 1.0)
    origin = hull_arm(hull.sin, hull.cos)
    # The position is the origin's, but the velocity is the centre's.
    x = seen[0] = (hull.x + origin.x - WIDTH / 2) * (2 / WIDTH)
    seen[1] = (hull.y + origin.y - (PAD_LEVEL + HIP_UPWARD)) * (2 / HEIGHT)
    seen[2] = hull.vx * awake * (WIDTH / 2 * DT)
    seen[3] = hull.vy * awake * (HEIGHT / 2 * DT)
    seen[4], seen[5] = hull.angle, hull.spin * awake * (20 * DT)
    shaping = shaping_of(seen)

    lost = (lander.wrecked > 0.0) | (abs(x) >= 1.0)
    fuel = where(asleep | lost, 0.0, fuel_for(lander.main, lander.side))
    reward = where(lander.age < 0.0, 0.0, shaping - lander.shaping - fuel)
    lander.reward = where(asleep, END_REWARD, where(lost, -END_REWARD, reward))
    lander.shaping = shaping
    lander.score += lander.reward
    lander.fuel += fuel
    lander.age += max(lander.alive, 0.0)
    failure = where(lander.wrecked > 0.0, CRASHED, OUT_OF_BOUNDS)
    otherwise = where(lander.age >= max_steps, TIMED_OUT, FLYING)
    lander.outcome = where(asleep, LANDED, where(lost, failure, otherwise))
