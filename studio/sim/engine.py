"""What both engines offer: step a fleet of landers, or score policies on seeds."""

import os
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from time import perf_counter
from typing import Self

import numpy as np

from studio.errors import Halted
from studio.kernels.throttle import tally
from studio.policy import INPUTS, Policy, Population
from studio.seeds import Seeds
from studio.sim.journal import Journal
from studio.task import WIDTH, Array, Episodes, Task


def all_cores() -> int:
    """The cores that this process may use."""
    return os.process_cpu_count() or 1


class Halt:
    """Asks work on another thread to stop. Compiled loops watch `flag`."""

    def __init__(self) -> None:
        self.flag = np.zeros(1, np.uint8)
        self._event = threading.Event()

    def set(self) -> None:
        self.flag[0] = 1
        self._event.set()

    def is_set(self) -> bool:
        return self._event.is_set()

    def wait(self, seconds: float) -> bool:
        """Sleep, but wake at once when set. Returns whether it is."""
        return self._event.wait(seconds)

    def check(self) -> None:
        if self.is_set():
            raise Halted


class Fleet(ABC):
    """One lander for each seed, each flying one episode. `step` updates the arrays in place."""

    def __init__(self, engine: Engine, seeds: Seeds) -> None:
        self._engine = engine
        self._episodes = Episodes.blank(seeds)
        self.observations = np.zeros((len(seeds), INPUTS), np.float32)
        self.rewards = np.zeros(len(seeds))
        self.power = np.zeros((len(seeds), 2), np.float32)
        """The last step's engine power, as in `Flight`."""
        self.fuel = np.zeros(len(seeds))
        """The points that the last step's reward lost to the engines."""
        self._clock = perf_counter()
        self.outcomes = self._episodes.outcomes
        self.flying = np.arange(len(seeds))
        """The landers whose episodes go on."""

    def step(self, actions: Array) -> None:
        """Take one action for each lander. Those whose episodes are over stay as they ended."""
        self._engine.steps += len(self.flying)
        self._step(actions)

    def _step(self, actions: Array) -> None:
        self._engine.halt.check()
        commands = actions.astype(np.float32, order="C", copy=False).reshape(len(actions), -1)
        self._advance(commands)
        began, self._clock = self._clock, perf_counter()
        totals = self._episodes
        flying = tally(
            *(self.flying, commands, self.rewards, self.outcomes, self._clock - began),
            *(self.power, self.fuel, totals.returns, totals.lengths, totals.fuel, totals.seconds),
        )
        self.flying = self.flying[:flying]

    def fly_out(self, choose: Callable[[Fleet], Array]) -> Episodes:
        """For `Engine.score`, which counts the steps itself."""
        while len(self.flying):
            self._step(choose(self))
        return self.episodes

    @property
    def episodes(self) -> Episodes:
        """The totals so far."""
        self._episodes.final_x[:] = (self.observations[:, 0] + 1) * (WIDTH / 2)
        return self._episodes

    @abstractmethod
    def _advance(self, actions: Array) -> None:
        """Fill in the observations, rewards and outcomes of the landers that are flying.

        Each action is a float32 row: two throttles, or one number.
        """

    @abstractmethod
    def poses(self) -> Array:
        """(landers, 3, 3), as in `Flight`."""

    @abstractmethod
    def terrain(self) -> Array:
        """(landers, TERRAIN_POINTS) ground heights."""


type Flyer = Policy | Population


def chooser(task: Task, flyer: Flyer, members: Array | None) -> Callable[[Fleet], Array]:
    """Picks greedy actions for a fleet. In a population, lander i is flown by members[i]."""

    def choose(fleet: Fleet) -> Array:
        rows, count = fleet.flying, len(fleet.outcomes)
        actions = np.zeros((count, 2), np.float32) if task.continuous else np.zeros(count, np.intp)
        if isinstance(flyer, Population):
            assert members is not None
            actions[rows] = flyer.act(fleet.observations[rows], members[rows])
        else:
            actions[rows] = flyer.act(fleet.observations[rows])
        return actions

    return choose


class Engine(ABC):
    """Used by one thread at a time, for one fleet at a time. Results never depend on `threads`.

    Once `halt` is set, work under way raises `Halted`. Assign a new `Halt` to use it again.
    """

    batch: int
    """How many episodes keep it busy for a second or so."""

    def __init__(self, threads: int | None = None, halt: Halt | None = None) -> None:
        self.threads = threads or all_cores()
        self.halt = halt or Halt()
        self.steps = 0
        """Every environment step taken so far."""
        self.journal: Journal | None = None

    @abstractmethod
    def launch(self, task: Task, seeds: Seeds) -> Fleet: ...

    @abstractmethod
    def warm_up(self) -> None:
        """Finish loading, so that timings do not include it."""

    @abstractmethod
    def close(self) -> None: ...

    def score(
        self, task: Task, flyer: Flyer, seeds: Seeds, members: Array | None = None
    ) -> Episodes:
        """Fly one episode for each seed. In a population, members[i] flies seeds[i]."""
        members = np.zeros(len(seeds), np.intp) if members is None else members
        parts = [self.journal.recall(seeds) if self.journal else Episodes.blank(seeds[:0])]
        for start in range(len(parts[0]), len(seeds), self.batch):
            part = slice(start, start + self.batch)
            parts.append(self._fly(task, flyer, seeds[part], members[part]))
            if self.journal:
                self.journal.enter(parts[-1])
        episodes = Episodes.joined(parts)
        self.steps += int(episodes.lengths.sum())
        return episodes

    def _fly(self, task: Task, flyer: Flyer, seeds: Seeds, members: Array) -> Episodes:
        return self.launch(task, seeds).fly_out(chooser(task, flyer, members))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
