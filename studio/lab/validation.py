"""Chooses the champion, on validation seeds and the training engine."""

from math import sqrt

import numpy as np

from studio.policy import Policy
from studio.seeds import TEST_EPISODES, validation_seeds
from studio.sim.simulator import Simulator
from studio.task import Array

FIRST_ROUND = 32  # episodes that every challenger flies
ROUND_GROWTH = 4


def challenge(
    simulator: Simulator, policy: Policy, episodes: int, holder: Array | None
) -> tuple[Array, bool]:
    """A challenger's returns, and whether it beat the holder's returns on the same seeds.

    It flies in growing rounds, and drops out once it trails by more than a standard error.
    """
    seeds, returns, flown = validation_seeds(episodes), np.empty(0), FIRST_ROUND
    while len(returns) < episodes:
        more = simulator.score(policy, seeds[len(returns) : flown]).returns
        returns, flown = np.concatenate([returns, more]), flown * ROUND_GROWTH
        if holder is not None:
            lead = returns - holder[: len(returns)]
            if lead.mean() + lead.std() / sqrt(len(lead)) <= 0:
                return returns, False
    return returns, holder is None or bool(returns.mean() > holder.mean())


def clears(returns: Array, target: float) -> bool:
    """Whether a test would almost surely reach the target: three standard errors of their gap."""
    margin = 3 * returns.std() * sqrt(1 / len(returns) + 1 / TEST_EPISODES)
    return bool(returns.mean() - margin >= target)
