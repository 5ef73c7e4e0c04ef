"""A leg's contact points: they push, never pull, and grip up to Coulomb's limit.

Impulses here are divided by the leg's mass. Friction acts along the normal turned clockwise.
"""

from studio.kernels.jit import inline, routine
from studio.kernels.maths import clamp, sincos
from studio.kernels.vectors import Mask, Vector, bits, where
from studio.sim.fast.constants import FRICTION, LEG_INERTIA, LEG_MASS, MAX_SHIFT, SKIN, SLOP
from studio.sim.fast.hips import Arm, Motion, moment, motion_of, shoved
from studio.sim.fast.state import Body, Grip, Lever, Line, Patch, Point

_TURN = LEG_MASS / LEG_INERTIA

type Counts = tuple[int, int]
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
        first = patch.levers[0]
        patch.lift = first.push.share * first.push.arm * first.drag.turn
        if counts[number] == 2:
            _pair_up(patch)


@inline
def _pushed(leg: Motion, point: Point, lever: Lever, impulse: Vector) -> Motion:
    return shoved(leg, Motion(point.normal_x, point.normal_y, lever.push.turn), impulse)


@inline
def _dragged(leg: Motion, point: Point, lever: Lever, impulse: Vector) -> Motion:
    return shoved(leg, Motion(point.normal_y, -point.normal_x, lever.drag.turn), impulse)


@inline
def with_impulses(grip: Grip, counts: Counts, body: Body) -> Motion:
    """A leg's motion after the whole of its points' impulses."""
    leg = motion_of(body)
    for number in range(2):
        for k in range(counts[number]):
            point, lever = grip.patches[number].points[k], grip.patches[number].levers[k]
            leg = _dragged(_pushed(leg, point, lever, point.push), point, lever, point.drag)
    return leg


@inline
def _rub(point: Point, line: Line, leg: Motion, live: Mask) -> Vector:
    """Renew a point's friction, and give its change."""
    grip = point.push * FRICTION
    wanted = (leg.vy * point.normal_x - leg.vx * point.normal_y - leg.spin * line.arm) * line.share
    change = line.last_change = where(live, clamp(wanted, -grip - point.drag, grip - point.drag), 0)
    point.drag += change
    return change


@inline
def _sinking(point: Point, line: Line, leg: Motion) -> Vector:
    return -leg.vx * point.normal_x - leg.vy * point.normal_y - leg.spin * line.arm


@inline
def _press(point: Point, line: Line, wanted: Vector, live: Mask) -> Vector:
    """Change a point's push as wanted, short of pulling, and give the change."""
    change = line.last_change = where(live, max(wanted, -point.push), 0.0)
    point.push += change
    return change


@inline
def _second_push(patch: Patch, leg: Motion) -> Vector:
    """The change to the second point's push in the exact solution for both.

    The first point will either hold or let go. Each case gives a push for the second, and the sign
    of their coupling says which of the two binds.
    """
    first, lines = patch.points[0], patch.levers
    sinking = _sinking(patch.points[1], lines[1].push, leg)
    held = sinking - patch.coupling * lines[0].push.share * _sinking(first, lines[0].push, leg)
    if_held = patch.paired_share * held
    if_free = lines[1].push.share * (sinking + patch.coupling * first.push)
    return where(patch.coupling > 0.0, min(if_held, if_free), max(if_held, if_free))


@inline
def _sweep_patch(patch: Patch, count: int, leg: Motion, live: Mask) -> Motion:
    """A lone point's push allows for its friction by one term, so the two overlap in time."""
    point, lever = patch.points[0], patch.levers[0]
    drag = _rub(point, lever.drag, leg, live)
    wanted = lever.push.share * _sinking(point, lever.push, leg) - patch.lift * drag
    leg = _dragged(leg, point, lever, drag)
    if count == 2:
        second, arms = patch.points[1], patch.levers[1]
        leg = _dragged(leg, second, arms, _rub(second, arms.drag, leg, live))
        leg = _pushed(leg, second, arms, _press(second, arms.push, _second_push(patch, leg), live))
        wanted = where(second.used > 0, lever.push.share * _sinking(point, lever.push, leg), wanted)
    return _pushed(leg, point, lever, _press(point, lever.push, wanted, live))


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
    leg.x, leg.y, leg.angle = shoved(pose, Motion(x, y, lever * _TURN), where(live, shift, 0.0))
    return overlap


@inline
def lift_grip(grip: Grip, counts: Counts, leg: Body, share: float, live: Mask) -> Vector:
    """One position sweep: undo a share of each overlap beyond the slop. Gives the deepest."""
    overlap = leg.x * 0.0
    for number in range(2):
        for k in range(counts[number]):
            overlap = max(overlap, _lift(grip.patches[number].points[k], leg, share, live))
    return overlap
