"""Deep Q-learning. Each of its parts can be switched off, to see what that part is for."""

from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from studio.kernels.backprop import DELTAS, VALUES, first_output, forward_batch, new_tape
from studio.kernels.dense import Activation, best_action
from studio.kernels.jit import inline, kernel, routine
from studio.kernels.vectors import aligned_copy
from studio.network import Layer, Network, Shape
from studio.options import LayerSizes, When, option
from studio.policy import INPUTS, NetworkPolicy, Policy
from studio.seeds import Purpose, generator
from studio.sim.simulator import Simulator
from studio.task import Array
from studio.trainers.base import State
from studio.trainers.gradient import (
    Model,
    descend,
    follow,
    fresh_model,
    model_bytes,
    open_model,
    predict,
)
from studio.trainers.networks import glorot, hidden_option, with_linear_outputs
from studio.trainers.qlearning import ACTIONS, Feedback, QLearner, QOptions, Respond, epsilon_greedy
from studio.trainers.replay import (
    ACTION,
    DISCOUNT,
    NEXT,
    RETURN,
    Replay,
    buffer_size_option,
    copy_observation,
    n_step_option,
    open_replay,
    random_place,
    remember,
    replay_bytes,
    segments_of,
    transition,
    warm_up_option,
)

RELU: Activation = "relu"
REFINING = 1 / 8  # of the learning rate, for a network that is trained already
# A dueling head has four advantages and then the state's value: Q = advantage - their mean + value.
DUELING = np.vstack([np.eye(ACTIONS) - 1 / ACTIONS, np.ones(ACTIONS)])

_REPLAYING = When("with replay", lambda s: s["replay"])


class DQNOptions(QOptions):
    hidden: LayerSizes = hidden_option((64, 64))
    dueling: bool = option(
        False, "Dueling head", "Learn a state's value apart from each action's advantage in it."
    )
    n_step: int = n_step_option(5)
    update_every: int = option(
        4, "Update every", "Environment steps between updates.", ge=1, le=1000
    )
    buffer_size: int = buffer_size_option(200_000, _REPLAYING)
    warm_up: int = warm_up_option(2000, _REPLAYING)
    batch_size: int = option(
        64, "Batch size", "Transitions in each update.", only_if=_REPLAYING, ge=1, le=4096
    )
    replay: bool = option(
        True,
        "Replay",
        "Learn from random batches of past transitions. Without it, an update learns from those "
        "since the last one, which are then forgotten.",
    )
    target_network: Literal["soft", "copied", "none"] = option(
        "soft",
        "Target network",
        "What values the next state: a network that slowly follows the learner, a copy that is "
        "renewed now and then, or the learner itself.",
    )
    target_rate: float = option(
        0.01,
        "Target rate",
        "The share of the way that the target network moves toward the learner at each update.",
        only_if=When("with a soft target network", lambda s: s["target_network"] == "soft"),
        gt=0,
        le=1,
    )
    target_every: int = option(
        1000,
        "Copy target every",
        "Environment steps between copies, rounded up to whole updates.",
        only_if=When("with a copied target network", lambda s: s["target_network"] == "copied"),
        ge=1,
        le=10**7,
    )
    double: bool = option(
        True,
        "Double targets",
        "The learner picks the next action and the target network values it, which curbs optimism.",
        only_if=When("with a target network", lambda s: s["target_network"] != "none"),
    )


class Rule(NamedTuple):
    """The options, as the kernel reads them."""

    rate: float
    warm_up: int
    update_every: int
    replaying: bool
    double: bool
    target_every: int
    """In updates."""
    target_rate: float


class DQN(QLearner[DQNOptions]):
    Options = DQNOptions
    takes_ancestor = True

    @cached_property
    def shape(self) -> Shape:
        hidden, outputs = self.options.hidden, ACTIONS + self.options.dueling
        if self.ancestor:
            shape = with_linear_outputs(self.ancestor.network).shape
            return Shape((*shape.sizes[:-1], outputs), shape.activations)
        return Shape((INPUTS, *hidden, outputs), (*[RELU] * len(hidden), "linear"))

    @property
    def _sizes(self) -> tuple[int, int]:
        """Of the buffer and of a batch. Without replay, a step's transitions must fit."""
        o = self.options
        if o.replay:
            return o.buffer_size, o.batch_size
        return o.landers * o.n_step + o.update_every, o.update_every

    @property
    def summary(self) -> str:
        o = self.options
        return f"{self.shape}, {f'buffer of {o.buffer_size:,}' if o.replay else 'no replay'}"

    @property
    def memory(self) -> int:
        (capacity, batch), landers = self._sizes, self.options.landers
        return replay_bytes(capacity, landers) + model_bytes(self.shape, batch + landers + 512)

    def start(self, simulator: Simulator) -> State:
        if not self.ancestor:
            weights = self.shape.pack(glorot(self.shape, 1, generator(self.seed, Purpose.START)))
        elif self.options.dueling:
            split = np.hstack([np.eye(ACTIONS), np.full((ACTIONS, 1), 1 / ACTIONS)])
            weights = _outputs_mixed(with_linear_outputs(self.ancestor.network), split).packed
        else:
            weights = with_linear_outputs(self.ancestor.network).packed
        return {**fresh_model("weights", weights), "target": weights}

    def learner(self, state: State, feedback: Feedback, iteration: int) -> tuple[State, Respond]:
        o, state, (capacity, batch) = self.options, _upgraded(state), self._sizes
        rng = generator(self.seed, Purpose.REPLAY, iteration)
        memories, buffer = open_replay(state, capacity, o.landers, o.n_step, o.discount, rng)
        learned, model = open_model(state, "weights", self.shape, batch)
        target = aligned_copy(state["target"])
        rule = Rule(
            self.rate(iteration) * (REFINING if self.ancestor else 1),
            o.warm_up if o.replay else 0,
            o.update_every,
            o.replay,
            o.double and o.target_network != "none",
            -(-o.target_every // o.update_every) if o.target_network == "copied" else 1,
            o.target_rate if o.target_network == "soft" else 1.0,
        )
        acting = new_tape(model.plan, o.landers), np.arange(o.landers)
        notes = np.zeros((2, batch), np.intp), np.zeros((2, batch), np.float32)
        fixed = *feedback, *acting, *notes, target, model, buffer, rule
        return {**memories, **learned, "target": target}, lambda rows, t: _respond(rows, t, *fixed)

    def policies(self, state: State) -> tuple[Policy, ...]:
        # A soft target is a running average of the learner, and so the steadier pilot.
        soft = self.options.target_network == "soft"
        network = self.shape.unpack(state["target" if soft else "weights"])
        return (
            NetworkPolicy(_outputs_mixed(network, DUELING) if self.options.dueling else network),
        )


def _outputs_mixed(network: Network, mixture: Array) -> Network:
    *earlier, last = network.layers
    return Network([*earlier, Layer(last.weights @ mixture, last.bias @ mixture, "linear")])


def _upgraded(state: State) -> State:
    """Version 0.1.0 kept one array for the buffer, with one column for the action."""
    if "beside" not in state:
        return state
    beside, counts = state["beside"], state["counts"]
    return {
        **segments_of(np.insert(state["buffer"], ACTION + 1, 0, axis=1)),
        "stored": counts[:1],
        "weights": state["weights"],
        "weights.moments": beside[1:3],
        "weights.updates": counts[1:],
        "target": beside[3],
    }


@inline
def _action_value(plan: Array, values: Array, row: int, action: int) -> float:
    q = first_output(plan)
    if plan[len(plan) - 1].outputs == ACTIONS:
        return values[row, q + action]
    total = values[row, q] + values[row, q + 1] + values[row, q + 2] + values[row, q + 3]
    mean = total / np.float32(ACTIONS)
    return values[row, q + action] - mean + values[row, q + ACTIONS]


@inline
def _set_deltas(plan: Array, deltas: Array, row: int, action: int, slope: float) -> None:
    q, dueling = first_output(plan), plan[len(plan) - 1].outputs > ACTIONS
    for unit in range(ACTIONS):
        deltas[row, q + unit] = slope * ((unit == action) - dueling / ACTIONS)
    deltas[row, q + ACTIONS] = slope * dueling


@routine
def _update(
    notes: Array, numbers: Array, target: Array, model: Model, buffer: Replay, rule: Rule
) -> float:
    """Descend half the squared TD error of one batch. Gives its mean |TD error|."""
    plan, values = model.plan, model.tape[VALUES]
    places, actions, ahead, slopes = notes[0], notes[1], numbers[0], numbers[1]
    for row in model.rows:
        in_order = (model.updates[0] * len(model.rows) + row) % buffer.capacity
        places[row] = random_place(buffer) if rule.replaying else in_order
    for row in model.rows:
        copy_observation(transition(buffer, places[row]), NEXT, values, row)
    predict(model, model.weights if rule.double else target)
    for row in model.rows:
        actions[row] = best_action(values, row, first_output(plan))
    if rule.double:
        predict(model, target)
    for row in model.rows:
        ahead[row] = _action_value(plan, values, row, actions[row])
        copy_observation(transition(buffer, places[row]), 0, values, row)
    predict(model, model.weights)
    total = 0.0
    for row in model.rows:
        seen = transition(buffer, places[row])
        taken = int(seen[ACTION])
        goal = seen[RETURN] + seen[DISCOUNT] * ahead[row]
        slopes[row] = (_action_value(plan, values, row, taken) - goal) / len(model.rows)
        _set_deltas(plan, model.tape[DELTAS], row, taken, slopes[row])
        total += abs(slopes[row])
    descend(model, rule.rate)
    if model.updates[0] % rule.target_every == 0:
        follow(target, model.weights, rule.target_rate)
    return total


@kernel
def _respond(
    rows: Array,
    t: int,
    observations: Array,
    rewards: Array,
    outcomes: Array,
    random_actions: Array,
    actions: Array,
    tape: Array,
    places: Array,
    notes: Array,
    numbers: Array,
    target: Array,
    model: Model,
    buffer: Replay,
    rule: Rule,
) -> float:
    for place, row in enumerate(rows):
        remember(buffer, row, t, observations[row], actions[row], rewards[row], outcomes[row])
        copy_observation(observations[row], 0, tape[VALUES], place)
    forward_batch(model.plan, model.weights, tape, places[: len(rows)])
    for place, row in enumerate(rows):
        best = best_action(tape[VALUES], place, first_output(model.plan))
        actions[row, 0] = epsilon_greedy(random_actions[t, row], best)
    errors = 0.0
    while model.updates[0] < (buffer.stored[0] - rule.warm_up) // rule.update_every:
        errors += _update(notes, numbers, target, model, buffer, rule)
    return errors * rule.update_every
