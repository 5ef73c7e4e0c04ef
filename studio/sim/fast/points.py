"""A leg's contact points: they push, never pull, and grip up to Coulomb's limit."""

from studio.kernels.jit import inline, routine
from studio.kernels.maths import clamp, sincos
from studio.kernels.vectors import Mask, Vector, where
from studio.sim.fast.constants import FRICTION, LEG_INERTIA, LEG_MASS, MAX_SHIFT, SKIN, SLOP
from studio.sim.fast.hips import Arm, Motion, moment
from studio.sim.fast.state import Body, Lever, Patch, Point


@inline
def _arm(point: Point, sin: Vector, cos: Vector) -> Arm:
    return Arm(cos * point.x - sin * point.y, sin * point.x + cos * point.y)


@inline
def _mass(point: Point, arm: Vector) -> Vector:
    """The leg's mass as an impulse with this lever arm feels it, or 0 for an unused point."""
    return point.used / (1 / LEG_MASS + arm * arm * (1 / LEG_INERTIA))


@inline
def _set_lever(lever: Lever, point: Point, leg: Body) -> None:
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


@routine
def prepare_patch(patch: Patch, count: int, leg: Body) -> None:
    for k in range(count):
        _set_lever(patch.levers[k], patch.points[k], leg)
    if count == 2:
        first, second, point = patch.levers[0], patch.levers[1], patch.points[1]
        patch.coupling = 1 / LEG_MASS + first.push_arm * second.push_arm * (1 / LEG_INERTIA)
        mobility = 1 / LEG_MASS + second.push_arm * second.push_arm * (1 / LEG_INERTIA)
        mobility -= patch.coupling * patch.coupling * first.push_mass
        # Two points that nearly coincide cannot share a load, so the second sits the solve out.
        kept = where(mobility * first.push_mass > 1e-3, point.used, 0.0)
        patch.paired_mass = kept / max(mobility, 1e-9)
        second.push_mass, second.drag_mass = second.push_mass * kept, second.drag_mass * kept
        point.push, point.drag = point.push * kept, point.drag * kept


@inline
def repeat_impulses(point: Point, lever: Lever, leg: Motion) -> Motion:
    leg = _shoved(leg, point.normal_x, point.normal_y, lever.push_arm, point.push)
    return _shoved(leg, point.normal_y, -point.normal_x, lever.drag_arm, point.drag)


@inline
def _rub(point: Point, lever: Lever, leg: Motion, live: Mask) -> Motion:
    sliding = leg.vx * point.normal_y - leg.vy * point.normal_x + leg.spin * lever.drag_arm
    grip = point.push * FRICTION
    drag = where(live, clamp(point.drag - lever.drag_mass * sliding, -grip, grip), point.drag)
    change, point.drag = drag - point.drag, drag
    return _shoved(leg, point.normal_y, -point.normal_x, lever.drag_arm, change)


@inline
def _rising(point: Point, lever: Lever, leg: Motion) -> Vector:
    return leg.vx * point.normal_x + leg.vy * point.normal_y + leg.spin * lever.push_arm


@inline
def _press(point: Point, lever: Lever, leg: Motion, wanted: Vector, live: Mask) -> Motion:
    push = where(live, max(wanted, 0.0), point.push)
    change, point.push = push - point.push, push
    return _shoved(leg, point.normal_x, point.normal_y, lever.push_arm, change)


@inline
def _second_push(patch: Patch, leg: Motion) -> Vector:
    """The second point's push in the exact solution for both.

    The first point will either hold or let go. Each case gives a push for the second, and the sign
    of their coupling says which of the two binds.
    """
    first, second = patch.points[0], patch.points[1]
    rising = _rising(second, patch.levers[1], leg)
    held = rising - patch.coupling * patch.levers[0].push_mass * _rising(
        first, patch.levers[0], leg
    )
    if_held = second.push - patch.paired_mass * held
    if_free = second.push - patch.levers[1].push_mass * (rising - patch.coupling * first.push)
    return where(patch.coupling > 0.0, min(if_held, if_free), max(if_held, if_free))


@inline
def sweep_patch(patch: Patch, count: int, leg: Motion, live: Mask) -> Motion:
    """One sweep over its 1 or 2 points: friction at each, then their pushes together."""
    point, lever = patch.points[0], patch.levers[0]
    leg = _rub(point, lever, leg, live)
    if count == 2:
        leg = _rub(patch.points[1], patch.levers[1], leg, live)
        leg = _press(patch.points[1], patch.levers[1], leg, _second_push(patch, leg), live)
    return _press(
        point, lever, leg, point.push - lever.push_mass * _rising(point, lever, leg), live
    )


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
