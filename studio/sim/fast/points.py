"""A leg's contact points: they push, never pull, and grip up to Coulomb's limit.

Impulses here are divided by the leg's mass. Friction acts along the normal turned clockwise.
A leg's motion is that of its pivot: the point that `prepare_points` was given.
"""

from studio.kernels.jit import inline, routine
from studio.kernels.maths import clamp, sincos
from studio.kernels.vectors import Mask, Vector, bits, rarely, where
from studio.sim.fast.constants import FRICTION, LEG_INERTIA, LEG_MASS, MAX_SHIFT, SKIN, SLOP
from studio.sim.fast.hips import Arm, Motion, after_impulse, at_pin, moment, motion_of, set_motion
from studio.sim.fast.state import Axis, Body, Manifold, Point, Support, Velocity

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
def _demand(axis: Axis, leg: Motion) -> Vector:
    """The change of impulse that would stop the point along this axis."""
    return leg.vx * axis.demand.vx + leg.vy * axis.demand.vy + leg.spin * axis.demand.spin


@inline
def _spared(axis: Axis, by: Axis) -> Vector:
    """The impulse along this axis that each unit along the other makes needless."""
    return -_demand(axis, motion_of(by.effect))


@inline
def _set_axis(axis: Axis, x: Vector, y: Vector, arm: Vector, pivot: Arm, used: Vector) -> None:
    share = -used / (1.0 + arm * arm * _TURN)
    set_motion(axis.demand, Motion(x * share, y * share, (arm - moment(pivot, x, y)) * share))
    set_motion(axis.effect, at_pin(Motion(x, y, arm * _TURN), pivot))


@inline
def _scale(demand: Velocity, factor: Vector) -> None:
    set_motion(demand, Motion(demand.vx * factor, demand.vy * factor, demand.spin * factor))


@inline
def _couple_points(manifold: Manifold) -> None:
    first, second, point = manifold.axes[0], manifold.axes[1], manifold.points[1]
    coupling, back = _spared(second.normal, first.normal), _spared(first.normal, second.normal)
    free = 1.0 - coupling * back  # the share of the second's mobility that the first leaves it
    # Two points that nearly coincide cannot share a load, so the second sits the solve out.
    kept = where(free > 1e-3, point.used, 0.0)
    manifold.coupling, manifold.pairing = coupling * kept, kept / max(free, 1e-9)
    _scale(second.normal.demand, kept)
    _scale(second.friction.demand, kept)
    point.normal, point.friction = point.normal * kept, point.friction * kept


@routine
def prepare_points(support: Support, counts: Counts, leg: Body, pivot: Arm) -> None:
    for number in range(2):
        manifold = support.manifolds[number]
        for k in range(counts[number]):
            point, axes = manifold.points[k], manifold.axes[k]
            arm, x, y = _arm(point, leg.sin, leg.cos), point.normal_x, point.normal_y
            _set_axis(axes.normal, x, y, moment(arm, x, y), pivot, point.used)
            # Friction acts midway between the two outlines.
            midway = _gap(point, leg, arm) * point.on_leg * 0.5
            _set_axis(axes.friction, y, -x, moment(arm, y, -x) + midway, pivot, point.used)
        manifold.lift = _spared(manifold.axes[0].normal, manifold.axes[0].friction)
        if counts[number] == 2:
            _couple_points(manifold)


@inline
def _after(leg: Motion, axis: Axis, impulse: Vector) -> Motion:
    return after_impulse(leg, motion_of(axis.effect), impulse)


@inline
def with_impulses(support: Support, counts: Counts, leg: Motion) -> Motion:
    """A leg's motion after the whole of its points' impulses."""
    for number in range(2):
        for k in range(counts[number]):
            point, axes = support.manifolds[number].points[k], support.manifolds[number].axes[k]
            leg = _after(_after(leg, axes.normal, point.normal), axes.friction, point.friction)
    return leg


@inline
def _solve_friction(point: Point, axis: Axis, leg: Motion) -> Vector:
    """Renew a point's friction, and give its change."""
    low, high = point.normal * -FRICTION - point.friction, point.normal * FRICTION - point.friction
    change = axis.last_change = clamp(_demand(axis, leg), low, high)
    point.friction += change
    return change


@inline
def _solve_normal(point: Point, axis: Axis, wanted: Vector) -> Vector:
    """Change a point's normal impulse as wanted, short of pulling, and give the change."""
    change = axis.last_change = max(wanted, -point.normal)
    point.normal += change
    return change


@inline
def _second_normal(manifold: Manifold, leg: Motion) -> Vector:
    """The change to the second point's normal impulse in the exact solution for both.

    The first point will either hold or let go. Each case gives an impulse for the second, and the
    sign of their coupling says which of the two binds.
    """
    coupling, alone = manifold.coupling, _demand(manifold.axes[1].normal, leg)
    if_held = manifold.pairing * (alone - coupling * _demand(manifold.axes[0].normal, leg))
    if_free = alone + coupling * manifold.points[0].normal
    return where(coupling > 0.0, min(if_held, if_free), max(if_held, if_free))


@inline
def _sweep_manifold(manifold: Manifold, count: int, leg: Motion) -> Motion:
    """A lone point's normal impulse allows for its friction by one term, so they overlap."""
    point, axes = manifold.points[0], manifold.axes[0]
    friction = _solve_friction(point, axes.friction, leg)
    wanted = _demand(axes.normal, leg) - manifold.lift * friction
    leg = _after(leg, axes.friction, friction)
    if rarely(count == 2):
        second, its = manifold.points[1], manifold.axes[1]
        leg = _after(leg, its.friction, _solve_friction(second, its.friction, leg))
        normal = _solve_normal(second, its.normal, _second_normal(manifold, leg))
        leg = _after(leg, its.normal, normal)
        wanted = where(second.used > 0, _demand(axes.normal, leg), wanted)
    return _after(leg, axes.normal, _solve_normal(point, axes.normal, wanted))


@inline
def sweep_points(support: Support, counts: Counts, leg: Motion) -> Motion:
    """One velocity sweep. In each manifold: friction at its points, then both normals together."""
    if not rarely(counts[0] == 0):
        leg = _sweep_manifold(support.manifolds[0], counts[0], leg)
    if rarely(counts[1] > 0):
        leg = _sweep_manifold(support.manifolds[1], counts[1], leg)
    return leg


@inline
def extrapolate_points(support: Support, counts: Counts, sweeps: float) -> None:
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
