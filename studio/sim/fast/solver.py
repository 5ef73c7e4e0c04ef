"""Velocities and positions of a block of landers, by sweeps over their constraints.

On the ground a light leg carries momentum between the hull and the terrain, a little each sweep, so
Box2D's 180 sweeps do not converge. That softness is part of the lander: it decides how it bounces,
when its legs give way and when it falls asleep. So the sweeps are followed, not solved for. After
the first few, each changes the impulses almost as the last one did, which allows a leap over many.
Real sweeps after each leap put right whatever it carried past a limit.
"""

from studio.kernels.jit import inline, routine
from studio.kernels.maths import clamp, sincos
from studio.kernels.vectors import Mask, Vector, bits, where, zeros
from studio.sim.fast.constants import DT, LEG_MASS, MAX_SPIN, POSITION_SWEEPS, SLOP, VELOCITY_SWEEPS
from studio.sim.fast.hips import (
    Motion,
    Pin,
    apply_pin,
    apply_torque,
    hull_arm,
    leg_arm,
    motion_of,
    pin_of,
    realign_hip,
    set_motion,
    stop_of,
    sweep_hip,
)
from studio.sim.fast.points import (
    Counts,
    counts_of,
    extrapolate_points,
    prepare_points,
    separate_points,
    sweep_points,
    with_impulses,
)
from studio.sim.fast.state import LANES, LEFT, RIGHT, Batch, Body, Hip, Rig, Support

FIRST_SWEEPS, LATER_SWEEPS, LEAPS = 12, 6, 8
LEAP = (VELOCITY_SWEEPS - FIRST_SWEEPS) / LEAPS - LATER_SWEEPS
SETTLED = 3e-6  # m/s and rad/s: a lander is done once a sweep changes it by less


@inline
def moved(a: Motion, b: Motion) -> Vector:
    return abs(a.vx - b.vx) + abs(a.vy - b.vy) + abs(a.spin - b.spin)


@inline
def _ahead(now: Vector, before: Vector, sweeps: Vector) -> Vector:
    return now + (now - before) * sweeps


@inline
def _extrapolate(now: Motion, before: Motion, sweeps: Vector) -> Motion:
    return Motion(
        _ahead(now.vx, before.vx, sweeps),
        _ahead(now.vy, before.vy, sweeps),
        _ahead(now.spin, before.spin, sweeps),
    )


@inline
def _extrapolate_hip(hip: Hip, before: tuple[Vector, Vector], sweeps: Vector) -> None:
    hip.motor, hip.limit = (
        _ahead(hip.motor, before[0], sweeps),
        _ahead(hip.limit, before[1], sweeps),
    )


@inline
def _finish_leg(leg: Body, hip: Hip, support: Support, counts: Counts, motion: Motion) -> None:
    """Whatever change the ground did not make, the pin did."""
    unpinned = with_impulses(support, counts, leg)
    hip.pin_x, hip.pin_y = (
        (motion.vx - unpinned.vx) * LEG_MASS,
        (motion.vy - unpinned.vy) * LEG_MASS,
    )
    set_motion(leg, motion)


@inline
def _warm_start(
    hull: Motion, batch: Batch, side: int, pin: Pin, counts: Counts
) -> tuple[Motion, Motion]:
    hip, leg = (
        batch.rig.hips[side],
        with_impulses(batch.supports[side], counts, batch.rig.legs[side]),
    )
    hull, leg = apply_pin(pin, hull, leg, hip.pin_x, hip.pin_y)
    return apply_torque(hull, leg, hip.motor + hip.limit)


@routine
def solve_velocities(batch: Batch, live: Mask) -> None:
    """Start from the last step's impulses. The left side goes first, as in Box2D."""
    rig, right_support, left_support = batch.rig, batch.supports[RIGHT], batch.supports[LEFT]
    right_hip, left_hip = rig.hips[RIGHT], rig.hips[LEFT]
    right_counts, left_counts = counts_of(right_support), counts_of(left_support)
    prepare_points(right_support, right_counts, rig.legs[RIGHT])
    prepare_points(left_support, left_counts, rig.legs[LEFT])
    arm = hull_arm(rig.hull.sin, rig.hull.cos)
    right_pin = pin_of(arm, leg_arm(rig.legs[RIGHT].sin, rig.legs[RIGHT].cos, 1.0))
    left_pin = pin_of(arm, leg_arm(rig.legs[LEFT].sin, rig.legs[LEFT].cos, -1.0))
    right_stop, left_stop = stop_of(right_pin, right_hip), stop_of(left_pin, left_hip)

    hull, left = _warm_start(motion_of(rig.hull), batch, LEFT, left_pin, left_counts)
    hull, right = _warm_start(hull, batch, RIGHT, right_pin, right_counts)

    for leaps in range(LEAPS + 1):
        for _ in range(LATER_SWEEPS if leaps else FIRST_SWEEPS):
            last_hull, last_left, last_right = hull, left, right
            last_hips = (right_hip.motor, right_hip.limit), (left_hip.motor, left_hip.limit)
            hull, left = sweep_hip(left_hip, left_pin, left_stop, hull, left, -1.0, live)
            left = sweep_points(left_support, left_counts, left, live)
            hull, right = sweep_hip(right_hip, right_pin, right_stop, hull, right, 1.0, live)
            right = sweep_points(right_support, right_counts, right, live)
        driven = abs(right_hip.motor - last_hips[RIGHT][0]) + abs(
            left_hip.motor - last_hips[LEFT][0]
        )
        live &= moved(hull, last_hull) + driven > SETTLED
        if leaps == 0:
            rig.restless = where(live, 1.0, 0.0)
        if leaps == LEAPS or not bits(live):
            break
        sweeps = where(live, LEAP, 0.0)
        hull = _extrapolate(hull, last_hull, sweeps)
        left, right = _extrapolate(left, last_left, sweeps), _extrapolate(right, last_right, sweeps)
        _extrapolate_hip(left_hip, last_hips[LEFT], sweeps)
        _extrapolate_hip(right_hip, last_hips[RIGHT], sweeps)
        extrapolate_points(left_support, left_counts, sweeps)
        extrapolate_points(right_support, right_counts, sweeps)
    set_motion(rig.hull, hull)
    _finish_leg(rig.legs[LEFT], left_hip, left_support, left_counts, left)
    _finish_leg(rig.legs[RIGHT], right_hip, right_support, right_counts, right)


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
def solve_positions(rig: Rig, supports: list[Support], grounded: int, chosen: Mask) -> None:
    """Move the chosen landers through the step, then undo overlaps and the joints' drift."""
    seconds = where(chosen, DT, 0.0)
    drift(rig.hull, seconds)
    for side in range(2):
        drift(rig.legs[side], seconds)
    live = chosen
    for _ in range(POSITION_SWEEPS):
        overlap = zeros(LANES)
        for side in range(2 * grounded):
            support = supports[side]
            overlap = max(
                overlap, separate_points(support, counts_of(support), rig.legs[side], 0.2, live)
            )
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
