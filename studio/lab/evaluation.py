"""Scores, and how sure they are."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from math import sqrt
from typing import Self

import numpy as np

from studio.errors import InputError
from studio.halt import NEVER, Halt
from studio.policy import Policy
from studio.seeds import FIRST_VALIDATION, TEST_EPISODES, Purpose, Seeds, generator
from studio.sim.engine import Engine
from studio.task import MAX_STEPS, Array, Episodes, Task

MAX_EPISODES = 1_000_000
MAX_SEED = 2**62

# Student's t at 97.5% for 1 to 4 degrees of freedom, where the series below is too rough.
_SMALL_T = (12.706, 4.303, 3.182, 2.776)


def _student_t(freedom: int) -> float:
    if freedom <= len(_SMALL_T):
        return _SMALL_T[freedom - 1]
    return 1.959964 + 2.372272 / freedom + 2.822499 / freedom**2 + 2.555850 / freedom**3


@dataclass(frozen=True)
class Estimate:
    """A mean, with the half-width of its 95% interval. One value gives no spread, so both are 0."""

    mean: float
    std: float
    ci95: float
    count: int

    @classmethod
    def of(cls, values: Array) -> Self:
        count = len(values)
        if count == 1:
            return cls(float(values[0]), 0.0, 0.0, 1)
        std = float(values.std(ddof=1))
        return cls(float(values.mean()), std, _student_t(count - 1) * std / sqrt(count), count)

    def __str__(self) -> str:
        return f"{self.mean:.1f} ± {self.ci95:.1f}" if self.count > 1 else f"{self.mean:.1f}"


def checked_seeds(episodes: int, first_seed: int) -> Seeds:
    if not 1 <= episodes <= MAX_EPISODES:
        raise InputError(
            f"Option episodes cannot be {episodes} (allowed: 1 to {MAX_EPISODES:,}).",
            key="episodes",
        )
    if not 0 <= first_seed <= FIRST_VALIDATION - episodes:
        raise InputError(
            f"Option first-seed cannot be {first_seed} (allowed: 0 to "
            f"{FIRST_VALIDATION - episodes}). Seeds from 2^32 on are for validation and training.",
            key="first_seed",
        )
    return first_seed + np.arange(episodes)


def _sampled(engine: Engine, task: Task, policy: Policy, seeds: Seeds, *, halt: Halt) -> Episodes:
    """An episode's random actions follow from its seed, whichever others fly beside it."""
    if not policy.stochastic:
        raise InputError(
            "Option sample needs a pilot that drew its actions at random, as ppo and sac train "
            "them. This one always acts greedily.",
            key="sample",
        )
    streams = (generator(seed, Purpose.ACTIONS) for seed in seeds.tolist())
    uniforms = np.stack([each.random((MAX_STEPS, 2), np.float32) for each in streams], axis=1)
    fleet = engine.launch(task, seeds, halt=halt)
    actions = np.zeros((len(seeds), 2) if task.continuous else len(seeds), np.float32)
    for drawn in uniforms:
        if len(rows := fleet.flying):
            actions[rows] = policy.sample(fleet.observations[rows], drawn[rows])
            fleet.step(actions)
    return fleet.episodes


def evaluate_in_parts(
    engine: Engine,
    policy: Policy,
    task: Task,
    episodes: int = TEST_EPISODES,
    first_seed: int = 0,
    *,
    sample: bool = False,
    halt: Halt = NEVER,
) -> Iterator[Episodes]:
    """Fly consecutive seeds, a part at a time so that progress can be shown."""
    seeds = checked_seeds(episodes, first_seed)
    size = min(engine.batch, max(episodes // 4, engine.batch // 5))
    for start in range(0, episodes, size):
        fly = partial(_sampled, engine) if sample else engine.score
        yield fly(task, policy, seeds[start : start + size], halt=halt)


def evaluate(
    engine: Engine,
    policy: Policy,
    task: Task,
    episodes: int = TEST_EPISODES,
    first_seed: int = 0,
    *,
    sample: bool = False,
    halt: Halt = NEVER,
) -> Episodes:
    """With its defaults and a `GymEngine`, this is the test."""
    if not sample:  # In one part, since each part waits for its longest episode.
        return engine.score(task, policy, checked_seeds(episodes, first_seed), halt=halt)
    parts = evaluate_in_parts(engine, policy, task, episodes, first_seed, sample=True, halt=halt)
    return Episodes.joined(list(parts))
