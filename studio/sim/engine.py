"""What both engines offer: step a fleet of landers, or score policies on seeds."""

import os
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from time import perf_counter
from typing import Self

import numpy as np

from studio.errors import Halted, InputError
from studio.kernels.throttle import tally
from studio.policy import INPUTS, Policy, Population
from studio.seeds import Seeds
from studio.task import WIDTH, Array, Episodes, Task

STINT = 0.02  # seconds of work between rests


def all_cores() -> int:
    """The cores that this process may use."""
    return os.process_cpu_count() or 1


class Halt:
    """Asks work on another thread to stop. Compiled loops watch `flag`."""

    def __init__(self) -> None:
        self.flag = np.zeros(1, np.uint8)
        self.rest = 0.0
        """Seconds that `check` sleeps for each second of work, to leave the cores to others."""
        self._rested = perf_counter()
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
        if self.rest and (worked := perf_counter() - self._rested) > STINT:
            self.wait(self.rest * min(worked, 2 * STINT))
            self._rested = perf_counter()
        if self.is_set():
            raise Halted


NEVER = Halt()
"""For work that nothing cancels. Never set it."""


class Fleet(ABC):
    """One lander for each seed, each flying one episode. `step` updates the arrays in place."""

    def __init__(self, seeds: Seeds, halt: Halt) -> None:
        self._halt = halt
        self.steps = 0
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
        self._halt.check()
        self.steps += len(self.flying)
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
        while len(self.flying):
            self.step(choose(self))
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


def chooser(task: Task, flyer: Flyer, members: Array) -> Callable[[Fleet], Array]:
    """Picks greedy actions for a fleet. In a population, lander i is flown by members[i]."""

    def choose(fleet: Fleet) -> Array:
        rows, count = fleet.flying, len(fleet.outcomes)
        actions = np.zeros((count, 2), np.float32) if task.continuous else np.zeros(count, np.intp)
        if isinstance(flyer, Population):
            actions[rows] = flyer.act(fleet.observations[rows], members[rows])
        else:
            actions[rows] = flyer.act(fleet.observations[rows])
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

    @abstractmethod
    def launch(self, task: Task, seeds: Seeds, *, halt: Halt = NEVER) -> Fleet: ...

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
    ) -> Episodes:
        """Fly one episode for each seed. In a population, members[i] flies seeds[i]."""
        members = checked_members(task, flyer, len(seeds), members)
        parts = (slice(start, start + self.batch) for start in range(0, len(seeds), self.batch))
        flown = [self._fly(task, flyer, seeds[part], members[part], halt) for part in parts]
        return Episodes.joined([Episodes.blank(seeds[:0]), *flown])

    def _fly(self, task: Task, flyer: Flyer, seeds: Seeds, members: Array, halt: Halt) -> Episodes:
        return self.launch(task, seeds, halt=halt).fly_out(chooser(task, flyer, members))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
