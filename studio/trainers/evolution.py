"""What the evolutionary trainers share: the network, its first weights, and its fitness."""

from functools import cached_property
from typing import ClassVar, Literal

import numpy as np

from studio.network import Shape
from studio.options import LayerSizes, option
from studio.policy import INPUTS, NetworkPolicy, Population
from studio.sim.simulator import Simulator
from studio.task import Array, Episodes
from studio.trainers.base import Generation, Trainer, TrainerOptions
from studio.trainers.networks import FRESH_START, hidden_option


class EvolutionOptions(TrainerOptions):
    hidden: LayerSizes = hidden_option((16,))
    activation: Literal["relu", "tanh"] = option(
        "tanh",
        "Activation",
        "The function that each hidden unit applies to its sum.",
        only_if=FRESH_START,
    )
    output: Literal["linear", "tanh"] = option(
        "linear",
        "Output",
        "What the output units apply. Throttles are clipped to ±1 in either case.",
        only_if=FRESH_START,
    )

    def shape(self, outputs: int) -> Shape:
        activations = (*[self.activation] * len(self.hidden), self.output)
        return Shape((INPUTS, *self.hidden, outputs), activations)


class Evolution[E: EvolutionOptions](Trainer[E]):
    Options: ClassVar[type[TrainerOptions]] = EvolutionOptions
    unit = "generation"
    takes_ancestor = True

    @cached_property
    def shape(self) -> Shape:
        outputs = len(self.task.action_names)
        return self.ancestor.shape if self.ancestor else self.options.shape(outputs)

    def policy(self, genes: Array) -> NetworkPolicy:
        return NetworkPolicy.from_genes(self.shape, genes)

    @property
    def summary(self) -> str:
        return str(self.shape)

    def memory_for(self, genomes: int, episodes_each: int) -> int:
        packed = int(self.shape.plan["end"][-1])
        copies = genomes + 2  # for the champion and its challengers, in memory and in checkpoints
        return 4 * copies * (6 * self.shape.genes + 2 * packed) + 300 * genomes * episodes_each

    def fly(self, simulator: Simulator, genes: Array, seeds: Array) -> tuple[Generation, Episodes]:
        """Genome i flies the seeds in row i. Its fitness is the mean of their objectives."""
        population = Population(self.shape, genes)
        members = np.repeat(np.arange(len(genes)), seeds.shape[1])
        episodes = simulator.score(population, seeds.ravel(), members)
        return Generation(
            population, episodes.objective.reshape(seeds.shape).mean(axis=1)
        ), episodes
