"""What every kind of policy offers."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from studio.errors import InputError
from studio.files import write_file
from studio.genome_file import SUFFIX, GenomeFile, Stored
from studio.halt import Halt
from studio.task import CONTINUOUS_ACTIONS, OBSERVATIONS, Array, Task

INPUTS = len(OBSERVATIONS)

KINDS: dict[str, type[Policy]] = {}
"""Every class that declares a `kind`, by that name."""

type Steer = Callable[[Array, Array], Array]
"""Actions for some of a fleet's landers, given their observations and their rows."""

type Link = tuple[int, int, float]
"""A unit, a unit of the following layer, and the signal between them from -1 to 1."""


class Wire(NamedTuple):
    """A link between any two nodes. Each is a layer and a place in it; the inputs are layer 0."""

    source: tuple[int, int]
    target: tuple[int, int]
    signal: float


def greedy(outputs: Array) -> Array:
    """Two outputs are throttles, to be clipped. Of four, the largest is the action."""
    if outputs.shape[1] == len(CONTINUOUS_ACTIONS):
        return np.fmin(np.fmax(outputs, -1), 1)  # Unlike clip, these leave no NaN from overflow.
    return outputs.argmax(axis=1)


def engines(actions: Array) -> Array:
    """Which engines fire. Throttles give 0, 1 or 2 for left, none or right, plus 3 for main."""
    if actions.ndim == 1:
        return actions
    main, side = actions.T
    return np.asarray(3 * (main > 0) + 1 + (side > 0.5) - 1 * (side < -0.5))


@dataclass(frozen=True, eq=False)
class Drawing:
    """What goes on inside a policy for one observation, as numbers ready to draw."""

    layers: tuple[Array, ...] = ()
    """Hidden activations, each layer scaled to at most ±1."""
    links: tuple[list[Link], ...] = ()
    """The strongest signals into each of those layers, and then into the outputs."""
    omitted: int = 0
    """Hidden layers left out before the last one."""
    bins: tuple[tuple[int, int], ...] = ()
    """For a table: each input's bin, and how many it has."""
    wires: tuple[Wire, ...] | None = None
    """For a graph: its links, however faint their signals."""


class Policy(ABC):
    """Call it with one observation to get an action for `env.step`, or with a batch of them.

    A subclass needs `continuous`, `act` and `summary`. To be kept in genomes it also needs `kind`,
    `stored` and `restored`. Values, a sampler and a drawing are optional.
    """

    kind: ClassVar[str]
    continuous: bool
    stochastic = False
    """Whether it drew its actions at random in training, as `sample` does."""

    def __init_subclass__(cls) -> None:
        if "kind" in vars(cls):
            KINDS[cls.kind] = cls

    @abstractmethod
    def act(self, observations: Array) -> Array:
        """Greedy actions for (n, 8) observations: (n,) integers, or (n, 2) floats."""

    @property
    @abstractmethod
    def summary(self) -> str:
        """What kind of policy this is, in a few words."""

    def steering(self, halt: Halt) -> Steer:
        """For one fleet. Only a policy that remembers each episode needs to tell the rows apart."""
        return lambda observations, _: self.act(observations)

    def action_values(self, observations: Array) -> Array | None:
        """(n, 4): how highly it rates each discrete action, if it does."""
        return None

    def sample(self, observations: Array, uniforms: Array) -> Array:
        """Actions as it drew them in training, given (n, 2) random numbers from [0, 1)."""
        return self.act(observations)

    def drawing(self, observation: Array) -> Drawing:
        return Drawing()

    def stored(self) -> Stored:
        raise InputError(f"A genome cannot hold this pilot ({self.summary}).")

    @classmethod
    def restored(cls, stored: Stored, continuous: bool) -> Self:
        """The inverse of `stored`. A file may hold anything, so this checks it."""
        raise NotImplementedError

    def save(self, path: str | PathLike[str], task: Task | None = None) -> None:
        """Write a genome, to be scored in the world of `task`, or else in the standard one."""
        if Path(path).suffix.lower() != SUFFIX:
            raise InputError(f"Cannot write {path}: its name must end in {SUFFIX}.")
        actions = "continuous" if self.continuous else "discrete"
        stored, task = self.stored(), (task or Task()).changed(actions=actions)
        write_file(Path(path), GenomeFile(self.kind, stored, task).dump())

    def __call__(self, observation: ArrayLike) -> Any:
        values = np.asarray(observation, np.float32)
        if values.ndim not in (1, 2) or values.shape[-1] != INPUTS:
            raise InputError(
                f"Expected an observation of {INPUTS} values, got shape {values.shape}"
            )
        if not np.isfinite(values).all():
            raise InputError(f"Expected a finite observation, got {values}")
        if values.ndim == 2:
            return self.act(values)
        action = self.act(values[None])[0]
        return action if self.continuous else int(action)
