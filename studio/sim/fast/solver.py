"""Velocities and positions of a block of landers, by sweeps over their constraints.

On the ground a light leg carries momentum between the hull and the terrain, a little each sweep, so
Box2D's 180 sweeps do not converge after an impact. That softness is part of the lander: it decides
how it bounces, when its legs give way and when it falls asleep. So the sweeps are really run, in
Box2D's order, and a lander leaves them early only once they have stopped changing it.
"""

from studio.kernels.jit import inline, routine
from studio.kernels.maths import clamp, sincos
from studio.kernels.vectors import Mask, Vector, bits, where, zeros
from studio.sim.fast.constants import DT, MAX_SPIN, POSITION_SWEEPS, SLOP, VELOCITY_SWEEPS
from studio.sim.fast.hips import (
    Motion,
    exchange,
    hull_arm,
    leg_arm,
    motion_of,
    pin_of,
    realign_hip,
    set_motion,
    stop_of,
    sweep_hip,
)
from studio.sim.fast.points import lift_point, repeat_impulses, set_lever, sweep_point
from studio.sim.fast.state import LANES, LEFT, POINTS, RIGHT, Bench, Body, Grip, Rig

SETTLED = 2e-6  # N s: a sweep that changes the impulses by less than this is the last
SWEEPS_PER_CHECK = 4


@inline
def points_in_use(grip: Grip) -> int:
    """Each lane's points come first, so this many cover every lane."""
    count = 0
    while count < POINTS and bits(grip.points[count].used > 0.0):
        count += 1
    return count


@inline
def _start_grip(grip: Grip, count: int, body: Body) -> Motion:
    leg = motion_of(body)
    for k in range(count):
        set_lever(grip.levers[k], grip.points[k], body)
        leg = repeat_impulses(grip.points[k], grip.levers[k], leg)
    return leg


@inline
def _sweep_grip(grip: Grip, count: int, leg: Motion, live: Mask) -> tuple[Motion, Vector]:
    change = zeros(LANES)
    for k in range(count):
        leg, more = sweep_point(grip.points[k], grip.levers[k], leg, live)
        change += more
    return leg, change


@routine
def solve_velocities(bench: Bench, live: Mask) -> None:
    rig, right_grip, left_grip = bench.rig, bench.grips[RIGHT], bench.grips[LEFT]
    right_hip, left_hip = rig.hips[RIGHT], rig.hips[LEFT]
    right_count, left_count = points_in_use(right_grip), points_in_use(left_grip)
    arm = hull_arm(rig.hull.sin, rig.hull.cos)
    right_pin = pin_of(arm, leg_arm(rig.legs[RIGHT].sin, rig.legs[RIGHT].cos, 1.0))
    left_pin = pin_of(arm, leg_arm(rig.legs[LEFT].sin, rig.legs[LEFT].cos, -1.0))
    right_stop, left_stop = stop_of(right_pin, right_hip), stop_of(left_pin, left_hip)

    hull = motion_of(rig.hull)
    right = _start_grip(right_grip, right_count, rig.legs[RIGHT])
    left = _start_grip(left_grip, left_count, rig.legs[LEFT])
    twist = left_hip.motor + left_hip.limit
    hull, left = exchange(left_pin, hull, left, left_hip.pin_x, left_hip.pin_y, twist)
    twist = right_hip.motor + right_hip.limit
    hull, right = exchange(right_pin, hull, right, right_hip.pin_x, right_hip.pin_y, twist)

    for sweep in range(1, VELOCITY_SWEEPS + 1):
        hull, left, a = sweep_hip(left_hip, left_pin, left_stop, hull, left, -1.0, live)
        hull, right, b = sweep_hip(right_hip, right_pin, right_stop, hull, right, 1.0, live)
        left, c = _sweep_grip(left_grip, left_count, left, live)
        right, d = _sweep_grip(right_grip, right_count, right, live)
        if sweep % SWEEPS_PER_CHECK == 0:
            rig.sweeps = where(live, sweep, rig.sweeps)
            live &= a + b + c + d > SETTLED
            if not bits(live):
                break
    set_motion(rig.hull, hull)
    set_motion(rig.legs[RIGHT], right)
    set_motion(rig.legs[LEFT], left)


@inline
def drift(body: Body, seconds: Vector) -> None:
    body.spin = clamp(body.spin, -MAX_SPIN, MAX_SPIN)
    body.x += body.vx * seconds
    body.y += body.vy * seconds
    body.angle += body.spin * seconds


@inline
def _face(body: Body, chosen: Mask) -> None:
    sin, cos = sincos(body.angle)
    body.sin, body.cos = where(chosen, sin, body.sin), where(chosen, cos, body.cos)


@routine
def solve_positions(rig: Rig, grips: list[Grip], points: int, chosen: Mask) -> None:
    """Move the chosen landers through the step, then undo overlaps and the joints' drift."""
    seconds = where(chosen, DT, 0.0)
    drift(rig.hull, seconds)
    for side in range(2):
        drift(rig.legs[side], seconds)
    live = chosen
    for _ in range(POSITION_SWEEPS):
        overlap = zeros(LANES)
        for k in range(points):
            for side in range(2):
                overlap = max(overlap, lift_point(grips[side].points[k], rig.legs[side], 0.2, live))
        solved = overlap <= 3 * SLOP
        solved &= realign_hip(rig.hull, rig.legs[LEFT], rig.hips[LEFT], -1.0, live)
        solved &= realign_hip(rig.hull, rig.legs[RIGHT], rig.hips[RIGHT], 1.0, live)
        live &= ~solved
        if not bits(live):
            break
    rig.solved = where(chosen, where(live, 0.0, 1.0), rig.solved)
    _face(rig.hull, chosen)
    for side in range(2):
        _face(rig.legs[side], chosen)
