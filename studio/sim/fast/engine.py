"""The compiled simulator as an `Engine`. Its kernels release the GIL, so threads use every core."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from studio.kernels.dense import new_trace
from studio.policy import Network, Population, Shape
from studio.seeds import Seeds
from studio.sim.engine import NEVER, Engine, Fleet, Flyer, Halt
from studio.sim.fast import scoring
from studio.sim.fast.rules import world_of
from studio.sim.fast.state import new_memory
from studio.sim.fast.stepping import read_scene, step_landers
from studio.sim.fast.streams import streams_for
from studio.task import TERRAIN_POINTS, WIDTH, Array, Episodes, Task

MAX_LANDERS = 512  # flown at once by a thread, which keeps them within its cache
HAND = 4  # episodes dealt to each thread in turn, so that none gets all of the quick elites


class FastEngine(Engine):
    batch = 8192

    def __init__(self, threads: int | None = None) -> None:
        super().__init__(threads)
        self._pool = ThreadPoolExecutor(max(self.threads - 1, 1), "lander")

    def launch(self, task: Task, seeds: Seeds, *, halt: Halt = NEVER) -> Fleet:
        return _FastFleet(task, seeds, halt)

    def warm_up(self, halt: Halt = NEVER) -> None:
        shape = Shape((8, 2), ("linear",))
        self.score(Task(), shape.network(np.zeros(shape.genes)), np.arange(1), halt=halt)

    def close(self) -> None:
        self._pool.shutdown()

    def _fly(self, task: Task, flyer: Flyer, seeds: Seeds, members: Array, halt: Halt) -> Episodes:
        if isinstance(flyer, Network):
            flyer = flyer.alone
        if not isinstance(flyer, Population):
            return super()._fly(task, flyer, seeds, members, halt)
        plan, weights = flyer.shape.plan, flyer.weights
        world, starts = world_of(task), streams_for(seeds)
        results = np.empty((5, len(seeds)))

        def fly(share: Array) -> None:
            landers, own = min(len(share), MAX_LANDERS), np.zeros((5, len(share)))
            scoring.fly_episodes(
                new_memory(landers),
                np.zeros(landers, starts.dtype),
                world,
                plan,
                weights,
                new_trace(plan, landers),
                np.zeros((3, landers), np.intp),
                starts[share],
                members[share],
                own,
                halt.flag,
            )
            results[:, share] = own

        hands = np.arange(len(seeds)) // HAND % self.threads
        first, *others = (np.flatnonzero(hands == thread) for thread in range(hands.max() + 1))
        futures = [self._pool.submit(fly, share) for share in others]
        fly(first)
        for future in futures:
            future.result()
        halt.check()
        return Episodes(
            seeds,
            results[scoring.SCORE],
            results[scoring.LENGTH].astype(np.int64),
            results[scoring.OUTCOME].astype(np.int8),
            results[scoring.FUEL],
            (results[scoring.FINAL_X] + 1) * (WIDTH / 2),
            np.zeros(len(seeds)),
        )


class _FastFleet(Fleet):
    def __init__(self, task: Task, seeds: Seeds, halt: Halt) -> None:
        super().__init__(seeds, halt)
        count = len(seeds)
        self._state = new_memory(count), streams_for(seeds), world_of(task)
        self._ages = np.zeros(count, np.int64)
        self._resets = np.ones(count, np.bool_)
        self._advance(np.zeros((count, 0), np.float32))
        self._resets[:] = False

    def _advance(self, actions: Array) -> None:
        results = self.observations, self.rewards, self.outcomes, self._ages
        step_landers(*self._state, actions, self._resets, *results)

    def _scene(self) -> tuple[Array, Array]:
        count = len(self.outcomes)
        poses, terrain = np.empty((count, 3, 3)), np.empty((count, TERRAIN_POINTS))
        read_scene(self._state[0], poses, terrain)
        return poses, terrain

    def poses(self) -> Array:
        return self._scene()[0]

    def terrain(self) -> Array:
        return self._scene()[1]
