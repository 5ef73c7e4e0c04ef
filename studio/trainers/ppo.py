"""Proximal policy optimisation: a clipped objective, GAE, a critic and an entropy bonus.

An iteration launches a fleet and takes it through enough rollouts for the longest episode. After
each rollout the actor and the critic learn from it, and landers that have finished start again. The
two share no weights, so the critic learns on a second thread.
"""

from functools import cached_property
from math import e, exp, inf, log, pi
from typing import Literal, NamedTuple

import numpy as np

from studio.kernels import maths
from studio.kernels.adam import adam_step
from studio.kernels.backprop import DELTAS, VALUES, first_output, transpose
from studio.kernels.dense import TILE
from studio.kernels.jit import inline, kernel, routine
from studio.kernels.vectors import Vector, aligned_zeros, load, store, total, zeros
from studio.network import Layer, Network, Shape
from studio.options import LayerSizes, When, option
from studio.policy import INPUTS, GaussianPolicy, Policy, SoftmaxPolicy
from studio.policy.stochastic import Actor
from studio.seeds import FIRST_TRAINING, Purpose, generator
from studio.sim.engine import Fleet
from studio.sim.simulator import Simulator
from studio.task import MAX_STEPS, Array, Episodes, Outcome
from studio.trainers.base import Curve, State, Step, Trainer, TrainerOptions
from studio.trainers.divergence import diverged
from studio.trainers.gradient import (
    Model,
    apply_gradient,
    backpropagate,
    discount_option,
    fresh_model,
    model_bytes,
    open_model,
    predict_some,
    reward_scale_option,
)
from studio.trainers.networks import FRESH_START, critic_option, glorot, hidden_option, in_points
from studio.trainers.parallel import second_thread
from studio.trainers.replay import goes_on
from studio.trainers.schedules import halved

# A sample is one cache line: the observation, then these. TARGET is what the critic should say.
ACTION, LOG_PROBABILITY, REWARD, VALUE, ADVANTAGE, TARGET = INPUTS, *range(INPUTS + 2, INPUTS + 7)
# What the actor's updates add up, over all their samples.
SAMPLES, OBJECTIVE, ENTROPY, KL, CLIPPED = range(5)
CHUNK = 64  # samples that go through a network together, which keeps them in the cache
RATE_FLOOR = 1 / 32  # of the first learning rate
REFINING = 1 / 8  # of the learning rate, for a network that is trained already


class PPOOptions(TrainerOptions):
    hidden: LayerSizes = hidden_option((32, 32))
    critic_hidden: LayerSizes = critic_option((32, 32))
    activation: Literal["relu", "tanh"] = option(
        "relu", "Activation", "The function that each hidden unit applies to its sum."
    )
    learning_rate: float = option(
        0.003, "Learning rate", "Adam's step size, for both networks.", main=True, gt=0, le=10
    )
    rate_half_life: float | None = option(
        80,
        "Rate half-life",
        "Iterations in which the learning rate halves, down to a thirty-second. Without one, the "
        "rate stays constant.",
        ge=1,
        le=10**9,
    )
    clip: float = option(
        0.2,
        "Clip range",
        "An update gains nothing by changing an action's probability by more than this share.",
        main=True,
        gt=0,
        le=10,
    )
    entropy_bonus: float = option(
        0.01,
        "Entropy bonus",
        "Rewards the actor for staying random, so that it goes on exploring.",
        main=True,
        ge=0,
        le=10,
    )
    discount: float = discount_option(0.999)
    gae_lambda: float = option(
        0.97,
        "GAE lambda",
        "How far an advantage trusts the rewards that followed (1) rather than the critic (0).",
        ge=0,
        le=1,
    )
    landers: int = option(32, "Landers", "Flown side by side.", ge=1, le=4096)
    horizon: int = option(
        128, "Horizon", "Steps of each lander in a rollout, between updates.", ge=2, le=MAX_STEPS
    )
    epochs: int = option(4, "Epochs", "Passes over each rollout.", ge=1, le=100)
    batch_size: int = option(128, "Batch size", "Samples in each update.", ge=1, le=10**6)
    noise: float = option(
        0.6,
        "Throttle noise",
        "The standard deviation of the throttles at the start. The actor then learns it.",
        only_if=When(
            "on the continuous lander, when no pilot is being continued",
            lambda s: s["actions"] == "continuous" and FRESH_START.holds(s),
        ),
        ge=0.001,
        le=5,
    )
    reward_scale: float = reward_scale_option(0.02)


class Rule(NamedTuple):
    """The options of an update, as the kernels read them."""

    rate: float
    batch_size: int
    clip: float
    entropy_bonus: float


class PPO(Trainer[PPOOptions]):
    Options = PPOOptions
    takes_ancestor = has_kernels = launches_fleets = True
    curves = (
        Curve("entropy", "Entropy", "Entropy of the actions (nats)"),
        Curve("kl", "KL", "KL divergence from the policy that flew"),
        Curve("clip_share", "Clip share", "Share of samples beyond the clip range"),
        Curve("explained_variance", "Explained variance", "Share that the critic explains"),
    )

    def _shape(self, hidden: tuple[int, ...], outputs: int) -> Shape:
        return Shape(
            (INPUTS, *hidden, outputs), (*[self.options.activation] * len(hidden), "linear")
        )

    @cached_property
    def actor(self) -> Shape:
        if self.ancestor:
            return self.ancestor.shape
        return self._shape(self.options.hidden, len(self.task.action_names))

    @cached_property
    def critic(self) -> Shape:
        return self._shape(self.options.critic_hidden, 1)

    @property
    def summary(self) -> str:
        return f"{self.actor}, and a critic of {self.critic.genes:,}"

    @property
    def memory(self) -> int:
        o = self.options
        rollouts = 2 * o.landers * (o.horizon + 1) * (4 * TILE + 8 * o.epochs + 24)
        return rollouts + model_bytes(self.actor, 512) + model_bytes(self.critic, CHUNK)

    def start(self, simulator: Simulator) -> State:
        rng, log_std = generator(self.seed, Purpose.START), np.zeros((3, 1, TILE), np.float32)
        critic, actor = glorot(self.critic, 1, rng), glorot(self.actor, 1, rng)
        self.actor.split(actor)[-1][0][:] *= 0.01  # so that at first all actions are as likely
        inherited = self.ancestor.critic if isinstance(self.ancestor, Actor) else None
        if inherited and inherited.shape == self.critic:
            critic = in_points(inherited, 1 / self.options.reward_scale).genes[None]
        log_std[0, 0, :2] = log(0.2 if self.ancestor else self.options.noise)
        if isinstance(self.ancestor, GaussianPolicy) and not self.ancestor.squashed:
            log_std[0, 0, :2] = self.ancestor.log_std(np.zeros((1, INPUTS)))
        return {
            **fresh_model(
                "actor", self.actor.pack(self.ancestor.alone.genes if self.ancestor else actor)
            ),
            **fresh_model("critic", self.critic.pack(critic)),
            "log_std": log_std,  # and its two moments
        }

    def step(self, state: State, iteration: int, simulator: Simulator) -> Step:
        o, halt = self.options, simulator.halt
        acting, actor = open_model(state, "actor", self.actor, CHUNK)
        valuing, critic = open_model(state, "critic", self.critic, CHUNK)
        log_std = np.concatenate([state["log_std"], np.zeros((1, 1, TILE), np.float32)])
        rate = halved(
            o.learning_rate, o.rate_half_life or inf, o.learning_rate * RATE_FLOOR, iteration
        )
        rule = Rule(rate, o.batch_size, o.clip, o.entropy_bonus)
        # A trained actor waits for its critic to catch up, and then takes small steps.
        share = REFINING * (iteration > 0) if self.ancestor else 1.0
        actors_rule = rule._replace(rate=min(rate, share * o.learning_rate))

        seeds = generator(self.seed, Purpose.EPISODES, iteration)
        rng = generator(self.seed, Purpose.VARIATION, iteration)
        fleet = simulator.launch(seeds.integers(FIRST_TRAINING, 2**62, o.landers))
        sums, finished, explained = np.zeros(5), [], []
        with second_thread(simulator.threads) as thread:
            criticising = thread.submit(lambda: None)
            for _ in range(-(-MAX_STEPS // o.horizon)):
                samples, lengths = self._rollout(fleet, actor, log_std, rng)
                taken = np.flatnonzero(np.arange(o.horizon + 1) < lengths[:, None])
                order = np.stack([rng.permutation(taken) for _ in range(o.epochs)])
                criticising.result()
                credit = o.reward_scale, o.discount, o.gae_lambda
                explained.append(_estimate(samples, lengths, fleet.outcomes, critic, *credit))
                criticising = thread.submit(_teach_critic, samples, order, critic, rule, halt.flag)
                _teach_actor(samples, order, actor, log_std, actors_rule, sums, halt.flag)
                ended = np.flatnonzero(fleet.outcomes != Outcome.FLYING)
                finished.append(
                    fleet.restart(ended, seeds.integers(FIRST_TRAINING, 2**62, len(ended)))
                )
            criticising.result()
        halt.check()

        state = {**acting, **valuing, "log_std": log_std[:3]}
        if not all(np.isfinite(array).all() for array in (sums, *state.values())):
            raise diverged(f"iteration {iteration + 1}")
        means = [*(sums[[ENTROPY, KL, CLIPPED]] / sums[SAMPLES]), np.mean(explained)]
        metrics = {curve.key: mean for curve, mean in zip(self.curves, means, strict=True)}
        return Step(state, Episodes.joined(finished), (self._policy(state),), metrics)

    def _rollout(
        self, fleet: Fleet, actor: Model, log_std: Array, rng: np.random.Generator
    ) -> tuple[Array, Array]:
        """(landers × (horizon + 1), 16) samples, and the steps that each lander took."""
        steps, count = self.options.horizon + 1, self.options.landers
        draw = rng.standard_normal if self.task.continuous else rng.random
        noise = draw((steps, count, 1 + self.task.continuous), np.float32)
        samples, lengths = aligned_zeros(count * steps, TILE), np.zeros(count, np.intp)
        actions = np.zeros(noise.shape[1:], np.float32)
        fixed = (
            fleet.observations,
            fleet.objective,
            noise,
            actor,
            log_std,
            actions,
            samples,
            lengths,
        )
        _act(fleet.flying, 0, *fixed)
        for t in range(1, steps):
            if len(rows := fleet.flying.copy()):
                fleet.step(actions)
                _act(rows, t, *fixed)
        return samples, lengths

    def _policy(self, state: State) -> Policy:
        network = self.actor.unpack(state["actor"])
        critic = in_points(self.critic.unpack(state["critic"]), self.options.reward_scale)
        if not self.task.continuous:
            return SoftmaxPolicy(network, critic)
        constant = Layer(np.zeros((INPUTS, 2)), state["log_std"][0, 0, :2], "linear")
        return GaussianPolicy(network, Network([constant]), critic, squashed=False)


@inline
def _log_softmax(values: Array, row: int, first: int) -> tuple[Vector, Vector, float]:
    """The four probabilities, their logarithms, and what those lie below the logits."""
    top = max(
        max(values[row, first], values[row, first + 1]),
        max(values[row, first + 2], values[row, first + 3]),
    )
    logits = load(values, row * values.shape[1] + first, zeros(4))
    odds = maths.exp(logits - top)
    shift = top + log(total(odds))
    return odds / total(odds), logits - shift, shift


@inline
def _log_density(standardised: Vector, log_std: Vector) -> float:
    return total(standardised * standardised * -0.5 - log_std) - log(2 * pi)


@inline
def _predict(model: Model, source: Array, places: Array) -> None:
    """For the observations that begin these rows of `source`."""
    for row, place in enumerate(places):
        observation = load(source, place * source.shape[1], zeros(INPUTS))
        store(model.tape[VALUES], row * model.tape.shape[2], observation)
    predict_some(model, len(places))


@kernel
def _act(
    rows: Array,
    t: int,
    observations: Array,
    rewards: Array,
    noise: Array,
    actor: Model,
    log_std: Array,
    actions: Array,
    samples: Array,
    lengths: Array,
) -> None:
    """Note what these landers saw after step t, and draw their next actions."""
    values, first = actor.tape[VALUES], first_output(actor.plan)
    for start in range(0, len(rows), CHUNK):
        _predict(actor, observations, rows[start : start + CHUNK])
        for row, lander in enumerate(rows[start : start + CHUNK]):
            place, lengths[lander] = lander * len(noise) + t, t
            store(samples, place * TILE, load(observations, lander * INPUTS, zeros(INPUTS)))
            if t > 0:
                samples[place - 1, REWARD] = rewards[lander]
            if actions.shape[1] == 2:
                drawn, spread = load(noise[t], 2 * lander, zeros(2)), load(log_std, 0, zeros(2))
                mean = load(values, row * values.shape[1] + first, drawn)
                throttles = mean + maths.exp(spread) * drawn
                store(actions, 2 * lander, maths.clamp(throttles, -1.0, 1.0))
                store(samples, place * TILE + ACTION, throttles)
                samples[place, LOG_PROBABILITY] = _log_density(drawn, spread)
            else:
                probabilities, _, shift = _log_softmax(values, row, first)
                store(samples, place * TILE + ACTION, probabilities)  # only to read them back
                action, below = 0, 0.0
                for earlier in range(3):
                    below += samples[place, ACTION + earlier]
                    action += below <= noise[t, lander, 0]
                actions[lander, 0] = samples[place, ACTION] = action
                samples[place, LOG_PROBABILITY] = values[row, first + action] - shift


@kernel
def _estimate(
    samples: Array,
    lengths: Array,
    outcomes: Array,
    critic: Model,
    reward_scale: float,
    discount: float,
    gae_lambda: float,
) -> float:
    """Fill in the targets and the standardised advantages. Gives the explained variance."""
    for start in range(0, len(samples), CHUNK):
        count = min(CHUNK, len(samples) - start)
        _predict(critic, samples[start:], critic.rows[:count])
        for row in range(count):
            samples[start + row, VALUE] = critic.tape[VALUES, row, first_output(critic.plan)]
    steps, count = len(samples) // len(lengths), 0
    advantages = advantage_squares = targets = target_squares = 0.0
    for lander, length in enumerate(lengths):
        first, advantage, count = lander * steps, 0.0, count + length
        ahead = samples[first + length, VALUE] * goes_on(outcomes[lander])
        for place in range(first + length - 1, first - 1, -1):
            value = samples[place, VALUE]
            surprise = samples[place, REWARD] * reward_scale + discount * ahead - value
            advantage, ahead = surprise + discount * gae_lambda * advantage, value
            samples[place, ADVANTAGE], samples[place, TARGET] = advantage, advantage + value
            advantages, advantage_squares = advantages + advantage, advantage_squares + advantage**2
            targets += advantage + value
            target_squares += (advantage + value) ** 2
    variance = max(advantage_squares / count - (advantages / count) ** 2, 0.0)
    for place in range(len(samples)):
        samples[place, ADVANTAGE] -= advantages / count
        samples[place, ADVANTAGE] /= variance**0.5 + 1e-8
    return 1 - variance / max(target_squares / count - (targets / count) ** 2, 1e-12)


@inline
def _batches(order: Array, batch_size: int) -> int:
    """In an epoch. They are of nearly one size, so that none is a noisy remainder."""
    return max(1, (order.shape[1] + batch_size // 2) // batch_size)


@kernel
def _teach_critic(samples: Array, order: Array, critic: Model, rule: Rule, halt: Array) -> None:
    """Descend half the squared error. Each row of `order` is an epoch."""
    first = first_output(critic.plan)
    count = _batches(order, rule.batch_size)
    for epoch in order:
        for index in range(count):
            batch = epoch[index * len(epoch) // count : (index + 1) * len(epoch) // count]
            transpose(critic.plan, critic.weights, critic.transposed)
            for start in range(0, len(batch), CHUNK):
                if halt[0]:
                    return
                places = batch[start : start + CHUNK]
                _predict(critic, samples, places)
                for row, place in enumerate(places):
                    error = critic.tape[VALUES, row, first] - samples[place, TARGET]
                    critic.tape[DELTAS, row, first] = error / len(batch)
                backpropagate(critic, len(places))
            apply_gradient(critic, rule.rate)


@inline
def _clipped(
    sample: Array, log_probability: float, entropy: float, rule: Rule, sums: Array
) -> float:
    """The clipped objective's slope by the log probability of the action that was taken."""
    change, advantage = np.float32(log_probability - sample[LOG_PROBABILITY]), sample[ADVANTAGE]
    ratio = exp(min(change, np.float32(20)))
    limited = min(max(ratio, 1 - rule.clip), 1 + rule.clip)
    sums[SAMPLES] += 1
    sums[OBJECTIVE] += min(ratio * advantage, limited * advantage)
    sums[ENTROPY] += entropy
    sums[KL] += ratio - 1 - change
    sums[CLIPPED] += ratio != limited
    return ratio * advantage * ((ratio - limited) * advantage <= 0)


@routine
def _actor_deltas(
    samples: Array,
    places: Array,
    actor: Model,
    log_std: Array,
    rule: Rule,
    sums: Array,
    share: float,
) -> None:
    """Of the loss: minus the objective, minus the entropy bonus, times each sample's `share`."""
    values, deltas, first = actor.tape[VALUES], actor.tape[DELTAS], first_output(actor.plan)
    spread = load(log_std, 0, zeros(2))
    narrowness, by_spread = maths.exp(-spread), load(log_std[3], 0, spread)
    for row, place in enumerate(places):
        at = row * values.shape[1] + first
        if actor.plan[len(actor.plan) - 1].outputs == 2:
            action = load(samples, place * TILE + ACTION, spread)
            z = (action - load(values, at, spread)) * narrowness
            entropy = total(spread) + log(2 * pi * e)
            slope = _clipped(samples[place], _log_density(z, spread), entropy, rule, sums)
            store(deltas, at, z * narrowness * (-slope * share))
            by_spread -= ((z * z - 1.0) * slope + rule.entropy_bonus) * share
        else:
            probabilities, logarithms, shift = _log_softmax(values, row, first)
            taken, entropy = first + int(samples[place, ACTION]), -total(probabilities * logarithms)
            slope = _clipped(samples[place], values[row, taken] - shift, entropy, rule, sums)
            by_entropy = (logarithms + entropy) * rule.entropy_bonus
            store(deltas, at, probabilities * (by_entropy + slope) * share)
            deltas[row, taken] -= slope * share
    store(log_std[3], 0, by_spread)


@kernel
def _teach_actor(
    samples: Array, order: Array, actor: Model, log_std: Array, rule: Rule, sums: Array, halt: Array
) -> None:
    """`log_std` holds itself, its two moments and its gradient."""
    count = _batches(order, rule.batch_size)
    for epoch in order:
        for index in range(count):
            batch = epoch[index * len(epoch) // count : (index + 1) * len(epoch) // count]
            transpose(actor.plan, actor.weights, actor.transposed)
            store(log_std[3], 0, zeros(TILE))
            for start in range(0, len(batch), CHUNK):
                if halt[0]:
                    return
                places = batch[start : start + CHUNK]
                _predict(actor, samples, places)
                _actor_deltas(samples, places, actor, log_std, rule, sums, 1 / len(batch))
                backpropagate(actor, len(places))
            apply_gradient(actor, rule.rate)
            adam_step(log_std[0], log_std[3], log_std[1], log_std[2], rule.rate, actor.updates[0])
