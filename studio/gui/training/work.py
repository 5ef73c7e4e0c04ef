"""What the training thread does: consume the session, at a pace, and report in batches."""

from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from math import inf
from time import monotonic

from studio.errors import StudioError
from studio.gui.figures.record import Record
from studio.halt import Halt
from studio.lab import session
from studio.lab.config import Config
from studio.lab.events import Iterated, Started, Stopped
from studio.lab.run import Run
from studio.lab.setup import create_run
from studio.pilot import Pilot

PACES = (1, 2, 5, 10, 20, 50, inf)  # iterations a second
BATCH_SECONDS = 0.2


@dataclass
class Pace:
    """Shared with the training thread, which only reads it."""

    rate: float = inf

    def wait(self, since: float, halt: Halt) -> None:
        while (left := since + 1 / self.rate - monotonic()) > 0 and not halt.wait(min(left, 0.05)):
            pass


@dataclass(frozen=True, eq=False)
class Loaded:
    """A run as its last checkpoint has it."""

    record: Record
    champion: Pilot | None


type Report = Run | Loaded | Sequence[Iterated]


def train(
    run: Run | None, config: Config, pace: Pace, halt: Halt
) -> Generator[Report, None, Stopped]:
    """Go on with `run` to the budget in `config`, or without one make a new run and report it."""
    if run is None:
        yield (run := Run(create_run(config).folder.resolve()))
    batch: list[Iterated] = []
    reported = began = -inf
    try:
        with closing(session.train(run, config.stop.model_dump(), halt=halt)) as events:
            for event in events:
                if isinstance(event, Started):
                    yield Loaded(Record.read(run), event.champion)
                elif isinstance(event, Iterated):
                    batch.append(event)
                    if monotonic() + 1 / pace.rate - reported > BATCH_SECONDS:
                        yield batch
                        batch, reported = [], monotonic()
                    pace.wait(began, halt)
                began = monotonic()
    except StudioError:
        yield batch
        raise
    yield batch
    assert isinstance(event, Stopped)
    return event
