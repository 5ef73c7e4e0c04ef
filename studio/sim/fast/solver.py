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
    Arm,
    Motion,
    Pin,
    apply_pin,
    apply_torque,
    at_centre,
    at_pin,
    hull_arm,
    joint_of,
    leg_arm,
    motion_of,
    pin_of,
    realign_hip,
    set_motion,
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
from studio.sim.fast.state import HULL, LANES, LEFT, RIGHT, Batch, Body, Rig, Support, Velocity

FIRST_SWEEPS, LATER_SWEEPS, LEAPS = 12, 6, 8
LEAP = (VELOCITY_SWEEPS - FIRST_SWEEPS) / LEAPS - LATER_SWEEPS


@inline
def _ahead(now: Vector, before: Vector) -> Vector:
    return now + (now - before) * LEAP


@inline
def _extrapolate(now: Motion, before: Velocity) -> Motion:
    return Motion(
        _ahead(now.vx, before.vx), _ahead(now.vy, before.vy), _ahead(now.spin, before.spin)
    )


@inline
def _remember_leg(batch: Batch, side: int, leg: Motion) -> None:
    hip, last = batch.rig.hips[side], batch.last_hips[side]
    last.motor, last.twist = hip.motor, hip.twist
    set_motion(batch.last_motions[side], leg)


@inline
def _extrapolate_leg(batch: Batch, side: int, counts: Counts, leg: Motion) -> Motion:
    hip, last = batch.rig.hips[side], batch.last_hips[side]
    hip.motor, hip.twist = _ahead(hip.motor, last.motor), _ahead(hip.twist, last.twist)
    extrapolate_points(batch.supports[side], counts, LEAP)
    return _extrapolate(leg, batch.last_motions[side])


@inline
def _warm_start(
    batch: Batch, side: int, pin: Pin, counts: Counts, hull: Motion
) -> tuple[Motion, Motion]:
    """Gives the motions of the hull's centre, and of the leg at the pin."""
    hip, body, support = batch.rig.hips[side], batch.rig.legs[side], batch.supports[side]
    prepare_points(support, counts, body, pin.leg)
    hull, leg = apply_pin(pin, hull, motion_of(body), hip.pin_x, hip.pin_y)
    hull, leg = apply_torque(hull, leg, hip.twist)
    return hull, with_impulses(support, counts, at_pin(leg, pin.leg))


@inline
def _finish_leg(batch: Batch, side: int, arm: Arm, counts: Counts, leg: Motion) -> None:
    """Whatever change the ground did not make, the pin did."""
    hip, body = batch.rig.hips[side], batch.rig.legs[side]
    unpinned = with_impulses(batch.supports[side], counts, at_pin(motion_of(body), arm))
    unpinned, leg = at_centre(unpinned, arm), at_centre(leg, arm)
    hip.pin_x, hip.pin_y = (leg.vx - unpinned.vx) * LEG_MASS, (leg.vy - unpinned.vy) * LEG_MASS
    set_motion(body, leg)


@routine
def solve_velocities(batch: Batch) -> None:
    """Start from the last step's impulses. The left side goes first, as in Box2D."""
    rig, right_support, left_support = batch.rig, batch.supports[RIGHT], batch.supports[LEFT]
    right_hip, left_hip = rig.hips[RIGHT], rig.hips[LEFT]
    right_counts, left_counts = counts_of(right_support), counts_of(left_support)
    arm = hull_arm(rig.hull.sin, rig.hull.cos)
    right_pin = pin_of(arm, leg_arm(rig.legs[RIGHT].sin, rig.legs[RIGHT].cos, 1.0))
    left_pin = pin_of(arm, leg_arm(rig.legs[LEFT].sin, rig.legs[LEFT].cos, -1.0))
    right_joint, left_joint = joint_of(right_pin, right_hip), joint_of(left_pin, left_hip)

    hull, left = _warm_start(batch, LEFT, left_pin, left_counts, motion_of(rig.hull))
    hull, right = _warm_start(batch, RIGHT, right_pin, right_counts, hull)
    hull = at_pin(hull, arm)

    for leaps in range(LEAPS + 1):
        if leaps:
            hull = _extrapolate(hull, batch.last_motions[HULL])
            left = _extrapolate_leg(batch, LEFT, left_counts, left)
            right = _extrapolate_leg(batch, RIGHT, right_counts, right)
        for to_go in range(LATER_SWEEPS if leaps else FIRST_SWEEPS, 0, -1):
            if to_go == 1:
                set_motion(batch.last_motions[HULL], hull)
                _remember_leg(batch, LEFT, left)
                _remember_leg(batch, RIGHT, right)
            hull, left = sweep_hip(left_hip, left_joint, hull, left, -1.0)
            left = sweep_points(left_support, left_counts, left)
            hull, right = sweep_hip(right_hip, right_joint, hull, right, 1.0)
            right = sweep_points(right_support, right_counts, right)
    set_motion(rig.hull, at_centre(hull, arm))
    _finish_leg(batch, LEFT, left_pin.leg, left_counts, left)
    _finish_leg(batch, RIGHT, right_pin.leg, right_counts, right)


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
