"""Why each of an evaluation's failures failed. Its totals cannot tell, so they are flown again."""

from collections.abc import Iterator, Mapping

from studio.ending import Cause, ending_of
from studio.halt import Halt
from studio.pilot import Pilot
from studio.sim.engine import Engine
from studio.sim.recording import record
from studio.task import Episodes, Outcome

MOST_EXAMINED = 1000
_AT_ONCE = 50

type Causes = Mapping[int, Cause]
"""By seed."""


def examine(engine: Engine, pilot: Pilot, episodes: Episodes, halt: Halt) -> Iterator[Causes]:
    """Yields the causes found so far. A pilot that acts at random may fail otherwise this time."""
    failed, causes = episodes[episodes.outcomes != Outcome.LANDED][:MOST_EXAMINED], {}
    for start in range(0, len(failed), _AT_ONCE):
        part = failed[start : start + _AT_ONCE]
        flights = record(engine, pilot.task, pilot.policy, part.seeds, halt=halt)
        for flight, outcome in zip(flights, part.outcomes, strict=True):
            if flight.outcome == outcome:
                causes[flight.seed] = ending_of(flight).cause
        yield dict(causes)
