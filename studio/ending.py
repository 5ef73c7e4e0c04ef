"""How a flight ended and why, read from its record."""

from dataclasses import dataclass
from enum import Enum

import numpy as np

from studio.task import HEIGHT, PAD_RIGHT, STEPS_PER_SECOND, WIDTH, Flight, Outcome
from studio.telemetry import Telemetry

SAFE_SPEED, FATAL_SPEED = 2.0, 4.0  # m/s. Between them, the legs may fold until the hull touches.
STEEP, TOPPLED, TUMBLING = 25.0, 45.0, 90.0  # degrees of tilt
BOUNCE = STEPS_PER_SECOND // 3  # steps in the air that still belong to one touchdown
IMPACT = STEPS_PER_SECOND // 2  # steps after a touchdown in which a crash is that touchdown's
LAST = slice(-2 * STEPS_PER_SECOND, None)  # the frames that tell what a time-out was doing
_SPEEDS = f"Under {SAFE_SPEED:g} m/s is safe, and over {FATAL_SPEED:g} seldom is."


class Cause(Enum):
    """Each with its outcome, a label that follows the outcome's, and what the pilot should know."""

    ON_PAD = Outcome.LANDED, "on the pad", ""
    OFF_PAD = Outcome.LANDED, "off the pad", "Ending further from the pad costs points."
    TOO_FAST = Outcome.CRASHED, "too fast", _SPEEDS
    SIDEWAYS = Outcome.CRASHED, "moving sideways", _SPEEDS
    TILTED = Outcome.CRASHED, "too tilted", "The legs protect the hull only when it is near level."
    TIPPED = Outcome.CRASHED, "tipped over", "Any touch of the hull is a crash."
    SCRAPED = Outcome.CRASHED, "hull scraped", "Any touch of the hull is a crash."
    TUMBLED = Outcome.OUT_OF_BOUNDS, "tumbling", "The side engines must hold it upright."
    DRIFTED = Outcome.OUT_OF_BOUNDS, "drifted away", "It steers by tilting toward the pad."
    CLIMBED = Outcome.TIMED_OUT, "flew too high", "It must ease the main engine to come down."
    HOVERED = Outcome.TIMED_OUT, "hovering", "Hovering avoids a crash, but earns no landing."
    FIRING = Outcome.TIMED_OUT, "engines left on", "A landing counts once the engines are off."
    UNSETTLED = Outcome.TIMED_OUT, "never at rest", "A landing counts once the lander is still."

    def __init__(self, outcome: Outcome, label: str, lesson: str) -> None:
        self.outcome, self.label, self.lesson = outcome, label, lesson

    @property
    def key(self) -> str:
        return self.name.lower()

    @property
    def title(self) -> str:
        joint = " " if self.outcome == Outcome.LANDED else ": "
        return f"{self.outcome.label.capitalize()}{joint}{self.label}"


@dataclass(frozen=True)
class Ending:
    cause: Cause
    sentence: str
    """What happened, with numbers."""
    step: int
    """The frame that decided it: the last before the touchdown, or else the final one."""

    def __str__(self) -> str:
        return f"{self.cause.title}. {self.sentence} {self.cause.lesson}".strip()


def ending_of(flight: Flight) -> Ending:
    """Of a flight that has ended."""
    telemetry = Telemetry.of(flight)
    match flight.outcome:
        case Outcome.OUT_OF_BOUNDS:
            return _left(flight, telemetry)
        case Outcome.TIMED_OUT:
            return _timed_out(flight, telemetry)
        case _:
            return _came_down(flight, telemetry)


def _place(offset: float) -> str:
    beyond = abs(offset) - (PAD_RIGHT - WIDTH / 2)
    if beyond <= 0:
        return "on the pad"
    return f"{max(beyond, 0.1):.1f} m {'right' if offset > 0 else 'left'} of the pad"


def _before_touchdown(telemetry: Telemetry) -> int:
    """The end of the last real stretch in the air. In the final frame the hull has already hit."""
    touching = np.concatenate([np.zeros(BOUNCE - 1), telemetry.touching[:-1]])
    airborne = np.convolve(touching, np.ones(BOUNCE), "valid") == 0
    return int(np.flatnonzero(airborne).max(initial=0))


def _came_down(flight: Flight, t: Telemetry) -> Ending:
    step = _before_touchdown(t)
    speed, tilt = float(np.hypot(t.climb[step], t.drift[step])), abs(t.tilt[step])
    how, place = f"at {speed:.1f} m/s, tilted {tilt:.0f}°", _place(t.offset[-1])
    if flight.outcome == Outcome.LANDED:
        cause = Cause.ON_PAD if flight.on_pad else Cause.OFF_PAD
        return Ending(cause, f"Touched down {how}, and came to rest {place}.", step)
    if flight.steps - step <= IMPACT and (tilt >= STEEP or speed >= SAFE_SPEED):
        cause = Cause.SIDEWAYS if abs(t.drift[step]) > abs(t.climb[step]) else Cause.TOO_FAST
        cause = Cause.TILTED if tilt >= (STEEP if speed < FATAL_SPEED else TOPPLED) else cause
        return Ending(cause, f"Hit the ground {how}, {place}.", step)
    if not t.touching[step:].any() and abs(t.tilt[-1]) < TOPPLED:
        return Ending(Cause.SCRAPED, f"Its hull met the ground {how}, {place}.", step)
    if (final := abs(t.tilt[-1])) >= TOPPLED:
        sentence = f"Touched down {how}, then tipped to {final:.0f}° {place}."
        return Ending(Cause.TIPPED, sentence, step)
    return Ending(Cause.SCRAPED, f"Touched down {how}, then scraped its hull {place}.", step)


def _left(flight: Flight, t: Telemetry) -> Ending:
    side, most = "right" if t.offset[-1] > 0 else "left", abs(t.tilt).max()
    sentence = f"Flew off the {side} edge at {abs(t.drift[-1]):.1f} m/s, {t.height[-1]:.1f} m up"
    if most >= TUMBLING:
        return Ending(Cause.TUMBLED, f"{sentence}, after tilting to {most:.0f}°.", flight.steps)
    return Ending(Cause.DRIFTED, f"{sentence}, tilted {abs(t.tilt[-1]):.0f}°.", flight.steps)


def _timed_out(flight: Flight, t: Telemetry) -> Ending:
    place, seconds = _place(t.offset[-1]), f"{t.seconds[-1]:.0f} s"
    if not (t.touching[LAST].any() or t.height[LAST].max() < 0.1):
        cause = Cause.CLIMBED if flight.poses[-1, 0, 1] > HEIGHT else Cause.HOVERED
        place = place.replace("on the", "over the")
        return Ending(
            cause, f"Still {t.height[-1]:.1f} m up after {seconds}, {place}.", flight.steps
        )
    if firing := flight.power[LAST].any(axis=1).mean():
        sentence = f"Reached the ground {place}, but still fired in {firing:.0%} of its last steps."
        return Ending(Cause.FIRING, sentence, flight.steps)
    sentence = f"Reached the ground {place}, but had not settled after {seconds}."
    return Ending(Cause.UNSETTLED, sentence, flight.steps)
