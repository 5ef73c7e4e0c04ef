"""An evolution strategy: one network climbs the slope that mirrored pairs of its mutants reveal."""

import numpy as np

from studio.kernels.backprop import adam_step
from studio.kernels.dense import new_weights
from studio.options import LayerSizes, option
from studio.seeds import Purpose, generator, training_seeds
from studio.sim.engine import Engine
from studio.task import Array
from studio.trainers.base import State, Step
from studio.trainers.evolution import Evolution, EvolutionOptions
from studio.trainers.parts import glorot, halved, hidden_option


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
    mutation_size: float = option(
        0.1,
        "Mutation size",
        "The standard deviation of the noise. Large smooths the landscape, small refines.",
        main=True,
        ge=1e-4,
        le=10,
    )
    learning_rate: float = option(
        0.05, "Learning rate", "Adam's step size, in units of a weight.", main=True, gt=0, le=10
    )
    rate_half_life: float = option(
        500.0, "Rate half-life", "Generations in which the learning rate halves.", ge=1, le=10**6
    )
    rate_floor: float = option(
        0.005, "Rate floor", "The learning rate falls no lower than this.", ge=0, le=10
    )
    weight_decay: float = option(
        0.005,
        "Weight decay",
        "Pulls weights toward zero, so that noise keeps its bite.",
        ge=0,
        le=1,
    )


class ES(Evolution[ESOptions]):
    Options = ESOptions

    @property
    def memory(self) -> int:
        return self.memory_for(2 * self.options.pairs, self.options.episodes_per_genome)

    def start(self, engine: Engine) -> State:
        rng = generator(self.seed, Purpose.START)
        (centre,) = self.ancestor.alone.genes if self.ancestor else glorot(self.shape, 1, rng)
        return {"centre": centre, "moments": new_weights(self.shape.plan, 2)[:, None]}

    def step(self, state: State, iteration: int, engine: Engine) -> Step:
        o, centre = self.options, state["centre"]
        rng = generator(self.seed, Purpose.VARIATION, iteration)
        noise = rng.standard_normal((o.pairs, len(centre)), np.float32)
        genes = np.empty((2 * o.pairs, len(centre)), np.float32)
        np.multiply(noise, o.mutation_size, out=genes[0::2])
        np.negative(genes[0::2], out=genes[1::2])
        genes += centre
        seeds = training_seeds(self.seed, iteration, o.pairs * o.episodes_per_genome)
        generation, episodes = self.fly(engine, genes, seeds.reshape(o.pairs, -1).repeat(2, axis=0))

        leads = signed_ranks(generation.fitness[0::2] - generation.fitness[1::2])
        # einsum adds in a fixed order, where a BLAS product's would follow its thread count.
        slope = np.einsum("p,pg->g", leads, noise) / o.pairs
        first_rate = min(o.learning_rate, o.rate_floor) if self.ancestor else o.learning_rate
        rate = halved(first_rate, o.rate_half_life, o.rate_floor, iteration)
        # Adam works on whole tiles, so it steps the network in its packed form.
        weights = self.shape.pack(centre[None] * (1 - rate * o.weight_decay))
        momentum, scale = moments = state["moments"].copy()
        adam_step(weights, self.shape.pack(-slope[None]), momentum, scale, rate, iteration + 1)
        network = self.shape.unpack(weights)
        state = {"centre": network.alone.genes[0], "moments": moments}
        return Step(state, episodes, (network,), {"learning_rate": rate}, generation)


def signed_ranks(leads: Array) -> Array:
    """Each lead's sign times the rank of its size, from -1 to 1, so that no fluke dominates."""
    ranks = np.abs(leads).argsort(kind="stable").argsort(kind="stable") + 1
    return (np.sign(leads) * ranks / len(leads)).astype(np.float32)
