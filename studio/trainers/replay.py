"""A replay buffer of n-step transitions: a ring of float32 rows, kept in segments.

A trainer never changes a state that it was given. With segments, a block copies only those that it
may write to, and shares all others with the state before it.
"""

from typing import Any, NamedTuple

import numpy as np

from studio.kernels.addresses import Floats, addresses_of, floats_at
from studio.kernels.jit import inline, routine
from studio.options import When, option
from studio.policy import INPUTS
from studio.sim.fast.streams import STREAM, stream_of, uniform
from studio.task import MAX_STEPS, Array, Outcome
from studio.trainers.base import State

# A row holds an observation, an action of one or two numbers, the discounted sum of n rewards, the
# discount on the value of the observation that follows them, and that observation.
ACTION, RETURN, DISCOUNT, NEXT = INPUTS, INPUTS + 2, INPUTS + 3, INPUTS + 4
COLUMNS = NEXT + INPUTS
SEGMENT = 2**16  # rows
FLYING, TIMED_OUT = Outcome.FLYING.value, Outcome.TIMED_OUT.value


def n_step_option(default: int) -> Any:
    help = "Real rewards summed before the network's estimate takes over."
    return option(default, "Return steps", help, ge=1, le=100)


def buffer_size_option(default: int, only_if: When | None = None) -> Any:
    help = "The latest transitions kept to learn from."
    return option(default, "Buffer size", help, only_if=only_if, ge=100, le=10**8)


def warm_up_option(default: int, only_if: When | None = None) -> Any:
    help = "Transitions gathered before the first update."
    return option(default, "Warm-up", help, only_if=only_if, ge=1, le=10**7)


class Replay(NamedTuple):
    """A buffer as kernels use it, for one block of episodes."""

    addresses: Array
    """Of its segments."""
    capacity: int
    stored: Array
    """(1,): the count of all transitions ever added."""
    trajectories: Array
    """Each lander's episode so far: at each step its observation, its ACTION and the reward."""
    stream: Array
    """(1,): the random numbers that draw from it."""
    n_step: int
    discount: float


def segments_of(rows: Array) -> dict[str, Array]:
    """A whole buffer, as a state holds it."""
    starts = range(0, len(rows), SEGMENT)
    return {f"replay.{start // SEGMENT}": rows[start : start + SEGMENT] for start in starts}


def replay_bytes(capacity: int, landers: int) -> int:
    """The buffer, the segments that a block copies, and the trajectories."""
    copied = min(capacity, landers * MAX_STEPS + 2 * SEGMENT)
    return 4 * COLUMNS * (capacity + copied + landers * MAX_STEPS)


def open_replay(
    state: State,
    capacity: int,
    landers: int,
    n_step: int,
    discount: float,
    rng: np.random.Generator,
) -> tuple[dict[str, Array], Replay]:
    """The buffer's part of the next state, and the `Replay` that adds a block to it in place."""
    stored = np.array(state.get("stored", [0]), np.int64)
    incoming = np.arange(stored[0], stored[0] + landers * MAX_STEPS) % capacity
    written = np.bincount(incoming // SEGMENT)
    segments = {}
    for index, start in enumerate(range(0, min(stored[0] + len(incoming), capacity), SEGMENT)):
        key = f"replay.{index}"
        if key not in state:
            segments[key] = np.zeros((min(SEGMENT, capacity - start), COLUMNS), np.float32)
        else:
            segments[key] = state[key].copy() if written[index : index + 1].any() else state[key]
    trajectories = np.zeros((landers, MAX_STEPS + 1, RETURN + 1), np.float32)
    addresses, stream = addresses_of(segments.values()), np.array([stream_of(rng)], STREAM)
    replay = Replay(addresses, capacity, stored, trajectories, stream, n_step, discount)
    return {**segments, "stored": stored}, replay


@inline
def goes_on(outcome: int) -> bool:
    """Whether the next state has a value. A time-out says nothing about it, so it has."""
    return outcome in (FLYING, TIMED_OUT)


@inline
def transition(replay: Replay, place: int) -> Floats:
    return floats_at(replay.addresses[place // SEGMENT], place % SEGMENT * COLUMNS)


@inline
def random_place(replay: Replay) -> int:
    return int(uniform(replay.stream[0], 0, min(replay.stored[0], replay.capacity)))


@inline
def copy_observation(source: Floats, first: int, trace: Array, row: int) -> None:
    for k in range(INPUTS):
        trace[row, k] = source[first + k]


@routine
def remember(
    replay: Replay,
    lander: int,
    t: int,
    observation: Array,
    action: Array,
    reward: float,
    outcome: int,
) -> None:
    """Note a lander's step t, and add the transitions that it completes. Step 0 is its launch.

    That is the one from n steps ago, and at the end of an episode the shorter ones after it too.
    """
    episode, n = replay.trajectories[lander], replay.n_step
    copy_observation(observation, 0, episode, t)
    if t > 0:
        episode[t - 1, RETURN] = reward
        for k in range(len(action)):
            episode[t - 1, ACTION + k] = action[k]
    for first in range(max(t - n, 0), t - n + 1 if outcome == FLYING else t):
        row, total, discount = transition(replay, replay.stored[0] % replay.capacity), 0.0, 1.0
        for step in range(first, t):
            total += discount * episode[step, RETURN]
            discount *= replay.discount
        for k in range(RETURN):
            row[k] = episode[first, k]
        for k in range(INPUTS):
            row[NEXT + k] = episode[t, k]
        row[RETURN], row[DISCOUNT] = total, discount * goes_on(outcome)
        replay.stored[0] += 1
