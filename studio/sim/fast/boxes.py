"""The order in which Box2D notices the segments near a leg.

It keeps a padded box around each leg, moves the box only when the leg leaves it, and makes a
contact for each segment that the box reaches. When one contact ends in the step in which another
begins, their order decides the leg's flag.
"""

from studio.kernels.jit import inline, routine
from studio.kernels.vectors import Mask, Vector, where
from studio.sim.fast.constants import LEG_FACES, SEGMENT_WIDTH, SEGMENTS, SKIN
from studio.sim.fast.state import Lander

PADDING = 0.1
LEAD = 2.0  # A box that moves reaches this many steps ahead.
_SEGMENT_PADDING = PADDING + SKIN / 2
_HALF_WIDTH, _HALF_HEIGHT = max(f.x for f in LEG_FACES), max(f.y for f in LEG_FACES)


@inline
def _span(
    start: Vector, end: Vector, start_reach: Vector, end_reach: Vector
) -> tuple[Vector, Vector]:
    low, high = min(start - start_reach, end - end_reach), max(start + start_reach, end + end_reach)
    return low - SKIN / 2, high + SKIN / 2


@inline
def _reach(along: Vector, across: Vector) -> Vector:
    return abs(along) * _HALF_WIDTH + abs(across) * _HALF_HEIGHT


@inline
def follow_leg(block: Lander, side: int) -> Mask:
    """Move the boxes that their legs have left. Gives the landers whose contacts may change."""
    leg, path, box = block.rig.legs[side], block.paths[side], block.boxes[side]
    left, right = _span(path.x, leg.x, _reach(path.cos, path.sin), _reach(leg.cos, leg.sin))
    bottom, top = _span(path.y, leg.y, _reach(path.sin, path.cos), _reach(leg.sin, leg.cos))
    out = (left < box.left) | (right > box.right) | (bottom < box.bottom) | (top > box.top)
    out &= block.alive > 0.0
    was_low = box.bottom
    dx, dy = (leg.x - path.x) * LEAD, (leg.y - path.y) * LEAD
    box.left = where(out, left - PADDING + min(dx, 0.0), box.left)
    box.right = where(out, right + PADDING + max(dx, 0.0), box.right)
    box.bottom = where(out, bottom - PADDING + min(dy, 0.0), box.bottom)
    box.top = where(out, top + PADDING + max(dy, 0.0), box.top)
    return out & (min(was_low, box.bottom) <= block.terrain.peak + _SEGMENT_PADDING)


@routine
def notice_segments(lander: Lander, side: int) -> None:
    """Of segments noticed in one step, those further right count as later."""
    box, noticed = lander.boxes[side], lander.feet[side].noticed
    first = int((box.left - _SEGMENT_PADDING) * (1 / SEGMENT_WIDTH))
    last = int((box.right + _SEGMENT_PADDING) * (1 / SEGMENT_WIDTH))
    for index in range(max(first - 1, 0), min(last + 2, SEGMENTS)):
        summit = max(lander.terrain.heights[index], lander.terrain.heights[index + 1])
        if not (first <= index <= last and box.bottom <= summit + _SEGMENT_PADDING):
            noticed[index] = 0
        elif noticed[index] == 0:
            noticed[index] = (lander.age + 2) * SEGMENTS + index
