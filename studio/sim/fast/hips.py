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
from studio.sim.fast.state import Body, Hip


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


class Stop(NamedTuple):
    """The twist that halts a joint while its pin holds, and what each unit of that twist does."""

    per_lag: Arm  # the twist for each m/s by which the leg trails at the pin
    inertia: Vector  # and for each rad/s
    hull: Motion
    leg: Motion
    low: Vector  # the range of the limit impulse
    high: Vector


@inline
def motion_of(body: Body) -> Motion:
    return Motion(body.vx, body.vy, body.spin)


@inline
def set_motion(body: Body, motion: Motion) -> None:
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
def stop_of(pin: Pin, hip: Hip) -> Stop:
    """Eliminate the pin from the joint's three equations, which leaves one for the twist."""
    slip_x = pin.hull.y * (-1 / HULL_INERTIA) - pin.leg.y * (1 / LEG_INERTIA)
    slip_y = pin.hull.x * (1 / HULL_INERTIA) + pin.leg.x * (1 / LEG_INERTIA)
    x, y = pin.xx * slip_x + pin.xy * slip_y, pin.xy * slip_x + pin.yy * slip_y
    inertia = 1.0 / (1 / MOTOR_INERTIA - x * slip_x - y * slip_y)
    hull, leg = apply_torque(Motion(0.0, 0.0, 0.0), Motion(0.0, 0.0, 0.0), 1.0)
    hull, leg = apply_pin(pin, hull, leg, -x, -y)
    low, high = min(hip.stop, 0.0) * 1e30, max(hip.stop, 0.0) * 1e30
    return Stop(Arm(x * inertia, y * inertia), inertia, hull, leg, low, high)


@inline
def find_stop(hull: Body, leg: Body, hip: Hip, outward: float) -> None:
    """A stop acts for the whole of a step that begins at or beyond it."""
    splay = (leg.angle - hull.angle) * outward
    stop = where(splay <= INNER_STOP, outward, where(splay >= OUTER_STOP, -outward, 0.0))
    hip.limit = where(stop == hip.stop, hip.limit, 0.0)
    hip.stop = stop


@inline
def motor_after(motor: Vector, hull: Motion, leg: Motion, outward: float) -> Vector:
    """The motor's impulse after one sweep, which sees only the leg's inertia about its own centre.

    That is a small part of the real load, so the motor stays far from its target speed even after
    all the sweeps. On the ground it acts as a spring, and lets the legs give way.
    """
    wanted = motor - outward * MOTOR_SPEED * MOTOR_INERTIA - (leg.spin - hull.spin) * MOTOR_INERTIA
    return clamp(wanted, -MOTOR_IMPULSE, MOTOR_IMPULSE)


@inline
def sweep_hip(
    hip: Hip, pin: Pin, stop: Stop, hull: Motion, leg: Motion, outward: float, live: Mask
) -> tuple[Motion, Motion]:
    """One sweep: the motor, then the pin and the stop together. The pin's impulse is not booked."""
    motor = where(live, motor_after(hip.motor, hull, leg, outward), hip.motor)
    slack, hip.motor = motor - hip.motor - hip.limit, motor  # the twist if the stop lets go
    lag_x = hull.vx - leg.vx - hull.spin * pin.hull.y + leg.spin * pin.leg.y  # at the pin
    lag_y = hull.vy - leg.vy + hull.spin * pin.hull.x - leg.spin * pin.leg.x
    halt = (hull.spin - leg.spin) * stop.inertia - stop.per_lag.x * lag_x - stop.per_lag.y * lag_y
    twist = where(live, clamp(halt, stop.low + slack, stop.high + slack), 0.0)
    hip.limit = twist - slack
    x = where(live, pin.xx * lag_x + pin.xy * lag_y, 0.0)
    y = where(live, pin.xy * lag_x + pin.yy * lag_y, 0.0)
    hull, leg = apply_pin(pin, hull, leg, x, y)
    return after_impulse(hull, stop.hull, twist), after_impulse(leg, stop.leg, twist)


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
