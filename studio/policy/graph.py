"""Networks of any wiring without loops, as NEAT grows them.

Nodes lie in layers by their depth, and a layer may read the inputs and every layer before it. A
weight of zero is no link. Laid out so, a graph runs on the dense networks' kernels.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Self

import numpy as np

from studio.errors import InputError
from studio.genome_file import Stored
from studio.kernels.dense import make_plan, padded
from studio.network import Layer, Shape
from studio.policy.base import INPUTS, Drawing, Policy, Wire, greedy
from studio.policy.neural import Population, restored_layers, stored_layers
from studio.task import Array

MOST_WIRES = 400  # in a drawing


@dataclass(frozen=True)
class GraphShape(Shape):
    """Its genes are each layer's weights from all earlier nodes, then its biases."""

    @property
    def fan_ins(self) -> list[int]:
        return list(accumulate(self.sizes[:-1]))

    @property
    def genes(self) -> int:
        return sum((a + 1) * b for a, b in zip(self.fan_ins, self.sizes[1:], strict=True))

    @cached_property
    def plan(self) -> Array:
        """Hidden nodes follow the inputs in the trace with no gaps, so a layer reads one run.

        A layer writes whole tiles, and so spills over nodes whose turn is still to come.
        """
        plan = make_plan(self.sizes, self.activations)
        plan["inputs"] = plan["target"] = self.fan_ins
        plan["source"], plan["target"][-1] = 0, padded(self.fan_ins[-1])
        matrices = plan["inputs"] * plan["padded"]
        matrices[-1] = plan["outputs"][-1] * plan["target"][-1]
        plan["end"] = (plan["padded"] + matrices).cumsum()
        plan["matrix"] = plan["end"] - matrices
        plan["bias"] = plan["matrix"] - plan["padded"]
        return plan

    def split(self, genes: Array) -> list[tuple[Array, Array]]:
        views, start = [], 0
        for inputs, outputs in zip(self.fan_ins, self.sizes[1:], strict=True):
            middle = start + inputs * outputs
            matrix = genes[..., start:middle].reshape(*genes.shape[:-1], inputs, outputs)
            start = middle + outputs
            views.append((matrix, genes[..., middle:start]))
        return views


class GraphPolicy(Policy):
    """Each layer's weights have a row for every input and every node of the layers before it."""

    kind = "graph"

    def __init__(self, layers: Sequence[Layer]) -> None:
        self.layers = tuple(layers)
        sizes = (INPUTS, *(len(layer.bias) for layer in layers))
        self.shape = GraphShape(sizes, tuple(layer.activation for layer in layers))
        if not layers or [len(layer.weights) for layer in layers] != self.shape.fan_ins:
            raise InputError("the graph's links do not match its nodes")
        genes = [array.ravel() for layer in layers for array in (layer.weights, layer.bias)]
        self.alone = Graphs(self.shape, np.concatenate(genes)[None])
        """This policy as a population of one."""
        self.continuous = self.alone.continuous

    @property
    def hidden(self) -> int:
        return sum(self.shape.sizes[1:-1])

    @property
    def links(self) -> int:
        return sum(int(np.count_nonzero(layer.weights)) for layer in self.layers)

    @property
    def summary(self) -> str:
        nodes = f"{self.hidden:,} hidden node{'s' * (self.hidden != 1)}"
        return f"graph of {nodes} and {self.links:,} link{'s' * (self.links != 1)}"

    def trace(self, observations: Array) -> list[Array]:
        """Each layer's (n, nodes) outputs."""
        members = np.zeros(len(observations), np.intp)
        return self.shape.trace(self.alone.weights, members, observations)

    def act(self, observations: Array) -> Array:
        return greedy(self.trace(observations)[-1])

    def action_values(self, observations: Array) -> Array | None:
        return None if self.continuous else self.trace(observations)[-1]

    def drawing(self, observation: Array) -> Drawing:
        hidden = [np.nan_to_num(layer[0]) for layer in self.trace(observation[None])[:-1]]
        values = np.concatenate([observation, *hidden]).astype(float)
        nodes = [(at, unit) for at, size in enumerate(self.shape.sizes) for unit in range(size)]
        wires: list[Wire] = []
        for at, layer in enumerate(self.layers, 1):
            sources, targets = np.nonzero(layer.weights)
            signals = np.tanh(values[sources] * layer.weights[sources, targets])
            found = zip(sources.tolist(), targets.tolist(), signals.tolist(), strict=True)
            wires += [Wire(nodes[source], (at, target), signal) for source, target, signal in found]
        wires.sort(key=lambda wire: abs(wire.signal))
        layers = tuple(layer.clip(-1, 1) for layer in hidden)
        return Drawing(layers, wires=tuple(wires[-MOST_WIRES:]))

    def stored(self) -> Stored:
        return stored_layers(self.layers)

    @classmethod
    def restored(cls, stored: Stored, continuous: bool) -> Self:
        return cls(restored_layers(stored))


class Graphs(Population):
    """Graphs in one shape that has room for each. A node with no link out of it is not there."""

    def __getitem__(self, member: int) -> GraphPolicy:  # type: ignore[override]
        views = self.shape.split(self.genes[member])
        present = np.zeros(sum(self.shape.sizes), bool)
        present[:INPUTS] = present[-self.shape.sizes[-1] :] = True
        for matrix, _ in views:
            present[: len(matrix)] |= matrix.any(axis=1)
        layers = []
        for (matrix, bias), activation in zip(views, self.shape.activations, strict=True):
            earlier, own = present[: len(matrix)], present[len(matrix) :][: len(bias)]
            if own.any():
                layers.append(Layer(matrix[earlier][:, own], bias[own], activation))
        return GraphPolicy(layers)
