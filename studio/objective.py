"""The reward that teaches and picks: Gymnasium's terms reweighted, some costs, a user's function.

    objective = reward + sum((weight - 1) * term) - costs

The reward there is Gymnasium's, or what the user's function makes of it. Scores use none of it.
"""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from studio.errors import RewardError
from studio.kernels.reward import GYMNASIUM_TERMS, Terms, itemise
from studio.options import Options, option
from studio.task import Array, Flight, Outcome

MAX_REWARD = 1e12  # Learners hold rewards and their squares as float32.


def _weight(title: str, what: str) -> Any:
    return option(1.0, f"{title} weight", f"Multiplies {what}.", ge=0, le=100)


def _cost(title: str, help: str) -> Any:
    return option(0.0, f"{title} cost", help, ge=0, le=10_000)


class Objective(Options):
    """What training seeks. The score is Gymnasium's reward whatever these say."""

    distance_weight: float = _weight("Distance", "the points for nearing the pad's centre")
    speed_weight: float = _weight("Speed", "the points for slowing down")
    tilt_weight: float = _weight("Tilt", "the points for turning upright")
    legs_weight: float = _weight("Legs", "the 10 points for each leg on the ground")
    fuel_weight: float = _weight("Fuel", "the cost of both engines, on top of their own weights")
    main_engine_weight: float = _weight("Main engine", "the main engine's 0.3 points a step")
    side_engines_weight: float = _weight("Side engines", "the side engines' 0.03 points a step")
    crash_weight: float = _weight("Crash", "the 100 points lost by crashing or leaving the screen")
    rest_weight: float = _weight("Rest", "the 100 points won by coming to rest")
    time_cost: float = _cost("Time", "Points lost for each second of flight, which is 50 steps.")
    touchdown_cost: float = _cost(
        "Touchdown",
        "Points lost for each m/s at which the lander meets the ground, on its legs or in a crash.",
    )
    miss_cost: float = _cost(
        "Miss", "Points lost by an episode that ends any way but at rest between the flags."
    )

    @property
    def factors(self) -> Terms:
        """How much of each term is added to a step's reward."""
        return Terms(
            self.distance_weight - 1,
            self.speed_weight - 1,
            self.tilt_weight - 1,
            self.legs_weight - 1,
            self.fuel_weight * self.main_engine_weight - 1,
            self.fuel_weight * self.side_engines_weight - 1,
            self.crash_weight - 1,
            self.rest_weight - 1,
            self.time_cost,
            self.touchdown_cost,
            self.miss_cost,
        )

    @property
    def is_standard(self) -> bool:
        return not any(self.factors)


STANDARD = Objective()


@dataclass(frozen=True, eq=False)
class Transitions:
    """What a reward function is given: n steps, of any landers and in no promised order."""

    observation: Array
    """(n, 8) before the step."""
    action: Array
    """(n,) integers, or (n, 2) throttles from -1 to 1."""
    next_observation: Array
    reward: Array
    """(n,) Gymnasium's."""
    terminated: Array
    truncated: Array


type RewardFunction = Callable[[Transitions], ArrayLike]


class RewardModel:
    """An objective and any reward function, as the engines apply them during one piece of work."""

    def __init__(
        self, objective: Objective = STANDARD, function: RewardFunction | None = None
    ) -> None:
        self.factors = np.array(() if objective.is_standard else objective.factors, float)
        self.objective, self.function = objective, function
        self._one_at_a_time = threading.Lock()
        self._failure: Exception | None = None

    def rewards(
        self, before: Array, actions: Array, after: Array, rewards: Array, outcomes: Array
    ) -> Array:
        """The function's reward for each row. It may keep or change the arrays.

        Actions are rows as kernels take them. After one failure, every thread's call fails alike.
        """
        assert self.function
        truncated = outcomes == Outcome.TIMED_OUT
        terminated = (outcomes != Outcome.FLYING) & ~truncated
        action = actions.clip(-1, 1) if actions.shape[1] == 2 else actions[:, 0].astype(np.int64)
        step = Transitions(before, action, after, rewards, terminated, truncated)
        with self._one_at_a_time:
            if self._failure:
                raise self._failure
            try:
                return checked_rewards(self.function(step), step)
            except Exception as error:
                self._failure = error
                raise


def checked_rewards(result: ArrayLike, step: Transitions) -> Array:
    """What a reward function returned for these steps, as one finite float for each."""
    count = len(step.reward)
    wanted = f"It must return one number for each row: shape ({count},)."
    try:
        rewards = np.asarray(result)
    except ValueError:
        raise RewardError(f"The reward function returned a ragged sequence. {wanted}") from None
    if rewards.dtype.kind not in "biuf":
        raise RewardError(f"The reward function returned {result!r:.60}. {wanted}")
    if rewards.shape != (count,):
        raise RewardError(f"The reward function returned shape {rewards.shape}. {wanted}")
    rewards = rewards.astype(float)
    if not (sound := np.abs(rewards) <= MAX_REWARD).all():
        row = sound.argmin()
        seen = ", ".join(f"{value:.3g}" for value in step.next_observation[row])
        value = "NaN" if np.isnan(rewards[row]) else f"{rewards[row]:g}"
        raise RewardError(
            f"The reward function returned {value} where next_observation was [{seen}]. A reward "
            f"must be a number within ±{MAX_REWARD:g}."
        )
    return rewards


def flight_terms(flight: Flight) -> dict[str, Array]:
    """Gymnasium's terms by name, each with the points of every frame. They sum to its rewards."""
    points = np.zeros((len(flight.rewards), len(Terms._fields)))
    observations, power = (np.array(a, float) for a in (flight.observations, flight.power))
    itemise(observations, power, int(flight.outcome), points)
    points = points[:, : len(GYMNASIUM_TERMS)]
    # Gymnasium pays before it rounds its observations to float32. Distance takes those millionths.
    points[:, 0] += flight.rewards - points.sum(axis=1)
    return dict(zip(GYMNASIUM_TERMS, points.T, strict=True))
