"""The fast engine for an outside optimiser: networks as flat vectors of genes."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from studio.errors import InputError
from studio.halt import NEVER
from studio.lab.warmup import ensure_compiled
from studio.network import Shape, frozen
from studio.policy import NetworkPolicy, Population
from studio.sim.fast.engine import FastEngine
from studio.task import Array, Task
from studio.trainers.evolution import EvolutionOptions

type Hidden = Sequence[int] | int


@lru_cache
def _shape(hidden: tuple[int, ...], continuous: bool, activation: str, output: str) -> Shape:
    o = EvolutionOptions.parse({"hidden": hidden, "activation": activation, "output": output})
    return o.shape(2 if continuous else 4)


def _sizes(hidden: Hidden) -> tuple[int, ...]:
    return tuple(np.ravel(hidden).tolist())


def _checked(genes: ArrayLike, shape: Shape, dimensions: int) -> Array:
    array = frozen(genes, "The genes")
    if array.ndim != dimensions or array.shape[-1] != shape.genes:
        wanted = f"(n, {shape.genes})" if dimensions == 2 else f"({shape.genes},)"
        raise InputError(f"Expected genes of shape {wanted} for a {shape}, got {array.shape}.")
    return array


def genome_size(hidden: Hidden = (16,), continuous: bool = True) -> int:
    """How many genes a network has: each layer's inputs-by-outputs weights, then its biases."""
    return _shape(_sizes(hidden), continuous, "tanh", "linear").genes


def policy_from_genes(
    genes: ArrayLike,
    hidden: Hidden = (16,),
    continuous: bool = True,
    *,
    activation: str = "tanh",
    output: str = "linear",
) -> NetworkPolicy:
    """One row of `score_population`'s genes, as a policy to call, evaluate or `save`."""
    shape = _shape(_sizes(hidden), continuous, activation, output)
    return Population(shape, _checked(genes, shape, 1)[None])[0]


def score_population(
    genes: ArrayLike,
    seeds: ArrayLike,
    hidden: Hidden = (16,),
    continuous: bool = True,
    *,
    activation: str = "tanh",
    output: str = "linear",
    threads: int | None = None,
    **world: Any,
) -> Array:
    """The (n, k) returns of (n, size) genes, each on the same k seeds, from the fast engine.

    Seeds below 2³² are those that `evaluate` tests on, so train on larger ones.
    """
    shape, starts = _shape(_sizes(hidden), continuous, activation, output), np.asarray(seeds)
    population = Population(shape, _checked(genes, shape, 2))
    if starts.ndim != 1 or starts.dtype.kind not in "iu" or (starts.astype(np.int64) < 0).any():
        raise InputError(f"Expected a list of whole seeds from 0 to 2^63, got {seeds!r:.60}.")
    task = Task.parse({**world, "actions": "continuous" if continuous else "discrete"})
    ensure_compiled("scoring", NEVER)
    members = np.arange(len(population)).repeat(len(starts))
    with FastEngine(threads) as engine:
        flown = engine.score(
            task, population, np.tile(starts.astype(np.int64), len(population)), members
        )
    return flown.returns.reshape(len(population), len(starts))
