"""A leg's contact points: they push, never pull, and grip up to Coulomb's limit.

Impulses here are divided by the leg's mass. Friction acts along the normal turned clockwise.
"""

from studio.kernels.jit import inline, routine
from studio.kernels.maths import clamp, sincos
from studio.kernels.vectors import Mask, Vector, bits, where
from studio.sim.fast.constants import FRICTION, LEG_INERTIA, LEG_MASS, MAX_SHIFT, SKIN, SLOP
from studio.sim.fast.hips import Arm, Motion, after_impulse, moment, motion_of
from studio.sim.fast.state import Axes, Axis, Body, Manifold, Point, Support

_TURN = LEG_MASS / LEG_INERTIA

type Counts = tuple[int, int]
"""The most points that any lane has in each manifold of a support."""


@inline
def _points_in(manifold: Manifold) -> int:
    return (bits(manifold.points[0].used > 0.0) != 0) + (bits(manifold.points[1].used > 0.0) != 0)


@inline
def counts_of(support: Support) -> Counts:
    return _points_in(support.manifolds[0]), _points_in(support.manifolds[1])


@inline
def _arm(point: Point, sin: Vector, cos: Vector) -> Arm:
    return Arm(cos * point.x - sin * point.y, sin * point.x + cos * point.y)


@inline
def _gap(point: Point, leg: Body, arm: Arm) -> Vector:
    return point.normal_x * (leg.x + arm.x) + point.normal_y * (leg.y + arm.y) - point.level


@inline
def _set_axis(axis: Axis, arm: Vector, used: Vector) -> None:
    axis.arm, axis.turn, axis.share = arm, arm * _TURN, used / (1.0 + arm * arm * _TURN)


@inline
def _couple_points(manifold: Manifold) -> None:
    first, second, point = manifold.axes[0], manifold.axes[1], manifold.points[1]
    manifold.coupling = 1.0 + first.normal.arm * second.normal.turn
    mobility = 1.0 + second.normal.arm * second.normal.turn
    mobility -= manifold.coupling * manifold.coupling * first.normal.share
    # Two points that nearly coincide cannot share a load, so the second sits the solve out.
    kept = where(mobility * first.normal.share > 1e-3, point.used, 0.0)
    manifold.paired_share = kept / max(mobility, 1e-9)
    second.normal.share, second.friction.share = (
        second.normal.share * kept,
        second.friction.share * kept,
    )
    point.normal, point.friction = point.normal * kept, point.friction * kept


@routine
def prepare_points(support: Support, counts: Counts, leg: Body) -> None:
    for number in range(2):
        manifold = support.manifolds[number]
        for k in range(counts[number]):
            point, axes = manifold.points[k], manifold.axes[k]
            arm, x, y = _arm(point, leg.sin, leg.cos), point.normal_x, point.normal_y
            _set_axis(axes.normal, moment(arm, x, y), point.used)
            # Friction acts midway between the two outlines.
            midway = _gap(point, leg, arm) * point.on_leg * 0.5
            _set_axis(axes.friction, moment(arm, y, -x) + midway, point.used)
        first = manifold.axes[0]
        manifold.lift = first.normal.share * first.normal.arm * first.friction.turn
        if counts[number] == 2:
            _couple_points(manifold)


@inline
def _after_normal(leg: Motion, point: Point, axes: Axes, impulse: Vector) -> Motion:
    return after_impulse(leg, Motion(point.normal_x, point.normal_y, axes.normal.turn), impulse)


@inline
def _after_friction(leg: Motion, point: Point, axes: Axes, impulse: Vector) -> Motion:
    return after_impulse(leg, Motion(point.normal_y, -point.normal_x, axes.friction.turn), impulse)


@inline
def with_impulses(support: Support, counts: Counts, body: Body) -> Motion:
    """A leg's motion after the whole of its points' impulses."""
    leg = motion_of(body)
    for number in range(2):
        for k in range(counts[number]):
            point, axes = support.manifolds[number].points[k], support.manifolds[number].axes[k]
            leg = _after_friction(
                _after_normal(leg, point, axes, point.normal), point, axes, point.friction
            )
    return leg


@inline
def _solve_friction(point: Point, axis: Axis, leg: Motion, live: Mask) -> Vector:
    """Renew a point's friction, and give its change."""
    limit = point.normal * FRICTION
    wanted = (leg.vy * point.normal_x - leg.vx * point.normal_y - leg.spin * axis.arm) * axis.share
    change = axis.last_change = where(
        live, clamp(wanted, -limit - point.friction, limit - point.friction), 0
    )
    point.friction += change
    return change


@inline
def _approach_speed(point: Point, axis: Axis, leg: Motion) -> Vector:
    return -leg.vx * point.normal_x - leg.vy * point.normal_y - leg.spin * axis.arm


@inline
def _solve_normal(point: Point, axis: Axis, wanted: Vector, live: Mask) -> Vector:
    """Change a point's normal impulse as wanted, short of pulling, and give the change."""
    change = axis.last_change = where(live, max(wanted, -point.normal), 0.0)
    point.normal += change
    return change


@inline
def _second_normal(manifold: Manifold, leg: Motion) -> Vector:
    """The change to the second point's normal impulse in the exact solution for both.

    The first point will either hold or let go. Each case gives an impulse for the second, and the
    sign of their coupling says which of the two binds.
    """
    first, axes = manifold.points[0], manifold.axes
    approach = _approach_speed(manifold.points[1], axes[1].normal, leg)
    held = approach - manifold.coupling * axes[0].normal.share * _approach_speed(
        first, axes[0].normal, leg
    )
    if_held = manifold.paired_share * held
    if_free = axes[1].normal.share * (approach + manifold.coupling * first.normal)
    return where(manifold.coupling > 0.0, min(if_held, if_free), max(if_held, if_free))


@inline
def _sweep_manifold(manifold: Manifold, count: int, leg: Motion, live: Mask) -> Motion:
    """A lone point's normal impulse allows for its friction by one term, so they overlap."""
    point, axes = manifold.points[0], manifold.axes[0]
    friction = _solve_friction(point, axes.friction, leg, live)
    wanted = axes.normal.share * _approach_speed(point, axes.normal, leg) - manifold.lift * friction
    leg = _after_friction(leg, point, axes, friction)
    if count == 2:
        second, its = manifold.points[1], manifold.axes[1]
        leg = _after_friction(leg, second, its, _solve_friction(second, its.friction, leg, live))
        leg = _after_normal(
            leg, second, its, _solve_normal(second, its.normal, _second_normal(manifold, leg), live)
        )
        wanted = where(
            second.used > 0, axes.normal.share * _approach_speed(point, axes.normal, leg), wanted
        )
    return _after_normal(leg, point, axes, _solve_normal(point, axes.normal, wanted, live))


@inline
def sweep_points(support: Support, counts: Counts, leg: Motion, live: Mask) -> Motion:
    """One velocity sweep. In each manifold: friction at its points, then both normals together."""
    if counts[0]:
        leg = _sweep_manifold(support.manifolds[0], counts[0], leg, live)
    if counts[1]:
        leg = _sweep_manifold(support.manifolds[1], counts[1], leg, live)
    return leg


@inline
def extrapolate_points(support: Support, counts: Counts, sweeps: Vector) -> None:
    """Repeat the last sweep's change to the impulses this many times."""
    for number in range(2):
        for k in range(counts[number]):
            point, axes = support.manifolds[number].points[k], support.manifolds[number].axes[k]
            point.normal += axes.normal.last_change * sweeps
            point.friction += axes.friction.last_change * sweeps


@inline
def _separate(point: Point, leg: Body, share: float, live: Mask) -> Vector:
    arm, x, y = _arm(point, *sincos(leg.angle)), point.normal_x, point.normal_y
    overlap = (SKIN - _gap(point, leg, arm)) * point.used
    reach = moment(arm, x, y)
    shift = clamp((overlap - SLOP) * share, 0.0, MAX_SHIFT) / (1.0 + reach * reach * _TURN)
    pose = Motion(leg.x, leg.y, leg.angle)
    leg.x, leg.y, leg.angle = after_impulse(
        pose, Motion(x, y, reach * _TURN), where(live, shift, 0.0)
    )
    return overlap


@inline
def separate_points(
    support: Support, counts: Counts, leg: Body, share: float, live: Mask
) -> Vector:
    """One position sweep: undo a share of each overlap beyond the slop. Gives the deepest."""
    overlap = leg.x * 0.0
    for number in range(2):
        for k in range(counts[number]):
            overlap = max(overlap, _separate(support.manifolds[number].points[k], leg, share, live))
    return overlap
