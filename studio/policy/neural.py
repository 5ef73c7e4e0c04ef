"""Networks as policies, one at a time or a population of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from studio.errors import InputError
from studio.genome_file import Stored
from studio.network import Layer, Network, Shape
from studio.policy.base import INPUTS, Drawing, Link, Policy, Steer, greedy
from studio.task import CONTINUOUS_ACTIONS, DISCRETE_ACTIONS, Array

MOST_LAYERS = 4  # in a drawing
LOUDEST_UNITS = 8
LINKS_EACH = 3


def _is_continuous(shape: Shape) -> bool:
    """Which lander a network flies. Kernels check no bounds, so one that flies neither raises."""
    inputs, outputs = shape.sizes[0], shape.sizes[-1]
    if inputs != INPUTS or outputs not in (len(CONTINUOUS_ACTIONS), len(DISCRETE_ACTIONS)):
        raise InputError(
            f"the network has {inputs} inputs and {outputs} outputs, but a Lunar Lander pilot has "
            f"{INPUTS} inputs and 2 or 4 outputs"
        )
    return outputs == len(CONTINUOUS_ACTIONS)


class NetworkPolicy(Policy):
    """Two outputs are the engines' throttles. Four rate the discrete actions."""

    kind = "network"

    def __init__(self, network: Network | Sequence[Layer]) -> None:
        network = network if isinstance(network, Network) else Network(network)
        self.network, self.shape, self.layers = network, network.shape, network.layers
        self.continuous = _is_continuous(self.shape)

    @classmethod
    def from_genes(cls, shape: Shape, genes: Array) -> Self:
        return cls(shape.network(genes))

    @property
    def summary(self) -> str:
        return str(self.shape)

    @cached_property
    def alone(self) -> Population:
        """This policy as a population of one."""
        return Population(self.shape, self.network.genes[None])

    def act(self, observations: Array) -> Array:
        return greedy(self.network(observations))

    def action_values(self, observations: Array) -> Array | None:
        return None if self.continuous else self.network(observations)

    def drawing(self, observation: Array) -> Drawing:
        values = [observation, *(layer[0] for layer in self.network.trace(observation[None]))]
        hidden, layers = list(range(1, len(values) - 1)), self.layers
        shown = hidden if len(hidden) <= MOST_LAYERS else [*hidden[: MOST_LAYERS - 1], hidden[-1]]
        links = tuple(
            _strongest_links(values[source], layers[source].weights) if target == source + 1 else []
            for source, target in zip([0, *shown], [*shown, len(values) - 1], strict=True)
        )
        return Drawing(tuple(_scaled(values[i]) for i in shown), links, len(hidden) - len(shown))

    def stored(self) -> Stored:
        return stored_layers(self.layers)

    @classmethod
    def restored(cls, stored: Stored, continuous: bool) -> Self:
        return cls(Network(restored_layers(stored)))


def stored_layers(layers: Sequence[Layer]) -> Stored:
    arrays: dict[str, Array] = {}
    for index, layer in enumerate(layers):
        arrays |= {f"{index}.weights": layer.weights, f"{index}.bias": layer.bias}
    return Stored(arrays, {"activations": [layer.activation for layer in layers]})


def restored_layers(stored: Stored) -> list[Layer]:
    return [
        Layer(stored.arrays[f"{index}.weights"], stored.arrays[f"{index}.bias"], activation)
        for index, activation in enumerate(stored.details["activations"])
    ]


@dataclass(frozen=True, eq=False)
class Population:
    """Network policies of one shape, one for each row of (networks, genes)."""

    shape: Shape
    genes: Array

    def __len__(self) -> int:
        return len(self.genes)

    @property
    def continuous(self) -> bool:
        return _is_continuous(self.shape)

    def __getitem__(self, member: int) -> NetworkPolicy:
        return NetworkPolicy.from_genes(self.shape, self.genes[member])

    @cached_property
    def weights(self) -> Array:
        return self.shape.pack(self.genes)

    def act(self, observations: Array, members: Array) -> Array:
        """Greedy actions, with observation i given to network members[i]."""
        return greedy(self.shape.trace(self.weights, members, observations)[-1])

    def steering(self, members: Array) -> Steer:
        return lambda observations, rows: self.act(observations, members[rows])


def _scaled(values: Array) -> Array:
    finite = np.nan_to_num(values.astype(float))
    return finite / (abs(finite).max() or 1)


def _strongest_links(values: Array, weights: Array) -> list[Link]:
    sources = np.argsort(-abs(values))[:LOUDEST_UNITS]
    signals = _scaled(_scaled(values[sources])[:, None] * weights[sources])
    targets = np.argsort(-abs(signals), axis=1)[:, :LINKS_EACH]
    return [
        (source, target, float(signals[row, target]))
        for row, source in enumerate(sources.tolist())
        for target in targets[row].tolist()
    ]
