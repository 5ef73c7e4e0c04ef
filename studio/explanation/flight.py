"""All that can be said of one flight: its telemetry, its points term by term, and its ending."""

from dataclasses import dataclass
from typing import Self

from studio.ending import Ending, ending_of
from studio.explanation.values import Values, values_along
from studio.objective import flight_terms
from studio.pilot import Pilot
from studio.task import Array, Flight
from studio.telemetry import Telemetry


@dataclass(frozen=True, eq=False)
class Explanation:
    name: str
    flight: Flight
    telemetry: Telemetry
    ending: Ending
    points: dict[str, Array]
    """Each of Gymnasium's terms, frame by frame."""
    values: Values | None

    @classmethod
    def of(cls, flight: Flight, pilot: Pilot | None = None) -> Self:
        """Of a flight that has ended. One that was flown by hand has no pilot."""
        name, values = (pilot.name, values_along(pilot, flight)) if pilot else ("", None)
        return cls(
            name, flight, Telemetry.of(flight), ending_of(flight), flight_terms(flight), values
        )

    @property
    def terms(self) -> dict[str, float]:
        """They sum to the flight's score."""
        return {name: float(points.sum()) + 0.0 for name, points in self.points.items()}

    def rows(self) -> list[tuple[object, ...]]:
        """A header, and a row for each frame."""
        flight, telemetry = self.flight, self.telemetry
        columns = {
            "seconds": telemetry.seconds,
            "height_m": telemetry.height,
            "offset_m": telemetry.offset,
            "climb_m_s": telemetry.climb,
            "drift_m_s": telemetry.drift,
            "tilt_degrees": telemetry.tilt,
            "touching": telemetry.touching.astype(int),
            "main_throttle": flight.power[:, 0],
            "side_throttle": flight.power[:, 1],
            "reward": flight.rewards,
            **{f"{name}_points": points for name, points in self.points.items()},
        }
        if self.values:
            columns |= {"value": self.values.predicted, "return_to_go": self.values.followed}
        return [tuple(columns), *zip(*(c.tolist() for c in columns.values()), strict=True)]
