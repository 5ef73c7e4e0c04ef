"""What a learner expects of a state, and the return that really followed it."""

from dataclasses import dataclass
from functools import cache
from itertools import accumulate

import numpy as np

from studio.lab.config import make_config, presets
from studio.pilot import Pilot
from studio.policy.stochastic import Actor
from studio.task import Array, Flight, Outcome


@dataclass(frozen=True, eq=False)
class Values:
    """Each array has an entry for each frame."""

    discount: float
    predicted: Array
    followed: Array
    """Gymnasium's rewards from that frame on, discounted."""


@cache
def _preset_discount(name: str) -> float | None:
    return make_config({"preset": name}).settings().get("discount") if name in presets() else None


def discount_of(pilot: Pilot) -> float | None:
    """The discount that it learned its values under. Other networks' outputs are not values."""
    if (discount := pilot.origin.get("discount")) is None:  # Version 0.1.0 kept only the preset.
        discount = _preset_discount(str(pilot.origin.get("preset")))
    return float(discount) if isinstance(discount, int | float) and 0 <= discount <= 1 else None


def state_values(pilot: Pilot, observations: Array) -> Array | None:
    """(n,): the discounted return that it expects from each observation, if it learned any."""
    if discount_of(pilot) is None:
        return None
    if isinstance(pilot.policy, Actor):
        return pilot.policy.state_values(observations)
    values = pilot.policy.action_values(observations)
    return None if values is None else values.max(axis=1)


def returns_to_go(rewards: Array, discount: float) -> Array:
    """For each frame, given the rewards on the way to each."""
    backward = accumulate(rewards[:0:-1].tolist(), lambda g, r: r + discount * g, initial=0.0)
    return np.array([*backward][::-1])


def values_along(pilot: Pilot, flight: Flight) -> Values | None:
    discount, predicted = discount_of(pilot), state_values(pilot, flight.seen)
    if discount is None or predicted is None:
        return None
    predicted = predicted.astype(float)
    if flight.outcome not in (Outcome.FLYING, Outcome.TIMED_OUT):
        predicted[-1] = 0  # A learner is never asked about the end itself.
    return Values(discount, predicted, returns_to_go(flight.rewards, discount))
