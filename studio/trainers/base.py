"""What every trainer is: a pure step from one state of plain arrays to the next.

A trainer knows no files, clocks or threads, and draws its randomness from `studio.seeds`. It never
changes a state that it was given, so a step can be abandoned at any moment.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from studio.errors import InputError
from studio.options import Options
from studio.policy import NetworkPolicy, Policy, Population
from studio.seeds import Purpose, Seeds, generator, training_seeds
from studio.sim.simulator import Simulator
from studio.task import Array, Episodes, Task
from studio.trainers.overviews import Overview

type State = Mapping[str, Array]

MAX_MEMORY = 4 * 10**9  # bytes


class TrainerOptions(Options):
    """The settings of one trainer."""


@dataclass(frozen=True)
class Curve:
    """One of a trainer's own columns of the history, as a plot shows it."""

    key: str
    title: str
    """Short enough for a button."""
    y_label: str = ""
    """By default, the title."""
    final_format: str = ""
    """With a format such as ".1%", its last value is among the results of `train`."""


@dataclass(frozen=True, eq=False)
class Generation:
    population: Population
    fitness: Array

    @property
    def best(self) -> NetworkPolicy:
        return self.population[int(self.fitness.argmax())]


@dataclass(frozen=True, eq=False)
class Step:
    state: State
    episodes: Episodes
    """The training episodes flown."""
    candidates: tuple[Policy, ...]
    """Policies worth validating as the next champion."""
    metrics: Mapping[str, float] = field(default_factory=dict)
    """The trainer's own columns of the history, the same ones every step."""
    generation: Generation | None = None
    """For evolution: who flew, and how well."""
    episode_log: Mapping[str, Array] | None = None
    """For learners that log every episode: their own columns of that log."""


class Trainer[Own: TrainerOptions](ABC):
    Options: ClassVar[type[TrainerOptions]] = TrainerOptions
    unit: ClassVar[str] = "iteration"
    """What one step is called."""
    landers: ClassVar[tuple[str, ...]] = ("discrete", "continuous")
    """Those that it can fly."""
    curves: ClassVar[tuple[Curve, ...]] = ()
    """How to show the `metrics` of its steps."""
    takes_ancestor: ClassVar[bool] = False
    """Whether it can continue from a network."""
    takes_graph: ClassVar[bool] = False
    """Whether that may be a graph, as NEAT grows them."""
    has_overview: ClassVar[bool] = False
    """Whether its `overview` shows anything."""
    has_kernels: ClassVar[bool] = False
    """Whether it has compiled code of its own, to be made ready before a run."""
    launches_fleets: ClassVar[bool] = False
    """Whether it steps landers itself, which takes more of the engine's compiled code."""

    def __init__(
        self, options: Own, task: Task, seed: int, ancestor: NetworkPolicy | None = None
    ) -> None:
        """Quick, so that a form can check its settings by making one."""
        self.options, self.task, self.seed, self.ancestor = options, task, seed, ancestor
        if task.actions not in self.landers:
            raise InputError(
                f"Option actions cannot be {task.actions!r}: this trainer flies only the "
                f"{self.landers[0]} lander. The presets ga, es and ppo fly either.",
                key="actions",
            )
        if ancestor and not self.takes_ancestor:
            raise InputError(
                "This trainer cannot continue from a network (option start_from). The presets ga, "
                "es and ppo can.",
                key="start_from",
            )
        if self.memory > MAX_MEMORY:
            raise InputError(
                f"This run ({self.summary}) would need {self.memory / 1e9:,.1f} GB of memory, and "
                f"the limit is {MAX_MEMORY / 1e9:g} GB. Choose smaller sizes."
            )

    @property
    def summary(self) -> str:
        """The size of what will be trained, shown before starting."""
        return "your own trainer"

    @property
    def memory(self) -> int:
        """Roughly the peak bytes of a run, counting copies, so that one too large is refused."""
        return 0

    def rng(self, iteration: int) -> np.random.Generator:
        """The same stream each time that this iteration of this run asks."""
        return generator(self.seed, Purpose.VARIATION, iteration)

    def seeds(self, iteration: int, count: int) -> Seeds:
        """This iteration's episodes. Validation and tests never use them."""
        return training_seeds(self.seed, iteration, count)

    @abstractmethod
    def start(self, simulator: Simulator) -> State: ...

    @abstractmethod
    def step(self, state: State, iteration: int, simulator: Simulator) -> Step:
        """Do one generation or one block of whole episodes. Iterations count from 0."""

    def overview(self, state: State) -> Overview | None:
        return None
