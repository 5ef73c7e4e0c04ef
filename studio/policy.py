"""Policies: immutable maps from an observation to an action."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from studio.errors import InputError
from studio.kernels import dense
from studio.kernels.dense import ACTIVATIONS, Activation
from studio.kernels.table import BINNED, cells_of
from studio.task import CONTINUOUS_ACTIONS, DISCRETE_ACTIONS, OBSERVATIONS, Array

INPUTS = len(OBSERVATIONS)
MAX_WEIGHTS = 20_000_000
MAX_LAYERS = 64


def _frozen(values: ArrayLike, what: str) -> Array:
    with np.errstate(over="ignore", invalid="ignore"):
        array = np.array(values, np.float32, order="C")
    if not np.isfinite(array).all():
        raise InputError(f"{what} are not all finite numbers")
    array.flags.writeable = False
    return array


def _greedy(outputs: Array) -> Array:
    if outputs.shape[1] == len(CONTINUOUS_ACTIONS):
        return np.fmin(np.fmax(outputs, -1), 1)  # Unlike clip, these leave no NaN from overflow.
    return outputs.argmax(axis=1)


class Policy(ABC):
    """Call it with one observation to get an action for `env.step`, or with a batch of them."""

    continuous: bool

    @abstractmethod
    def act(self, observations: Array) -> Array:
        """Greedy actions for (n, 8) observations: (n,) integers, or (n, 2) floats."""

    @property
    @abstractmethod
    def summary(self) -> str:
        """What kind of policy this is, in a few words."""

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


@dataclass(frozen=True, eq=False)
class Layer:
    """outputs = activation(inputs @ weights + bias). `clip` limits to ±1."""

    weights: Array
    bias: Array
    activation: Activation

    def __post_init__(self) -> None:
        object.__setattr__(self, "weights", _frozen(self.weights, "the weights"))
        object.__setattr__(self, "bias", _frozen(self.bias, "the biases"))
        if (
            self.weights.ndim != 2
            or self.bias.shape != self.weights.shape[1:]
            or not self.bias.size
        ):
            raise InputError(
                f"weights of shape {self.weights.shape} and biases of shape {self.bias.shape} "
                "do not make a layer"
            )
        if self.activation not in ACTIVATIONS:
            raise InputError(f"the activation {self.activation!r} is not one the studio knows")


@dataclass(frozen=True)
class Shape:
    """A network's architecture. It reads *genes*: each layer's weights, then its biases."""

    sizes: tuple[int, ...]
    activations: tuple[Activation, ...]

    def __post_init__(self) -> None:
        if self.sizes[0] != INPUTS or self.sizes[-1] not in (2, 4):
            raise InputError(
                f"the network has {self.sizes[0]} inputs and {self.sizes[-1]} outputs, but a "
                f"Lunar Lander pilot has {INPUTS} inputs and 2 or 4 outputs"
            )
        if self.genes > MAX_WEIGHTS or len(self.activations) > MAX_LAYERS:
            raise InputError(
                f"the network has {self.genes:,} weights in {len(self.activations)} layers, and "
                f"the limit is {MAX_WEIGHTS:,} in {MAX_LAYERS}"
            )

    def __str__(self) -> str:
        kinds = "/".join(dict.fromkeys(self.activations[:-1])) or "linear"
        return f"{'-'.join(map(str, self.sizes))} {kinds} network, {self.genes:,} weights"

    @property
    def genes(self) -> int:
        return sum((a + 1) * b for a, b in zip(self.sizes, self.sizes[1:], strict=False))

    @cached_property
    def plan(self) -> Array:
        return dense.make_plan(self.sizes, self.activations)

    def split(self, genes: Array) -> list[tuple[Array, Array]]:
        """Views of (..., genes) as each layer's (..., inputs, outputs) and (..., outputs)."""
        views, start = [], 0
        for inputs, outputs in zip(self.sizes, self.sizes[1:], strict=False):
            middle = start + inputs * outputs
            matrix = genes[..., start:middle].reshape(*genes.shape[:-1], inputs, outputs)
            start = middle + outputs
            views.append((matrix, genes[..., middle:start]))
        return views

    def network(self, genes: Array) -> Network:
        layers = zip(self.split(genes), self.activations, strict=True)
        return Network([Layer(*arrays, activation) for arrays, activation in layers])

    def pack(self, genes: Array) -> Array:
        """(networks, genes) laid out for the compiled forward pass."""
        weights = dense.new_weights(self.plan, len(genes))
        views = dense.layer_views(self.plan, weights)
        for (matrix, bias), source in zip(views, self.split(genes), strict=True):
            matrix[:], bias[:] = source
        return weights

    def unpack(self, weights: Array) -> Network:
        """The network in the first row of packed weights."""
        layers = zip(dense.layer_views(self.plan, weights), self.activations, strict=True)
        return Network([Layer(matrix[0], bias[0], kind) for (matrix, bias), kind in layers])


@dataclass(frozen=True, eq=False)
class Population:
    """Networks of one shape, one for each row of (networks, genes)."""

    shape: Shape
    genes: Array

    def __len__(self) -> int:
        return len(self.genes)

    @property
    def continuous(self) -> bool:
        return self.shape.sizes[-1] == len(CONTINUOUS_ACTIONS)

    def __getitem__(self, member: int) -> Network:
        return self.shape.network(self.genes[member])

    @cached_property
    def weights(self) -> Array:
        return self.shape.pack(self.genes)

    def trace(self, observations: Array, members: Array) -> list[Array]:
        """Each layer's outputs, with observation i given to network members[i]."""
        plan = self.shape.plan
        trace = dense.new_trace(plan, len(observations))
        trace[:, :INPUTS] = observations
        dense.think(plan, self.weights, members, trace, np.arange(len(trace)))
        spans = zip(plan["target"].tolist(), self.shape.sizes[1:], strict=True)
        return [trace[:, start : start + size] for start, size in spans]

    def act(self, observations: Array, members: Array) -> Array:
        return _greedy(self.trace(observations, members)[-1])


class Network(Policy):
    """Dense layers. Four outputs are action values; two are the engines' throttles."""

    def __init__(self, layers: Sequence[Layer]) -> None:
        if not layers:
            raise InputError("the network has no layers")
        self.layers = tuple(layers)
        sizes = (len(layers[0].weights), *(len(layer.bias) for layer in layers))
        for size, layer in zip(sizes, layers, strict=False):
            if len(layer.weights) != size:
                raise InputError(
                    f"a layer of {size} outputs feeds one of {len(layer.weights)} inputs"
                )
        self.shape = Shape(sizes, tuple(layer.activation for layer in layers))
        self.continuous = sizes[-1] == len(CONTINUOUS_ACTIONS)

    @property
    def summary(self) -> str:
        return str(self.shape)

    @cached_property
    def alone(self) -> Population:
        """This network as a population of one."""
        arrays = [array.ravel() for layer in self.layers for array in (layer.weights, layer.bias)]
        return Population(self.shape, np.concatenate(arrays)[None])

    def trace(self, observations: Array) -> list[Array]:
        """Each layer's (n, outputs) activations for (n, 8) observations."""
        return self.alone.trace(observations, np.zeros(len(observations), np.intp))

    def act(self, observations: Array) -> Array:
        return _greedy(self.trace(observations)[-1])


class Table(Policy):
    """Action values by cell: six binned observations, then the two leg flags.

    `edges` is (6, bins - 1), rising. The outer bins are open, so any observation has a cell.
    """

    continuous = False

    def __init__(self, edges: Array, values: Array) -> None:
        self.edges = _frozen(edges, "the bin edges")
        self.values = _frozen(values, "the table's values")
        if self.edges.ndim != 2 or len(self.edges) != BINNED or (np.diff(self.edges) < 0).any():
            raise InputError(f"the table needs {BINNED} rows of rising bin edges")
        self.bins = self.edges.shape[1] + 1
        if self.values.shape != (expected := self.shape_for(self.bins)):
            raise InputError(f"expected a table of shape {expected}, got {self.values.shape}")

    @staticmethod
    def shape_for(bins: int) -> tuple[int, int]:
        return bins**BINNED * 4, len(DISCRETE_ACTIONS)

    @property
    def summary(self) -> str:
        return f"Q-table, {self.bins} bins, {self.values.size:,} entries"

    def action_values(self, observations: Array) -> Array:
        cells = np.empty(len(observations), np.intp)
        cells_of(self.edges, np.array(observations, np.float32, order="C"), cells)
        return self.values[cells]

    def act(self, observations: Array) -> Array:
        return _greedy(self.action_values(observations))


@dataclass(frozen=True)
class Heuristic(Policy):
    """Gymnasium's hand-written controller: a baseline, and never a learner's starting point."""

    continuous: bool

    @property
    def summary(self) -> str:
        return "Gymnasium's hand-written heuristic (a baseline, not trained)"

    def act(self, observations: Array) -> Array:
        from gymnasium.envs.box2d.lunar_lander import heuristic

        env = SimpleNamespace(unwrapped=self)
        actions = [heuristic(env, observation) for observation in observations]
        return np.array(actions, np.float32 if self.continuous else np.intp)
