"""A leg's contacts from step to step, and the flag that Gymnasium derives from them.

A flag follows events, not contact: each segment is a contact of its own, and the end of any one
clears the flag. So a foot that slides over a vertex of the terrain can read as in the air while it
stands.
"""

from math import floor

from studio.kernels.jit import inline, routine
from studio.kernels.vectors import Mask, bits, where
from studio.kernels.views import copy
from studio.sim.fast.constants import LEG_RADIUS, SEGMENTS, SKIN
from studio.sim.fast.contacts import update_contact
from studio.sim.fast.geometry import (
    near_segments,
    pose_of,
)
from studio.sim.fast.state import FLAGS, Contact, Foot, Lander, Support


@inline
def _in_order(foot: Foot) -> tuple[Contact, Contact]:
    """A foot's contacts: any that touch first, and of two the one that Box2D noticed last."""
    even, odd = foot.contacts[0], foot.contacts[1]
    if odd.count == 0 or (
        even.count > 0 and foot.noticed[int(even.segment)] > foot.noticed[int(odd.segment)]
    ):
        return even, odd
    return odd, even


@routine
def update_foot(block: Lander, side: int, chosen: Mask) -> None:
    """Renew the chosen landers' contacts, flag and clearance for one leg at the start of a step."""
    pose, foot, path = pose_of(block.rig.legs[side]), block.feet[side], block.paths[side]
    first, end, clearance = near_segments(pose.x, LEG_RADIUS, 2 * SKIN)
    flags, near_end = block.observation, (end - first > 1) | (first == 0) | (end == SEGMENTS)
    latest = first * 0.0 + 1e9  # The last event sets the flag, and the oldest contact comes last.
    for parity in range(2):
        contact, index = foot.contacts[parity], first + abs(first - 2 * floor(first / 2) - parity)
        was_touching, near = contact.count > 0, chosen & (index < end)
        if bits(near):
            apart = update_contact(contact, block.terrain, index, pose, near_end, near)
            clearance = where(near, min(clearance, apart), clearance)
        contact.count = where(chosen & ~near, 0.0, contact.count)
        changed = was_touching ^ (contact.count > 0)
        if bits(changed):
            noticed = foot.noticed[contact.segment]
            changed &= noticed <= latest
            latest = where(changed, noticed, latest)
            flags[FLAGS + side] = where(changed, min(contact.count, 1.0), flags[FLAGS + side])
    clearance = max(clearance, pose.y - LEG_RADIUS - block.terrain.peak)
    path.clearance = where(chosen, clearance, path.clearance)


@routine
def gather_points(foot: Foot, support: Support) -> tuple[int, int]:
    """Copy a foot's points into a grip's first patches, and give the count in each."""
    first, second = _in_order(foot)
    for number, contact in enumerate((first, second)):
        for k in range(int(contact.count)):
            copy(contact.points[k], support.manifolds[number].points[k])
    return int(first.count), int(second.count)


@routine
def keep_impulses(support: Support, foot: Foot) -> None:
    for number, contact in enumerate(_in_order(foot)):
        for k in range(int(contact.count)):
            solved = support.manifolds[number].points[k]
            contact.points[k].normal, contact.points[k].friction = solved.normal, solved.friction
