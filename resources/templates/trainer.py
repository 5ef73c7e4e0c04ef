import numpy as np

from studio import Curve, Evolution, EvolutionOptions, Step, option


class Options(EvolutionOptions):
    population: int = option(200, "Population", "Tries in each generation.", main=True, ge=2)
    elites: int = option(20, "Elites", "The fittest, who shape the next one.", main=True, ge=1)
    noise: float = option(0.08, "Noise", "The least spread of each weight.", main=True, ge=0)


class CrossEntropy(Evolution):
    """The cross-entropy method: sample networks, and move toward the fittest."""

    Options = Options
    curves = (Curve("spread", "Spread"),)

    def start(self, simulator):
        """The state is a dict of arrays, and all that is kept from one step to the next."""
        size = self.shape.genes
        mean = self.ancestor.network.genes if self.ancestor else np.zeros(size)
        return {"mean": mean, "spread": np.full(size, 0.5)}

    def step(self, state, iteration, simulator):
        options, rng = self.options, self.rng(iteration)
        genes = rng.normal(state["mean"], state["spread"], (options.population, self.shape.genes))
        seeds = np.tile(self.seeds(iteration, 4), (options.population, 1))
        generation, episodes = self.fly(simulator, genes, seeds)

        elites = genes[np.argsort(-generation.fitness)[: options.elites]]
        mean, spread = elites.mean(axis=0), np.hypot(elites.std(axis=0), options.noise)
        candidates = (self.policy(mean),)  # The studio validates these, and keeps the best.
        metrics = {"spread": spread.mean()}
        return Step({"mean": mean, "spread": spread}, episodes, candidates, metrics, generation)
