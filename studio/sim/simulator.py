"""What a trainer flies in: an engine, with a run's world, objective and halt. It counts steps.

A generation can take much longer than the time between checkpoints. An iteration asks for the same
episodes in the same order each time it is tried, so a second try reads back those that it had.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from studio.halt import NEVER, Halt
from studio.objective import STANDARD, Objective, RewardFunction
from studio.seeds import Seeds
from studio.sim.engine import Engine, Fleet, Flyer
from studio.task import Array, Episodes, Task


class Simulator:
    """One serves one iteration. `known` holds what an earlier try had given to `on_scored`."""

    def __init__(
        self,
        engine: Engine,
        task: Task,
        halt: Halt = NEVER,
        known: Episodes | None = None,
        on_scored: Callable[[Episodes], None] | None = None,
        *,
        objective: Objective = STANDARD,
        reward: RewardFunction | None = None,
    ) -> None:
        self._launch = partial(engine.launch, task, halt=halt, objective=objective, reward=reward)
        self._score = partial(engine.score, task, halt=halt, objective=objective, reward=reward)
        self._batch, self._on_scored = engine.batch, on_scored
        self._scored = Episodes.blank(np.zeros(0, np.int64)) if known is None else known
        self.halt, self.threads = halt, engine.threads
        """For a trainer's own long computations: when to abandon them, and the cores to use."""
        self._given = 0
        self._fleets: list[Fleet] = []

    @property
    def steps(self) -> int:
        """Every environment step so far."""
        scored = int(self._scored.lengths[: self._given].sum())
        return scored + sum(fleet.steps for fleet in self._fleets)

    def launch(self, seeds: Seeds) -> Fleet:
        """Landers to step by hand, one for each seed."""
        self._fleets.append(self._launch(seeds))
        return self._fleets[-1]

    def score(self, flyer: Flyer, seeds: Seeds, members: Array | None = None) -> Episodes:
        """Fly one episode for each seed. In a population, members[i] flies seeds[i]."""
        first, last = self._given, self._given + len(seeds)
        recalled = self._scored.seeds[first:last]
        if not np.array_equal(recalled, seeds[: len(recalled)]):
            self._scored = self._scored[:first]
        while (done := len(self._scored) - first) < len(seeds):
            part = slice(done, done + self._batch)
            own = None if members is None else members[part]
            episodes = self._score(flyer, seeds[part], own)
            self._scored = Episodes.joined([self._scored, episodes])
            if self._on_scored:
                self._on_scored(self._scored)
        self._given = last
        return self._scored[first:last]
