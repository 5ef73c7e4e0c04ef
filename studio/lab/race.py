"""Two pilots on the same seeds. Pairing cancels the luck of the terrain and the first push."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import accumulate

from studio.lab.evaluation import Estimate, evaluate_in_parts
from studio.pilot import Pilot
from studio.sim.engine import NEVER, Engine, Halt
from studio.task import Array, Episodes, Task


def moved_to(pilot: Pilot, world: Task) -> Pilot:
    """The pilot with its own kind of lander, in another task's world."""
    return replace(pilot, task=world.changed(actions=pilot.task.actions))


@dataclass(frozen=True, eq=False)
class Race:
    pilots: tuple[Pilot, Pilot]
    episodes: tuple[Episodes, Episodes]

    @property
    def leads(self) -> Array:
        """The first pilot's return less the second's, on each seed."""
        return self.episodes[0].returns - self.episodes[1].returns

    @property
    def lead(self) -> Estimate:
        return Estimate.of(self.leads)

    @property
    def winner(self) -> Pilot | None:
        """None while the lead's 95% interval includes zero."""
        lead = self.lead
        if lead.count < 2 or abs(lead.mean) <= lead.ci95:
            return None
        return self.pilots[lead.mean < 0]


def so_far(engine: Engine, pilot: Pilot, episodes: int, halt: Halt = NEVER) -> Iterator[Episodes]:
    """The test seeds flown so far, after each part."""
    parts = evaluate_in_parts(engine, pilot.policy, pilot.task, episodes, halt=halt)
    return accumulate(parts, lambda earlier, part: Episodes.joined([earlier, part]))


def race(
    engine: Engine, first: Pilot, second: Pilot, episodes: int, halt: Halt = NEVER
) -> Iterator[Race]:
    """Both fly in the first one's world. Yields the race so far."""
    pilots = first, moved_to(second, first.task)
    ours, theirs = (so_far(engine, pilot, episodes, halt) for pilot in pilots)
    for pair in zip(ours, theirs, strict=True):
        yield Race(pilots, pair)
