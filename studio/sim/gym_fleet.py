"""A `Fleet` of real Gymnasium landers, wherever they live."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from studio.halt import Halt
from studio.objective import Objective, RewardModel
from studio.policy import INPUTS
from studio.seeds import Seeds
from studio.sim.engine import Fleet, Flyer, chooser
from studio.task import Array, Episodes, Outcome, Task

if TYPE_CHECKING:
    from studio.sim.gym_landers import Landers

type Call = tuple[Any, ...]
"""The name of a method of `Landers`, then its arguments."""
type Caller = Callable[[Sequence[Call | None]], list[Any]]
"""Gives each worker its call, and returns the answers to those that are not None."""


def fly_episodes(
    task: Task,
    flyer: Flyer,
    seeds: Seeds,
    members: Array,
    objective: Objective,
    landers: Landers,
    halt: Halt,
) -> Episodes:
    """A job for the process that has the landers, so that no step waits for a message."""

    def call(calls: Sequence[Call | None]) -> list[Any]:
        return [getattr(landers, name)(*arguments) for name, *arguments in filter(None, calls)]

    fleet = GymFleet(call, 1, task, seeds, halt, RewardModel(objective))
    return fleet.fly_out(chooser(task, flyer, members, halt))


class GymFleet(Fleet):
    """With n workers, worker w flies landers w, w + n, w + 2n and so on."""

    def __init__(
        self, call: Caller, workers: int, task: Task, seeds: Seeds, halt: Halt, model: RewardModel
    ) -> None:
        self._call = call
        self._shares = n = workers
        self._task = task
        settings = task.continuous, task.wind, bool(task.sensor_noise), bool(task.engine_failure)
        self._call([("launch", settings, len(seeds[worker::n])) for worker in range(n)])
        super().__init__(task, seeds, halt, model)

    def _deal(self, method: str, rows: Array, *columns: Array) -> tuple[Array, Array]:
        """Call a method on these landers, each with its values. Gives rows and answers."""
        if (n := self._shares) == 1:
            [answers] = self._call([(method, rows.tolist(), *(c.tolist() for c in columns))])
            return rows, np.array(answers)
        shares = [rows % n == worker for worker in range(n)]
        calls = [
            (method, (rows[s] // n).tolist(), *(c[s].tolist() for c in columns)) for s in shares
        ]
        answers = self._call([call if call[1] else None for call in calls])
        return np.concatenate([rows[share] for share in shares]), np.concatenate(answers)

    def _reset(self, rows: Array, seeds: Seeds) -> None:
        self._observe(*self._deal("reset", rows, seeds, self._task.draw(seeds)))

    def _observe(self, rows: Array, answers: Array) -> None:
        """An answer ends with the observation, and then the state if that differs."""
        self.states[rows] = answers[:, -INPUTS:]
        if self._task.sensor_noise:
            self.observations[rows] = answers[:, -2 * INPUTS : -INPUTS]

    def _gather(self, calls: Sequence[Call]) -> Array:
        answers = self._call(calls)
        merged = np.empty((len(self.outcomes), *np.shape(answers[0])[1:]))
        for worker, answer in enumerate(answers):
            merged[worker :: self._shares] = answer
        return merged

    def _advance(self, actions: Array) -> None:
        if actions.shape[1] == 1:
            actions = actions[:, 0].astype(int)
        rows, results = self._deal("step", self.flying, actions[self.flying])
        self._observe(rows, results)
        reward, ended, timed_out, crashed, self._failed[rows] = results[:, :5].T
        self.rewards[rows] = reward
        if ended.any() or timed_out.any():
            self.outcomes[rows] = np.select(
                [ended * reward > 0, crashed > 0, ended > 0, timed_out > 0],
                [Outcome.LANDED, Outcome.CRASHED, Outcome.OUT_OF_BOUNDS, Outcome.TIMED_OUT],
            )

    def poses(self) -> Array:
        return self._gather([("poses",)] * self._shares)

    def terrain(self) -> Array:
        return self._gather([("terrain",)] * self._shares)
