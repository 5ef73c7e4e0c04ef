"""The one or two points at which a leg touches a segment of the terrain."""

from typing import NamedTuple

from studio.kernels.jit import inline
from studio.kernels.maths import clamp
from studio.kernels.vectors import Mask, Vector, bits, where
from studio.sim.fast.constants import LEG_FACES, SKIN
from studio.sim.fast.geometry import (
    Pose,
    Segment,
    face_gap,
    ground_gap,
    segment_from,
    side_of,
    to_world,
)
from studio.sim.fast.state import Contact, Point, Terrain

# A point's feature is a leg's corner (0 to 3), or from one of these ranges.
_CUT_BY_SEGMENT, _TERRAIN_VERTEX, _CUT_BY_FACE = 8, 16, 24
_BOTTOM, _RIGHT, _TOP, _LEFT = (
    Segment(a.x, a.y, b.x, b.y, a.normal_x, a.normal_y)
    for a, b in zip(LEG_FACES, (*LEG_FACES[1:], LEG_FACES[0]), strict=True)
)


class _End(NamedTuple):
    """One end of an edge that has been cut to the extent of another, in the leg's frame."""

    x: Vector
    y: Vector
    gap: Vector
    feature: Vector


class _Kept(NamedTuple):
    """A point's feature and impulses from before an update."""

    feature: Vector
    normal: Vector
    friction: Vector


@inline
def _kept(contact: Contact, k: int, index: Vector) -> _Kept:
    point, held = contact.points[k], (contact.count > k) & (contact.segment == index)
    return _Kept(where(held, contact.features[k], -1.0), point.normal, point.friction)


@inline
def _facing(s: Segment) -> Vector:
    """The leg's face that looks most squarely at the ground. They run bottom, right, top, left."""
    return where(abs(s.ny) >= abs(s.nx), where(s.ny > 0, 0, 2), where(s.nx > 0, 3, 1))


@inline
def _face(index: Vector) -> Segment:
    return where(index < 2, where(index < 1, _BOTTOM, _RIGHT), where(index < 3, _TOP, _LEFT))


@inline
def _ends(base: Segment, other: Segment, face: Vector, on_face: Mask) -> tuple[_End, _End, Mask]:
    """Cut the other edge to the extent of the base. Gives its ends, and whether any of it is left.

    Friction is swept in Box2D's order of points: an end that was not cut comes first.
    """
    along_x, along_y = base.bx - base.ax, base.by - base.ay
    extent = along_x * along_x + along_y * along_y
    a = along_x * (other.ax - base.ax) + along_y * (other.ay - base.ay)
    b = along_x * (other.bx - base.ax) + along_y * (other.by - base.ay)

    def end(place: Vector, number: float, cut: Mask) -> _End:
        share = where(cut, (clamp(place, 0.0, extent) - a) / (b - a), number)
        x, y = other.ax + share * (other.bx - other.ax), other.ay + share * (other.by - other.ay)
        corner = where(face + number > 3, 0, face + number)
        whole = where(on_face, _TERRAIN_VERTEX + 2 * face + number, corner)
        cutter = where(on_face, _CUT_BY_FACE, _CUT_BY_SEGMENT) + 2 * face + where(place > 0, 1, 0)
        gap = base.nx * (x - base.ax) + base.ny * (y - base.ay)
        return _End(x, y, gap, where(cut, cutter, whole))

    a_cut, b_cut = (a < 0) | (a > extent), (b < 0) | (b > extent)
    at_a, at_b, turned = end(a, 0.0, a_cut), end(b, 1.0, b_cut), a_cut & ((b < a) | ~b_cut)
    left = (max(a, b) >= 0) & (min(a, b) <= extent)
    return where(turned, at_b, at_a), where(turned, at_a, at_b), left


@inline
def _place(point: Point, end: _End, pose: Pose, base: Segment, on_face: Mask, chosen: Mask) -> None:
    toward = where(on_face, -1.0, 1.0)  # from the ground toward the leg
    nx, ny = to_world(pose, toward * base.nx, toward * base.ny)
    arm_x, arm_y = to_world(pose, end.x, end.y)
    level = nx * (pose.x + arm_x) + ny * (pose.y + arm_y) - end.gap
    point.x, point.y = where(chosen, end.x, point.x), where(chosen, end.y, point.y)
    point.normal_x = where(chosen, nx, point.normal_x)
    point.normal_y = where(chosen, ny, point.normal_y)
    point.level = where(chosen, level, point.level)
    point.on_leg, point.used = where(chosen, toward, point.on_leg), where(chosen, 1.0, point.used)


@inline
def _inherit(
    contact: Contact, k: int, feature: Vector, before: tuple[_Kept, _Kept], chosen: Mask
) -> None:
    point, fresh = contact.points[k], _Kept(feature, feature * 0.0, feature * 0.0)
    kept = where(before[0].feature == feature, before[0], fresh)
    kept = where(before[1].feature == feature, before[1], kept)
    contact.features[k] = where(chosen, feature, contact.features[k])
    point.normal = where(chosen, kept.normal, point.normal)
    point.friction = where(chosen, kept.friction, point.friction)


@inline
def update_contact(
    contact: Contact, terrain: Terrain, index: Vector, pose: Pose, near_end: Mask, chosen: Mask
) -> Vector:
    """Find the chosen legs' points on one segment. Gives the gap between leg and segment."""
    ground = segment_from(pose, terrain, index, side_of(terrain, index, pose.x, pose.y))
    above, (outside, face) = ground_gap(LEG_FACES, ground), face_gap(LEG_FACES, ground)
    outside = where(near_end, outside, -1.0)
    apart, before = max(above, outside), (_kept(contact, 0, index), _kept(contact, 1, index))
    contact.segment = where(chosen, index, contact.segment)
    contact.count = where(chosen, 0.0, contact.count)
    close = chosen & (apart <= SKIN)
    if bits(close):
        # The ground's normal is preferred, unless a vertex of the terrain clearly pokes the leg.
        on_face = near_end & (outside > 0.98 * above + 0.001)
        face = where(on_face, face, _facing(ground))
        base, other = where(on_face, _face(face), ground), where(on_face, ground, _face(face))
        first, second, left = _ends(base, other, face, on_face)
        touching = close & left & (min(first.gap, second.gap) <= SKIN)
        end = where(first.gap <= SKIN, first, second)
        for k in range(2):
            if bits(touching):
                _place(contact.points[k], end, pose, base, on_face, touching)
                _inherit(contact, k, end.feature, before, touching)
                contact.count += where(touching, 1.0, 0.0)
            end, touching = second, touching & (max(first.gap, second.gap) <= SKIN)
    return apart
