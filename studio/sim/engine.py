"""What both engines offer: step a fleet of landers, or score policies on seeds."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterable
from time import perf_counter
from typing import Self

import numpy as np

from studio.errors import InputError
from studio.halt import NEVER, Halt
from studio.kernels import totals
from studio.objective import STANDARD, Objective, RewardFunction, RewardModel
from studio.policy import INPUTS, Policy, Population
from studio.seeds import Seeds
from studio.task import Array, Episodes, Outcome, Task


def all_cores() -> int:
    """The cores that this process may use."""
    return os.process_cpu_count() or 1


def episodes_from(seeds: Seeds, outcomes: Array, table: Array) -> Episodes:
    """From a table of `kernels.totals`."""
    touched = table[totals.TOUCHED] > 0
    return Episodes(
        seeds=seeds,
        returns=table[totals.RETURN],
        objective=table[totals.OBJECTIVE],
        lengths=table[totals.LENGTH].astype(np.int64),
        outcomes=outcomes,
        fuel=table[totals.FUEL],
        final_x=table[totals.FINAL_X],
        touchdown_x=np.where(touched, table[totals.TOUCHDOWN_X], np.nan),
        touchdown_vy=np.where(touched, table[totals.TOUCHDOWN_VY], np.nan),
        seconds=table[totals.SECONDS],
    )


class Fleet(ABC):
    """One lander for each seed. `step` and `restart` update the arrays in place."""

    def __init__(self, task: Task, seeds: Seeds, halt: Halt, model: RewardModel) -> None:
        count = len(seeds)
        self._halt, self._model = halt, model
        self._seeds = np.array(seeds, np.int64)
        self._totals = np.zeros((totals.TOTALS, count))
        self._previous = np.zeros((count, INPUTS), np.float32)
        self.steps = 0
        """Every step that any of its landers has taken, in all their episodes."""
        self.observations = np.zeros((count, INPUTS), np.float32)
        """What the pilots see."""
        self.states = self.observations.copy() if task.sensor_noise else self.observations
        """The same, free of sensor noise. Rewards follow from these."""
        self.rewards = np.zeros(count)
        """Gymnasium's, for the last step."""
        self.objective = np.zeros(count)
        """The last step's reward under the objective. Learners learn from this one."""
        self._failed, self._power = np.zeros(count, np.bool_), np.zeros((2, count, 2), np.float32)
        self.power, self.lost_power = self._power[totals.GIVEN], self._power[totals.LOST]
        """The last step's engine power, as in `Flight`."""
        self.outcomes = np.zeros(count, np.int8)
        self.flying = np.arange(count)
        """The landers whose episodes go on."""
        self._begin(self.flying)
        self._clock = perf_counter()

    def step(self, actions: Array) -> None:
        """Take one action for each lander. Those whose episodes are over stay as they ended."""
        self._halt.check()
        rows, model, unadjusted = self.flying, self._model, self.rewards
        self.steps += len(rows)
        commands = actions.astype(np.float32, order="C", copy=False).reshape(len(actions), -1)
        self._advance(commands)
        step = self._previous, commands, self.states, self.rewards, self.outcomes
        if model.function and len(rows):
            unadjusted = self.objective
            unadjusted[rows] = model.rewards(*(array[rows] for array in step))
        began, self._clock = self._clock, perf_counter()
        given = self._failed, model.factors, unadjusted, self._clock - began
        flying = totals.tally(rows, *step, *given, self._power, self.objective, self._totals)
        self.flying = rows[:flying]

    def restart(self, rows: Array, seeds: Seeds) -> Episodes:
        """Begin a new episode in each of these rows, and return the episodes that they held.

        Their observations become the new episodes' first, and their rewards and outcomes 0. So read
        the last step before this. It takes no step, and the other landers do not notice.
        """
        rows = np.arange(len(self.outcomes))[rows]
        if rows.shape != np.shape(seeds):
            raise InputError(f"Expected a seed for each of {len(rows)} rows, got {np.size(seeds)}.")
        ended = self._episodes(rows)
        if len(rows):
            self._seeds[rows] = seeds
            self.rewards[rows] = self.objective[rows] = self.outcomes[rows] = 0
            self._power[:, rows] = self._totals[:, rows] = 0
            self._begin(rows)
            self.flying = np.flatnonzero(self.outcomes == Outcome.FLYING.value)
        return ended

    def fly_out(self, choose: Callable[[Fleet], Array]) -> Episodes:
        while len(self.flying):
            self.step(choose(self))
        return self.episodes

    @property
    def episodes(self) -> Episodes:
        """A copy of the totals so far, for the episode that each lander is on."""
        return self._episodes(np.arange(len(self.outcomes)))

    def _episodes(self, rows: Array) -> Episodes:
        return episodes_from(self._seeds[rows], self.outcomes[rows], self._totals.take(rows, 1))

    def _begin(self, rows: Array) -> None:
        self._reset(rows, self._seeds[rows])
        self._previous[rows] = self.states[rows]

    @abstractmethod
    def _reset(self, rows: Array, seeds: Seeds) -> None:
        """Begin these landers' episodes, and fill in their observations and states."""

    @abstractmethod
    def _advance(self, actions: Array) -> None:
        """Fill in the observations, states, rewards, outcomes and failures of the flying landers.

        Each action is a float32 row: two throttles, or one number.
        """

    @abstractmethod
    def poses(self) -> Array:
        """(landers, 3, 3), as in `Flight`."""

    @abstractmethod
    def terrain(self) -> Array:
        """(landers, TERRAIN_POINTS) ground heights."""


type Flyer = Policy | Population


def checked_members(task: Task, flyer: Flyer, episodes: int, members: Array | None) -> Array:
    """Who flies each episode. Kernels check no bounds, so this does."""
    if flyer.continuous != task.continuous:
        raise InputError(f"The policy's outputs do not fit the {task.actions} lander.")
    members = np.zeros(episodes, np.intp) if members is None else np.asarray(members)
    size = len(flyer) if isinstance(flyer, Population) else 1
    fitting = members.shape == (episodes,) and members.dtype.kind in "iu"
    if not fitting or ((members < 0) | (members >= size)).any():
        raise InputError(f"Expected {episodes} members from 0 to {size - 1}, got {members}.")
    return members.astype(np.intp, copy=False)


def chooser(
    task: Task, flyer: Flyer, members: Array, halt: Halt = NEVER
) -> Callable[[Fleet], Array]:
    """Picks greedy actions for a fleet. In a population, lander i is flown by members[i]."""
    steer = flyer.steering(members) if isinstance(flyer, Population) else flyer.steering(halt)

    def choose(fleet: Fleet) -> Array:
        rows, count = fleet.flying, len(fleet.outcomes)
        actions = np.zeros((count, 2), np.float32) if task.continuous else np.zeros(count, np.intp)
        actions[rows] = steer(fleet.observations[rows], rows)
        return actions

    return choose


class Engine(ABC):
    """Its answers depend on their arguments alone, and never on `threads`.

    One thread uses it at a time, for one fleet at a time. Work raises `Halted` once its `halt` is
    set, and the engine can then be used again.
    """

    def __init__(self, threads: int | None = None) -> None:
        self.threads = threads or all_cores()

    @property
    @abstractmethod
    def batch(self) -> int:
        """How many episodes keep it busy for a second or so."""

    def launch(
        self,
        task: Task,
        seeds: Seeds,
        *,
        halt: Halt = NEVER,
        objective: Objective = STANDARD,
        reward: RewardFunction | None = None,
    ) -> Fleet:
        """Landers to step by hand, one for each seed."""
        return self._launch(task, seeds, halt, RewardModel(objective, reward))

    @abstractmethod
    def _launch(self, task: Task, seeds: Seeds, halt: Halt, model: RewardModel) -> Fleet: ...

    @abstractmethod
    def warm_up(self, halt: Halt = NEVER) -> None:
        """Finish loading, so that timings do not include it."""

    @abstractmethod
    def close(self) -> None: ...

    def score(
        self,
        task: Task,
        flyer: Flyer,
        seeds: Seeds,
        members: Array | None = None,
        *,
        halt: Halt = NEVER,
        objective: Objective = STANDARD,
        reward: RewardFunction | None = None,
    ) -> Episodes:
        """Fly one episode for each seed. In a population, members[i] flies seeds[i]."""
        members = checked_members(task, flyer, len(seeds), members)
        parts = (slice(start, start + self.batch) for start in range(0, len(seeds), self.batch))
        model = RewardModel(objective, reward)
        flown = [self._fly(task, flyer, seeds[part], members[part], halt, model) for part in parts]
        return Episodes.joined([Episodes.blank(seeds[:0]), *flown])

    def _fly(
        self, task: Task, flyer: Flyer, seeds: Seeds, members: Array, halt: Halt, model: RewardModel
    ) -> Episodes:
        return self._launch(task, seeds, halt, model).fly_out(chooser(task, flyer, members, halt))

    def map[T, R](self, work: Callable[[Engine, T], R], items: Iterable[T]) -> Generator[R]:
        """Each `work(engine, item)` in order. Several may run at once, on parts of this engine."""
        return (work(self, item) for item in items)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
