"""Kernels that step landers for Python, one action at a time."""

from studio.kernels.jit import inline, kernel
from studio.kernels.reward import FLYING
from studio.kernels.throttle import power_for
from studio.policy import INPUTS
from studio.sim.fast.hips import hull_arm
from studio.sim.fast.state import Lander, lander
from studio.sim.fast.step import advance, reset_lander
from studio.sim.fast.worlds import add_noise, engines_fail
from studio.task import TERRAIN_POINTS, Array


@inline
def cut_power(one: Lander) -> None:
    one.main = one.side = one.wind = one.twist = 0.0


@inline
def retire(one: Lander) -> None:
    one.alive = 0.0
    cut_power(one)


@inline
def observe(one: Lander, observations: Array, row: int) -> None:
    for k in range(INPUTS):
        observations[row, k] = one.observation[k]


@kernel
def step_landers(
    memory: Array,
    episodes: Array,
    world: Array,
    actions: Array,
    resets: Array,
    observations: Array,
    states: Array,
    rewards: Array,
    outcomes: Array,
    failed: Array,
    ages: Array,
) -> None:
    """Step the living landers and fill in their rows. Where `resets` holds, begin an episode.

    With actions of no columns, only those resets happen and the other landers wait. `states` is
    filled in only under sensor noise.
    """
    waiting = actions.shape[1] == 0
    for row in range(len(actions)):
        one = lander(memory, row)
        if resets[row]:
            reset_lander(memory, episodes, world[0], row)
        elif waiting:
            one.alive = -one.alive
            cut_power(one)
        elif one.alive:
            one.main, one.side = power_for(actions, row)
            failed[row] = engines_fail(one, episodes[row])
    advance(memory, episodes, world[0])
    for row in range(len(actions)):
        one = lander(memory, row)
        if one.alive > 0:
            observe(one, observations, row)
            if world[0].noisy:
                observe(one, states, row)
                add_noise(one, episodes[row], observations, row)
            rewards[row], outcomes[row], ages[row] = one.reward, one.outcome, one.age
            if one.outcome != FLYING:
                retire(one)
        one.alive = abs(one.alive)


@kernel
def read_scene(memory: Array, poses: Array, terrain: Array) -> None:
    for row in range(len(poses)):
        rig = lander(memory, row).rig
        origin = hull_arm(rig.hull.sin, rig.hull.cos)
        for part, body in enumerate((rig.hull, rig.legs[0], rig.legs[1])):
            poses[row, part, 0], poses[row, part, 1], poses[row, part, 2] = (
                body.x,
                body.y,
                body.angle,
            )
        poses[row, 0, 0] += origin.x
        poses[row, 0, 1] += origin.y
        for k in range(TERRAIN_POINTS):
            terrain[row, k] = lander(memory, row).terrain.heights[k]
