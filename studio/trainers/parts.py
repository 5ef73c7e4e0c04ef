"""Pieces that evolution and Q-learning both use: a network's size and start, and a schedule."""

from typing import Any

import numpy as np

from studio.options import When, option
from studio.policy import Shape
from studio.task import Array

FRESH_START = When("when no pilot is being continued", lambda s: "start_from" not in s)


def hidden_option(default: tuple[int, ...]) -> Any:
    help = (
        "Units in each hidden layer, such as 32, 16: up to 8 layers of up to 2,048. Small "
        "networks train faster."
    )
    return option(default, "Hidden layers", help, main=True, only_if=FRESH_START)


def glorot(shape: Shape, count: int, rng: np.random.Generator) -> Array:
    """(count, genes) of Glorot-uniform weights and zero biases."""
    genes = np.zeros((count, shape.genes), np.float32)
    for matrix, _ in shape.split(genes):
        limit = (6 / (matrix.shape[1] + matrix.shape[2])) ** 0.5
        matrix[:] = (2 * rng.random(matrix.shape, np.float32) - 1) * limit
    return genes


def halved(start: float, half_life: float, floor: float, time: int) -> float:
    """A schedule that halves once in every `half_life`, down to a floor."""
    return max(start * 0.5 ** (time / half_life), min(floor, start))
