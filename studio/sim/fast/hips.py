"""The two hip joints: a pin, a motor that pulls the leg inward, and a stop at each end.

Impulses are those that the leg receives; the hull receives the opposite. `outward` is 1 for the
right leg, whose angle grows as it splays, and -1 for the left.
"""

from math import sqrt
from typing import NamedTuple

from studio.kernels.jit import inline
from studio.kernels.maths import clamp, sincos
from studio.kernels.vectors import Mask, Vector, where
from studio.sim.fast.constants import (
    ANGLE_SLOP,
    HIP_INWARD,
    HIP_UPWARD,
    HULL_CENTRE,
    HULL_INERTIA,
    HULL_MASS,
    INNER_STOP,
    LEG_INERTIA,
    LEG_MASS,
    MAX_TURN,
    MOTOR_IMPULSE,
    MOTOR_INERTIA,
    MOTOR_SPEED,
    OUTER_STOP,
    SLOP,
)
from studio.sim.fast.state import Body, Hip, Velocity


class Arm(NamedTuple):
    """From a body's centre of mass to the pin."""

    x: Vector
    y: Vector


class Motion(NamedTuple):
    vx: Vector
    vy: Vector
    spin: Vector


class Pin(NamedTuple):
    """A joint's arms, and the mass matrix that turns a slip at the pin into an impulse."""

    hull: Arm
    leg: Arm
    xx: Vector
    xy: Vector
    yy: Vector


class Joined(NamedTuple):
    """The motion of a hull and a leg whose pin holds: the pin's velocity, and both spins."""

    vx: Vector
    vy: Vector
    hull_spin: Vector
    leg_spin: Vector


class Joint(NamedTuple):
    """All that a hip's sweeps need. The lag is the velocity by which the leg trails at the pin."""

    per_lag_x: Joined  # what the pin does about each m/s
    per_lag_y: Joined
    per_twist: Joined  # what each unit of twist does while the pin holds
    halt_per_lag: Arm  # the twist that halts the joint, for each m/s
    inertia: Vector  # and for each rad/s
    low: Vector  # the range of the stop's impulse
    high: Vector


@inline
def motion_of(body: Body | Velocity) -> Motion:
    return Motion(body.vx, body.vy, body.spin)


@inline
def set_motion(body: Body | Velocity, motion: Motion) -> None:
    body.vx, body.vy, body.spin = motion


@inline
def hull_arm(sin: Vector, cos: Vector) -> Arm:
    return Arm(sin * HULL_CENTRE, cos * -HULL_CENTRE)


@inline
def leg_arm(sin: Vector, cos: Vector, outward: float) -> Arm:
    inward = -outward * HIP_INWARD
    return Arm(cos * inward - sin * HIP_UPWARD, sin * inward + cos * HIP_UPWARD)


@inline
def moment(arm: Arm, x: Vector, y: Vector) -> Vector:
    return arm.x * y - arm.y * x


@inline
def at_pin(centre: Motion, arm: Arm) -> Motion:
    return Motion(centre.vx - centre.spin * arm.y, centre.vy + centre.spin * arm.x, centre.spin)


@inline
def at_centre(pin: Motion, arm: Arm) -> Motion:
    return at_pin(pin, Arm(-arm.x, -arm.y))


@inline
def pin_of(a: Arm, b: Arm) -> Pin:
    """Invert K = Σ (1/m + r⊥ r⊥ᵀ / I) over both bodies."""
    mobility = 1 / HULL_MASS + 1 / LEG_MASS
    xx = mobility + a.y * a.y * (1 / HULL_INERTIA) + b.y * b.y * (1 / LEG_INERTIA)
    yy = mobility + a.x * a.x * (1 / HULL_INERTIA) + b.x * b.x * (1 / LEG_INERTIA)
    minus_xy = a.x * a.y * (1 / HULL_INERTIA) + b.x * b.y * (1 / LEG_INERTIA)
    scale = 1.0 / (xx * yy - minus_xy * minus_xy)
    return Pin(a, b, yy * scale, minus_xy * scale, xx * scale)


@inline
def after_impulse(body: Motion, each: Motion, impulse: Vector) -> Motion:
    """After an impulse, each unit of which changes the motion by `each`."""
    return Motion(
        body.vx + each.vx * impulse, body.vy + each.vy * impulse, body.spin + each.spin * impulse
    )


@inline
def _after_pin(body: Motion, arm: Arm, mass: float, inertia: float, x: Vector, y: Vector) -> Motion:
    spin = body.spin - arm.y * (1 / inertia) * x + arm.x * (1 / inertia) * y
    return Motion(body.vx + x * (1 / mass), body.vy + y * (1 / mass), spin)


@inline
def apply_pin(pin: Pin, hull: Motion, leg: Motion, x: Vector, y: Vector) -> tuple[Motion, Motion]:
    """Apply an impulse at the pin to both bodies."""
    return (
        _after_pin(hull, pin.hull, -HULL_MASS, -HULL_INERTIA, x, y),
        _after_pin(leg, pin.leg, LEG_MASS, LEG_INERTIA, x, y),
    )


@inline
def apply_torque(hull: Motion, leg: Motion, twist: Vector) -> tuple[Motion, Motion]:
    return (
        Motion(hull.vx, hull.vy, hull.spin - twist * (1 / HULL_INERTIA)),
        Motion(leg.vx, leg.vy, leg.spin + twist * (1 / LEG_INERTIA)),
    )


@inline
def _response(pin: Pin, x: Vector, y: Vector, twist: Vector) -> Joined:
    rest = Motion(0.0, 0.0, 0.0)
    hull, leg = apply_torque(*apply_pin(pin, rest, rest, x, y), twist)
    hull = at_pin(hull, pin.hull)
    return Joined(hull.vx, hull.vy, hull.spin, leg.spin)


@inline
def joint_of(pin: Pin, hip: Hip) -> Joint:
    """Eliminate the pin from the joint's three equations, which leaves one for the twist."""
    slip_x = pin.hull.y * (-1 / HULL_INERTIA) - pin.leg.y * (1 / LEG_INERTIA)
    slip_y = pin.hull.x * (1 / HULL_INERTIA) + pin.leg.x * (1 / LEG_INERTIA)
    x, y = pin.xx * slip_x + pin.xy * slip_y, pin.xy * slip_x + pin.yy * slip_y
    inertia = 1.0 / (1 / MOTOR_INERTIA - x * slip_x - y * slip_y)
    return Joint(
        _response(pin, pin.xx, pin.xy, 0.0),
        _response(pin, pin.xy, pin.yy, 0.0),
        _response(pin, -x, -y, 1.0),
        Arm(-x * inertia, -y * inertia),
        inertia,
        min(hip.stop, 0.0) * 1e30,
        max(hip.stop, 0.0) * 1e30,
    )


@inline
def find_stop(hull: Body, leg: Body, hip: Hip, outward: float) -> None:
    """A stop acts for the whole of a step that begins at or beyond it."""
    splay = (leg.angle - hull.angle) * outward
    stop = where(splay <= INNER_STOP, outward, where(splay >= OUTER_STOP, -outward, 0.0))
    hip.twist = where(stop == hip.stop, hip.twist, hip.motor)
    hip.stop = stop


@inline
def motor_after(motor: Vector, hull: Motion, leg: Motion, outward: float) -> Vector:
    """The motor's impulse after one sweep, which sees only the leg's inertia about its own centre.

    That is a small part of the real load, so the motor stays far from its target speed even after
    all the sweeps. On the ground it acts as a spring, and lets the legs give way.
    """
    wanted = motor - outward * MOTOR_SPEED * MOTOR_INERTIA + (hull.spin - leg.spin) * MOTOR_INERTIA
    return clamp(wanted, -MOTOR_IMPULSE, MOTOR_IMPULSE)


@inline
def _plus(now: Joined, each: Joined, amount: Vector) -> Joined:
    return Joined(
        now.vx + each.vx * amount,
        now.vy + each.vy * amount,
        now.hull_spin + each.hull_spin * amount,
        now.leg_spin + each.leg_spin * amount,
    )


@inline
def sweep_hip(
    hip: Hip, joint: Joint, hull: Motion, leg: Motion, outward: float
) -> tuple[Motion, Motion]:
    """One sweep: the motor, then the pin and the stop together. The pin's impulse is not booked.

    Both motions are at the pin, where they end up alike.
    """
    motor = hip.motor = motor_after(hip.motor, hull, leg, outward)
    lag_x, lag_y, per_lag = hull.vx - leg.vx, hull.vy - leg.vy, joint.halt_per_lag
    halt = (hull.spin - leg.spin) * joint.inertia + per_lag.x * lag_x + per_lag.y * lag_y
    twist = clamp(halt, joint.low - hip.twist + motor, joint.high - hip.twist + motor)
    hip.twist += twist
    both = _plus(Joined(hull.vx, hull.vy, hull.spin, leg.spin), joint.per_lag_x, lag_x)
    both = _plus(_plus(both, joint.per_lag_y, lag_y), joint.per_twist, twist)
    return Motion(both.vx, both.vy, both.hull_spin), Motion(both.vx, both.vy, both.leg_spin)


@inline
def realign_hip(hull: Body, leg: Body, hip: Hip, outward: float, live: Mask) -> Mask:
    """Move both bodies to undo the joint's drift. Gives whether it was within tolerance."""
    splay = (leg.angle - hull.angle) * outward
    edge = where(hip.stop == outward, INNER_STOP, OUTER_STOP)
    beyond = (edge - splay) * outward * hip.stop
    twist = where(live, clamp(beyond - ANGLE_SLOP, 0.0, MAX_TURN) * hip.stop * MOTOR_INERTIA, 0.0)
    hull_angle = hull.angle - twist * (1 / HULL_INERTIA)
    leg_angle = leg.angle + twist * (1 / LEG_INERTIA)

    sin, cos = sincos(leg_angle)
    pin = pin_of(hull_arm(*sincos(hull_angle)), leg_arm(sin, cos, outward))
    gap_x = leg.x + pin.leg.x - hull.x - pin.hull.x
    gap_y = leg.y + pin.leg.y - hull.y - pin.hull.y
    x = where(live, -(pin.xx * gap_x + pin.xy * gap_y), 0.0)
    y = where(live, -(pin.xy * gap_x + pin.yy * gap_y), 0.0)
    hull_pose, leg_pose = Motion(hull.x, hull.y, hull_angle), Motion(leg.x, leg.y, leg_angle)
    (hull.x, hull.y, hull.angle), (leg.x, leg.y, leg.angle) = apply_pin(
        pin, hull_pose, leg_pose, x, y
    )
    return (sqrt(gap_x * gap_x + gap_y * gap_y) <= SLOP) & (beyond <= ANGLE_SLOP)
