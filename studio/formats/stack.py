"""Other libraries' operations, folded into the studio's dense layers."""

from dataclasses import dataclass, field
from math import inf, isclose

import numpy as np
from numpy.typing import ArrayLike

from studio.errors import InputError
from studio.formats.limits import check_network
from studio.formats.refusals import another_environment, wrong_inputs, wrong_outputs
from studio.kernels.dense import LEAK, NORM_EPSILON, Activation
from studio.network import Layer, Network
from studio.policy import INPUTS, NetworkPolicy
from studio.task import Array


@dataclass(frozen=True, eq=False)
class Stack:
    """Finished layers, then a linear map that waits for its activation. It starts as the input."""

    layers: tuple[Layer, ...] = ()
    weights: Array = field(default_factory=lambda: np.ones(INPUTS))
    """(inputs, width), or (width,) for a diagonal matrix."""
    bias: Array = field(default_factory=lambda: np.zeros(INPUTS))

    @property
    def width(self) -> int:
        return len(self.bias)

    def _check_room(self, width: int) -> None:
        finished = sum(layer.weights.size for layer in self.layers)
        check_network(finished + len(self.weights) * width, len(self.layers) + 1)

    def dense(self, matrix: Array, bias: ArrayLike | None = None) -> Stack:
        """x @ matrix + bias"""
        inputs, outputs = matrix.shape
        if inputs != self.width and not self.layers:
            raise wrong_inputs(inputs)
        if inputs != self.width:
            raise InputError(f"a layer of {self.width} outputs feeds one of {inputs} inputs")
        check_network(matrix.size)
        self._check_room(outputs)
        matrix = matrix.astype(np.float64)
        diagonal = self.weights.ndim == 1
        weights = self.weights[:, None] * matrix if diagonal else self.weights @ matrix
        mapped = Stack(self.layers, weights, self.bias @ matrix)
        return mapped if bias is None else mapped.scaled(1.0, bias)

    def _each(self, values: ArrayLike) -> Array:
        return np.broadcast_to(np.squeeze(values), self.width).astype(np.float64)

    def scaled(self, factor: ArrayLike, shift: ArrayLike = 0.0) -> Stack:
        """x * factor + shift"""
        factors = self._each(factor)
        return Stack(self.layers, self.weights * factors, self.bias * factors + self._each(shift))

    def standardised(self, mean: ArrayLike, variance: ArrayLike, epsilon: float) -> Stack:
        spread = np.sqrt(self._each(variance) + epsilon)
        return self.scaled(1 / spread, -self._each(mean) / spread)

    def columns(self, start: int, stop: int) -> Stack:
        kept = range(self.width)[start:stop]
        check_network(self.width * len(kept))
        return self.dense(np.eye(self.width, len(kept), -kept.start))

    def activated(self, activation: Activation) -> Stack:
        if activation == "linear":
            return self
        return Stack(self._closed(activation), np.ones(self.width), np.zeros(self.width))

    def _closed(self, activation: Activation) -> tuple[Layer, ...]:
        self._check_room(self.width)
        matrix = np.diag(self.weights) if self.weights.ndim == 1 else self.weights
        return *self.layers, Layer(matrix, self.bias, activation)

    def clipped(self, low: float, high: float) -> Stack:
        # Limits this wide never bind, and scaling them to ±1 would cost all precision.
        low, high = (-inf if low < -1e6 else low), (inf if high > 1e6 else high)
        if high == inf:
            return self if low == -inf else self.scaled(1, -low).activated("relu").scaled(1, low)
        if low == -inf:
            return self.scaled(-1).clipped(-high, inf).scaled(-1)
        middle, half = (high + low) / 2, (high - low) / 2
        return self.scaled(1 / half, -middle / half).activated("clip").scaled(half, middle)

    def leaky(self, slope: ArrayLike) -> Stack:
        """Any slope but the usual one takes twice the units: relu(x) - slope * relu(-x)."""
        slopes = self._each(slope)
        if all(isclose(value, LEAK, rel_tol=1e-6) for value in np.unique(slopes)):
            return self.activated("leaky_relu")
        check_network(2 * self.width**2)
        same = np.eye(self.width)
        halves = self.dense(np.hstack([same, -same])).activated("relu")
        return halves.dense(np.vstack([same, -same * slopes]))

    def layer_normed(self, epsilon: float) -> Stack:
        return self.scaled((NORM_EPSILON / epsilon) ** 0.5).activated("norm")

    def softmax(self) -> Stack:
        """As a last step, which leaves the largest output the largest."""
        if self.width >= 20:
            raise wrong_outputs(self.width)
        if self.width != 4:
            raise another_environment(f"it chooses among {self.width} discrete actions")
        return self

    def network(self) -> NetworkPolicy:
        if self.width not in (2, 4):
            raise wrong_outputs(self.width)
        untouched = self.weights.ndim == 1 and (self.weights == 1).all() and not self.bias.any()
        return NetworkPolicy(Network(self.layers if untouched else self._closed("linear")))
