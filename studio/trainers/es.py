"""An evolution strategy: one network climbs the slope that mirrored pairs of its mutants reveal."""

from math import ceil
from typing import Literal

import numpy as np

from studio.kernels.adam import adam_step
from studio.kernels.dense import new_weights
from studio.options import LayerSizes, When, option
from studio.policy import NetworkPolicy
from studio.seeds import Purpose, generator
from studio.sim.simulator import Simulator
from studio.task import Array
from studio.trainers.base import Curve, State, Step
from studio.trainers.evolution import Evolution, EvolutionOptions
from studio.trainers.networks import glorot, hidden_option
from studio.trainers.schedules import halved

SCOUTS = 0.03  # the fittest share that a scouting generation follows
FORGETTING = 0.15  # the chance that a hard episode makes way, so that hopeless ones do not pile up


class ESOptions(EvolutionOptions):
    hidden: LayerSizes = hidden_option((32,))
    pairs: int = option(
        256,
        "Mirrored pairs",
        "Each pair adds and subtracts the same noise, and flies the same episodes.",
        main=True,
        ge=1,
        le=50_000,
    )
    episodes_per_genome: int = option(
        1,
        "Episodes per genome",
        "Fitness is the mean over this many fresh episodes.",
        ge=1,
        le=1000,
    )
    hard_share: float = option(
        0.0,
        "Hard episodes",
        "The share of pairs that fly the last generation's worst episodes again. That finds the "
        "rare worlds in which a pilot still crashes.",
        ge=0,
        le=0.9,
    )
    weighting: Literal["rank", "root"] = option(
        "rank",
        "Weighting",
        "What a pair counts for: the rank of one twin's lead over the other, or its square root. "
        "Ranks refine the usual flight, and roots give more heed to rare crashes.",
    )
    mutation_size: float = option(
        0.15,
        "Mutation size",
        "The standard deviation of the noise. Large smooths the landscape, small refines.",
        main=True,
        ge=1e-4,
        le=10,
    )
    scouting: int = option(
        30,
        "Scouting generations",
        "At the start, the network leaps to the mean of its fittest mutants instead of climbing. "
        "That carries it past falling and hovering, where the slope is flat.",
        ge=0,
        le=10**6,
    )
    scouting_size: float = option(
        0.2,
        "Scouting size",
        "The mutation size while scouting.",
        only_if=When("with some scouting generations", lambda s: s["scouting"] > 0),
        ge=1e-4,
        le=10,
    )
    learning_rate: float = option(
        0.15, "Learning rate", "Adam's step size, in units of a weight.", main=True, gt=0, le=10
    )
    rate_half_life: float = option(
        450.0, "Rate half-life", "Generations in which the learning rate halves.", ge=1, le=10**6
    )
    rate_floor: float = option(
        0.01, "Rate floor", "The learning rate falls no lower than this.", ge=0, le=10
    )
    weight_decay: float = option(
        0.015,
        "Weight decay",
        "Pulls weights toward zero, so that noise keeps its bite.",
        ge=0,
        le=1,
    )


class ES(Evolution[ESOptions]):
    Options = ESOptions
    curves = (Curve("learning_rate", "Learning rate"),)
    has_kernels = True

    @property
    def memory(self) -> int:
        return self.memory_for(2 * self.options.pairs, self.options.episodes_per_genome)

    def start(self, simulator: Simulator) -> State:
        rng = generator(self.seed, Purpose.START)
        (centre,) = self.ancestor.alone.genes if self.ancestor else glorot(self.shape, 1, rng)
        return {"centre": centre, "moments": new_weights(self.shape.plan, 2)[:, None]}

    def step(self, state: State, iteration: int, simulator: Simulator) -> Step:
        o, centre = self.options, state["centre"]
        climbed = iteration - (0 if self.ancestor else o.scouting)
        scouting = climbed < 0
        rng = self.rng(iteration)
        noise = rng.standard_normal((o.pairs, len(centre)), np.float32)
        genes = np.empty((2 * o.pairs, len(centre)), np.float32)
        np.multiply(noise, o.scouting_size if scouting else o.mutation_size, out=genes[0::2])
        np.negative(genes[0::2], out=genes[1::2])
        genes += centre
        # Scouts are compared with each other, so they share episodes. Climbers only with a twin.
        rows = 1 if scouting else o.pairs
        seeds = self.seeds(iteration, rows * o.episodes_per_genome).reshape(rows, -1)
        if not scouting and "hard" in state:
            seeds[: len(state["hard"])] = state["hard"]
        generation, episodes = self.fly(simulator, genes, seeds.repeat(len(genes) // rows, axis=0))

        if scouting:
            ranking = np.argsort(-generation.fitness, kind="stable")
            state = {**state, "centre": genes[ranking[: ceil(SCOUTS * len(genes))]].mean(axis=0)}
        else:
            hard = self._hardest(seeds, generation.fitness, "hard" in state, rng)
            state = self._climb(state, noise, generation.fitness, climbed)
            state = {**state, "hard": hard} if len(hard) else state
        metrics = {"learning_rate": self._rate(max(climbed, 0))}
        candidate = NetworkPolicy.from_genes(self.shape, state["centre"])
        return Step(state, episodes, (candidate,), metrics, generation)

    def _hardest(
        self, seeds: Array, fitness: Array, replayed: bool, rng: np.random.Generator
    ) -> Array:
        """The rows of seeds on which a pair did worst. Some that were `replayed` are dropped."""
        count, totals = int(self.options.hard_share * len(seeds)), fitness[0::2] + fitness[1::2]
        if replayed:
            totals[:count][rng.random(count) < FORGETTING] = np.inf
        return seeds[np.argsort(totals, kind="stable")[:count]]

    def _rate(self, climbed: int) -> float:
        o = self.options
        first = min(o.learning_rate, o.rate_floor) if self.ancestor else o.learning_rate
        return halved(first, o.rate_half_life, o.rate_floor, climbed)

    def _climb(self, state: State, noise: Array, fitness: Array, climbed: int) -> State:
        weigh = signed_ranks if self.options.weighting == "rank" else signed_roots
        leads, rate = weigh(fitness[0::2] - fitness[1::2]), self._rate(climbed)
        # einsum adds in a fixed order, where a BLAS product's would follow its thread count.
        slope = np.einsum("p,pg->g", leads, noise) / len(noise)
        # Adam works on whole tiles, so it steps the network in its packed form.
        weights = self.shape.pack(state["centre"][None] * (1 - rate * self.options.weight_decay))
        first, second = moments = state["moments"].copy()
        adam_step(weights, self.shape.pack(-slope[None]), first, second, rate, climbed + 1)
        return {"centre": self.shape.unpack(weights).genes, "moments": moments}


def signed_ranks(leads: Array) -> Array:
    """Each lead's sign times the rank of its size, from -1 to 1, so that no fluke dominates."""
    ranks = np.abs(leads).argsort(kind="stable").argsort(kind="stable") + 1
    return (np.sign(leads) * ranks / len(leads)).astype(np.float32)


def signed_roots(leads: Array) -> Array:
    """Each lead's sign times the square root of its size, scaled to a mean square of 1."""
    sizes = np.abs(leads)
    return (np.sign(leads) * np.sqrt(sizes / (sizes.mean() or 1))).astype(np.float32)
