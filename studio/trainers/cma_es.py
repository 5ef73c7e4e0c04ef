"""CMA-ES: a Gaussian over a network's weights moves, stretches and shrinks toward its best samples.

The `cmaes` library does the update. It saves an optimiser only by pickle, and draws one sample a
call, so this keeps the optimiser's fields as arrays and draws a generation at once.
"""

from functools import cache
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from typing import Any, Literal

import numpy as np

from studio.options import LayerSizes, option
from studio.seeds import Purpose, generator
from studio.sim.simulator import Simulator
from studio.task import Array
from studio.trainers.base import Curve, State, Step
from studio.trainers.evolution import Evolution, EvolutionOptions
from studio.trainers.networks import glorot, hidden_option

MOST_FULL = 250  # weights. Above this, a full matrix takes longer to update than to fly.
REFINING = 0.2  # the share of the step size that a trained network starts with
LEAST_STEP, MOST_STEP = 1e-6, 1e3  # beyond these, float32 weights stop telling samples apart

_FIELDS = {
    "mean": "_mean",
    "step_size": "_sigma",
    "covariance": "_C",
    "step_path": "_p_sigma",
    "covariance_path": "_pc",
}


class CMAOptions(EvolutionOptions):
    hidden: LayerSizes = hidden_option((12,))
    population: int = option(
        64, "Population", "Samples in each generation.", main=True, ge=4, le=100_000
    )
    episodes_per_genome: int = option(
        8,
        "Episodes per genome",
        "Fitness is the mean over this many fresh episodes.",
        main=True,
        ge=1,
        le=1000,
    )
    step_size: float = option(
        0.3,
        "Step size",
        "Sigma: the first samples' standard deviation, or a fifth of this for a trained pilot. "
        "It adapts from there.",
        main=True,
        ge=1e-4,
        le=10,
    )
    covariance: Literal["auto", "full", "diagonal"] = option(
        "auto",
        "Covariance",
        "A full matrix learns which weights should change together. A diagonal one learns only "
        f"each weight's scale, and suits large networks. Auto is full up to {MOST_FULL} weights.",
    )
    group_size: int = option(
        4,
        "Group size",
        "So many samples share their episodes, and each is ranked by its lead over the group's "
        "median. Small groups let a generation meet many kinds of terrain.",
        ge=2,
        le=100_000,
    )
    weight_decay: float = option(
        0.3,
        "Weight decay",
        "Points of fitness lost for each unit of the mean squared weight. It keeps units from "
        "saturating.",
        ge=0,
        le=1000,
    )


class CMAES(Evolution[CMAOptions]):
    Options = CMAOptions
    curves = (
        Curve("step_size", "Step size"),
        Curve("axis_ratio", "Axis ratio", "Longest axis ÷ shortest"),
    )

    @property
    def diagonal(self) -> bool:
        form = self.options.covariance
        return self.shape.genes > MOST_FULL if form == "auto" else form == "diagonal"

    @property
    def summary(self) -> str:
        return f"{super().summary}, {'diagonal' if self.diagonal else 'full'} covariance"

    @property
    def memory(self) -> int:
        o, entries = self.options, self.shape.genes ** (1 if self.diagonal else 2)
        update = 8 * (entries * (2 * o.population + 10) + 4 * o.population * self.shape.genes)
        return update + self.memory_for(o.population, o.episodes_per_genome)

    def start(self, simulator: Simulator) -> State:
        rng, size = generator(self.seed, Purpose.START), self.shape.genes
        (mean,) = self.ancestor.alone.genes if self.ancestor else glorot(self.shape, 1, rng)
        return {
            "mean": mean.astype(float),
            "step_size": np.array([self.options.step_size * (REFINING if self.ancestor else 1)]),
            "covariance": np.ones(size) if self.diagonal else np.eye(size),
            "step_path": np.zeros(size),
            "covariance_path": np.zeros(size),
        }

    def step(self, state: State, iteration: int, simulator: Simulator) -> Step:
        o, optimiser = self.options, self._optimiser(state, iteration)
        rng = self.rng(iteration)
        with _blas().limit(limits=1):  # With more threads, sums would follow their number.
            steps, axes = self._draw(optimiser, rng)
        samples = state["mean"] + state["step_size"] * steps
        groups = np.arange(o.population) // o.group_size
        seeds = self.seeds(iteration, (groups[-1] + 1) * o.episodes_per_genome)
        rows = seeds.reshape(-1, o.episodes_per_genome)[groups]
        generation, episodes = self.fly(simulator, samples.astype(np.float32), rows)

        leads = generation.fitness - _medians(generation.fitness, o.group_size)[groups]
        costs = o.weight_decay * (samples**2).mean(axis=1) - leads
        with _blas().limit(limits=1):
            optimiser.tell(list(zip(samples, costs.tolist(), strict=True)))
        after = {key: np.atleast_1d(getattr(optimiser, name)) for key, name in _FIELDS.items()}
        after["step_size"] = after["step_size"].clip(LEAST_STEP, MOST_STEP)
        metrics = {
            "step_size": state["step_size"].item() * np.sqrt((axes**2).mean()),
            "axis_ratio": axes.max() / axes.min(),
        }
        return Step(after, episodes, (self.policy(after["mean"]),), metrics, generation)

    def _optimiser(self, state: State, iteration: int) -> Any:
        kind = _from_cmaes("_sepcma").SepCMA if self.diagonal else _from_cmaes("_cma").CMA
        optimiser = kind(state["mean"], 1.0, population_size=self.options.population, seed=0)
        for key, name in _FIELDS.items():
            setattr(optimiser, name, state[key].copy())
        optimiser._sigma, optimiser._g = state["step_size"].item(), iteration
        # With many samples of few weights, SepCMA's rate passes 1 and turns variances negative.
        optimiser._cmu = min(optimiser._cmu, 1 - optimiser._c1 - 1e-8)
        return optimiser

    def _draw(self, optimiser: Any, rng: np.random.Generator) -> tuple[Array, Array]:
        """(population, genes) from N(0, covariance), and the lengths of its axes."""
        noise = rng.standard_normal((self.options.population, self.shape.genes))
        if self.diagonal:
            axes = optimiser._eigen_decomposition()
            return noise * axes, axes
        directions, axes = optimiser._eigen_decomposition()
        return (noise * axes) @ directions.T, axes


def _medians(fitness: Array, size: int) -> Array:
    """Of each run of so many. The last may be shorter."""
    whole = len(fitness) // size * size
    medians = np.median(fitness[:whole].reshape(-1, size), axis=1)
    return np.append(medians, np.median(fitness[whole:])) if whole < len(fitness) else medians


@cache
def _from_cmaes(name: str) -> Any:
    """One module of the library. Its package would import scipy.stats, in half a second."""
    package = find_spec("cmaes")
    spec = package and PathFinder.find_spec(f"cmaes.{name}", package.submodule_search_locations)
    if not spec or not spec.loader:
        raise ModuleNotFoundError(f"No module named 'cmaes.{name}'")
    spec.loader.exec_module(module := module_from_spec(spec))
    return module


@cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")
