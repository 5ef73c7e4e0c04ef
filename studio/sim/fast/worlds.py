"""What kernels know of the world: what all episodes share, what each drew, and the two faults."""

from typing import Any

import numpy as np
from numba import uint64

from studio.draws import ENGINES, NOISY, PER_STEP, normal_pair, uniform_pair
from studio.kernels.jit import inline, routine
from studio.sim.fast.state import Lander
from studio.sim.fast.streams import STREAM, streams_for
from studio.task import MAX_STEPS, RANGED, Array, Task

type World = Any
"""The one entry of `world_of`."""
_WORLD = np.dtype([(name, float) for name in ("wind", "noisy", "failing", "max_steps")])

type Episode = Any
"""One entry of an array of EPISODE. It serves as a `Stream` too."""
EPISODE = np.dtype([*STREAM.descr, ("seed", np.uint64), *((name, float) for name in RANGED)])

_uniform_pair, _normal_pair = inline(uniform_pair), inline(normal_pair)


def world_of(task: Task, max_steps: float = MAX_STEPS) -> Array:
    flags = task.wind, bool(task.sensor_noise), bool(task.engine_failure)
    return np.array([(*flags, max_steps)], _WORLD)


def episodes_for(task: Task, seeds: Array) -> Array:
    columns = streams_for(seeds)[:, None], seeds.astype(np.uint64)[:, None], task.draw(seeds)
    words = np.hstack([np.ascontiguousarray(c).view(np.uint64) for c in columns])
    return words.view(EPISODE)[:, 0]  # Every field is one word wide.


@inline
def _draw(lander: Lander, episode: Episode, counter: int) -> tuple[float, float]:
    return _uniform_pair(episode.seed, uint64(int(lander.age) * PER_STEP + counter))


@routine
def add_noise(lander: Lander, episode: Episode, seen: Array, row: int) -> None:
    """To a row that holds the lander's observation."""
    for pair in range(NOISY // 2):
        first, second = _normal_pair(*_draw(lander, episode, pair))
        seen[row, 2 * pair] += episode.sensor_noise * first
        seen[row, 2 * pair + 1] += episode.sensor_noise * second


@inline
def engines_fail(lander: Lander, episode: Episode) -> bool:
    """By chance, cut the power that has been set for the coming step. Gives whether it did."""
    if episode.engine_failure and _draw(lander, episode, ENGINES)[0] < episode.engine_failure:
        lander.main = lander.side = 0.0
        return True
    return False
