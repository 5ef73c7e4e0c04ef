"""`studio.score_population` beside the studio's own training."""

from statistics import median
from time import perf_counter

import numpy as np

import studio
from benchmarks.measure import row, scratch
from benchmarks.peers import ROUNDS
from studio.lab import session
from studio.lab.config import make_config
from studio.lab.events import Iterated
from studio.lab.setup import create_run, make_trainer
from studio.sim.fast.engine import FastEngine


def _rates(size: int) -> tuple[float, float]:
    config = make_config({"population": size, "iterations": 40})
    with scratch() as folder:
        events = [e for e in session.train(create_run(config, folder)) if isinstance(e, Iterated)]
    trainer, steps, seconds = make_trainer(config), 0, 0.0
    with FastEngine() as engine:
        for iteration, event in enumerate(events):
            population, seeds = event.generation.population, trainer.seeds(iteration, 3)
            began = perf_counter()
            studio.score_population(population.genes, seeds)
            seconds += perf_counter() - began
            members = np.arange(size).repeat(len(seeds))
            steps += engine.score(
                config.task, population, np.tile(seeds, size), members
            ).lengths.sum()
    return events[-1].progress.steps / events[-1].progress.seconds, steps / seconds


def population() -> None:
    """Steps a second of 40 generations of `ga`, and of scoring the same genes from Python."""
    row("Population", "Training", "score_population", "Share")
    for size in 32, 256, 2560:
        own, outside = map(median, zip(*(_rates(size) for _ in range(ROUNDS)), strict=True))
        row(size, f"{own:,.0f}", f"{outside:,.0f}", f"{outside / own:.0%}")
