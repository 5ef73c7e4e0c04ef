"""What one panel of the viewport shows. Time is counted in steps, and may fall between two."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from studio.task import STEPS_PER_SECOND, Array, Flight, Outcome

END_PAUSE = round(1.6 * STEPS_PER_SECOND)
"""How long the picture lingers after the last flight ends."""

type Typesetter = Callable[[str, int, str, int], Array]
"""Sets a caption, given its size, colour and room in pixels, as (rows, columns, BGRA) bytes."""


@dataclass(frozen=True, eq=False)
class Panel:
    """A flight, drawn in full, and any ghosts that fly the same seed beside it."""

    flight: Flight
    caption: str = ""
    ghosts: tuple[Flight, ...] = ()
    rival: str = ""
    """The name of a single ghost, whose score shows too."""
    fitness: tuple[float, ...] = ()
    """For a population: the flight's fitness, then each ghost's. It shows no score."""
    note: str = ""
    """A quiet line under the caption."""
    prompt: str = ""
    """A line for the middle of the picture."""
    typeset: Typesetter | None = None
    """For a caption in a script that the bundled font lacks."""

    @property
    def flights(self) -> tuple[Flight, ...]:
        return self.flight, *self.ghosts

    @property
    def steps(self) -> int:
        """Until it is over: a population's last lander, or else the flight itself."""
        return max(f.steps for f in self.flights) if self.fitness else self.flight.steps


def duration(panels: Sequence[Panel]) -> int:
    return max(flight.steps for panel in panels for flight in panel.flights) + END_PAUSE


def step_at(flight: Flight, time: float) -> int:
    return min(int(time), flight.steps)


def between(track: Array, time: float) -> Array:
    """A track's value at any time, along its first axis. It holds its last value for ever."""
    step = int(time)
    if step >= len(track) - 1:
        return track[-1]
    return track[step] + (track[step + 1] - track[step]) * (time - step)


def outcome_at(flight: Flight, time: float) -> Outcome:
    return flight.outcome if time >= flight.steps else Outcome.FLYING


def score_at(flight: Flight, time: float) -> float:
    return float(flight.rewards[: int(time) + 1].sum())


def signed(value: float, places: int = 1) -> str:
    """With a true minus sign, and never a negative zero."""
    return f"{value:z.{places}f}".replace("-", "−")
