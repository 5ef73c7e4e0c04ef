"""neat-python's reproduction and speciation, from one state of plain arrays to the next.

The library keeps objects, saves them by pickle and draws from the global `random`. So each
generation is rebuilt from its arrays, and borrows that generator for as long as it breeds.
"""

# mypy: disable-error-code="import-untyped"

import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from math import ceil
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, ClassVar

import neat
import numpy as np
from neat.attributes import FloatAttribute
from neat.genes import BaseGene, DefaultConnectionGene
from neat.genome import DefaultGenomeConfig
from neat.reporting import ReporterSet
from neat.species import Species

from studio.policy import INPUTS
from studio.task import Array
from studio.trainers.base import State
from studio.trainers.neat_genomes import Genomes

if TYPE_CHECKING:
    from studio.trainers.neat import NEATOptions

FIRST_THRESHOLD = 1.5  # the distance beyond which genomes are of different species
THRESHOLD_STEP = 1.06  # a generation, for each doubling of the species aimed for
CROWDING = 1.5  # times the species aimed for. The weakest beyond that are sorted anew.
LIMIT = 30.0  # on weights and biases

_random_lock = threading.Lock()


class _Node(BaseGene):
    """Only its bias evolves."""

    _gene_attributes: ClassVar = [FloatAttribute("bias")]

    def distance(self, other: Any, config: Any) -> float:
        return abs(self.bias - other.bias) * config.compatibility_weight_coefficient


class _Genome(neat.DefaultGenome):
    def configure_crossover(self, genome1: Any, genome2: Any, config: Any) -> None:
        """A child has one parent's links, so the library's slow search for loops can find none."""
        super().configure_crossover(genome1, genome2, SimpleNamespace(feed_forward=False))

    def mutate_add_node(self, config: Any) -> None:
        if len(self.nodes) < config.most_nodes:
            super().mutate_add_node(config)


class _Reproduction(neat.DefaultReproduction):
    def compute_spawn(self, fitness: Any, sizes: Any, total: int, least: int) -> list[int]:
        """The library's shares, made to add up. It would raise where most species are tiny."""
        spawn = super().compute_spawn(fitness, sizes, total, least)
        while sum(spawn) > total:
            spawn[spawn.index(max(spawn))] -= 1
        return spawn


class Breeder:
    """Serves one generation."""

    def __init__(self, o: NEATOptions, outputs: int, mutation_size: float) -> None:
        self._options, reporters = o, ReporterSet()
        self._genes = _genome_config(o, outputs, mutation_size)
        self._config = SimpleNamespace(genome_type=_Genome, genome_config=self._genes)
        stagnation = {"max_stagnation": o.stagnation, "species_elitism": 2}
        breeding = {"elitism": 1, "survival_threshold": o.truncation}
        self._reproduction = _Reproduction(
            _Reproduction.parse_config(breeding),
            reporters,
            neat.DefaultStagnation(neat.DefaultStagnation.parse_config(stagnation), reporters),
        )
        self._bounds = SimpleNamespace(compatibility_threshold=FIRST_THRESHOLD)
        self._species = neat.DefaultSpeciesSet(self._bounds, reporters)

    def first(self, rng: np.random.Generator, ancestor: Genomes | None) -> State:
        size, tracker = self._options.population, self._reproduction.innovation_tracker
        nodes = len(ancestor.node_keys) if ancestor else self._genes.num_outputs
        self._genes.node_indexer, self._genes.innovation_tracker = count(nodes), tracker
        with _seeded(rng):
            if ancestor:
                tracker.global_counter = len(ancestor.innovations)
                keys = [next(self._reproduction.genome_indexer) for _ in range(size)]
                population = {key: _objects(ancestor, [key])[0] for key in keys}
                for key in keys[1:]:
                    population[key].mutate(self._genes)
            else:
                population = self._reproduction.create_new(_Genome, self._genes, size)
        return self._speciated(population, 0)

    def next(self, state: State, fitness: Array, generation: int, rng: Any) -> State:
        self._restore(state, fitness)
        with _seeded(rng):
            population = self._reproduction.reproduce(
                self._config, self._species, self._options.population, generation
            )
        kinds = self._species.species
        by_fitness = sorted(kinds, key=lambda key: -kinds[key].fitness)
        for key in by_fitness[ceil(CROWDING * self._options.species) :]:
            del kinds[key]  # The library never merges species, however alike they have become.
        return self._speciated(population, generation + 1)

    def _restore(self, state: State, fitness: Array) -> None:
        genomes = _objects(Genomes.of(state), state["genome_keys"].tolist())
        kinds = self._species.species
        records = zip(state["species"].tolist(), state["species_best"].tolist(), strict=True)
        for (key, improved, representative), best in records:
            kind = kinds[key] = Species(key, improved)
            kind.fitness_history = [best]
            kind.representative = next(each for each in genomes if each.key == representative)
        for genome, score, key in zip(genomes, fitness.tolist(), state["membership"], strict=True):
            genome.fitness, kinds[key].members[genome.key] = score, genome
        genome, node, species, innovation = state["counters"].tolist()
        self._reproduction.genome_indexer, self._genes.node_indexer = count(genome), count(node)
        self._species.indexer = count(species)
        self._reproduction.innovation_tracker.global_counter = innovation
        self._bounds.compatibility_threshold = state["threshold"].item()

    def _speciated(self, population: dict[int, Any], generation: int) -> State:
        self._species.speciate(self._config, population, generation)
        kinds = self._species.species.values()
        excess = np.log2(len(kinds) / self._options.species)
        threshold = self._bounds.compatibility_threshold * THRESHOLD_STEP**excess
        indexers = (
            self._reproduction.genome_indexer,
            self._genes.node_indexer,
            self._species.indexer,
        )
        innovation = self._reproduction.innovation_tracker.global_counter
        return {
            **vars(_arrays(list(population.values()))),
            "genome_keys": np.array(list(population)),
            "membership": np.array([self._species.get_species_id(key) for key in population]),
            "species": np.array([(k.key, k.last_improved, k.representative.key) for k in kinds]),
            "species_best": np.array([max(k.fitness_history, default=-np.inf) for k in kinds]),
            "counters": np.array([*map(next, indexers), innovation]),
            "threshold": np.array([threshold]).clip(1e-3, 1e3),
        }


@contextmanager
def _seeded(rng: np.random.Generator) -> Iterator[None]:
    with _random_lock:
        before = random.getstate()
        random.seed(int(rng.integers(2**63)))
        try:
            yield
        finally:
            random.setstate(before)


def _genome_config(o: NEATOptions, outputs: int, mutation_size: float) -> Any:
    number = {
        "init_mean": 0.0,
        "init_stdev": 0.5,
        "mutate_rate": o.mutation_rate,
        "mutate_power": mutation_size,
        "replace_rate": 0.0,
        "min_value": -LIMIT,
        "max_value": LIMIT,
    }
    settings = {
        "num_inputs": INPUTS,
        "num_outputs": outputs,
        "num_hidden": 0,
        "feed_forward": "true",
        "initial_connection": "full_direct" if o.wiring == "full" else "fs_neat_nohidden",
        "compatibility_disjoint_coefficient": 1.0,
        "compatibility_weight_coefficient": 0.5,
        "node_add_prob": o.add_node,
        "node_delete_prob": o.delete_node,
        "conn_add_prob": o.add_link,
        "conn_delete_prob": o.delete_link,
        "structural_mutation_surer": "true",
        "enabled_default": "true",
        "enabled_mutate_rate": 0.0,
        "node_gene_type": _Node,
        "connection_gene_type": DefaultConnectionGene,
        **{f"{gene}_{key}": number[key] for gene in ("weight", "bias") for key in number},
    }
    config = DefaultGenomeConfig(settings)
    config.most_nodes = outputs + o.most_nodes
    return config


def _objects(arrays: Genomes, keys: list[int]) -> list[Any]:
    genomes = [_Genome(key) for key in keys]
    columns = [array.tolist() for array in vars(arrays).values()]
    for owner, key, bias in zip(*columns[:3], strict=True):
        node = genomes[owner].nodes[key] = _Node(key)
        node.bias = bias
    for owner, source, target, weight, enabled, innovation in zip(*columns[3:], strict=True):
        link = DefaultConnectionGene((source, target), innovation)
        link.weight, link.enabled = weight, enabled
        genomes[owner].connections[source, target] = link
    return genomes


def _arrays(genomes: list[Any]) -> Genomes:
    nodes = [
        (owner, key, node.bias)
        for owner, genome in enumerate(genomes)
        for key, node in genome.nodes.items()
    ]
    links = [
        (owner, *key, link.weight, link.enabled, link.innovation)
        for owner, genome in enumerate(genomes)
        for key, link in genome.connections.items()
    ]
    tables = np.array(nodes, "i8,i8,f8"), np.array(links, "i8,i8,i8,f8,?,i8")
    return Genomes(*(table[name].copy() for table in tables for name in table.dtype.names or ()))
