"""Dense networks of any shape. An actor, a critic and a Q-function are all one of these."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from studio.errors import InputError
from studio.kernels import backprop, dense
from studio.kernels.dense import ACTIVATIONS, Activation
from studio.task import Array

MAX_WEIGHTS = 20_000_000
MAX_LAYERS = 64


def frozen(values: ArrayLike, what: str) -> Array:
    """A read-only float32 copy."""
    with np.errstate(over="ignore", invalid="ignore"):
        array = np.array(values, np.float32, order="C")
    if not np.isfinite(array).all():
        raise InputError(f"{what} are not all finite numbers")
    array.flags.writeable = False
    return array


@dataclass(frozen=True, eq=False)
class Layer:
    """outputs = activation(inputs @ weights + bias). `clip` limits to ±1."""

    weights: Array
    bias: Array
    activation: Activation

    def __post_init__(self) -> None:
        object.__setattr__(self, "weights", frozen(self.weights, "the weights"))
        object.__setattr__(self, "bias", frozen(self.bias, "the biases"))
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

    def trace(self, weights: Array, members: Array, inputs: Array) -> list[Array]:
        """Each layer's outputs, with row i of the inputs given to packed network members[i]."""
        trace = dense.new_trace(self.plan, len(inputs))
        trace[:, : self.sizes[0]] = inputs
        dense.forward(self.plan, weights, members, trace, np.arange(len(trace)))
        spans = zip(self.plan["target"].tolist(), self.sizes[1:], strict=True)
        return [trace[:, start : start + size] for start, size in spans]

    def unpack(self, weights: Array) -> Network:
        """The network in the first row of packed weights."""
        layers = zip(dense.layer_views(self.plan, weights), self.activations, strict=True)
        return Network([Layer(matrix[0], bias[0], kind) for (matrix, bias), kind in layers])


class Gradients(NamedTuple):
    genes: Array
    """(genes,), summed over the examples."""
    inputs: Array
    """(n, inputs)"""


class Network:
    """Immutable dense layers. Call it on (n, inputs) to get (n, outputs)."""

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

    @cached_property
    def genes(self) -> Array:
        arrays = [array.ravel() for layer in self.layers for array in (layer.weights, layer.bias)]
        return np.concatenate(arrays)

    @cached_property
    def packed(self) -> Array:
        """Its weights as the kernels read them."""
        return self.shape.pack(self.genes[None])

    def trace(self, inputs: Array) -> list[Array]:
        """Each layer's (n, outputs) activations."""
        return self.shape.trace(self.packed, np.zeros(len(inputs), np.intp), inputs)

    def __call__(self, inputs: Array) -> Array:
        return self.trace(inputs)[-1]

    def gradients(self, inputs: Array, by_outputs: Array) -> Gradients:
        """Of a loss whose gradient by the (n, outputs) of these inputs is `by_outputs`."""
        plan, sizes = self.shape.plan, self.shape.sizes
        tape, gradient = backprop.new_tape(plan, len(inputs)), dense.new_weights(plan, 1)
        tape[backprop.VALUES, :, : sizes[0]] = inputs
        tape[backprop.DELTAS, :, plan["target"][-1] :][:, : sizes[-1]] = by_outputs
        transposed, rows = backprop.new_transposed(plan), np.arange(len(inputs))
        backprop.differentiate(plan, self.packed, transposed, tape, rows, gradient)
        return Gradients(self.shape.unpack(gradient).genes, tape[backprop.DELTAS, :, : sizes[0]])
