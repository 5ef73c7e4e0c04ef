"""Trains and tests one cell, wherever its worker is."""

from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass
from math import inf
from time import monotonic

from studio import consent
from studio.experiments.results import Result, measure
from studio.halt import Halt
from studio.lab import session
from studio.lab.config import FILE_KEYS, Config
from studio.lab.events import Iterated
from studio.lab.run import Run, is_run
from studio.lab.setup import create_run
from studio.sim.gym_engine import GymEngine
from studio.usercode.source import Source, read_code

REPORT_SECONDS = 0.5


@dataclass(frozen=True)
class Advanced:
    done: float
    """The share of its budget that is spent."""
    seconds_left: float


def prepare(run: Run, config: Config) -> None:
    """Make it if it is new. Its copy of code may run if that is still the code that was allowed."""
    if not is_run(run.folder):
        create_run(config, run.folder)
    for key, path in config.files.items():
        copy = run.folder / FILE_KEYS[key]
        if consent.is_code(path) and Source.read(path).content == read_code(copy):
            consent.allow(copy)


def train_cell(
    run: Run, config: Config, threads: int, gymnasium: Callable[[], GymEngine], halt: Halt
) -> Generator[Advanced | Result]:
    """Start it or go on with it, and end with its result."""
    gymnasium()  # which loads while the run trains
    prepare(run, config)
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
