"""Trains and tests one cell, wherever its worker is."""

from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass
from math import inf
from time import monotonic

from studio.experiments.results import Result, measure
from studio.lab import session
from studio.lab.config import Config
from studio.lab.events import Iterated
from studio.lab.run import Run, is_run
from studio.lab.setup import create_run
from studio.sim.engine import Halt
from studio.sim.gym_engine import GymEngine

REPORT_SECONDS = 0.5


@dataclass(frozen=True)
class Advanced:
    done: float
    """The share of its budget that is spent."""
    seconds_left: float


def train_cell(
    run: Run, config: Config, threads: int, gymnasium: Callable[[], GymEngine], halt: Halt
) -> Generator[Advanced | Result]:
    """Start it or go on with it, and end with its result."""
    gymnasium()  # which loads while the run trains
    if not is_run(run.folder):
        create_run(config, run.folder)
    stop = config.stop.model_dump()
    if config.stop.max_seconds:  # For a fair comparison, that is the time in all.
        progress = run.progress()
        left = config.stop.max_seconds - progress.seconds
        stop |= {"max_seconds": left} if left > 0 else {"iterations": progress.iteration}
    reported = -inf
    with closing(session.train(run, stop, threads, halt)) as events:
        for event in events:
            if isinstance(event, Iterated) and monotonic() - reported > REPORT_SECONDS:
                reported = monotonic()
                yield Advanced(event.done, event.seconds_left)
    halt.check()
    assert isinstance(event, session.Stopped) and event.champion
    yield measure(run, session.score_champion(run, event.champion, gymnasium(), halt).estimate.mean)
