"""NEAT's genomes as plain arrays, and the graphs that they stand for."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from studio.kernels.dense import Activation
from studio.policy import INPUTS, NetworkPolicy
from studio.policy.graph import GraphPolicy, Graphs, GraphShape
from studio.task import Array
from studio.trainers.base import State


@dataclass(frozen=True, eq=False)
class Genomes:
    """A row for each node, and one for each link, in the order of their owners.

    Keys are neat-python's: inputs count down from -1, and outputs, then hidden nodes, up from 0.
    """

    node_owners: Array
    node_keys: Array
    biases: Array
    link_owners: Array
    sources: Array
    targets: Array
    weights: Array
    enabled: Array
    innovations: Array

    @classmethod
    def of(cls, state: State) -> Self:
        return cls(*(state[field.name] for field in fields(cls)))

    @classmethod
    def from_policy(cls, policy: NetworkPolicy | GraphPolicy) -> Self:
        """One genome that flies as this does."""
        sizes = policy.shape.sizes
        hidden = sizes[-1] + np.arange(sum(sizes[1:-1]))
        keys = np.concatenate([-1 - np.arange(INPUTS), hidden, np.arange(sizes[-1])])
        links, first = [], INPUTS
        for layer in policy.layers:
            rows, columns = np.nonzero(layer.weights)
            ends = keys[first - len(layer.weights) + rows], keys[first + columns]
            links.append((*ends, layer.weights[rows, columns].astype(float)))
            first += len(layer.bias)
        sources, targets, weights = map(np.concatenate, zip(*links, strict=True))
        biases = np.concatenate([layer.bias for layer in policy.layers]).astype(float)
        nodes = np.zeros(len(biases), np.int64), keys[INPUTS:], biases
        count = len(weights)
        marks = np.ones(count, bool), 1 + np.arange(count)
        return cls(*nodes, np.zeros(count, np.int64), sources, targets, weights, *marks)

    def __len__(self) -> int:
        return int(self.node_owners[-1]) + 1

    def blend(self, members: Array) -> Genomes:
        """The first of these, with each gene averaged over those of them that have it in use."""
        nodes, links = self.node_owners == members[0], self.link_owners == members[0]
        links &= self.enabled
        shared = np.isin(self.node_owners, members)
        biases = _means(self.node_keys[nodes], self.node_keys[shared], self.biases[shared])
        shared = np.isin(self.link_owners, members) & self.enabled
        weights = _means(self.innovations[links], self.innovations[shared], self.weights[shared])
        return Genomes(
            *(0 * self.node_owners[nodes], self.node_keys[nodes], biases),
            *(0 * self.link_owners[links], self.sources[links], self.targets[links], weights),
            *(self.enabled[links], self.innovations[links]),
        )

    def graphs(self, outputs: int, activation: Activation, output: Activation) -> Graphs:
        """Without the nodes that reach no output."""
        owners, sources, targets, weights = (
            array[self.enabled]
            for array in (self.link_owners, self.sources, self.targets, self.weights)
        )
        starts, ends = self._rows(owners, sources), self._rows(owners, targets)
        is_output, inner = self.node_keys < outputs, sources >= 0
        used, depths = _used_and_depths(is_output, starts[inner], ends[inner])
        hidden = used & ~is_output

        count, levels = len(self), int(depths[hidden].max(initial=-1)) + 1
        places = np.where(is_output, self.node_keys, 0)  # within a layer
        sizes = [INPUTS]
        for depth in range(levels):
            rows = np.flatnonzero(hidden & (depths == depth))
            own = self.node_owners[rows]
            places[rows] = np.arange(len(rows)) - own.searchsorted(own)
            sizes.append(int(places[rows].max()) + 1)
        depths[is_output] = levels
        shape = GraphShape((*sizes, outputs), (*[activation] * levels, output))

        columns = np.cumsum(sizes)[depths.clip(max=levels)] + places
        read = np.where(inner, columns[starts], -1 - sources)
        genes = np.zeros((count, shape.genes), np.float32)
        for depth, (matrix, bias) in enumerate(shape.split(genes)):
            nodes = used & (depths == depth)
            bias[self.node_owners[nodes], places[nodes]] = self.biases[nodes]
            links = nodes[ends]
            matrix[owners[links], read[links], places[ends[links]]] = weights[links]
        return Graphs(shape, genes)

    def _rows(self, owners: Array, keys: Array) -> Array:
        """Where these nodes are. An input has no row, and gets any."""
        span = int(self.node_keys.max()) + 1
        order = (names := self.node_owners * span + self.node_keys).argsort()
        return order[names.searchsorted(owners * span + keys.clip(0), sorter=order)]


def _used_and_depths(is_output: Array, starts: Array, ends: Array) -> tuple[Array, Array]:
    """For each node: whether it reaches an output, and the longest chain of nodes before it."""
    used, depths = is_output.copy(), np.zeros(len(is_output), np.intp)
    while (used[ends] & ~used[starts]).any():
        used[starts[used[ends]]] = True
    while (depths[ends] <= depths[starts]).any():
        np.maximum.at(depths, ends, depths[starts] + 1)
    return used, depths


def _means(wanted: Array, keys: Array, values: Array) -> Array:
    same = wanted[:, None] == keys
    return (same * values).sum(axis=1) / same.sum(axis=1)
