"""Where a leg touches the terrain, and the flags that Gymnasium derives from that.

A flag follows events, not contact: each segment is a contact of its own, and the end of any one
clears the flag. So a foot that slides over a vertex of the terrain can read as in the air while it
stands.
"""

from typing import NamedTuple

from studio.kernels.jit import finite, inline, routine
from studio.kernels.views import copy
from studio.sim.fast.constants import LEG_FACES, LEG_RADIUS, SEGMENTS, SKIN
from studio.sim.fast.geometry import (
    Pose,
    Segment,
    face_gap,
    ground_gap,
    near_segments,
    pose_of,
    segment_from,
    side_of,
    to_world,
)
from studio.sim.fast.state import FLAGS, Contact, Foot, Grip, Lander, Site

# A point's feature is a leg's corner (0 to 3), or from one of these ranges.
_CUT_BY_SEGMENT, _TERRAIN_VERTEX, _CUT_BY_FACE = 8, 16, 24


class _Kept(NamedTuple):
    """A point's feature and impulses from before an update."""

    feature: float
    push: float
    drag: float


@inline
def _kept(contact: Contact, k: int) -> _Kept:
    point = contact.points[k]
    return _Kept(contact.features[k] if k < contact.count else -1.0, point.push, point.drag)


@inline
def _facing(s: Segment) -> int:
    """The leg's face that looks most squarely at the ground. They run bottom, right, top, left."""
    if abs(s.ny) >= abs(s.nx):
        return 0 if s.ny > 0 else 2
    return 3 if s.nx > 0 else 1


@inline
def _face(index: int) -> Segment:
    first, second = LEG_FACES[index], LEG_FACES[(index + 1) % 4]
    return Segment(first.x, first.y, second.x, second.y, first.normal_x, first.normal_y)


@finite
def _find_points(contact: Contact, pose: Pose, ground: Segment, face: int, on_face: bool) -> int:
    """Cut one of the two edges to the extent of the other, and keep its ends that touch."""
    base, other = (_face(face), ground) if on_face else (ground, _face(face))
    along_x, along_y = base.bx - base.ax, base.by - base.ay
    extent = along_x * along_x + along_y * along_y
    a = along_x * (other.ax - base.ax) + along_y * (other.ay - base.ay)
    b = along_x * (other.bx - base.ax) + along_y * (other.by - base.ay)
    if max(a, b) < 0 or min(a, b) > extent:
        return 0
    toward = -1.0 if on_face else 1.0  # from the ground toward the leg
    nx, ny = to_world(pose, toward * base.nx, toward * base.ny)
    count = 0
    # Friction is swept in Box2D's order of points: an end that was not cut comes first.
    a_cut, b_cut = not 0 <= a <= extent, not 0 <= b <= extent
    for turn in range(2):
        end = turn ^ (a_cut and (b < a or not b_cut))
        place, share = (b, 1.0) if end else (a, 0.0)
        feature = _TERRAIN_VERTEX + 2 * face + end if on_face else (face + end) % 4
        if not 0 <= place <= extent:
            share = (min(max(place, 0.0), extent) - a) / (b - a)
            feature = (_CUT_BY_FACE if on_face else _CUT_BY_SEGMENT) + 2 * face + (place > 0)
        x, y = other.ax + share * (other.bx - other.ax), other.ay + share * (other.by - other.ay)
        gap = base.nx * (x - base.ax) + base.ny * (y - base.ay)
        if gap <= SKIN:
            point, (arm_x, arm_y) = contact.points[count], to_world(pose, x, y)
            point.x, point.y, point.normal_x, point.normal_y = x, y, nx, ny
            point.level = nx * (pose.x + arm_x) + ny * (pose.y + arm_y) - gap
            point.on_leg, point.used = toward, 1.0
            contact.features[count] = feature
            count += 1
    return count


@finite
def update_contact(contact: Contact, site: Site, index: int, pose: Pose, near_end: bool) -> float:
    """Find a leg's points on one segment. Gives the gap between them."""
    ground = segment_from(pose, site, index, side_of(site, index, pose.x, pose.y))
    above = ground_gap(LEG_FACES, ground)
    outside, face = face_gap(LEG_FACES, ground) if near_end else (-1.0, 0)
    before, count = (_kept(contact, 0), _kept(contact, 1)), 0
    if max(above, outside) <= SKIN:
        # The ground's normal is preferred, unless a vertex of the terrain clearly pokes the leg.
        on_face = outside > 0.98 * above + 0.001
        count = _find_points(contact, pose, ground, face if on_face else _facing(ground), on_face)
    for k in range(count):
        point = contact.points[k]
        point.push = point.drag = 0.0
        for kept in before:
            if kept.feature == contact.features[k] and contact.segment == index:
                point.push, point.drag = kept.push, kept.drag
    contact.segment, contact.count = index, count
    return max(above, outside)


@inline
def touching(foot: Foot) -> tuple[Contact, Contact]:
    """A foot's contacts: any that touch first, and of two the one that Box2D noticed last."""
    even, odd = foot.contacts[0], foot.contacts[1]
    if odd.count == 0 or (
        even.count > 0 and foot.noticed[int(even.segment)] > foot.noticed[int(odd.segment)]
    ):
        return even, odd
    return odd, even


@routine
def update_foot(lander: Lander, site: Site, side: int) -> float:
    """Renew a leg's contacts and clearance at the start of a step. Gives its count of points."""
    pose, foot = pose_of(lander.rig.legs[side]), site.feet[side]
    first, end, clearance = near_segments(pose.x, LEG_RADIUS, 2 * SKIN)
    flags, near_end = lander.observation, end - first > 1 or first == 0 or end == SEGMENTS
    latest = 1e9  # The last event sets the flag, and the oldest contact is visited last.
    for parity in range(2):
        contact, index = foot.contacts[parity], first + ((first ^ parity) & 1)
        was_touching = contact.count > 0
        if index < end:
            clearance = min(clearance, update_contact(contact, site, index, pose, near_end))
        else:
            contact.count = 0
        if was_touching != (contact.count > 0) and foot.noticed[int(contact.segment)] <= latest:
            latest = foot.noticed[int(contact.segment)]
            flags[FLAGS + side] = not was_touching
    lander.paths[side].clearance = max(clearance, pose.y - LEG_RADIUS - lander.peak)
    return foot.contacts[0].count + foot.contacts[1].count


@routine
def gather_points(foot: Foot, grip: Grip) -> tuple[int, int]:
    """Copy a foot's points into a grip's first patches, and give the count in each."""
    first, second = touching(foot)
    for number, contact in enumerate((first, second)):
        for k in range(int(contact.count)):
            copy(contact.points[k], grip.patches[number].points[k])
    return int(first.count), int(second.count)


@routine
def keep_impulses(grip: Grip, foot: Foot) -> None:
    for number, contact in enumerate(touching(foot)):
        for k in range(int(contact.count)):
            solved = grip.patches[number].points[k]
            contact.points[k].push, contact.points[k].drag = solved.push, solved.drag
