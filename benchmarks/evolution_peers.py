"""cmaes, neat-python and pyribs as people run them: on Gymnasium, with a process for each core.

Each is a whole program, `python -m benchmarks.evolution_peers NAME SEED`, that prints JSON.
"""

import json
import random
import sys
import tempfile
from collections.abc import Callable
from functools import cache
from multiprocessing import Pool
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np

FIRST_VALIDATION, FIRST_TRAINING = 2**32, 2**33
SOLVED = 200
HIDDEN = 8

NEAT_CONFIG = """
[NEAT]
fitness_criterion = max
fitness_threshold = 1000
pop_size = 150
reset_on_extinction = False
no_fitness_termination = True
[DefaultGenome]
num_inputs = 8
num_outputs = 2
num_hidden = 0
feed_forward = True
initial_connection = full_direct
compatibility_disjoint_coefficient = 1.0
compatibility_weight_coefficient = 0.5
node_add_prob = 0.1
node_delete_prob = 0.03
conn_add_prob = 0.5
conn_delete_prob = 0.05
enabled_default = True
enabled_mutate_rate = 0.0
activation_default = tanh
activation_options = tanh
activation_mutate_rate = 0.0
aggregation_default = sum
aggregation_options = sum
aggregation_mutate_rate = 0.0
{numbers}
[DefaultSpeciesSet]
compatibility_threshold = 3.0
[DefaultStagnation]
max_stagnation = 20
species_elitism = 2
[DefaultReproduction]
elitism = 1
survival_threshold = 0.15
"""


@cache
def _lander(continuous: bool) -> Any:
    return gymnasium.make("LunarLander-v3", continuous=continuous)


def _fly(act: Callable[[Any], Any], seed: int, continuous: bool = True) -> tuple[float, list[Any]]:
    env, total, seen, over = _lander(continuous), 0.0, [], False
    observation, _ = env.reset(seed=seed)
    while not over:
        observation, reward, terminated, truncated, _ = env.step(act(observation))
        total, over = total + reward, terminated or truncated
        seen.append(observation)
    return float(total), seen


def _network_return(genes: Any, seed: int) -> float:
    first, second = genes[: 9 * HIDDEN].reshape(9, -1), genes[9 * HIDDEN :].reshape(-1, 2)
    return _fly(lambda o: np.tanh(o @ first[:-1] + first[-1]) @ second[:-1] + second[-1], seed)[0]


def _graph_return(network: Any, seed: int) -> float:
    return _fly(lambda o: np.array(network.activate(o.tolist())), seed)[0]


def _means(pool: Any, fly: Any, pilots: list[Any], seeds: Any) -> Any:
    returns = pool.starmap(fly, [(pilot, int(seed)) for pilot in pilots for seed in seeds], 2)
    return np.reshape(returns, (len(pilots), -1)).mean(axis=1)


def _solves(pool: Any, fly: Any, pilot: Any) -> bool:
    """A mean of 200 over 100 episodes, tried only after 8 have reached it."""
    rounds = (FIRST_VALIDATION + np.arange(count) for count in (8, 100))
    return all(_means(pool, fly, [pilot], seeds)[0] >= SOLVED for seeds in rounds)


def cma_es(pool: Any, seed: int, population: int = 32, episodes: int = 2) -> dict[str, float]:
    from cmaes import CMA

    rng = np.random.default_rng(seed)
    optimiser = CMA(np.zeros(11 * HIDDEN + 2), 0.5, seed=seed, population_size=population)
    while True:
        samples = [optimiser.ask() for _ in range(population)]
        seeds = rng.integers(FIRST_TRAINING, 2**62, episodes)
        fitness = _means(pool, _network_return, samples, seeds)
        optimiser.tell(list(zip(samples, -fitness, strict=True)))
        if fitness.max() >= SOLVED and _solves(pool, _network_return, optimiser.mean):
            return {"generations": optimiser.generation}


def neat_python(pool: Any, seed: int, episodes: int = 3) -> dict[str, float]:
    import neat

    genes = {"weight": (0, 0.5, 0.4), "bias": (0, 0.5, 0.4), "response": (1, 0, 0)}
    numbers = "".join(
        f"{gene}_init_mean = {mean}\n{gene}_init_stdev = {spread}\n{gene}_mutate_power = {size}\n"
        f"{gene}_mutate_rate = 0.8\n{gene}_replace_rate = 0\n"
        f"{gene}_min_value = -30\n{gene}_max_value = 30\n"
        for gene, (mean, spread, size) in genes.items()
    )
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "neat.ini")).write_text(NEAT_CONFIG.format(numbers=numbers))
        kinds = neat.DefaultReproduction, neat.DefaultSpeciesSet, neat.DefaultStagnation
        config = neat.Config(neat.DefaultGenome, *kinds, str(path))
    random.seed(seed)
    rng, population, solved = np.random.default_rng(seed), neat.Population(config), False

    def score(genomes: list[tuple[int, Any]], config: Any) -> None:
        nonlocal solved
        networks = [neat.nn.FeedForwardNetwork.create(genome, config) for _, genome in genomes]
        seeds = rng.integers(FIRST_TRAINING, 2**62, episodes)
        fitness = _means(pool, _graph_return, networks, seeds)
        for (_, genome), value in zip(genomes, fitness.tolist(), strict=True):
            genome.fitness = value
        best = networks[fitness.argmax()]
        solved = fitness.max() >= SOLVED and _solves(pool, _graph_return, best)

    while not solved:
        population.run(score, 1)
    return {"generations": population.generation}


def touchdown(weights: Any, seed: int, bias: Any = 0.0) -> tuple[float, float, float]:
    """The tutorial's objective and measures: x and vertical speed once a leg touches.

    If none does, they are the last x and the fastest descent.
    """
    total, seen = _fly(lambda o: (weights.reshape(4, 8) @ o + bias).argmax(), seed, False)
    flight = np.array(seen)
    contacts = flight[flight[:, 6:].any(axis=1)]
    return total, *(contacts[0, [0, 3]] if len(contacts) else (flight[-1, 0], flight[:, 3].min()))


def tutorial_archive(seed: int) -> Any:
    from ribs.archives import GridArchive

    ranges = [(-1, 1), (-3, 0)]
    return GridArchive(
        solution_dim=32, dims=[50, 50], ranges=ranges, qd_score_offset=-600, seed=seed
    )


def pyribs(pool: Any, seed: int, episode: int, iterations: int = 300) -> dict[str, float]:
    """CMA-ME as in its lunar lander tutorial, on the one episode given."""
    from ribs.emitters import EvolutionStrategyEmitter
    from ribs.schedulers import Scheduler

    archive = tutorial_archive(seed)
    settings = {"x0": np.zeros(32), "sigma0": 1.0, "ranker": "2imp", "batch_size": 30}
    emitters = [EvolutionStrategyEmitter(archive, **settings, seed=5 * seed + i) for i in range(5)]
    scheduler = Scheduler(archive, emitters)
    for _ in range(iterations):
        results = np.array(pool.starmap(touchdown, [(x, episode) for x in scheduler.ask()], 2))
        scheduler.tell(results[:, 0], results[:, 1:])
    return {"coverage": float(archive.stats.coverage), "qd_score": float(archive.stats.qd_score)}


if __name__ == "__main__":
    peer = {"cmaes": cma_es, "neat-python": neat_python, "pyribs": pyribs}[sys.argv[1]]
    with Pool() as workers:
        print(json.dumps(peer(workers, *map(int, sys.argv[2:]))))
