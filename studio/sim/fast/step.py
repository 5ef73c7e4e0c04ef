"""One step of every living lander, in Box2D's order: contacts, velocities, positions, impacts.

Nearly all is done a block at a time; only random draws and rare events go lander by lander. Those
that touch the ground are gathered into a batch, so that the costly sweeps run on a full block.
The stages are kernels of their own, so that a first launch compiles them side by side.
"""

from studio.kernels.jit import inline, kernel, routine
from studio.kernels.vectors import Mask, bits, lowest, where, zeros
from studio.kernels.views import clear, copy
from studio.sim.fast.airborne import solve_airborne
from studio.sim.fast.boxes import follow_leg, notice_segments
from studio.sim.fast.constants import HULL_FACES, HULL_RADIUS, LEG_FACES, LEG_RADIUS, SKIN
from studio.sim.fast.feet import gather_points, keep_impulses, update_foot
from studio.sim.fast.geometry import renew_clearance
from studio.sim.fast.hips import find_stop
from studio.sim.fast.impacts import may_strike, strike_hull, strike_leg
from studio.sim.fast.rules import apply_forces, count_stillness, draw_weather, reset, score_step
from studio.sim.fast.solver import solve_positions, solve_velocities
from studio.sim.fast.state import (
    HULL,
    LANES,
    Body,
    Lander,
    Path,
    batch,
    batches,
    lander,
    landers,
)
from studio.sim.fast.worlds import World
from studio.task import Array

# How much of the full solver a lander needs. Several points under a leg make each sweep longer.
SINGLE, MULTIPOINT = 1.0, 2.0


@inline
def _find_contacts(block: Lander, alive: Mask) -> None:
    grounded, most = block.touching > 0.0, zeros(LANES)
    for side in range(2):
        near = alive & (grounded | (block.paths[side].clearance <= SKIN))
        if bits(near):
            update_foot(block, side, near)
            contacts = block.feet[side].contacts
            most = max(most, contacts[0].count + contacts[1].count)
    block.touching = where(alive, most, block.touching)


@inline
def _find_wrecks(block: Lander, alive: Mask) -> None:
    path = block.paths[HULL]
    near = alive & (path.clearance <= SKIN)
    if bits(near):
        renew_clearance(HULL_FACES, HULL_RADIUS, block.terrain, path, block.rig.hull, near)
        block.wrecked = where(near, where(path.clearance <= SKIN, 1.0, 0.0), block.wrecked)


@inline
def _begin_path(path: Path, body: Body) -> None:
    path.x, path.y, path.angle = body.x, body.y, body.angle
    path.sin, path.cos, path.first_clearance = body.sin, body.cos, path.clearance


@inline
def _end_path(path: Path, body: Body, radius: float) -> None:
    turned = abs(body.angle - path.angle) * radius
    path.clearance -= abs(body.x - path.x) + abs(body.y - path.y) + turned


@kernel
def begin_step(memory: Array, episodes: Array, world: World, number: int) -> None:
    """Take a block up to the solver, and its airborne landers through it."""
    block = landers(memory, number)
    rig, alive = block.rig, block.alive > 0.0
    lanes = bits(alive)
    while lanes:
        index, lanes = number * LANES + lowest(lanes), lanes & (lanes - 1)
        draw_weather(lander(memory, index), episodes[index], world.wind > 0)
    _find_contacts(block, alive)
    _find_wrecks(block, alive)

    apply_forces(block)
    _begin_path(block.paths[HULL], rig.hull)
    for side in range(2):
        _begin_path(block.paths[side], rig.legs[side])
        find_stop(rig.hull, rig.legs[side], rig.hips[side], 1.0 - 2 * side)
    airborne = alive & (block.touching == 0.0)
    if bits(airborne):
        airborne = solve_airborne(rig, airborne)
        solve_positions(rig, batches(memory).supports, 0, airborne)
    effort = where(block.touching > 1.0, MULTIPOINT, SINGLE)
    block.effort = where(alive & ~airborne, effort, 0.0)


@inline
def _gather(memory: Array, index: int, lane: int) -> None:
    if lane == 0:
        fresh = batches(memory)
        fresh.source = fresh.source * 0.0 - 1.0
        for side in range(2):
            for number in range(2):
                clear(fresh.supports[side].manifolds[number].points)
    place = batch(memory, lane)
    place.source = index
    copy(lander(memory, index).rig, place.rig)
    for side in range(2):
        gather_points(lander(memory, index).feet[side], place.supports[side])


@inline
def _scatter(memory: Array, lane: int) -> None:
    place = batch(memory, lane)
    index = int(place.source)
    copy(place.rig, lander(memory, index).rig)
    for side in range(2):
        keep_impulses(place.supports[side], lander(memory, index).feet[side])


@routine
def _solve_batch(memory: Array, filled: int) -> None:
    full = batches(memory)
    solve_velocities(full)
    solve_positions(full.rig, full.supports, 1, full.source >= 0.0)
    for lane in range(filled):
        _scatter(memory, lane)


@kernel
def solve_grounded(memory: Array, blocks: int) -> None:
    """A batch works as hard as its hardest lander needs, so like is gathered with like."""
    filled = 0
    for effort in SINGLE, MULTIPOINT:
        for number in range(blocks):
            lanes = bits(landers(memory, number).effort == effort)
            while lanes:
                index, lanes = number * LANES + lowest(lanes), lanes & (lanes - 1)
                _gather(memory, index, filled)
                filled += 1
                if filled == LANES:
                    _solve_batch(memory, filled)
                    filled = 0
    if filled:
        _solve_batch(memory, filled)


@kernel
def finish_step(memory: Array, world: World, number: int) -> None:
    block = landers(memory, number)
    count_stillness(block)
    for side in range(2):
        leg, path = block.rig.legs[side], block.paths[side]
        _end_path(path, leg, LEG_RADIUS)
        lanes = bits(follow_leg(block, side))
        while lanes:
            index, lanes = number * LANES + lowest(lanes), lanes & (lanes - 1)
            notice_segments(lander(memory, index), side)
        lanes = bits(may_strike(LEG_FACES, LEG_RADIUS, block, path, leg))
        while lanes:
            index, lanes = number * LANES + lowest(lanes), lanes & (lanes - 1)
            strike_leg(lander(memory, index), side, batch(memory, 0).supports[side])
    hull, path = block.rig.hull, block.paths[HULL]
    _end_path(path, hull, HULL_RADIUS)
    lanes = bits(may_strike(HULL_FACES, HULL_RADIUS, block, path, hull))
    while lanes:
        index, lanes = number * LANES + lowest(lanes), lanes & (lanes - 1)
        strike_hull(lander(memory, index))
    score_step(block, world.max_steps)


@routine
def advance(memory: Array, episodes: Array, world: World) -> None:
    """Step with the engine power that the caller has set. The caller also retires the finished.

    There are as many landers as episodes.
    """
    blocks = (len(episodes) + LANES - 1) // LANES
    for number in range(blocks):
        block = landers(memory, number)
        block.effort = block.alive * 0.0
        if bits(block.alive > 0.0):
            begin_step(memory, episodes, world, number)
    solve_grounded(memory, blocks)
    for number in range(blocks):
        if bits(landers(memory, number).alive > 0.0):
            finish_step(memory, world, number)


@kernel
def reset_lander(memory: Array, episodes: Array, world: World, row: int) -> None:
    reset(lander(memory, row), episodes[row], world)
