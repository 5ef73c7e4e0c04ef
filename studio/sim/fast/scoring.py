"""The kernel that flies whole episodes with networks, and never returns to Python between steps."""

from studio.kernels.dense import forward, strongest
from studio.kernels.jit import inline, kernel, routine
from studio.kernels.throttle import continuous_power, discrete_power
from studio.kernels.views import copy
from studio.sim.fast.rules import FLYING, reset
from studio.sim.fast.state import Lander, lander
from studio.sim.fast.step import advance
from studio.sim.fast.stepping import observe, retire
from studio.task import Array

# The rows of the results, and of the bookkeeping for each lander.
SCORE, LENGTH, OUTCOME, FUEL, FINAL_X = range(5)
EPISODE, MEMBER, THINKING = range(3)


@inline
def _report(one: Lander, results: Array, episode: int) -> None:
    results[SCORE, episode], results[LENGTH, episode] = one.score, one.age
    results[OUTCOME, episode], results[FUEL, episode] = one.outcome, one.fuel
    results[FINAL_X, episode] = one.observation[0]


@inline
def _steer(memory: Array, plan: Array, trace: Array, rows: Array) -> None:
    head = plan[len(plan) - 1]
    for row in rows:
        one = lander(memory, row)
        if head.outputs == 2:
            one.main, one.side = continuous_power(
                trace[row, head.target], trace[row, head.target + 1]
            )
        else:
            one.main, one.side = discrete_power(strongest(trace, row, head.target))


@kernel
def fly_episodes(
    memory: Array,
    streams: Array,
    world: Array,
    plan: Array,
    weights: Array,
    trace: Array,
    books: Array,
    starts: Array,
    members: Array,
    results: Array,
    halt: Array,
) -> None:
    """Episode i starts from stream starts[i] and is flown by network members[i].

    A lander that finishes an episode takes the next. Once none is left, the last lander in flight
    takes over its lane, so that the few long episodes fill a few blocks.
    """
    begun = flying = len(streams)
    for row in range(flying):
        _launch(memory, streams, world, books, starts, members, row, row)
    while flying and not halt[0]:
        advance(memory, streams[:flying], world[0])
        row = thinking = 0
        while row < flying:
            one = lander(memory, row)
            if one.outcome == FLYING:
                observe(one, trace, row)
                books[THINKING, thinking] = row
                row, thinking = row + 1, thinking + 1
                continue
            _report(one, results, books[EPISODE, row])
            if begun < len(starts):
                _launch(memory, streams, world, books, starts, members, row, begun)
                row, begun = row + 1, begun + 1
            else:
                flying -= 1
                _move(memory, streams, books, flying, row)
        forward(plan, weights, books[MEMBER], trace, books[THINKING, :thinking])
        _steer(memory, plan, trace, books[THINKING, :thinking])


@inline
def _launch(
    memory: Array,
    streams: Array,
    world: Array,
    books: Array,
    starts: Array,
    members: Array,
    row: int,
    episode: int,
) -> None:
    streams[row] = starts[episode]
    books[EPISODE, row], books[MEMBER, row] = episode, members[episode]
    reset(lander(memory, row), streams[row], world[0])


@routine
def _move(memory: Array, streams: Array, books: Array, source: int, row: int) -> None:
    copy(lander(memory, source), lander(memory, row))
    streams[row] = streams[source]
    books[EPISODE, row], books[MEMBER, row] = books[EPISODE, source], books[MEMBER, source]
    retire(lander(memory, source))
