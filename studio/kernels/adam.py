"""The Adam optimiser, on flat runs of whole tiles."""

from math import sqrt

from studio.kernels.dense import TILE
from studio.kernels.jit import kernel
from studio.kernels.vectors import load, store, where, zeros
from studio.task import Array

BETA_1, BETA_2 = 0.9, 0.999  # how much of each moment a step keeps


@kernel
def adam_step(
    weights: Array,
    gradient: Array,
    first_moment: Array,
    second_moment: Array,
    rate: float,
    count: int,
) -> None:
    """Take the `count`-th step down the gradient."""
    rate *= sqrt(1 - BETA_2 ** float(count)) / (1 - BETA_1 ** float(count))
    tile = zeros(TILE)
    for at in range(0, weights.size, TILE):
        slope = load(gradient, at, tile)
        first = load(first_moment, at, tile) * BETA_1 + slope * (1 - BETA_1)
        second = load(second_moment, at, tile) * BETA_2 + slope * slope * (1 - BETA_2)
        # A dead unit's moments would decay into subnormal numbers, which some processors crawl on.
        store(first_moment, at, where(abs(first) < 1e-20, 0.0, first))
        store(second_moment, at, max(second, 1e-30))
        store(weights, at, load(weights, at, tile) - first * rate / (sqrt(second) + 1e-8))
