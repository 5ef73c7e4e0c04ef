"""How much a generation's genomes differ: in fitness, and in what they do."""

import numpy as np

from studio.policy.base import engines
from studio.trainers.base import Generation

PERCENTILES = {"p10": 10, "p25": 25, "median": 50, "p75": 75, "p90": 90}
_SAMPLE = 24  # genomes
# Some states in the air, of the sizes that flights have.
_PROBES = np.random.default_rng(0).uniform(
    (-0.5, 0, -0.5, -0.8, -0.3, -0.3, 0, 0), (0.5, 1.4, 0.5, 0.2, 0.3, 0.3, 0, 0), (16, 8)
)


def diversity(generation: Generation) -> float:
    """The chance that two genomes fire different engines in one state, however they are encoded."""
    size = len(generation.fitness)
    if (count := min(size, _SAMPLE)) < 2:
        return 0.0
    members = np.repeat(np.arange(count) * size // count, len(_PROBES))
    observations = np.tile(_PROBES.astype(np.float32), (count, 1))
    fired = engines(generation.population.act(observations, members)).reshape(count, -1)
    return float((fired[:, None] != fired).sum() / (count * (count - 1) * len(_PROBES)))


def variety(generation: Generation) -> dict[str, float]:
    """Its columns of the history."""
    ranked = np.sort(generation.fitness)
    places = np.multiply([*PERCENTILES.values()], (len(ranked) - 1) / 100)
    fitness = np.interp(places, np.arange(len(ranked)), ranked).tolist()
    return {**dict(zip(PERCENTILES, fitness, strict=True)), "diversity": diversity(generation)}
