"""The size and the first weights of a trainer's network."""

from typing import Any

import numpy as np

from studio.network import Layer, Network, Shape
from studio.options import When, option
from studio.task import Array

FRESH_START = When("when no pilot is being continued", lambda s: "start_from" not in s)


def hidden_option(default: tuple[int, ...]) -> Any:
    help = (
        "Units in each hidden layer, such as 32, 16: up to 8 layers of up to 2,048. Small "
        "networks train faster."
    )
    return option(default, "Hidden layers", help, main=True, only_if=FRESH_START)


def critic_option(default: tuple[int, ...]) -> Any:
    help = "Units in each hidden layer of the network that predicts returns. It never flies."
    return option(default, "Critic's layers", help)


def with_linear_outputs(network: Network) -> Network:
    """A network that ranks actions as this one does, and whose outputs are unbounded sums."""
    *earlier, last = network.layers
    if last.activation in ("linear", "tanh", "clip", "sigmoid"):
        return Network([*earlier, Layer(last.weights, last.bias, "linear")])
    width = len(last.bias)
    return Network([*network.layers, Layer(np.eye(width), np.zeros(width), "linear")])


def glorot(shape: Shape, count: int, rng: np.random.Generator) -> Array:
    """(count, genes) of Glorot-uniform weights and zero biases."""
    genes = np.zeros((count, shape.genes), np.float32)
    for matrix, _ in shape.split(genes):
        limit = (6 / (matrix.shape[1] + matrix.shape[2])) ** 0.5
        matrix[:] = (2 * rng.random(matrix.shape, np.float32) - 1) * limit
    return genes


def in_points(critic: Network, reward_scale: float) -> Network:
    """A critic that learned from scaled rewards, with that scale undone."""
    *earlier, last = critic.layers
    return Network(
        [*earlier, Layer(last.weights / reward_scale, last.bias / reward_scale, "linear")]
    )
