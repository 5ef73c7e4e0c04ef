"""NEAT: networks begin with no hidden nodes, and grow them. Species shelter what is new."""

from functools import cached_property
from math import ceil
from typing import TYPE_CHECKING, Literal

import numpy as np

from studio.errors import InputError
from studio.kernels.dense import Activation
from studio.options import option
from studio.policy.graph import Graphs
from studio.seeds import Purpose, generator
from studio.sim.simulator import Simulator
from studio.trainers.base import Curve, Generation, State, Step, Trainer, TrainerOptions
from studio.trainers.neat_genomes import Genomes
from studio.trainers.networks import FRESH_START
from studio.trainers.overviews import Census
from studio.trainers.schedules import halved

if TYPE_CHECKING:
    from studio.trainers.neat_breeding import Breeder

MOST_NODES = 60  # even in one chain, they stay within the layers that a network may have


def _chance(default: float, title: str, change: str) -> float:
    return option(default, title, f"The chance that a child {change}.", ge=0, le=1)


class NEATOptions(TrainerOptions):
    population: int = option(
        128, "Population", "Genomes in each generation.", main=True, ge=2, le=5000
    )
    episodes_per_genome: int = option(
        12,
        "Episodes per genome",
        "Fitness is the mean over this many fresh episodes, which a generation shares.",
        main=True,
        ge=1,
        le=1000,
    )
    species: int = option(
        3,
        "Species",
        "How many to aim for. The distance that parts two species shifts until there are as many.",
        main=True,
        ge=1,
        le=100,
    )
    activation: Literal["relu", "tanh"] = option(
        "tanh",
        "Activation",
        "The function that each hidden node applies to its sum.",
        only_if=FRESH_START,
    )
    wiring: Literal["full", "minimal"] = option(
        "full",
        "First wiring",
        "The first genomes link every input to the outputs, or just one.",
        only_if=FRESH_START,
    )
    add_node: float = _chance(0.05, "Add a node", "splits a link with a new node")
    add_link: float = _chance(0.5, "Add a link", "gains a link")
    delete_node: float = _chance(0.01, "Delete a node", "loses a hidden node")
    delete_link: float = _chance(0.02, "Delete a link", "loses a link")
    most_nodes: int = option(
        16, "Most nodes", "A genome grows no more hidden nodes than this.", ge=0, le=MOST_NODES
    )
    mutation_rate: float = option(
        0.8, "Mutation rate", "The chance that each weight of a child changes.", ge=0, le=1
    )
    mutation_size: float = option(
        0.4,
        "Mutation size",
        "The standard deviation of a weight's change. Large explores, small refines.",
        main=True,
        ge=0,
        le=10,
    )
    mutation_half_life: float = option(
        50.0,
        "Mutation half-life",
        "Generations in which the mutation size halves.",
        only_if=FRESH_START,
        ge=1,
        le=10**6,
    )
    mutation_floor: float = option(
        0.05, "Mutation floor", "The mutation size falls no lower than this.", ge=0, le=10
    )
    truncation: float = option(
        0.2, "Breeding share", "The fittest share of each species that may breed.", gt=0, le=1
    )
    stagnation: int = option(
        20,
        "Stagnation",
        "A species dies after this many generations with no gain, unless it is in the top two.",
        ge=1,
        le=10**6,
    )


class NEAT(Trainer[NEATOptions]):
    Options = NEATOptions
    unit = "generation"
    takes_ancestor = takes_graph = has_overview = True
    curves = (
        Curve("species_count", "Species count", "Species"),
        Curve("hidden_nodes", "Nodes", "Hidden nodes of the fittest"),
        Curve("links", "Links", "Links of the fittest"),
    )

    @property
    def summary(self) -> str:
        start = self.ancestor.summary if self.ancestor else "no hidden nodes"
        return f"{self.options.population:,} graphs, grown from {start}"

    @property
    def memory(self) -> int:
        o = self.options
        nodes = 12 + max(o.most_nodes, len(self._founder.node_keys) if self._founder else 0)
        return o.population * (300 * nodes**2 + 200 * o.episodes_per_genome)

    def start(self, simulator: Simulator) -> State:
        state = self._breeder(0).first(generator(self.seed, Purpose.START), self._founder)
        return {**state, "census": np.zeros((0, 3), np.int32)}

    def step(self, state: State, iteration: int, simulator: Simulator) -> Step:
        o, genomes, membership = self.options, Genomes.of(state), state["membership"]
        graphs = self._graphs(genomes)
        seeds = np.tile(self.seeds(iteration, o.episodes_per_genome), len(graphs))
        episodes = simulator.score(graphs, seeds, np.arange(len(seeds)) // o.episodes_per_genome)
        fitness = episodes.objective.reshape(len(graphs), -1).mean(axis=1)

        rng = self.rng(iteration)
        after = self._breeder(iteration).next(state, fitness, iteration, rng)
        keys, sizes = np.unique(membership, return_counts=True)
        counted = np.stack([np.full(len(keys), iteration + 1), keys, sizes], 1, dtype=np.int32)
        after = {**after, "census": np.concatenate([state["census"], counted])}

        ranking = np.argsort(-fitness, kind="stable")
        kin = ranking[membership[ranking] == membership[ranking[0]]]
        blend = genomes.blend(kin[: ceil(o.truncation * len(kin))])  # Averaging cancels luck.
        best = graphs[ranking[0]]
        metrics = {"species_count": len(keys), "hidden_nodes": best.hidden, "links": best.links}
        candidates = self._graphs(blend)[0], best
        return Step(after, episodes, candidates, metrics, Generation(graphs, fitness))

    def overview(self, state: State) -> Census:
        return Census(*state["census"].T)

    @cached_property
    def _founder(self) -> Genomes | None:
        if not self.ancestor:
            return None
        shape = self.ancestor.shape
        kinds = {*shape.activations[:-1]}
        if sum(shape.sizes[1:-1]) > MOST_NODES or len(kinds) > 1 or "norm" in shape.activations:
            raise InputError(
                f"NEAT can continue from up to {MOST_NODES} hidden units of one kind, and this "
                f"pilot is a {self.ancestor.summary}. The presets ga, es and cma-es take any.",
                key="start_from",
            )
        return Genomes.from_policy(self.ancestor)

    def _graphs(self, genomes: Genomes) -> Graphs:
        usual: tuple[Activation, ...] = self.options.activation, "linear"
        kinds = (*usual[:1], *self.ancestor.shape.activations) if self.ancestor else usual
        return genomes.graphs(len(self.task.action_names), *kinds[-2:])

    def _breeder(self, iteration: int) -> Breeder:
        from studio.trainers.neat_breeding import (
            Breeder,
        )  # Only this trainer waits for the library.

        o = self.options
        first = min(o.mutation_size, o.mutation_floor) if self.ancestor else o.mutation_size
        size = halved(first, o.mutation_half_life, o.mutation_floor, iteration)
        return Breeder(o, len(self.task.action_names), size)
