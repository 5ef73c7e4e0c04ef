"""The kernel that flies whole episodes with networks, and never returns to Python between steps."""

import numpy as np

from studio.kernels import totals
from studio.kernels.dense import best_action, forward
from studio.kernels.jit import inline, kernel, routine
from studio.kernels.reward import FLYING, VY_UNIT, X_UNIT, adjustment, terms_of, touches_down
from studio.kernels.throttle import continuous_power, discrete_power
from studio.kernels.vectors import bits, lowest, where
from studio.kernels.views import copy
from studio.sim.fast.state import LANES, Lander, lander, landers
from studio.sim.fast.step import advance, reset_lander
from studio.sim.fast.stepping import observe, retire
from studio.sim.fast.worlds import add_noise, engines_fail
from studio.task import OBSERVATIONS, Array

EPISODE, MEMBER, STEERED = range(3)  # the rows of the bookkeeping for each lander
BEGUN, IN_FLIGHT = range(2)  # how far a call has come

_INPUTS = len(OBSERVATIONS)
TRANSITION = np.dtype(
    [
        ("episode", np.int32),
        ("outcome", np.int32),
        ("reward", np.float32),
        ("action", np.float32, 2),
        ("before", np.float32, _INPUTS),
        ("after", np.float32, _INPUTS),
    ]
)


@inline
def _report(one: Lander, results: Array, outcomes: Array, episode: int) -> None:
    record, column = one.record, results[:, episode]
    outcomes[episode] = one.outcome
    column[totals.RETURN], column[totals.OBJECTIVE] = one.score, record.adjustment
    column[totals.LENGTH], column[totals.FUEL] = one.age, one.fuel
    column[totals.FINAL_X] = (one.observation[0] + 1) * X_UNIT
    column[totals.TOUCHED] = record.touched
    column[totals.TOUCHDOWN_X] = (record.touchdown_x + 1) * X_UNIT
    column[totals.TOUCHDOWN_VY] = record.touchdown_vy * VY_UNIT


@routine
def _book(block: Lander, factors: Array) -> None:
    """Add the step just taken to each lane's record. The hidden step of a reset counts nothing."""
    record, before, after = block.record, block.record.previous, block.observation
    stepped = block.age > 0.0
    if len(factors):
        terms = terms_of(before, after, block.main, block.side, block.outcome)
        record.adjustment += where(stepped, adjustment(factors, terms), 0.0)
    first = stepped & (record.touched == 0.0) & touches_down(before, after, block.outcome)
    record.touched = where(first, 1.0, record.touched)
    record.touchdown_x = where(first, after[0], record.touchdown_x)
    record.touchdown_vy = where(first, before[3], record.touchdown_vy)
    for k in range(_INPUTS):
        before[k] = after[k]


@routine
def _log_steps(memory: Array, numbers: Array, log: Array, logged: int) -> int:
    for row in range(len(numbers)):
        one = lander(memory, row)
        if one.age > 0:
            entry, logged = log[logged], logged + 1
            entry.episode, entry.outcome, entry.reward = numbers[row], one.outcome, one.reward
            entry.action[0], entry.action[1] = one.record.action[0], one.record.action[1]
            for k in range(_INPUTS):
                entry.before[k], entry.after[k] = one.record.previous[k], one.observation[k]
    return logged


@inline
def _steer(memory: Array, plan: Array, trace: Array, rows: Array) -> None:
    head = plan[len(plan) - 1]
    for row in rows:
        one = lander(memory, row)
        action = one.record.action
        if head.outputs == 2:
            action[0], action[1] = trace[row, head.target], trace[row, head.target + 1]
            one.main, one.side = continuous_power(action[0], action[1])
        else:
            choice = action[0] = best_action(trace, row, head.target)
            one.main, one.side = discrete_power(choice)


@kernel
def fly_episodes(
    memory: Array,
    episodes: Array,
    world: Array,
    plan: Array,
    weights: Array,
    trace: Array,
    books: Array,
    starts: Array,
    members: Array,
    factors: Array,
    results: Array,
    outcomes: Array,
    progress: Array,
    log: Array,
    halt: Array,
) -> int:
    """Episode i is starts[i], and is flown by network members[i].

    A lander that finishes an episode takes the next. Once none is left, the last lander in flight
    takes over its lane, so that the few long episodes fill a few blocks. The last lander of
    `episodes` never flies: it is the room in which two others swap.

    `results` is a table of totals, whose objective row gets the adjustment alone. A `log` that is
    not empty gets every step: once it is full this returns its length, and can be called again.
    """
    begun, flying, logged = progress[BEGUN], progress[IN_FLIGHT], 0
    if not begun:
        begun = flying = len(episodes) - 1
        for row in range(flying):
            _launch(memory, episodes, world, books, starts, members, row, row)
    while flying and not halt[0] and not 0 < len(log) < logged + flying:
        _sort_by_phase(memory, episodes, books, flying)
        advance(memory, episodes[:flying], world[0])
        if len(log):
            logged = _log_steps(memory, books[EPISODE, :flying], log, logged)
        for number in range((flying + LANES - 1) // LANES):
            _book(landers(memory, number), factors)
        row = steered = 0
        while row < flying:
            one = lander(memory, row)
            if one.outcome == FLYING:
                observe(one, trace, row)
                books[STEERED, steered] = row
                row, steered = row + 1, steered + 1
                continue
            _report(one, results, outcomes, books[EPISODE, row])
            if begun < len(starts):
                _launch(memory, episodes, world, books, starts, members, row, begun)
                row, begun = row + 1, begun + 1
            else:
                flying -= 1
                _move(memory, episodes, books, flying, row)
        rows = books[STEERED, :steered]
        if world[0].noisy:
            for row in rows:
                add_noise(lander(memory, row), episodes[row], trace, row)
        forward(plan, weights, books[MEMBER], trace, rows)
        _steer(memory, plan, trace, rows)
        if world[0].failing:
            for row in rows:
                engines_fail(lander(memory, row), episodes[row])
    progress[BEGUN], progress[IN_FLIGHT] = begun, flying
    return logged


@inline
def _launch(
    memory: Array,
    episodes: Array,
    world: Array,
    books: Array,
    starts: Array,
    members: Array,
    row: int,
    episode: int,
) -> None:
    episodes[row] = starts[episode]
    books[EPISODE, row], books[MEMBER, row] = episode, members[episode]
    reset_lander(memory, episodes, world[0], row)


@routine
def _move(memory: Array, episodes: Array, books: Array, source: int, row: int) -> None:
    copy(lander(memory, source), lander(memory, row))
    episodes[row] = episodes[source]
    books[EPISODE, row], books[MEMBER, row] = books[EPISODE, source], books[MEMBER, source]
    retire(lander(memory, source))


@inline
def _sort_by_phase(memory: Array, episodes: Array, books: Array, flying: int) -> None:
    """Landers that have touched down go first. A block then seldom needs both kinds of step."""
    low, high, spare = 0, (flying - 1) // LANES, len(episodes) - 1
    while low < high:
        first, last = landers(memory, low), landers(memory, high)
        aloft = bits(first.record.touched == 0.0)
        down = bits((last.record.touched > 0.0) & (last.alive > 0.0))
        if aloft and down:
            one, other = low * LANES + lowest(aloft), high * LANES + lowest(down)
            for source, row in (one, spare), (other, one), (spare, other):
                _move(memory, episodes, books, source, row)
        low, high = low + (not aloft), high - (not down)
