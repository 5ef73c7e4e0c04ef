"""Double DQN with n-step returns, a replay buffer and a slowly following target network."""

from functools import cached_property

import numpy as np

from studio.kernels.backprop import adam_step, backward
from studio.kernels.dense import TILE, Activation, forward, new_trace, strongest
from studio.kernels.jit import inline, kernel
from studio.kernels.vectors import aligned_copy, aligned_zeros, load, store, zeros
from studio.options import LayerSizes, option
from studio.policy import INPUTS, Policy, Shape
from studio.seeds import Purpose, generator
from studio.sim.fast.streams import STREAM, stream_of, uniform
from studio.sim.simulator import Simulator
from studio.task import Array
from studio.trainers.base import State
from studio.trainers.parts import glorot, hidden_option
from studio.trainers.qlearning import (
    ACTIONS,
    QLearner,
    QOptions,
    Respond,
    Turn,
    choose,
)
from studio.trainers.replay import (
    ACTION,
    COLUMNS,
    FADE,
    LATER,
    RETURN,
    new_diary,
    remember,
    write_diary,
)

RELU: Activation = "relu"  # the only one that `backward` differentiates
STORED, UPDATES = range(2)  # the counts in the state
SCRATCH, SLOPES, CHOSEN = range(3)  # the traces that an update works in
GRADIENT, MOMENTA, SCALES, TARGET = range(4)  # rows beside the weights


class DQNOptions(QOptions):
    hidden: LayerSizes = hidden_option((64, 64))
    n_step: int = option(
        5,
        "Return steps",
        "Real rewards summed before the network's estimate takes over.",
        ge=1,
        le=100,
    )
    batch_size: int = option(64, "Batch size", "Transitions in each update.", ge=1, le=4096)
    update_every: int = option(
        4, "Update every", "Environment steps between updates.", ge=1, le=1000
    )
    buffer_size: int = option(
        200_000, "Buffer size", "The latest transitions kept to learn from.", ge=100, le=10**8
    )
    warm_up: int = option(
        2000, "Warm-up", "Transitions gathered before the first update.", ge=1, le=10**7
    )
    target_rate: float = option(
        0.01,
        "Target rate",
        "The share of the way that the target network moves toward the learner at each update.",
        gt=0,
        le=1,
    )


class DQN(QLearner[DQNOptions]):
    Options = DQNOptions

    @cached_property
    def shape(self) -> Shape:
        hidden = self.options.hidden
        return Shape((INPUTS, *hidden, ACTIONS), (*[RELU] * len(hidden), "linear"))

    @property
    def summary(self) -> str:
        return f"{self.shape}, buffer of {self.options.buffer_size:,}"

    @property
    def memory(self) -> int:
        o = self.options
        traces = (3 * o.batch_size + o.landers + 1024) * sum(self.shape.sizes)
        return 4 * (5 * o.buffer_size * COLUMNS + 30 * self.shape.genes + traces)

    def start(self, simulator: Simulator) -> State:
        weights = self.shape.pack(glorot(self.shape, 1, generator(self.seed, Purpose.START)))
        beside = np.zeros((4, *weights.shape), np.float32)
        beside[TARGET] = weights
        buffer = np.zeros((self.options.buffer_size, COLUMNS), np.float32)
        return {
            "weights": weights,
            "beside": beside,
            "buffer": buffer,
            "counts": np.zeros(2, np.int64),
        }

    def learner(self, state: State, turn: Turn, iteration: int) -> tuple[State, Respond]:
        o, plan = self.options, self.shape.plan
        weights, beside = aligned_copy(state["weights"]), aligned_copy(state["beside"])
        buffer, counts = state["buffer"].copy(), state["counts"].copy()
        rate = self.rate(iteration)
        picker = np.array([stream_of(generator(self.seed, Purpose.REPLAY, iteration))], STREAM)
        members = np.zeros(max(o.batch_size, o.landers), np.intp)
        acting = plan, weights, members, new_trace(plan, o.landers)
        storing = new_diary(o.landers), buffer, counts, o.n_step, o.discount
        stepping = *turn, *acting, *storing
        updating = (
            *(plan, weights, members, beside, buffer, counts, picker),
            aligned_zeros(3, *new_trace(plan, o.batch_size).shape),
            aligned_zeros(int((plan["padded"] * (plan["target"] - plan["source"])).max())),
            *(np.arange(o.batch_size), np.zeros((2, o.batch_size), np.intp)),
            *(np.zeros(o.batch_size, np.float32), rate, o.target_rate),
        )

        def respond(rows: Array, t: int) -> float:
            stored = _act_and_remember(rows, t, *stepping)
            due = (stored - o.warm_up) // o.update_every
            return _update(due, *updating) * o.update_every

        return {"weights": weights, "beside": beside, "buffer": buffer, "counts": counts}, respond

    def policies(self, state: State) -> tuple[Policy, ...]:
        # The target is a running average of the learner, and so the steadier pilot.
        return (self.shape.unpack(state["beside"][TARGET]),)


@kernel
def _act_and_remember(
    rows: Array,
    t: int,
    observations: Array,
    rewards: Array,
    outcomes: Array,
    whims: Array,
    actions: Array,
    plan: Array,
    weights: Array,
    members: Array,
    trace: Array,
    diary: Array,
    buffer: Array,
    counts: Array,
    n_step: int,
    discount: float,
) -> int:
    for row in rows:
        write_diary(diary, row, t, observations, actions[row, 0], rewards[row])
        counts[STORED] = remember(
            buffer, counts[STORED], diary[row], t, outcomes[row], n_step, discount
        )
        _feed(trace, row, observations[row], 0)
    forward(plan, weights, members, trace, rows)
    for row in rows:
        actions[row, 0] = choose(whims[t, row], strongest(trace, row, plan[len(plan) - 1].target))
    return counts[STORED]


@inline
def _feed(trace: Array, row: int, values: Array, first: int) -> None:
    for k in range(INPUTS):
        trace[row, k] = values[first + k]


@kernel
def _update(
    due: int,
    plan: Array,
    weights: Array,
    members: Array,
    beside: Array,
    buffer: Array,
    counts: Array,
    picker: Array,
    traces: Array,
    turned: Array,
    batch: Array,
    notes: Array,
    errors: Array,
    rate: float,
    target_rate: float,
) -> float:
    """Update until `due` have been made. Gives the sum of their batches' mean |TD error|."""
    now, later, picks, units = traces[CHOSEN], traces[SCRATCH], notes[0], notes[1]
    q, target, total = plan[len(plan) - 1].target, beside[TARGET], 0.0
    while counts[UPDATES] < due:
        for row in batch:
            picks[row] = int(uniform(picker[0], 0, min(counts[STORED], len(buffer))))
        for row in batch:
            _feed(now, row, buffer[picks[row]], 0)
            _feed(later, row, buffer[picks[row]], LATER)
        # The learner picks the later action and the target network prices it.
        forward(plan, weights, members, later, batch)
        for row in batch:
            units[row] = strongest(later, row, q)
        forward(plan, target, members, later, batch)
        forward(plan, weights, members, now, batch)
        for row in batch:
            seen = buffer[picks[row]]
            goal = seen[RETURN] + seen[FADE] * later[row, q + units[row]]
            units[row] = int(seen[ACTION])
            errors[row] = (now[row, q + units[row]] - goal) / len(batch)  # the slope of ½ error²
            total += abs(errors[row])
        backward(plan, weights, now, units, errors, traces[SLOPES], turned, beside[GRADIENT])
        counts[UPDATES] += 1
        adam_step(weights, beside[GRADIENT], beside[MOMENTA], beside[SCALES], rate, counts[UPDATES])
        for at in range(0, weights.size, TILE):
            behind = load(target, at, zeros(TILE))
            store(target, at, behind + (load(weights, at, behind) - behind) * target_rate)
    return total
