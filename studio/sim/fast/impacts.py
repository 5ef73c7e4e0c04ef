"""Impacts within a step. They are rare, so each is resolved for one lander.

A body that would end its step nearly inside the ground is wound back to the moment of impact,
stopped there, and moved on for the rest of the step. Box2D does this for that body alone and
ignores its joints, so a hard landing pulls a leg out of line and the next correction splays it.
"""

from studio.kernels.jit import inline, routine
from studio.kernels.maths import sincos
from studio.kernels.vectors import Mask, bits
from studio.sim.fast.constants import (
    DT,
    HULL_FACES,
    HULL_RADIUS,
    LEG_FACES,
    LEG_RADIUS,
    SKIN,
    SLOP,
    VELOCITY_SWEEPS,
    Faces,
)
from studio.sim.fast.contacts import update_contact
from studio.sim.fast.feet import gather_points
from studio.sim.fast.geometry import (
    LOOKAHEAD,
    Pose,
    distance,
    gap,
    near_segments,
    renew_clearance,
    segment_from,
    side_of,
)
from studio.sim.fast.hips import Arm, Motion, set_motion
from studio.sim.fast.points import Counts, prepare_points, separate_points, sweep_points
from studio.sim.fast.solver import drift
from studio.sim.fast.state import FLAGS, HULL, Body, Lander, Path, Support, Terrain

TOLERANCE = SLOP / 4
IMPACT_GAP = SLOP + TOLERANCE  # A body that keeps more than this from the ground has no impact.
NEVER = 1.0
MAX_IMPACTS = 9  # for one contact in one step
SEPARATION_SWEEPS = 20
STOPPED = 1e-4  # m/s and rad/s of the leg in one sweep


@inline
def _pose_at(path: Path, body: Body, time: float) -> Pose:
    sin, cos = sincos(path.angle + time * (body.angle - path.angle))
    return Pose(path.x + time * (body.x - path.x), path.y + time * (body.y - path.y), sin, cos)


@routine
def _gap_at(
    faces: Faces, terrain: Terrain, index: int, path: Path, body: Body, time: float
) -> float:
    side = side_of(terrain, index, path.x, path.y)
    segment = segment_from(_pose_at(path, body, time), terrain, index, side)
    apart = gap(faces, segment)
    return distance(faces, segment) if 0 < apart < IMPACT_GAP else apart


@routine
def _impact_time(faces: Faces, terrain: Terrain, index: int, path: Path, body: Body) -> float:
    """The share of its path after which the body is one slop from a segment, or NEVER."""
    early, late = 0.0, 1.0
    early_gap = _gap_at(faces, terrain, index, path, body, early)
    if early_gap < IMPACT_GAP:
        return early if early_gap > 0 else NEVER  # Shapes that already overlap are left alone.
    late_gap = _gap_at(faces, terrain, index, path, body, late)
    if late_gap > SLOP - TOLERANCE:
        return NEVER
    for attempt in range(20):  # Halving and the secant rule take turns.
        share = (SLOP - early_gap) / (late_gap - early_gap) if attempt % 2 else 0.5
        time = early + share * (late - early)
        found = _gap_at(faces, terrain, index, path, body, time)
        if abs(found - SLOP) < TOLERANCE:
            break
        if found > SLOP:
            early, early_gap = time, found
        else:
            late, late_gap = time, found
    return time


@routine
def _first_impact(
    faces: Faces, radius: float, terrain: Terrain, path: Path, body: Body, skipped: int
) -> tuple[float, int]:
    """The earliest impact's time and segment. `skipped` has a bit for each segment to leave out."""
    earliest, struck = NEVER, -1
    first, end, _ = near_segments(body.x, radius, LOOKAHEAD)
    for index in range(first, end):
        if not skipped >> index & 1:
            time = _impact_time(faces, terrain, index, path, body)
            if time < earliest:
                earliest, struck = time, index
    return earliest, struck


@inline
def _wind_back(path: Path, body: Body, time: float) -> None:
    body.x, body.y, body.sin, body.cos = _pose_at(path, body, time)
    body.angle = path.angle + time * (body.angle - path.angle)


@inline
def may_strike(faces: Faces, radius: float, block: Lander, path: Path, body: Body) -> Mask:
    """The landers of a block for which this body's clearance does not rule an impact out."""
    near = (block.alive > 0.0) & (path.clearance < IMPACT_GAP)
    if bits(near):
        renew_clearance(faces, radius, block.terrain, path, body, near)
    return near & ((path.first_clearance < IMPACT_GAP) | (path.clearance <= SLOP - TOLERANCE))


@routine
def strike_hull(lander: Lander) -> None:
    """Any touch of the hull ends the episode, so it needs no solving."""
    hull, path = lander.rig.hull, lander.paths[HULL]
    time, _ = _first_impact(HULL_FACES, HULL_RADIUS, lander.terrain, path, hull, 0)
    if time < NEVER:
        _wind_back(path, hull, time)
        lander.wrecked = 1.0


@inline
def _moved(a: Motion, b: Motion) -> float:
    return abs(a.vx - b.vx) + abs(a.vy - b.vy) + abs(a.spin - b.spin)


@inline
def _stop_leg(leg: Body, support: Support, counts: Counts) -> None:
    """Lift the leg out of the ground and stop it there. The impulses are not kept."""
    for _ in range(SEPARATION_SWEEPS):
        if separate_points(support, counts, leg, 0.75, True) <= 1.5 * SLOP:
            break
    leg.sin, leg.cos = sincos(1.0 * leg.angle)
    for number in range(2):
        for k in range(2):
            point = support.manifolds[number].points[k]
            point.normal = point.friction = 0.0
    prepare_points(support, counts, leg, Arm(0.0, 0.0))
    motion = Motion(1.0 * leg.vx, 1.0 * leg.vy, 1.0 * leg.spin)
    for _ in range(VELOCITY_SWEEPS):
        before, motion = motion, sweep_points(support, counts, motion)
        if _moved(motion, before) < STOPPED:
            break
    set_motion(leg, motion)


@routine
def _touch(lander: Lander, side: int, index: int, pose: Pose) -> bool:
    contact = lander.feet[side].contacts[index % 2]
    before = contact.count
    update_contact(contact, lander.terrain, index, pose, True, True)
    if (before > 0) != (contact.count > 0):
        lander.observation[FLAGS + side] = contact.count > 0
    return contact.count > 0


@routine
def strike_leg(lander: Lander, side: int, support: Support) -> None:
    """Resolve a leg's impacts in the order in which they happen. `support` is scratch space."""
    leg, path = lander.rig.legs[side], lander.paths[side]
    seconds_left, skipped = DT, 0
    for _ in range(MAX_IMPACTS):
        time, struck = _first_impact(LEG_FACES, LEG_RADIUS, lander.terrain, path, leg, skipped)
        if time == NEVER:
            break
        pose = _pose_at(path, leg, time)
        if not _touch(lander, side, struck, pose):
            skipped |= 1 << struck
            continue
        first, end, _ = near_segments(pose.x, LEG_RADIUS, SKIN)
        for index in range(first, end):
            if index != struck:
                _touch(lander, side, index, pose)
        _wind_back(path, leg, time)
        _stop_leg(leg, support, gather_points(lander.feet[side], support))
        path.x, path.y, path.angle = leg.x, leg.y, leg.angle
        seconds_left *= 1 - time
        drift(leg, seconds_left)
        leg.sin, leg.cos = sincos(1.0 * leg.angle)
        lander.touching = 1.0
    renew_clearance(LEG_FACES, LEG_RADIUS, lander.terrain, path, leg, True)
