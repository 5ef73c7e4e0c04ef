"""A leg's contact points: they push, never pull, and grip up to Coulomb's limit.

Impulses here are divided by the leg's mass. Friction acts along the normal turned clockwise.
"""

from studio.kernels.jit import inline, routine
from studio.kernels.maths import clamp, sincos
from studio.kernels.vectors import Mask, Vector, bits, where
from studio.sim.fast.constants import FRICTION, LEG_INERTIA, LEG_MASS, MAX_SHIFT, SKIN, SLOP
from studio.sim.fast.hips import Arm, Motion, moment, motion_of
from studio.sim.fast.state import Body, Grip, Line, Patch, Point

_TURN = LEG_MASS / LEG_INERTIA

Counts = tuple[int, int]
"""The most points that any lane has in each patch of a grip."""


@inline
def _points_in(patch: Patch) -> int:
    return (bits(patch.points[0].used > 0.0) != 0) + (bits(patch.points[1].used > 0.0) != 0)


@inline
def counts_of(grip: Grip) -> Counts:
    return _points_in(grip.patches[0]), _points_in(grip.patches[1])


@inline
def _arm(point: Point, sin: Vector, cos: Vector) -> Arm:
    return Arm(cos * point.x - sin * point.y, sin * point.x + cos * point.y)


@inline
def _gap(point: Point, leg: Body, arm: Arm) -> Vector:
    return point.normal_x * (leg.x + arm.x) + point.normal_y * (leg.y + arm.y) - point.level


@inline
def _set_line(line: Line, arm: Vector, used: Vector) -> None:
    line.arm, line.turn, line.share = arm, arm * _TURN, used / (1.0 + arm * arm * _TURN)


@inline
def _pair_up(patch: Patch) -> None:
    first, second, point = patch.levers[0], patch.levers[1], patch.points[1]
    patch.coupling = 1.0 + first.push.arm * second.push.turn
    mobility = 1.0 + second.push.arm * second.push.turn
    mobility -= patch.coupling * patch.coupling * first.push.share
    # Two points that nearly coincide cannot share a load, so the second sits the solve out.
    kept = where(mobility * first.push.share > 1e-3, point.used, 0.0)
    patch.paired_share = kept / max(mobility, 1e-9)
    second.push.share, second.drag.share = second.push.share * kept, second.drag.share * kept
    point.push, point.drag = point.push * kept, point.drag * kept


@routine
def prepare_grip(grip: Grip, counts: Counts, leg: Body) -> None:
    for number in range(2):
        patch = grip.patches[number]
        for k in range(counts[number]):
            point, lever = patch.points[k], patch.levers[k]
            arm, x, y = _arm(point, leg.sin, leg.cos), point.normal_x, point.normal_y
            _set_line(lever.push, moment(arm, x, y), point.used)
            # Friction acts midway between the two outlines.
            midway = _gap(point, leg, arm) * point.on_leg * 0.5
            _set_line(lever.drag, moment(arm, y, -x) + midway, point.used)
        if counts[number] == 2:
            _pair_up(patch)


@inline
def _shoved(leg: Motion, x: Vector, y: Vector, turn: Vector, impulse: Vector) -> Motion:
    return Motion(leg.vx + x * impulse, leg.vy + y * impulse, leg.spin + turn * impulse)


@inline
def with_impulses(grip: Grip, counts: Counts, body: Body) -> Motion:
    """A leg's motion after the whole of its points' impulses."""
    leg = motion_of(body)
    for number in range(2):
        for k in range(counts[number]):
            point, lever = grip.patches[number].points[k], grip.patches[number].levers[k]
            leg = _shoved(leg, point.normal_x, point.normal_y, lever.push.turn, point.push)
            leg = _shoved(leg, point.normal_y, -point.normal_x, lever.drag.turn, point.drag)
    return leg


@inline
def _rub(point: Point, line: Line, leg: Motion, live: Mask) -> Motion:
    x, y, grip = point.normal_x, point.normal_y, point.push * FRICTION
    sliding = leg.vx * y - leg.vy * x + leg.spin * line.arm
    drag = where(live, clamp(point.drag - line.share * sliding, -grip, grip), point.drag)
    change = line.last_change = drag - point.drag
    point.drag = drag
    return _shoved(leg, y, -x, line.turn, change)


@inline
def _rising(point: Point, line: Line, leg: Motion) -> Vector:
    return leg.vx * point.normal_x + leg.vy * point.normal_y + leg.spin * line.arm


@inline
def _press(point: Point, line: Line, leg: Motion, wanted: Vector, live: Mask) -> Motion:
    push = where(live, max(wanted, 0.0), point.push)
    change = line.last_change = push - point.push
    point.push = push
    return _shoved(leg, point.normal_x, point.normal_y, line.turn, change)


@inline
def _second_push(patch: Patch, leg: Motion) -> Vector:
    """The second point's push in the exact solution for both.

    The first point will either hold or let go. Each case gives a push for the second, and the sign
    of their coupling says which of the two binds.
    """
    first, second, lines = patch.points[0], patch.points[1], patch.levers
    rising = _rising(second, lines[1].push, leg)
    held = rising - patch.coupling * lines[0].push.share * _rising(first, lines[0].push, leg)
    if_held = second.push - patch.paired_share * held
    if_free = second.push - lines[1].push.share * (rising - patch.coupling * first.push)
    return where(patch.coupling > 0.0, min(if_held, if_free), max(if_held, if_free))


@inline
def _sweep_patch(patch: Patch, count: int, leg: Motion, live: Mask) -> Motion:
    point, lever = patch.points[0], patch.levers[0]
    leg = _rub(point, lever.drag, leg, live)
    if count == 2:
        leg = _rub(patch.points[1], patch.levers[1].drag, leg, live)
        leg = _press(patch.points[1], patch.levers[1].push, leg, _second_push(patch, leg), live)
    wanted = point.push - lever.push.share * _rising(point, lever.push, leg)
    return _press(point, lever.push, leg, wanted, live)


@inline
def sweep_grip(grip: Grip, counts: Counts, leg: Motion, live: Mask) -> Motion:
    """One velocity sweep. In each patch: friction at its points, then their pushes together."""
    if counts[0]:
        leg = _sweep_patch(grip.patches[0], counts[0], leg, live)
    if counts[1]:
        leg = _sweep_patch(grip.patches[1], counts[1], leg, live)
    return leg


@inline
def leap_grip(grip: Grip, counts: Counts, sweeps: Vector) -> None:
    """Repeat the last sweep's change to the impulses this many times."""
    for number in range(2):
        for k in range(counts[number]):
            point, lever = grip.patches[number].points[k], grip.patches[number].levers[k]
            point.push += lever.push.last_change * sweeps
            point.drag += lever.drag.last_change * sweeps


@inline
def _lift(point: Point, leg: Body, share: float, live: Mask) -> Vector:
    arm, x, y = _arm(point, *sincos(leg.angle)), point.normal_x, point.normal_y
    overlap = (SKIN - _gap(point, leg, arm)) * point.used
    lever = moment(arm, x, y)
    shift = clamp((overlap - SLOP) * share, 0.0, MAX_SHIFT) / (1.0 + lever * lever * _TURN)
    pose = Motion(leg.x, leg.y, leg.angle)
    leg.x, leg.y, leg.angle = _shoved(pose, x, y, lever * _TURN, where(live, shift, 0.0))
    return overlap


@inline
def lift_grip(grip: Grip, counts: Counts, leg: Body, share: float, live: Mask) -> Vector:
    """One position sweep: undo a share of each overlap beyond the slop. Gives the deepest."""
    overlap = leg.x * 0.0
    for number in range(2):
        for k in range(counts[number]):
            overlap = max(overlap, _lift(grip.patches[number].points[k], leg, share, live))
    return overlap
