"""A leg's contact points: they push, never pull, and grip up to Coulomb's limit."""

from studio.kernels.jit import inline
from studio.kernels.maths import clamp, sincos
from studio.kernels.vectors import Mask, Vector, where
from studio.sim.fast.constants import FRICTION, LEG_INERTIA, LEG_MASS, MAX_SHIFT, SKIN, SLOP
from studio.sim.fast.hips import Arm, Motion, moment
from studio.sim.fast.state import Body, Lever, Point


@inline
def _arm(point: Point, sin: Vector, cos: Vector) -> Arm:
    return Arm(cos * point.x - sin * point.y, sin * point.x + cos * point.y)


@inline
def _mass(point: Point, arm: Vector) -> Vector:
    """The leg's mass as an impulse with this lever arm feels it, or 0 for an unused point."""
    return point.used / (1 / LEG_MASS + arm * arm * (1 / LEG_INERTIA))


@inline
def set_lever(lever: Lever, point: Point, leg: Body) -> None:
    """Friction acts along the normal turned clockwise."""
    arm = _arm(point, leg.sin, leg.cos)
    lever.push_arm = moment(arm, point.normal_x, point.normal_y)
    lever.drag_arm = moment(arm, point.normal_y, -point.normal_x) - point.shift
    lever.push_mass, lever.drag_mass = _mass(point, lever.push_arm), _mass(point, lever.drag_arm)


@inline
def _shoved(leg: Motion, x: Vector, y: Vector, arm: Vector, impulse: Vector) -> Motion:
    return Motion(
        leg.vx + x * (1 / LEG_MASS) * impulse,
        leg.vy + y * (1 / LEG_MASS) * impulse,
        leg.spin + arm * (1 / LEG_INERTIA) * impulse,
    )


@inline
def repeat_impulses(point: Point, lever: Lever, leg: Motion) -> Motion:
    leg = _shoved(leg, point.normal_x, point.normal_y, lever.push_arm, point.push)
    return _shoved(leg, point.normal_y, -point.normal_x, lever.drag_arm, point.drag)


@inline
def sweep_point(point: Point, lever: Lever, leg: Motion, live: Mask) -> tuple[Motion, Vector]:
    """One sweep: friction, then the normal. Also gives the size of the change."""
    x, y = point.normal_x, point.normal_y
    sliding = leg.vx * y - leg.vy * x + leg.spin * lever.drag_arm
    grip = point.push * FRICTION
    drag = where(live, clamp(point.drag - lever.drag_mass * sliding, -grip, grip), point.drag)
    dragged, point.drag = drag - point.drag, drag
    leg = _shoved(leg, y, -x, lever.drag_arm, dragged)

    rising = leg.vx * x + leg.vy * y + leg.spin * lever.push_arm
    push = where(live, max(point.push - lever.push_mass * rising, 0.0), point.push)
    pushed, point.push = push - point.push, push
    return _shoved(leg, x, y, lever.push_arm, pushed), abs(dragged) + abs(pushed)


@inline
def lift_point(point: Point, leg: Body, share: float, live: Mask) -> Vector:
    """Move the leg to undo a share of its overlap beyond the slop. Gives the overlap before."""
    arm = _arm(point, *sincos(leg.angle))
    x, y = point.normal_x, point.normal_y
    overlap = (SKIN + point.level - x * (leg.x + arm.x) - y * (leg.y + arm.y)) * point.used
    lever = moment(arm, x, y)
    impulse = where(
        live, clamp((overlap - SLOP) * share, 0.0, MAX_SHIFT) * _mass(point, lever), 0.0
    )
    leg.x, leg.y, leg.angle = _shoved(Motion(leg.x, leg.y, leg.angle), x, y, lever, impulse)
    return overlap
