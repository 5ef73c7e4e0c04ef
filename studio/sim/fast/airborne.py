"""The velocity solve in free flight, in closed form.

All three bodies hang from one pin, so the lander's momentum and the two joint speeds fix every
velocity. With a_i the arm from body i to the pin and V the velocity of the common centre of mass,
the spins obey H ω = h + τ, where

    H_ij = δ_ij (I_i + m_i a_i²) - m_i m_j a_i·a_j / M,    h_i = I_i ω_i - m_i a_i × (v_i - V),

and τ holds the twists at the joints. Removing the hull's spin leaves τ = G q + b for the joint
speeds q. A leg on its inner stop has q = 0. Any other is driven toward the motor's speed, but each
of Box2D's sweeps removes only the share μ G⁻¹ of the error, μ being the motor's inertia. What is
left after the last sweep decides on which step a leg reaches its stop, so it is worked out too.
"""

from typing import NamedTuple

from studio.kernels.jit import inline, routine
from studio.kernels.maths import clamp
from studio.kernels.vectors import Mask, Vector, where
from studio.sim.fast.constants import (
    HIP_INWARD,
    HIP_UPWARD,
    HULL_CENTRE,
    HULL_INERTIA,
    HULL_MASS,
    LEG_INERTIA,
    LEG_MASS,
    MOTOR_IMPULSE,
    MOTOR_INERTIA,
    MOTOR_SPEED,
    TOTAL_MASS,
    VELOCITY_SWEEPS,
)
from studio.sim.fast.hips import Arm, Motion, hull_arm, leg_arm, moment, motor_after
from studio.sim.fast.state import LEFT, RIGHT, Body, Hip, Rig

_H_HULL = HULL_INERTIA + HULL_MASS * (1 - HULL_MASS / TOTAL_MASS) * HULL_CENTRE**2
_H_LEG = LEG_INERTIA + LEG_MASS * (1 - LEG_MASS / TOTAL_MASS) * (HIP_INWARD**2 + HIP_UPWARD**2)
_WIND_UP = VELOCITY_SWEEPS * MOTOR_INERTIA * MOTOR_SPEED  # a step's gain against a stop, in N m s
_STRONG_ENOUGH = 0.95 * MOTOR_IMPULSE


class Symmetric(NamedTuple):
    """A 2 by 2 matrix over the right and left joints."""

    right: Vector
    both: Vector
    left: Vector


@inline
def _times(m: Symmetric, right: Vector, left: Vector) -> tuple[Vector, Vector]:
    return m.right * right + m.both * left, m.both * right + m.left * left


@inline
def _coupling(a: Arm, b: Arm, masses: float) -> Vector:
    return (a.x * b.x + a.y * b.y) * (-masses / TOTAL_MASS)


@inline
def _momentum(body: Body, arm: Arm, mass: float, inertia: float, vx: Vector, vy: Vector) -> Vector:
    return body.spin * inertia - moment(arm, body.vx - vx, body.vy - vy) * mass


@inline
def _first_motor(rig: Rig, side: int, outward: float, a: Arm, b: Arm) -> Vector:
    """The motor's impulse after the first sweep, which starts from the last step's impulses."""
    hip, other, leg = rig.hips[side], rig.hips[1 - side], rig.legs[side]
    on_hull = hip.twist + other.twist + moment(a, hip.pin_x + other.pin_x, hip.pin_y + other.pin_y)
    on_leg = hip.twist + moment(b, hip.pin_x, hip.pin_y)
    hull = Motion(0.0, 0.0, rig.hull.spin - on_hull * (1 / HULL_INERTIA))
    return motor_after(
        hip.motor, hull, Motion(0.0, 0.0, leg.spin + on_leg * (1 / LEG_INERTIA)), outward
    )


@inline
def _leftover(
    g: Symmetric, right_free: Mask, left_free: Mask, right: Vector, left: Vector
) -> tuple[Vector, Vector]:
    """The joint speeds' error after the last sweep, from the twists' error after the first."""
    both = where(right_free & left_free, g.both, 0.0)
    scale = 1.0 / (g.right * g.left - both * both)
    mobility = Symmetric(
        where(right_free, g.left * scale, 0.0),
        -both * scale,
        where(left_free, g.right * scale, 0.0),
    )
    right, left = _times(mobility, right, left)
    m = Symmetric(
        1.0 - mobility.right * MOTOR_INERTIA,
        mobility.both * -MOTOR_INERTIA,
        1.0 - mobility.left * MOTOR_INERTIA,
    )
    for bit in range(8):  # m to the power of the remaining sweeps, by squaring
        if (VELOCITY_SWEEPS - 1) >> bit & 1:
            right, left = _times(m, right, left)
        across = m.both * m.both
        m = Symmetric(
            m.right * m.right + across, m.both * (m.right + m.left), m.left * m.left + across
        )
    return right, left


@inline
def _holds(hip: Hip, twist: Vector, outward: float) -> Mask:
    """Whether the motor can give this twist, or the inner stop can."""
    inward = twist * -outward
    return (inward < _STRONG_ENOUGH) & (
        (hip.stop == outward) | ((hip.stop == 0.0) & (inward > -_STRONG_ENOUGH))
    )


@inline
def _move(body: Body, arm: Arm, pin_vx: Vector, pin_vy: Vector, spin: Vector, chosen: Mask) -> None:
    body.vx = where(chosen, pin_vx + spin * arm.y, body.vx)
    body.vy = where(chosen, pin_vy - spin * arm.x, body.vy)
    body.spin = where(chosen, spin, body.spin)


@inline
def _move_leg(
    leg: Body,
    hip: Hip,
    arm: Arm,
    pin: Motion,
    twist: Vector,
    first: Vector,
    outward: float,
    chosen: Mask,
) -> None:
    """Set a leg's velocity, and the impulses that Box2D would have ended with."""
    vx, vy = leg.vx, leg.vy
    _move(leg, arm, pin.vx, pin.vy, pin.spin, chosen)
    hip.pin_x = where(chosen, (leg.vx - vx) * LEG_MASS, hip.pin_x)
    hip.pin_y = where(chosen, (leg.vy - vy) * LEG_MASS, hip.pin_y)
    pressed = clamp(min(first * outward - _WIND_UP, twist * outward), -MOTOR_IMPULSE, MOTOR_IMPULSE)
    hip.motor = where(chosen, where(hip.stop == 0.0, twist, pressed * outward), hip.motor)
    hip.twist = where(chosen, twist, hip.twist)


@routine
def solve_airborne(rig: Rig, candidates: Mask) -> Mask:
    """Solve the candidates whose motors cope, and say which they were. The rest are untouched."""
    hull, right, left = rig.hull, rig.legs[RIGHT], rig.legs[LEFT]
    a = hull_arm(hull.sin, hull.cos)
    r, l = leg_arm(right.sin, right.cos, 1.0), leg_arm(left.sin, left.cos, -1.0)  # noqa: E741
    share = LEG_MASS / TOTAL_MASS
    vx = hull.vx + (right.vx - hull.vx + (left.vx - hull.vx)) * share
    vy = hull.vy + (right.vy - hull.vy + (left.vy - hull.vy)) * share
    h_right = _momentum(right, r, LEG_MASS, LEG_INERTIA, vx, vy)
    h_left = _momentum(left, l, LEG_MASS, LEG_INERTIA, vx, vy)
    h = _momentum(hull, a, HULL_MASS, HULL_INERTIA, vx, vy) + h_right + h_left

    hull_right, hull_left = (
        _coupling(a, r, HULL_MASS * LEG_MASS),
        _coupling(a, l, HULL_MASS * LEG_MASS),
    )
    legs = _coupling(r, l, LEG_MASS * LEG_MASS)
    c_right, c_left = hull_right + legs + _H_LEG, hull_left + legs + _H_LEG  # H's column sums
    per_inertia = 1.0 / (_H_HULL + hull_right + hull_left + c_right + c_left)
    g = Symmetric(
        _H_LEG - c_right * c_right * per_inertia,
        legs - c_right * c_left * per_inertia,
        _H_LEG - c_left * c_left * per_inertia,
    )
    b_right, b_left = c_right * h * per_inertia - h_right, c_left * h * per_inertia - h_left

    right_free, left_free = rig.hips[RIGHT].stop == 0.0, rig.hips[LEFT].stop == 0.0
    q_right, q_left = where(right_free, -MOTOR_SPEED, 0.0), where(left_free, MOTOR_SPEED, 0.0)
    first_right, first_left = (
        _first_motor(rig, RIGHT, 1.0, a, r),
        _first_motor(rig, LEFT, -1.0, a, l),
    )
    t_right, t_left = _times(g, q_right, q_left)
    e_right, e_left = _leftover(
        g, right_free, left_free, first_right - t_right - b_right, first_left - t_left - b_left
    )
    q_right, q_left = q_right + e_right, q_left + e_left
    t_right, t_left = _times(g, q_right, q_left)
    t_right, t_left = t_right + b_right, t_left + b_left
    chosen = (
        candidates & _holds(rig.hips[RIGHT], t_right, 1.0) & _holds(rig.hips[LEFT], t_left, -1.0)
    )

    spin = (h - c_right * q_right - c_left * q_left) * per_inertia
    spin_right, spin_left = spin + q_right, spin + q_left
    vx -= (
        spin * a.y * (1 - 2 * share) + (spin_right * r.y + spin_left * l.y) * share
    )  # now the pin's
    vy += spin * a.x * (1 - 2 * share) + (spin_right * r.x + spin_left * l.x) * share
    _move(hull, a, vx, vy, spin, chosen)
    _move_leg(
        right, rig.hips[RIGHT], r, Motion(vx, vy, spin_right), t_right, first_right, 1.0, chosen
    )
    _move_leg(left, rig.hips[LEFT], l, Motion(vx, vy, spin_left), t_left, first_left, -1.0, chosen)
    return chosen
