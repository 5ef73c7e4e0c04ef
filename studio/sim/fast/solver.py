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
from studio.sim.fast.points import lift_point, prepare_patch, repeat_impulses, sweep_patch
from studio.sim.fast.state import LANES, LEFT, RIGHT, Bench, Body, Grip, Patch, Rig

SETTLED = 2e-6  # m/s and rad/s: a lander leaves once a round of sweeps changes it by less
SWEEPS_PER_ROUND = 6

Counts = tuple[int, int]
"""The most points that any lane has in each patch of a grip."""


@inline
def _points_in(patch: Patch) -> int:
    return (bits(patch.points[0].used > 0.0) != 0) + (bits(patch.points[1].used > 0.0) != 0)


@inline
def _counts(grip: Grip) -> Counts:
    return _points_in(grip.patches[0]), _points_in(grip.patches[1])


@inline
def _start_grip(grip: Grip, counts: Counts, body: Body) -> Motion:
    leg = motion_of(body)
    for number in range(2):
        patch = grip.patches[number]
        prepare_patch(patch, counts[number], body)
        for k in range(counts[number]):
            leg = repeat_impulses(patch.points[k], patch.levers[k], leg)
    return leg


@inline
def sweep_grip(grip: Grip, counts: Counts, leg: Motion, live: Mask) -> Motion:
    if counts[0]:
        leg = sweep_patch(grip.patches[0], counts[0], leg, live)
    if counts[1]:
        leg = sweep_patch(grip.patches[1], counts[1], leg, live)
    return leg


@inline
def moved(a: Motion, b: Motion) -> Vector:
    return abs(a.vx - b.vx) + abs(a.vy - b.vy) + abs(a.spin - b.spin)


@routine
def solve_velocities(bench: Bench, live: Mask) -> None:
    rig, right_grip, left_grip = bench.rig, bench.grips[RIGHT], bench.grips[LEFT]
    right_hip, left_hip = rig.hips[RIGHT], rig.hips[LEFT]
    right_counts, left_counts = _counts(right_grip), _counts(left_grip)
    arm = hull_arm(rig.hull.sin, rig.hull.cos)
    right_pin = pin_of(arm, leg_arm(rig.legs[RIGHT].sin, rig.legs[RIGHT].cos, 1.0))
    left_pin = pin_of(arm, leg_arm(rig.legs[LEFT].sin, rig.legs[LEFT].cos, -1.0))
    right_stop, left_stop = stop_of(right_pin, right_hip), stop_of(left_pin, left_hip)

    hull = motion_of(rig.hull)
    right = _start_grip(right_grip, right_counts, rig.legs[RIGHT])
    left = _start_grip(left_grip, left_counts, rig.legs[LEFT])
    twist = left_hip.motor + left_hip.limit
    hull, left = exchange(left_pin, hull, left, left_hip.pin_x, left_hip.pin_y, twist)
    twist = right_hip.motor + right_hip.limit
    hull, right = exchange(right_pin, hull, right, right_hip.pin_x, right_hip.pin_y, twist)

    for swept in range(SWEEPS_PER_ROUND, VELOCITY_SWEEPS + 1, SWEEPS_PER_ROUND):
        before, motors = hull, right_hip.motor - left_hip.motor
        for _ in range(SWEEPS_PER_ROUND):
            hull, left = sweep_hip(left_hip, left_pin, left_stop, hull, left, -1.0, live)
            left = sweep_grip(left_grip, left_counts, left, live)
            hull, right = sweep_hip(right_hip, right_pin, right_stop, hull, right, 1.0, live)
            right = sweep_grip(right_grip, right_counts, right, live)
        rig.sweeps = where(live, swept, rig.sweeps)
        live &= moved(hull, before) + abs(right_hip.motor - left_hip.motor - motors) > SETTLED
        if not bits(live):
            break
    set_motion(rig.hull, hull)
    set_motion(rig.legs[RIGHT], right)
    set_motion(rig.legs[LEFT], left)


@inline
def lift_grip(grip: Grip, counts: Counts, leg: Body, share: float, live: Mask) -> Vector:
    """One position sweep over a leg's points. Gives the deepest overlap before it."""
    overlap = leg.x * 0.0
    for number in range(2):
        for k in range(counts[number]):
            overlap = max(overlap, lift_point(grip.patches[number].points[k], leg, share, live))
    return overlap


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
def solve_positions(rig: Rig, grips: list[Grip], grounded: int, chosen: Mask) -> None:
    """Move the chosen landers through the step, then undo overlaps and the joints' drift."""
    seconds = where(chosen, DT, 0.0)
    drift(rig.hull, seconds)
    for side in range(2):
        drift(rig.legs[side], seconds)
    live = chosen
    for _ in range(POSITION_SWEEPS):
        overlap = zeros(LANES)
        for side in range(2 * grounded):
            grip = grips[side]
            overlap = max(overlap, lift_grip(grip, _counts(grip), rig.legs[side], 0.2, live))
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
