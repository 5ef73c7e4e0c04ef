"""A recorded flight in physical units, as the instruments, plots and explanations read it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from studio.task import HEIGHT, STEPS_PER_SECOND, TERRAIN_POINTS, WIDTH, Array, Flight

TERRAIN_X = np.linspace(0, WIDTH, TERRAIN_POINTS)
STANDING_HEIGHT = 0.62  # metres from the ground to a resting hull's origin


def ground_height(flight: Flight, x: Array | float) -> Array:
    return np.asarray(np.interp(x, TERRAIN_X, flight.terrain))


@dataclass(frozen=True, eq=False)
class Telemetry:
    """Each array has an entry for each frame."""

    seconds: Array
    height: Array
    """Metres from the feet to the ground below."""
    offset: Array
    """Metres right of the pad's middle."""
    climb: Array
    """Metres a second, upward."""
    drift: Array
    """Metres a second, to the right."""
    tilt: Array
    """Degrees clockwise, from -180 to 180."""
    touching: Array
    """Whether a leg is on the ground."""

    @classmethod
    def of(cls, flight: Flight, frames: slice = slice(None)) -> Self:
        x, y, angle = flight.poses[frames, 0].T.astype(float)
        state = flight.observations[frames].astype(float)
        return cls(
            seconds=np.arange(*frames.indices(flight.steps + 1)) / STEPS_PER_SECOND,
            height=np.maximum(y - ground_height(flight, x) - STANDING_HEIGHT, 0),
            offset=x - WIDTH / 2,
            climb=state[:, 3] * STEPS_PER_SECOND / (HEIGHT / 2),
            drift=state[:, 2] * STEPS_PER_SECOND / (WIDTH / 2),
            tilt=(180 - np.degrees(angle)) % 360 - 180,
            touching=state[:, 6:].any(axis=1),
        )
