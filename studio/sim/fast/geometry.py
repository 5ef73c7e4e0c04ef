"""How far a body's outline is from a segment of the terrain."""

from math import floor, sqrt
from typing import NamedTuple

from studio.kernels.jit import finite
from studio.kernels.vectors import Mask, Vector, bits, where
from studio.sim.fast.constants import SEGMENT_WIDTH, SEGMENTS, Face, Faces
from studio.sim.fast.state import Body, Path, Terrain

LOOKAHEAD = 0.3  # m; segments further than this from a body are not looked at


class Pose(NamedTuple):
    x: Vector
    y: Vector
    sin: Vector
    cos: Vector


class Segment(NamedTuple):
    """In a body's frame: its two ends, and its unit normal."""

    ax: Vector
    ay: Vector
    bx: Vector
    by: Vector
    nx: Vector
    ny: Vector


@finite
def pose_of(body: Body) -> Pose:
    return Pose(1.0 * body.x, 1.0 * body.y, 1.0 * body.sin, 1.0 * body.cos)


@finite
def to_body(pose: Pose, x: Vector, y: Vector) -> tuple[Vector, Vector]:
    """Turn a direction from the world's axes to the body's."""
    return pose.cos * x + pose.sin * y, pose.cos * y - pose.sin * x


@finite
def to_world(pose: Pose, x: Vector, y: Vector) -> tuple[Vector, Vector]:
    return pose.cos * x - pose.sin * y, pose.sin * x + pose.cos * y


@finite
def near_segments(x: Vector, radius: float, margin: float) -> tuple[Vector, Vector, Vector]:
    """The range of segments within a margin of a body, and its sure clearance from the rest."""
    first = floor((x - radius - margin) * (1 / SEGMENT_WIDTH))
    end = floor((x + radius + margin) * (1 / SEGMENT_WIDTH)) + 1
    clearance = min(x - first * SEGMENT_WIDTH, end * SEGMENT_WIDTH - x) - radius
    return max(first, 0), min(end, SEGMENTS), clearance


@finite
def side_of(terrain: Terrain, index: Vector, x: Vector, y: Vector) -> Vector:
    """1 above a segment's line and -1 below it. Segments are thin, and solid from both sides."""
    rise = terrain.normals_x[index] * (x - index * SEGMENT_WIDTH)
    return where(rise + terrain.normals_y[index] * (y - terrain.heights[index]) >= 0.0, 1.0, -1.0)


@finite
def segment_from(pose: Pose, terrain: Terrain, index: Vector, side: Vector) -> Segment:
    x = index * SEGMENT_WIDTH - pose.x
    ax, ay = to_body(pose, x, terrain.heights[index] - pose.y)
    bx, by = to_body(pose, x + SEGMENT_WIDTH, terrain.heights[index + 1] - pose.y)
    nx, ny = to_body(pose, side * terrain.normals_x[index], side * terrain.normals_y[index])
    return Segment(ax, ay, bx, by, nx, ny)


@finite
def ground_gap(faces: Faces, s: Segment) -> Vector:
    """The height of the lowest corner above the segment's line."""
    lowest = s.nx * faces[0].x + s.ny * faces[0].y
    for face in faces[1:]:
        lowest = min(lowest, s.nx * face.x + s.ny * face.y)
    return lowest - s.nx * s.ax - s.ny * s.ay


@finite
def _outside(face: Face, s: Segment) -> Vector:
    nx, ny = face.normal_x, face.normal_y
    return min(nx * s.ax + ny * s.ay, nx * s.bx + ny * s.by) - (nx * face.x + ny * face.y)


@finite
def face_gap(faces: Faces, s: Segment) -> tuple[Vector, Vector]:
    """How far the whole segment is outside of a face at most, and which face that is."""
    widest = _outside(faces[0], s)
    index = widest * 0.0
    for number, face in enumerate(faces[1:]):
        gap = _outside(face, s)
        index, widest = where(gap > widest, number + 1, index), max(gap, widest)
    return widest, index


@finite
def gap(faces: Faces, s: Segment) -> Vector:
    """The widest separation on any axis: negative for an overlap, and at most the distance."""
    return max(ground_gap(faces, s), face_gap(faces, s)[0])


@finite
def _squared_distance(x: float, y: float, ax: float, ay: float, dx: float, dy: float) -> float:
    """From a point to the edge that runs from a to a + d."""
    share = min(max(((x - ax) * dx + (y - ay) * dy) / (dx * dx + dy * dy), 0.0), 1.0)
    x, y = x - ax - share * dx, y - ay - share * dy
    return x * x + y * y


@finite
def distance(faces: Faces, s: Segment) -> float:
    """Between shapes that do not overlap. It exceeds their gap only where corner meets corner."""
    least = 1e9
    for face in faces:
        x, y = face.x, face.y
        dx, dy = -face.normal_y * face.length, face.normal_x * face.length
        least = min(least, _squared_distance(x, y, s.ax, s.ay, s.bx - s.ax, s.by - s.ay))
        least = min(least, _squared_distance(s.ax, s.ay, x, y, dx, dy))
        least = min(least, _squared_distance(s.bx, s.by, x, y, dx, dy))
    return sqrt(least)


@finite
def renew_clearance(
    faces: Faces, radius: float, terrain: Terrain, path: Path, body: Body, chosen: Mask
) -> None:
    """Find a distance that each chosen body surely has from the whole terrain."""
    pose = pose_of(body)
    above = pose.y - radius - terrain.peak
    index, end, clearance = near_segments(pose.x, radius, LOOKAHEAD)
    near = chosen & (above <= LOOKAHEAD) & (index < end)
    while bits(near):
        segment = segment_from(pose, terrain, index, side_of(terrain, index, pose.x, pose.y))
        clearance = where(near, min(clearance, gap(faces, segment)), clearance)
        index += 1
        near &= index < end
    path.clearance = where(chosen, where(above > LOOKAHEAD, above, clearance), path.clearance)
