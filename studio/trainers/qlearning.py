"""What the Q-learners share: epsilon-greedy flying, a block of episodes at a time.

Several landers fly at once and teach one model, each after every one of its steps.
"""

from abc import abstractmethod
from collections.abc import Callable
from math import inf
from typing import ClassVar, NamedTuple

import numpy as np

from studio.kernels.jit import inline
from studio.options import When, option
from studio.policy import Policy
from studio.sim.simulator import Simulator
from studio.task import DISCRETE_ACTIONS, MAX_STEPS, Array, Outcome
from studio.trainers.base import Curve, State, Step, Trainer, TrainerOptions
from studio.trainers.divergence import diverged
from studio.trainers.schedules import halved

ACTIONS = len(DISCRETE_ACTIONS)
GREEDY = -1
MAX_VALUE = 1e12  # An action value beyond this has left any reward behind.


class QOptions(TrainerOptions):
    discount: float = option(
        0.99,
        "Discount",
        "Gamma: what a reward is worth for each step that it lies ahead. At 0.96 the landing "
        "bonus is all but invisible from two seconds away.",
        main=True,
        ge=0,
        le=1,
    )
    epsilon: float = option(
        0.1, "Epsilon", "The chance of a random action in the first episode.", main=True, ge=0, le=1
    )
    epsilon_decay: float = option(
        0.997, "Epsilon decay", "Multiplies epsilon after each episode.", main=True, ge=0, le=1
    )
    epsilon_floor: float = option(
        0.0,
        "Epsilon floor",
        "Epsilon falls no lower than this.",
        only_if=When("with an epsilon decay below 1", lambda s: s["epsilon_decay"] < 1),
        ge=0,
        le=1,
    )
    learning_rate: float = option(
        0.04,
        "Learning rate",
        "How far each update moves toward its target. Too large a rate diverges.",
        main=True,
        gt=0,
        le=1000,
    )
    rate_half_life: float | None = option(
        None,
        "Rate half-life",
        "Episodes in which the learning rate halves, down to a sixteenth. Without one, the rate "
        "stays constant.",
        ge=1,
        le=10**9,
    )
    landers: int = option(
        20, "Landers", "Episodes flown side by side in each block.", ge=1, le=1000
    )
    sparse_reward: bool = option(
        False,
        "Sparse reward",
        "Pay the whole return at the last step and nothing before, which is all that evolution "
        "ever sees.",
    )


class OptimistOptions(QOptions):
    optimism: float = option(
        0.0,
        "Optimism",
        "What every action is taken to be worth until it has been tried. A high value draws the "
        "learner to try the ground rather than hover.",
        ge=-1000,
        le=1000,
    )


class Feedback(NamedTuple):
    """What a learner sees after each step of the block. The arrays are the same ones throughout."""

    observations: Array
    rewards: Array
    outcomes: Array
    random_actions: Array
    """(MAX_STEPS + 1, landers): the action to take at each step, or GREEDY."""
    actions: Array
    """(landers, 1): the actions just taken, which the learner replaces with the next."""


type Respond = Callable[[Array, int], float]
"""Given the landers that have just taken step t, learn and choose. Returns their summed |TD error|.

At t = 0 they have only been launched, so there is nothing to learn yet.
"""


@inline
def epsilon_greedy(random_action: int, best: int) -> int:
    return best if random_action == GREEDY else random_action


class QLearner[Q: QOptions](Trainer[Q]):
    unit = "block"
    landers = ("discrete",)
    curves: ClassVar[tuple[Curve, ...]] = (
        Curve("epsilon", "Epsilon", "Chance of a random action"),
        Curve("td_error", "TD error", "Mean |TD error|"),
        Curve("predicted", "Predicted value", "Value of the first state"),
        Curve("followed", "Discounted return"),
    )
    has_kernels = launches_fleets = True

    @abstractmethod
    def learner(self, state: State, feedback: Feedback, iteration: int) -> tuple[State, Respond]:
        """A copy of the state, and the function that updates that copy in place."""

    @abstractmethod
    def policies(self, state: State) -> tuple[Policy, ...]: ...

    def rate(self, iteration: int) -> float:
        o = self.options
        half_life = o.rate_half_life or inf
        return halved(o.learning_rate, half_life, o.learning_rate / 16, iteration * o.landers)

    def measures(self, state: State) -> dict[str, float]:
        """Any columns of the history beyond those of every Q-learner."""
        return {}

    def settled(self, state: State) -> State:
        """The state after whatever is done once a block."""
        return state

    def step(self, state: State, iteration: int, simulator: Simulator) -> Step:
        o = self.options
        before = iteration * o.landers + np.arange(o.landers)
        floor = min(o.epsilon_floor, o.epsilon)
        # A trained network needs refining, and has no use for flying at random.
        first = floor if self.ancestor and o.epsilon_decay < 1 else o.epsilon
        epsilons = np.maximum(first * o.epsilon_decay**before, floor)
        rng, shape = self.rng(iteration), (MAX_STEPS + 1, o.landers)
        random = rng.random(shape, np.float32) < epsilons
        random_actions = np.where(random, rng.integers(ACTIONS, size=shape, dtype=np.int8), GREEDY)

        fleet = simulator.launch(self.seeds(iteration, o.landers))
        rewards = np.zeros(o.landers) if o.sparse_reward else fleet.objective
        actions = np.zeros((o.landers, 1), np.float32)
        outcomes = fleet.outcomes.copy() if o.sparse_reward else fleet.outcomes
        feedback = Feedback(fleet.observations, rewards, outcomes, random_actions, actions)
        state, respond = self.learner(state, feedback, iteration)
        error, t = respond(fleet.flying, 0), 0
        starts, paid = fleet.observations.copy(), np.zeros((MAX_STEPS, o.landers))
        while len(fleet.flying):
            rows, t = fleet.flying.copy(), t + 1
            fleet.step(actions)
            if o.sparse_reward:
                ended = fleet.outcomes != Outcome.FLYING
                rewards[:] = fleet.episodes.objective * ended
                outcomes[:] = Outcome.CRASHED * ended  # All is paid: nothing bootstraps.
            paid[t - 1] = rewards
            error += respond(rows, t)

        episodes = fleet.episodes
        td_error = error / episodes.lengths.sum()
        if not (td_error < MAX_VALUE and np.isfinite(state["weights"]).all()):
            raise diverged(f"block {iteration + 1}")
        state = self.settled(state)
        policies, steps = self.policies(state), np.arange(t)[:, None]
        values = policies[0].action_values(starts)
        assert values is not None
        worth = o.discount**steps * (steps < episodes.lengths)
        metrics = {
            "epsilon": epsilons[-1],
            "td_error": td_error,
            "predicted": values.max(axis=1).mean(dtype=float),
            "followed": (worth * paid[:t]).sum() / o.landers,
            **self.measures(state),
        }
        return Step(state, episodes, policies, metrics, None, {"epsilon": epsilons})
