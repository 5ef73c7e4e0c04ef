"""MAP-Elites: an archive keeps the fittest pilot for each place and speed of touching down.

Children are bred from the archive by Vassiliades and Mouret's Iso+LineDD: some noise, and a step
along the line to a second parent. All fly the same episodes, so the fittest elites are partly
lucky. Trials on fresh episodes find those worth validating.
"""

from math import ceil

import numpy as np

from studio.kernels.reward import VY_UNIT
from studio.options import LayerSizes, option
from studio.seeds import Seeds
from studio.sim.simulator import Simulator
from studio.task import WIDTH, Array, Episodes
from studio.trainers.base import Curve, State, Step
from studio.trainers.evolution import Evolution, EvolutionOptions
from studio.trainers.networks import glorot, hidden_option
from studio.trainers.overviews import Archive

FASTEST = 3 * VY_UNIT  # m/s. A faster touchdown counts as this one.
QD_FLOOR = -600.0  # The QD score adds up how far each elite's fitness lies above this.

SHORTLIST = 0.04  # the fittest share of the archive, from which elites go to trial
NEWCOMERS, FINALISTS = 12, 6  # in each trial: from the shortlist, and the last trial's best
TRIAL_EPISODES = 8


class MapElitesOptions(EvolutionOptions):
    hidden: LayerSizes = hidden_option(())
    population: int = option(
        1024, "Population", "Children in each generation.", main=True, ge=2, le=100_000
    )
    cells: int = option(
        50,
        "Cells a side",
        "The archive has this many places across the screen, and as many speeds of descent.",
        main=True,
        ge=2,
        le=200,
    )
    episodes_per_genome: int = option(
        1,
        "Episodes per genome",
        "Every genome of a run flies these same episodes. More make a style hold on other terrain "
        "too, and leave more cells empty.",
        ge=1,
        le=1000,
    )
    mutation_size: float = option(
        0.1,
        "Mutation size",
        "The standard deviation of a gene's change. Large explores, small refines.",
        main=True,
        ge=0,
        le=10,
    )
    line_size: float = option(
        0.3,
        "Line size",
        "The standard deviation of a child's step toward a second parent, as a share of the way.",
        ge=0,
        le=10,
    )


class MapElites(Evolution[MapElitesOptions]):
    Options = MapElitesOptions
    has_overview = True
    curves = (
        Curve("coverage", "Coverage", "Share of cells filled", final_format=".1%"),
        Curve("qd_score", "QD score", final_format=",.0f"),
    )

    @property
    def summary(self) -> str:
        return f"archive of {self.options.cells**2:,} cells, each for one {super().summary}"

    @property
    def memory(self) -> int:
        o = self.options
        return self.memory_for(o.population + o.cells**2, o.episodes_per_genome)

    def start(self, simulator: Simulator) -> State:
        side = self.options.cells
        genes = np.zeros((side, side, self.shape.genes), np.float32)
        return {"genes": genes, "fitness": np.full((side, side), np.nan), "finalists": genes[0, :0]}

    def step(self, state: State, iteration: int, simulator: Simulator) -> Step:
        o, rng = self.options, self.rng(iteration)
        after = {key: state[key].copy() for key in ("genes", "fitness")}
        genes, fitness = after["genes"].reshape(o.cells**2, -1), after["fitness"].reshape(-1)
        children = self._children(genes[~np.isnan(fitness)], rng)
        seeds = np.tile(self._archive_seeds(), (o.population, 1))
        generation, episodes = self.fly(simulator, children, seeds)

        cells, ranking = self._cells(episodes), np.argsort(-generation.fitness, kind="stable")
        ranking = ranking[cells[ranking] >= 0]
        best = ranking[np.unique(cells[ranking], return_index=True)[1]]
        winners = best[~(generation.fitness[best] <= fitness[cells[best]])]  # NaN loses.
        genes[cells[winners]] = children[winners]
        fitness[cells[winners]] = generation.fitness[winners]

        elites = np.argsort(-fitness, kind="stable")[: np.isfinite(fitness).sum()]
        shortlist = genes[elites[: ceil(SHORTLIST * len(elites))]] if len(elites) else children
        newcomers = rng.permutation(shortlist)[:NEWCOMERS]
        finalists = self._trial(np.vstack([state["finalists"], newcomers]), iteration, simulator)
        contenders = finalists.mean(axis=0), finalists[0]  # Averaging cancels luck.
        candidates = tuple(self.policy(row) for row in contenders)
        metrics = {
            "coverage": len(elites) / len(fitness),
            "qd_score": float((fitness[elites] - QD_FLOOR).sum()),
        }
        return Step(after | {"finalists": finalists}, episodes, candidates, metrics, generation)

    def overview(self, state: State) -> Archive:
        edges = np.linspace(0, 1, self.options.cells + 1)
        speeds, places = edges * FASTEST, (edges - 0.5) * WIDTH
        seed = int(self._archive_seeds()[0])
        return Archive(self.shape, state["genes"], state["fitness"], speeds, places, seed)

    def _archive_seeds(self) -> Seeds:
        return self.seeds(0, self.options.episodes_per_genome)

    def _trial(self, genes: Array, iteration: int, simulator: Simulator) -> Array:
        """The few that do best on fresh episodes, the very best first."""
        seeds = self.seeds(iteration + 1, TRIAL_EPISODES)
        tried, _ = self.fly(simulator, genes, np.tile(seeds, (len(genes), 1)))
        return genes[np.argsort(-tried.fitness, kind="stable")[:FINALISTS]]

    def _children(self, elites: Array, rng: np.random.Generator) -> Array:
        o = self.options
        if len(elites):
            first, second = rng.choice(elites, (2, o.population))
            along = o.line_size * rng.standard_normal((o.population, 1), np.float32)
            parents = first + along * (second - first)
        elif self.ancestor:
            parents = self.ancestor.alone.genes.repeat(o.population, axis=0)
        else:
            parents = glorot(self.shape, o.population, rng)
        return parents + o.mutation_size * rng.standard_normal(parents.shape, np.float32)

    def _cells(self, episodes: Episodes) -> Array:
        """Each genome's cell, by its mean touchdown. -1 if it ever failed to meet the ground."""
        o = self.options
        shares = np.stack([-episodes.touchdown_vy / FASTEST, episodes.touchdown_x / WIDTH])
        means = shares.reshape(2, o.population, -1).mean(axis=2)
        row, column = np.floor(means * o.cells).clip(0, o.cells - 1)
        return np.nan_to_num(row * o.cells + column, nan=-1).astype(np.intp)
