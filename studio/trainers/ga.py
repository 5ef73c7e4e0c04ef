"""A genetic algorithm over a network's weights. It sees only each episode's total reward."""

from typing import Literal

import numpy as np

from studio.options import When, option
from studio.policy import NetworkPolicy
from studio.seeds import Purpose, generator
from studio.sim.simulator import Simulator
from studio.task import Array
from studio.trainers.base import Curve, State, Step
from studio.trainers.evolution import Evolution, EvolutionOptions
from studio.trainers.networks import glorot
from studio.trainers.pedigree import descended
from studio.trainers.schedules import halved

_BOLTZMANN = When("under Boltzmann selection", lambda s: s["selection"] == "boltzmann")


class GAOptions(EvolutionOptions):
    population: int = option(
        256, "Population", "Genomes in each generation.", main=True, ge=2, le=100_000
    )
    episodes_per_genome: int = option(
        3,
        "Episodes per genome",
        "Fitness is the mean over this many fresh episodes. More tell a good genome from a lucky "
        "one, and take longer.",
        main=True,
        ge=1,
        le=1000,
    )
    shared_episodes: bool = option(
        True,
        "Shared episodes",
        "A whole generation flies the same episodes, so nobody wins by drawing easy ones.",
    )
    selection: Literal["truncation", "tournament", "boltzmann"] = option(
        "truncation",
        "Selection",
        "How parents are chosen: evenly from the fittest few, as winners of small random "
        "contests, or with odds that rise exponentially with fitness.",
        main=True,
    )
    truncation: float = option(
        0.08,
        "Breeding share",
        "Truncation: the fittest share that may breed.",
        only_if=When(
            "under truncation selection, or with a blended contender",
            lambda s: s["selection"] == "truncation" or s["blend"],
        ),
        gt=0,
        le=1,
    )
    tournament_size: int = option(
        8,
        "Tournament size",
        "Tournament: genomes in each contest.",
        only_if=When("under tournament selection", lambda s: s["selection"] == "tournament"),
        ge=1,
        le=100,
    )
    temperature: float = option(
        1.0,
        "Temperature",
        "Boltzmann: the first generation's temperature, in standard deviations of fitness. Lower "
        "favours the fittest more.",
        only_if=_BOLTZMANN,
        ge=0.001,
        le=100,
    )
    temperature_half_life: float = option(
        50.0,
        "Temperature half-life",
        "Boltzmann: generations in which it halves.",
        only_if=_BOLTZMANN,
        ge=1,
        le=10**6,
    )
    temperature_floor: float = option(
        0.1,
        "Temperature floor",
        "Boltzmann: it falls no lower than this.",
        only_if=_BOLTZMANN,
        ge=0.001,
        le=100,
    )
    crossover: Literal["uniform", "single-point"] = option(
        "uniform",
        "Crossover",
        "A child takes each gene from either parent, or all genes up to a random cut from one and "
        "the rest from the other.",
        only_if=When(
            "with a crossover probability above 0", lambda s: s["crossover_probability"] > 0
        ),
    )
    crossover_probability: float = option(
        1.0,
        "Crossover probability",
        "The share of children with two parents. The others copy their first parent.",
        ge=0,
        le=1,
    )
    mutation_rate: float = option(
        1.0, "Mutation rate", "The chance that each gene of a child changes.", ge=0, le=1
    )
    mutation_size: float = option(
        0.3,
        "Mutation size",
        "The standard deviation of a gene's change. Large explores, small refines.",
        main=True,
        ge=0,
        le=10,
    )
    mutation_half_life: float = option(
        60.0,
        "Mutation half-life",
        "Generations in which the mutation size halves.",
        only_if=When(
            "from a fresh start, with a mutation size above its floor",
            lambda s: "start_from" not in s and s["mutation_size"] > s["mutation_floor"],
        ),
        ge=1,
        le=10**6,
    )
    mutation_floor: float = option(
        0.07, "Mutation floor", "The mutation size falls no lower than this.", ge=0, le=10
    )
    elitism: float = option(
        0.05,
        "Elitism",
        "The fittest share that passes on unchanged. Elites are scored afresh each generation.",
        ge=0,
        lt=1,
    )
    contenders: int = option(
        1, "Contenders", "How many of the fittest genomes challenge the champion.", ge=1, le=20
    )
    blend: bool = option(
        True,
        "Blended contender",
        "The average of the breeding share challenges the champion too. Averaging cancels luck.",
    )


class GA(Evolution[GAOptions]):
    Options = GAOptions
    curves = (Curve("mutation_size", "Mutation size"),)

    @property
    def summary(self) -> str:
        return f"population {self.options.population:,} of {super().summary}"

    @property
    def memory(self) -> int:
        return self.memory_for(self.options.population, self.options.episodes_per_genome)

    def start(self, simulator: Simulator) -> State:
        o, rng = self.options, generator(self.seed, Purpose.START)
        if not self.ancestor:
            return {"genes": glorot(self.shape, o.population, rng)}
        genes = np.repeat(self.ancestor.alone.genes, o.population, axis=0)
        mutate(genes[1:], o.mutation_rate, self._mutation_size(0), rng)
        return {"genes": genes}

    def step(self, state: State, iteration: int, simulator: Simulator) -> Step:
        o, genes = self.options, state["genes"]
        rows = 1 if o.shared_episodes else o.population
        seeds = self.seeds(iteration, rows * o.episodes_per_genome).reshape(rows, -1)
        generation, episodes = self.fly(
            simulator, genes, seeds.repeat(o.population // rows, axis=0)
        )

        rng = self.rng(iteration)
        ranking = np.argsort(-generation.fitness, kind="stable")
        elites = min(round(o.elitism * o.population), o.population - 1)
        odds = selection_odds(generation.fitness[ranking], o, iteration)
        first, second = (ranking[p] for p in distinct_pairs(odds, o.population - elites, rng))
        offspring = genes[mothers := np.concatenate([ranking[:elites], first])]
        crossed = cross(offspring[elites:], genes, second, o, rng)
        mutation_size = self._mutation_size(iteration)
        mutate(offspring[elites:], o.mutation_rate, mutation_size, rng)

        contenders = list(genes[ranking[: o.contenders]])
        if o.blend:
            contenders.insert(0, genes[ranking[: _breeders(o)]].mean(axis=0))
        candidates = tuple(NetworkPolicy.from_genes(self.shape, row) for row in contenders)
        metrics = {"mutation_size": mutation_size}
        fathers = np.concatenate([ranking[:elites], np.where(crossed, second, first)])
        blended = _breeders(o) * o.blend
        leaders, parents = ranking[: max(o.contenders, blended)], np.stack([mothers, fathers], 1)
        family = descended(state, iteration + 1, generation.fitness, leaders, blended, parents)
        return Step({"genes": offspring, **family}, episodes, candidates, metrics, generation)

    def _mutation_size(self, iteration: int) -> float:
        o = self.options
        if self.ancestor:  # A trained network needs refining, not shaking up.
            return min(o.mutation_size, o.mutation_floor)
        return halved(o.mutation_size, o.mutation_half_life, o.mutation_floor, iteration)


def _breeders(o: GAOptions) -> int:
    return max(2, round(o.truncation * o.population))


def selection_odds(ranked_fitness: Array, o: GAOptions, iteration: int) -> Array:
    """Each genome's relative chance of being a parent, fittest first. At least two have some."""
    count = len(ranked_fitness)
    if o.selection == "truncation":
        return 1.0 * (np.arange(count) < _breeders(o))
    if o.selection == "tournament":  # A genome wins when it enters and nobody fitter does.
        odds = -np.diff((np.arange(count, -1, -1) / count) ** o.tournament_size)
    else:
        temperature = halved(o.temperature, o.temperature_half_life, o.temperature_floor, iteration)
        behind = (ranked_fitness - ranked_fitness[0]) / (ranked_fitness.std() or 1.0)
        odds = np.exp(behind / temperature)
    odds[1] = max(odds[1], 1e-12)
    return odds


def distinct_pairs(odds: Array, count: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Draw pairs by these falling odds, the second of each from everyone but the first."""
    ends = odds.cumsum()
    first = ends.searchsorted(rng.random(count) * ends[-1], "right")
    spots = rng.random(count) * (ends[-1] - odds[first])
    spots += odds[first] * (spots >= ends[first] - odds[first])
    second = np.minimum(ends.searchsorted(spots, "right"), np.flatnonzero(odds)[-1])
    return first, np.where(second == first, 1 * (first == 0), second)  # only by rounding


def cross(
    children: Array, genes: Array, mates: Array, o: GAOptions, rng: np.random.Generator
) -> Array:
    """Give children, copies of their first parents so far, genes from their mates. Says which."""
    crossing = rng.random(len(children)) < o.crossover_probability
    if o.crossover == "uniform":
        taken = rng.integers(0, 2, children.shape, np.bool_) & crossing[:, None]
        own, theirs = (array.view(f"i{genes.itemsize}") for array in (children, genes[mates]))
        own ^= (own ^ theirs) * taken  # np.where would stall on a branch for each gene.
        return crossing
    cuts = rng.integers(1, children.shape[1], len(children))
    for child in np.flatnonzero(crossing):
        children[child, cuts[child] :] = genes[mates[child], cuts[child] :]
    return crossing


def mutate(children: Array, rate: float, size: float, rng: np.random.Generator) -> None:
    genes = children.reshape(-1)
    if rate == 1:
        genes += size * rng.standard_normal(len(genes), np.float32)
    elif rate > 0:
        chosen = np.flatnonzero(rng.random(len(genes), np.float32) < rate)
        genes[chosen] += size * rng.standard_normal(len(chosen), np.float32)
