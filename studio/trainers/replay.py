"""A replay buffer of n-step transitions: a ring of float32 rows."""

import numpy as np

from studio.kernels.jit import inline, routine
from studio.policy import INPUTS
from studio.task import MAX_STEPS, Array
from studio.trainers.qlearning import FLYING, goes_on

# A row holds an observation, then these. FADE is the discount on the value of the LATER one.
ACTION, RETURN, FADE, LATER = INPUTS, INPUTS + 1, INPUTS + 2, INPUTS + 3
COLUMNS = LATER + INPUTS


def new_diary(landers: int) -> Array:
    """Each lander's episode so far: at each step its observation, its ACTION and the reward."""
    return np.empty((landers, MAX_STEPS + 1, RETURN + 1), np.float32)


@inline
def write_diary(
    diary: Array, row: int, t: int, observations: Array, action: float, reward: float
) -> None:
    """Note the observation after step t, and the action and reward that led to it."""
    for k in range(INPUTS):
        diary[row, t, k] = observations[row, k]
    if t > 0:
        diary[row, t - 1, ACTION], diary[row, t - 1, RETURN] = action, reward


@routine
def remember(
    buffer: Array, stored: int, episode: Array, t: int, outcome: int, n: int, discount: float
) -> int:
    """Add the transitions that step t completes, and give the new count of all ever stored.

    That is the one from n steps ago, and at the end of an episode the shorter ones after it too.
    """
    for first in range(max(t - n, 0), t - n + 1 if outcome == FLYING else t):
        row, total, fade = buffer[stored % len(buffer)], 0.0, 1.0
        for step in range(first, t):
            total += fade * episode[step, RETURN]
            fade *= discount
        for k in range(INPUTS):
            row[k], row[LATER + k] = episode[first, k], episode[t, k]
        row[ACTION], row[RETURN], row[FADE] = episode[first, ACTION], total, fade * goes_on(outcome)
        stored += 1
    return stored
