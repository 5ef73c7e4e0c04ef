"""Chooses the champion, on validation seeds and the training engine, by the run's own reward."""

from collections.abc import Sequence
from math import sqrt

from studio.lab.checkpoint import Champion
from studio.pilot import Pilot
from studio.seeds import TEST_EPISODES, validation_seeds
from studio.sim.simulator import Simulator
from studio.task import Array, Episodes

FIRST_ROUND = 32  # episodes that every challenger flies
ROUND_GROWTH = 4


def challenge(
    simulator: Simulator,
    candidates: Sequence[Pilot],
    episodes: int,
    champion: Champion | None,
    first_round: int = FIRST_ROUND,
) -> tuple[Champion, float]:
    """The champion after these challenges, and the best mean return of their first round.

    A challenger flies in growing rounds, and drops out once it trails by over a standard error.
    """
    seeds, means = validation_seeds(episodes), []
    for pilot in candidates:
        flown, end = Episodes.blank(seeds[:0]), first_round
        while len(flown) < episodes and not _trails(flown.objective, champion):
            more = simulator.score(pilot.policy, seeds[len(flown) : end])
            flown, end = Episodes.joined([flown, more]), end * ROUND_GROWTH
        means.append(float(flown.returns[:first_round].mean()))
        if len(flown) == episodes and (
            champion is None or flown.objective.mean() > champion.objective.mean()
        ):
            champion = Champion(pilot, flown.returns, flown.objective)
    assert champion
    return champion, max(means)


def _trails(totals: Array, champion: Champion | None) -> bool:
    if champion is None or not len(totals):
        return False
    lead = totals - champion.objective[: len(totals)]
    return bool(lead.mean() + lead.std() / sqrt(len(lead)) <= 0)


def clears(returns: Array, target: float) -> bool:
    """Whether a test would almost surely reach the target: three standard errors of their gap."""
    margin = 3 * returns.std() * sqrt(1 / len(returns) + 1 / TEST_EPISODES)
    return bool(returns.mean() - margin >= target)
