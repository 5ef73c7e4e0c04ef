"""Soft actor-critic: twin critics, a squashed Gaussian actor and a learned temperature.

Updates come in rounds. In each, the critics learn against the actor as it stood when the round
began, and the actor against the critics as they stood. So the two can learn on two threads.
"""

from concurrent.futures import Executor
from functools import cached_property
from math import exp, inf, log, pi
from typing import NamedTuple

import numpy as np

from studio.halt import Halt
from studio.kernels import maths
from studio.kernels.adam import adam_step
from studio.kernels.backprop import DELTAS, VALUES, backward, first_output, transpose
from studio.kernels.dense import TILE, Activation
from studio.kernels.jit import inline, kernel
from studio.kernels.vectors import Vector, aligned_copy, load, store, total, where, zeros
from studio.network import Layer, Network, Shape
from studio.options import LayerSizes, option
from studio.policy import INPUTS, GaussianPolicy, Policy
from studio.policy.stochastic import MAX_LOG_STD, MIN_LOG_STD
from studio.seeds import Purpose, generator, training_seeds
from studio.sim.simulator import Simulator
from studio.task import MAX_STEPS, Array
from studio.trainers.base import Curve, State, Step, Trainer, TrainerOptions
from studio.trainers.divergence import diverged
from studio.trainers.gradient import (
    Model,
    descend,
    discount_option,
    follow,
    fresh_model,
    model_bytes,
    open_model,
    predict,
    predict_some,
    reward_scale_option,
)
from studio.trainers.networks import (
    critic_option,
    glorot,
    hidden_option,
    in_points,
    with_linear_outputs,
)
from studio.trainers.parallel import second_thread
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
    remember,
    replay_bytes,
    transition,
    warm_up_option,
)
from studio.trainers.schedules import halved

RELU: Activation = "relu"
ROUND = 32  # updates
TWINS = "critic_1", "critic_2"
# What a block's updates add up. Each of them adds its batch's means.
UPDATES, CRITIC_LOSS, ACTOR_LOSS, ENTROPY = range(4)
CATCHING_UP = 5000  # updates that new critics take before a trained actor heeds them


class SACOptions(TrainerOptions):
    hidden: LayerSizes = hidden_option((32, 32))
    critic_hidden: LayerSizes = critic_option((64, 64))
    discount: float = discount_option(0.995)
    learning_rate: float = option(
        0.003, "Learning rate", "Adam's step size, for all that learns.", main=True, gt=0, le=10
    )
    rate_half_life: float | None = option(
        700,
        "Rate half-life",
        "Episodes in which the learning rate halves, down to a sixteenth. Without one, the rate "
        "stays constant.",
        ge=1,
        le=10**9,
    )
    target_entropy: float = option(
        -2.0,
        "Target entropy",
        "The temperature moves until the throttles are this random, in nats. Lower explores less.",
        main=True,
        ge=-20,
        le=1.3,
    )
    temperature: float = option(
        0.01,
        "First temperature",
        "What a nat of entropy is worth at the start, in scaled reward.",
        ge=1e-6,
        le=100,
    )
    landers: int = option(
        16, "Landers", "Episodes flown side by side in each block.", ge=1, le=1000
    )
    n_step: int = n_step_option(10)
    batch_size: int = option(64, "Batch size", "Transitions in each update.", ge=1, le=4096)
    update_every: int = option(
        8, "Update every", "Environment steps between updates.", ge=1, le=1000
    )
    buffer_size: int = buffer_size_option(300_000)
    warm_up: int = warm_up_option(2000)
    target_rate: float = option(
        0.02,
        "Target rate",
        "The share of the way that each target critic moves toward its learner at each update.",
        gt=0,
        le=1,
    )
    reward_scale: float = reward_scale_option(0.05)


class Rule(NamedTuple):
    """The options of an update, as the kernels read them."""

    rate: float
    reward_scale: float
    target_rate: float
    target_entropy: float


class SAC(Trainer[SACOptions]):
    Options = SACOptions
    unit = "block"
    landers = ("continuous",)
    takes_ancestor = has_kernels = launches_fleets = True
    curves = (
        Curve("entropy", "Entropy", "Entropy of the throttles (nats)"),
        Curve("temperature", "Temperature", "Scaled reward for each nat of entropy"),
        Curve("critic_loss", "Critic loss", "Mean squared TD error"),
        Curve("actor_loss", "Actor loss", "Minus the soft value of its actions"),
    )

    @cached_property
    def actor(self) -> Shape:
        """Its outputs are the two means, and then their log standard deviations."""
        if self.ancestor:
            shape = with_linear_outputs(self.ancestor.network).shape
            return Shape((*shape.sizes[:-1], 4), shape.activations)
        hidden = self.options.hidden
        return Shape((INPUTS, *hidden, 4), (*[RELU] * len(hidden), "linear"))

    @cached_property
    def critic(self) -> Shape:
        hidden = self.options.critic_hidden
        return Shape((INPUTS + 2, *hidden, 1), (*[RELU] * len(hidden), "linear"))

    @property
    def summary(self) -> str:
        return f"{self.actor}, two critics of {self.critic.genes:,}"

    @property
    def memory(self) -> int:
        o = self.options
        actors = model_bytes(self.actor, 2 * o.batch_size + o.landers + 512)
        critics = 2 * model_bytes(self.critic, 2 * o.batch_size)
        return replay_bytes(o.buffer_size, o.landers) + actors + critics

    def start(self, simulator: Simulator) -> State:
        rng, state = generator(self.seed, Purpose.START), dict[str, Array]()
        for name in TWINS:
            weights = self.critic.pack(glorot(self.critic, 1, rng))
            state |= {**fresh_model(name, weights), f"{name}.target": weights}
        actor = self.actor.pack(glorot(self.actor, 1, rng))
        if self.ancestor:
            *earlier, last = with_linear_outputs(self.ancestor.network).layers
            weights, bias = np.pad(last.weights, ((0, 0), (0, 2))), [*last.bias, -1.5, -1.5]
            actor = Network([*earlier, Layer(weights, np.array(bias), "linear")]).packed
        log_temperature = np.zeros((4, 1, TILE), np.float32)  # with its moments and its gradient
        log_temperature[0, 0, 0] = log(self.options.temperature)
        return {**state, **fresh_model("actor", actor), "log_temperature": log_temperature}

    def step(self, state: State, iteration: int, simulator: Simulator) -> Step:
        o, rng = self.options, generator(self.seed, Purpose.VARIATION, iteration)
        noise = rng.standard_normal((MAX_STEPS + 1, o.landers, 2), np.float32)
        actions = np.zeros((o.landers, 2), np.float32)
        fleet = simulator.launch(training_seeds(self.seed, iteration, o.landers))
        with second_thread(simulator.threads) as thread:
            learner = _Learner(self, state, iteration, thread, simulator.halt)
            seen = fleet.observations, fleet.objective, fleet.outcomes
            fixed = *seen, noise, actions, learner.pilot, learner.buffer
            _act(fleet.flying, t := 0, *fixed)
            while len(rows := fleet.flying.copy()):
                fleet.step(actions)
                _act(rows, t := t + 1, *fixed)
                while learner.due >= ROUND:
                    learner.learn(ROUND)
            learner.learn(learner.due)

        state, means = learner.state, learner.sums / max(learner.sums[UPDATES], 1)
        if not all(np.isfinite(array).all() for array in (means, state["actor"])):
            raise diverged(f"block {iteration + 1}")
        metrics = {
            "entropy": means[ENTROPY],
            "temperature": learner.temperature,
            "critic_loss": means[CRITIC_LOSS],
            "actor_loss": means[ACTOR_LOSS],
        }
        if not learner.sums[UPDATES]:
            metrics = dict.fromkeys(metrics, np.nan) | {"temperature": learner.temperature}
        return Step(state, fleet.episodes, (self._policy(state),), metrics, episode_log={})

    def _policy(self, state: State) -> Policy:
        *earlier, last = self.actor.unpack(state["actor"]).layers
        mean = Layer(last.weights[:, :2], last.bias[:2], "tanh")
        log_std = Layer(last.weights[:, 2:], last.bias[2:], "linear")
        critic = in_points(self.critic.unpack(state[TWINS[0]]), self.options.reward_scale)
        return GaussianPolicy(
            Network([*earlier, mean]), Network([*earlier, log_std]), critic, squashed=True
        )


class _Learner:
    """One block's updates, made in place on `state`, which is the next state."""

    def __init__(
        self, sac: SAC, state: State, iteration: int, thread: Executor, halt: Halt
    ) -> None:
        o = self._options = sac.options
        self._thread, self._halt, self._wait = thread, halt, CATCHING_UP * bool(sac.ancestor)
        self._rng = generator(sac.seed, Purpose.REPLAY, iteration)
        self.state, self.buffer = open_replay(
            state, o.buffer_size, o.landers, o.n_step, o.discount, self._rng
        )
        self.state["log_temperature"] = aligned_copy(state["log_temperature"])
        self._learners, self._copies = [], []
        for name, shape in zip(("actor", *TWINS), (sac.actor, sac.critic, sac.critic), strict=True):
            part, model = open_model(state, name, shape, o.batch_size)
            self.state |= part
            self._learners.append(model)
            self._copies.append(open_model(state, name, shape, o.batch_size)[1])
        self.state |= {f"{name}.target": aligned_copy(state[f"{name}.target"]) for name in TWINS}
        self.pilot = open_model(state, "actor", sac.actor, o.landers)[1]._replace(
            weights=self.state["actor"]
        )
        half_life, episodes = o.rate_half_life or inf, iteration * o.landers
        rate = halved(o.learning_rate, half_life, o.learning_rate / 16, episodes)
        self._rule = Rule(rate, o.reward_scale, o.target_rate, o.target_entropy)
        self.sums = np.zeros(4)

    @property
    def temperature(self) -> float:
        return float(np.exp(self.state["log_temperature"][0, 0, 0]))

    @property
    def due(self) -> int:
        """The updates that the transitions so far have earned, and that are not yet made."""
        o, made = self._options, self._learners[1].updates[0]
        return max(int((self.buffer.stored[0] - o.warm_up) // o.update_every - made), 0)

    def learn(self, updates: int) -> None:
        """One round."""
        waiting = self._learners[1].updates[0] < self._wait
        actors_rule = self._rule._replace(rate=0.0) if waiting else self._rule
        for copy, model in zip(self._copies, self._learners, strict=True):
            copy.weights[:] = model.weights
        (actor, one, other), (old_actor, old_one, old_other) = self._learners, self._copies
        shape, rng = (updates, self._options.batch_size), self._rng
        places = rng.integers(min(self.buffer.stored[0], self.buffer.capacity), size=shape)
        noise, later_noise = rng.standard_normal((2, *shape, 2), np.float32)
        targets = self.state[f"{TWINS[0]}.target"], self.state[f"{TWINS[1]}.target"]
        batches, temperature = (self.buffer, places, self._halt.flag), self.temperature
        acting = self._thread.submit(
            _teach_actor,
            *(*batches, noise, actor, (old_one, old_other), self.state["log_temperature"]),
            *(actors_rule, actors_sums := np.zeros(4)),
        )
        _teach_critics(
            *(*batches, later_noise, old_actor, (one, other), targets, temperature),
            *(self._rule, np.zeros(shape[1], np.float32), self.sums),
        )
        acting.result()
        self.sums += actors_sums
        self._halt.check()


@inline
def _draw(actor: Model, row: int, noise: Vector) -> tuple[Vector, Vector, float]:
    """Throttles from a row of the actor's outputs, their noise before tanh, and log density."""
    at = row * actor.tape.shape[2] + first_output(actor.plan)
    log_std = maths.clamp(load(actor.tape[VALUES], at + 2, noise), MIN_LOG_STD, MAX_LOG_STD)
    offset = maths.exp(log_std) * noise
    drawn = load(actor.tape[VALUES], at, noise) + offset
    log_slope = (log(2) - drawn - maths.softplus(drawn * -2.0)) * 2.0  # of tanh, where it is drawn
    return (
        maths.tanh(drawn),
        offset,
        total(noise * noise * -0.5 - log_std - log_slope) - log(2 * pi),
    )


@inline
def _feed(model: Model, buffer: Replay, places: Array, first: int) -> None:
    for row, place in enumerate(places):
        copy_observation(transition(buffer, place), first, model.tape[VALUES], row)


@inline
def _offer(critic: Model, row: int, action: Vector) -> None:
    store(critic.tape[VALUES], row * critic.tape.shape[2] + INPUTS, action)


@inline
def _value(critic: Model, row: int) -> float:
    return critic.tape[VALUES, row, first_output(critic.plan)]


@kernel
def _act(
    rows: Array,
    t: int,
    observations: Array,
    rewards: Array,
    outcomes: Array,
    noise: Array,
    actions: Array,
    actor: Model,
    buffer: Replay,
) -> None:
    """Remember these landers' step t, and draw their next throttles."""
    for row, one in enumerate(rows):
        remember(buffer, one, t, observations[one], actions[one], rewards[one], outcomes[one])
        copy_observation(observations[one], 0, actor.tape[VALUES], row)
    predict_some(actor, len(rows))
    for row, one in enumerate(rows):
        store(actions, 2 * one, _draw(actor, row, load(noise[t], 2 * one, zeros(2)))[0])


@kernel
def _teach_critics(
    buffer: Replay,
    batches: Array,
    halt: Array,
    noise: Array,
    actor: Model,
    critics: tuple[Model, Model],
    targets: tuple[Array, Array],
    temperature: float,
    rule: Rule,
    goals: Array,
    sums: Array,
) -> None:
    """Each critic descends half its squared error from the soft Bellman target."""
    for update in range(len(batches)):
        if halt[0]:
            return
        places = batches[update]
        _feed(actor, buffer, places, NEXT)
        predict(actor, actor.weights)
        for row in actor.rows:
            action, _, log_density = _draw(actor, row, load(noise[update], 2 * row, zeros(2)))
            goals[row] = -temperature * log_density
            _offer(critics[0], row, action)
            _offer(critics[1], row, action)
        for twin, critic in enumerate(critics):
            _feed(critic, buffer, places, NEXT)
            predict(critic, targets[twin])
        for row in actor.rows:
            seen = transition(buffer, places[row])
            ahead = goals[row] + min(_value(critics[0], row), _value(critics[1], row))
            goals[row] = seen[RETURN] * rule.reward_scale + seen[DISCOUNT] * ahead
        for twin, critic in enumerate(critics):
            for row in actor.rows:
                seen = transition(buffer, places[row])
                for k in range(ACTION + 2):
                    critic.tape[VALUES, row, k] = seen[k]
            predict(critic, critic.weights)
            for row in actor.rows:
                error = _value(critic, row) - goals[row]
                critic.tape[DELTAS, row, first_output(critic.plan)] = error / len(places)
                sums[CRITIC_LOSS] += error**2 / (2 * len(places))
            descend(critic, rule.rate)
            follow(targets[twin], critic.weights, rule.target_rate)
        sums[UPDATES] += 1


@kernel
def _teach_actor(
    buffer: Replay,
    batches: Array,
    halt: Array,
    noise: Array,
    actor: Model,
    critics: tuple[Model, Model],
    log_temperature: Array,
    rule: Rule,
    sums: Array,
) -> None:
    """The actor descends temperature × log density - the lower value. The temperature follows."""
    one, other = critics
    for critic in critics:
        transpose(critic.plan, critic.weights, critic.transposed)
    for update in range(len(batches)):
        if halt[0]:
            return
        places, temperature = batches[update], exp(log_temperature[0, 0, 0])
        share, entropy = 1 / len(places), 0.0
        _feed(actor, buffer, places, 0)
        predict(actor, actor.weights)
        for row in actor.rows:
            action, _, log_density = _draw(actor, row, load(noise[update], 2 * row, zeros(2)))
            entropy -= log_density * share
            _offer(one, row, action)
            _offer(other, row, action)
        for critic in critics:
            _feed(critic, buffer, places, 0)
            predict(critic, critic.weights)
        for row in actor.rows:
            lower = _value(one, row) <= _value(other, row)
            one.tape[DELTAS, row, first_output(one.plan)] = lower
            other.tape[DELTAS, row, first_output(one.plan)] = not lower
            sums[ACTOR_LOSS] -= min(_value(one, row), _value(other, row)) * share
        for critic in critics:
            backward(critic.plan, critic.transposed, critic.tape, len(places), True)
        for row in actor.rows:
            action, offset, _ = _draw(actor, row, load(noise[update], 2 * row, zeros(2)))
            at = row * one.tape.shape[2] + INPUTS
            by_action = load(one.tape[DELTAS], at, action) + load(other.tape[DELTAS], at, action)
            by_mean = action * (2 * temperature) - by_action * (1.0 - action * action)
            at = row * actor.tape.shape[2] + first_output(actor.plan)
            log_std = load(actor.tape[VALUES], at + 2, action)
            free = (log_std > MIN_LOG_STD) & (log_std < MAX_LOG_STD)
            store(actor.tape[DELTAS], at, by_mean * share)
            store(
                actor.tape[DELTAS], at + 2, where(free, by_mean * offset - temperature, 0.0) * share
            )
        descend(actor, rule.rate)
        log_temperature[3, 0, 0] = entropy - rule.target_entropy
        own, first, second, slope = (
            log_temperature[0],
            log_temperature[1],
            log_temperature[2],
            log_temperature[3],
        )
        adam_step(own, slope, first, second, rule.rate, actor.updates[0])
        sums[ACTOR_LOSS] -= temperature * entropy
        sums[ENTROPY] += entropy
