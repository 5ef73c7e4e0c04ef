"""The compiled simulator as an `Engine`. Its kernels release the GIL, so threads use every core."""

from concurrent.futures import ThreadPoolExecutor, wait

import numpy as np

from studio.halt import NEVER, Halt
from studio.kernels import totals
from studio.kernels.dense import new_trace
from studio.network import Shape
from studio.objective import RewardModel
from studio.policy import Layered, NetworkPolicy, Population
from studio.seeds import Seeds
from studio.sim.engine import Engine, Fleet, Flyer, episodes_from
from studio.sim.fast import scoring
from studio.sim.fast.state import new_memory
from studio.sim.fast.stepping import read_scene, step_landers
from studio.sim.fast.worlds import EPISODE, episodes_for, world_of
from studio.task import TERRAIN_POINTS, Array, Episodes, Task

MAX_LANDERS = 512  # flown at once by a thread, which keeps them within its cache
HAND = 4  # episodes dealt to each thread in turn, so that none gets all of the quick elites
LOGGED_STEPS = 32_768  # that a reward function is given at once


class FastEngine(Engine):
    batch = 8192

    def __init__(self, threads: int | None = None) -> None:
        super().__init__(threads)
        self._pool = ThreadPoolExecutor(max(self.threads - 1, 1), "lander")

    def _launch(self, task: Task, seeds: Seeds, halt: Halt, model: RewardModel) -> Fleet:
        return _FastFleet(task, seeds, halt, model)

    def warm_up(self, halt: Halt = NEVER) -> None:
        shape = Shape((8, 2), ("linear",))
        policy = NetworkPolicy.from_genes(shape, np.zeros(shape.genes))
        self.score(Task(), policy, np.arange(1), halt=halt)

    def close(self) -> None:
        self._pool.shutdown()

    def _fly(
        self, task: Task, flyer: Flyer, seeds: Seeds, members: Array, halt: Halt, model: RewardModel
    ) -> Episodes:
        if isinstance(flyer, Layered):
            flyer = flyer.alone
        if not isinstance(flyer, Population):
            return super()._fly(task, flyer, seeds, members, halt, model)
        plan, weights = flyer.shape.plan, flyer.weights
        world, starts = world_of(task), episodes_for(task, seeds)
        results, outcomes = np.empty((totals.TOTALS, len(seeds))), np.empty(len(seeds), np.int8)

        def fly(share: Array) -> None:
            landers = min(len(share), MAX_LANDERS) + 1  # and a spare
            progress = np.zeros(2, np.intp)
            table, endings = np.zeros((totals.TOTALS, len(share))), np.zeros(len(share), np.int8)
            log = np.empty(LOGGED_STEPS if model.function else 0, scoring.TRANSITION)
            arguments = (
                *(new_memory(landers), np.zeros(landers, starts.dtype), world),
                *(plan, weights, new_trace(plan, landers), np.zeros((3, landers), np.intp)),
                *(starts[share], members[share], model.factors, table, endings, progress, log),
            )
            unadjusted = np.zeros(len(share)) if model.function else table[totals.RETURN]
            while logged := scoring.fly_episodes(*arguments, halt.flag):
                steps = log[:logged]
                # Added step by step, so that a total never depends on where the log was cut.
                np.add.at(unadjusted, steps["episode"], _rewards(model, steps, task.continuous))
            table[totals.OBJECTIVE] += unadjusted
            results[:, share], outcomes[share] = table, endings

        hands = np.arange(len(seeds)) // HAND % self.threads
        first, *others = (np.flatnonzero(hands == thread) for thread in range(hands.max() + 1))
        futures = [self._pool.submit(fly, share) for share in others]
        try:
            fly(first)
        except Exception:
            wait(futures)
            raise
        for future in futures:
            future.result()
        halt.check()
        return episodes_from(seeds, outcomes, results)


def _rewards(model: RewardModel, steps: Array, continuous: bool) -> Array:
    before, after = steps["before"].copy(), steps["after"].copy()
    actions = steps["action"][:, : 2 if continuous else 1]
    return model.rewards(before, actions, after, steps["reward"].astype(float), steps["outcome"])


class _FastFleet(Fleet):
    def __init__(self, task: Task, seeds: Seeds, halt: Halt, model: RewardModel) -> None:
        count = len(seeds)
        self._task, self._starts = task, np.zeros(count, EPISODE)
        self._state = new_memory(count), self._starts, world_of(task)
        self._ages = np.zeros(count, np.int64)
        self._resets = np.zeros(count, np.bool_)
        super().__init__(task, seeds, halt, model)

    def _reset(self, rows: Array, seeds: Seeds) -> None:
        self._starts[rows], self._resets[rows] = episodes_for(self._task, seeds), True
        self._advance(np.zeros((len(self._resets), 0), np.float32))
        self._resets[rows] = False

    def _advance(self, actions: Array) -> None:
        results = self.observations, self.states, self.rewards, self.outcomes, self._failed
        step_landers(*self._state, actions, self._resets, *results, self._ages)

    def _scene(self) -> tuple[Array, Array]:
        count = len(self.outcomes)
        poses, terrain = np.empty((count, 3, 3)), np.empty((count, TERRAIN_POINTS))
        read_scene(self._state[0], poses, terrain)
        return poses, terrain

    def poses(self) -> Array:
        return self._scene()[0]

    def terrain(self) -> Array:
        return self._scene()[1]
