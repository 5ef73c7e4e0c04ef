"""Q-learning with one linear model for each action, on random Fourier features of the observation.

A sampler of width γ has the features √(2/n) cos(w·z + b), with w ~ N(0, 2γ), b ~ U(0, 2π) and z the
standardised observation. Their inner product approximates the RBF kernel exp(-γ |z - z'|²). That is
a frozen dense layer, so the scaler folds into its weights and √(2/n) into the models'.
"""

from functools import cached_property
from typing import Annotated

import numpy as np
from pydantic import Field

from studio.kernels.dense import TILE, best_action, dot, hidden_layer, last_layer, new_trace
from studio.kernels.jit import kernel
from studio.kernels.vectors import aligned_copy, load, store, zeros
from studio.network import Layer, Network, Shape
from studio.options import Listed, option
from studio.policy import INPUTS, NetworkPolicy, Policy
from studio.seeds import FIRST_TRAINING, Purpose, generator
from studio.sim.simulator import Simulator
from studio.task import Array
from studio.trainers.base import State
from studio.trainers.qlearning import (
    ACTIONS,
    Feedback,
    OptimistOptions,
    QLearner,
    Respond,
    epsilon_greedy,
)
from studio.trainers.replay import goes_on

Widths = Annotated[
    tuple[Annotated[float, Field(gt=0, le=1000)], ...], Listed, Field(min_length=1, max_length=16)
]


class QRBFOptions(OptimistOptions):
    kernel_gammas: Widths = option(
        (0.05, 0.1, 0.2, 0.5),
        "Kernel gammas",
        "One RBF sampler for each value. A small gamma is a wide kernel, which shares what it "
        "learns across many states.",
        main=True,
    )
    features: int = option(250, "Features", "Random features in each sampler.", ge=1, le=10_000)
    scaler_episodes: int = option(
        100, "Scaler episodes", "Random episodes on which the scaler is fitted.", ge=1, le=10_000
    )
    scale_flags: bool = option(
        False,
        "Scale leg flags",
        "Standardise the two leg flags too. Random flights seldom set them, so this makes "
        "touching down look unlike anything seen before.",
    )
    averaging: float = option(
        0.0,
        "Averaging",
        "Above 0, a running average of the models challenges the champion in their place. This is "
        "the share of it that each block keeps.",
        ge=0,
        lt=1,
    )


class QRBF(QLearner[QRBFOptions]):
    Options = QRBFOptions

    @cached_property
    def shape(self) -> Shape:
        features = len(self.options.kernel_gammas) * self.options.features
        return Shape((INPUTS, features, ACTIONS), ("cos", "linear"))

    @property
    def summary(self) -> str:
        return f"{ACTIONS} linear models on {self.shape.sizes[1]:,} RBF features"

    @property
    def memory(self) -> int:
        return 4 * self.shape.sizes[1] * (200 + 2 * self.options.landers + 1024)

    def start(self, simulator: Simulator) -> State:
        o, rng = self.options, generator(self.seed, Purpose.FEATURES)
        spreads = np.sqrt(2 * np.repeat(o.kernel_gammas, o.features))
        directions = rng.standard_normal((INPUTS, len(spreads))) * spreads
        phases = rng.uniform(0, 2 * np.pi, len(spreads))
        mean, scale = self._fit_scaler(simulator, rng)
        directions /= scale[:, None]
        sampler = Layer(directions, phases - (mean[:, None] * directions).sum(axis=0), "cos")
        models = Layer(np.zeros((len(spreads), ACTIONS)), np.full(ACTIONS, o.optimism), "linear")
        weights = Network([sampler, models]).packed
        return {"weights": weights, "average": weights}

    def _fit_scaler(self, simulator: Simulator, rng: np.random.Generator) -> tuple[Array, Array]:
        count = self.options.scaler_episodes
        fleet, seen = simulator.launch(rng.integers(FIRST_TRAINING, 2**62, count)), []
        while len(fleet.flying):
            seen.append(fleet.observations[fleet.flying])
            fleet.step(rng.integers(ACTIONS, size=count))
        observations = np.concatenate(seen, dtype=float)
        scale = observations.std(axis=0)
        if not self.options.scale_flags:
            scale[-2:] = 1
        return observations.mean(axis=0), np.where(scale > 0, scale, 1)

    def learner(self, state: State, feedback: Feedback, iteration: int) -> tuple[State, Respond]:
        o, plan, weights = self.options, self.shape.plan, aligned_copy(state["weights"])
        # Landers use rows 2r and 2r + 1 in feedback, so the last step's features are still at hand.
        trace, members = new_trace(plan, 2 * o.landers), np.zeros(2 * o.landers, np.intp)
        rate = self.rate(iteration)
        rates = np.zeros(plan["padded"][0], np.float32)  # 0 for the padding
        rates[: self.shape.sizes[1]] = rate * 2 / o.features
        model = plan, weights, members, trace, np.zeros(1, np.intp), rates
        return {**state, "weights": weights}, lambda rows, t: _respond(
            rows, t, *feedback, *model, rate, o.discount
        )

    def settled(self, state: State) -> State:
        weights = state["weights"]
        return {**state, "average": weights + self.options.averaging * (state["average"] - weights)}

    def policies(self, state: State) -> tuple[Policy, ...]:
        return (NetworkPolicy(self.shape.unpack(state["average"])),)


@kernel
def _respond(
    rows: Array,
    t: int,
    observations: Array,
    rewards: Array,
    outcomes: Array,
    random_actions: Array,
    actions: Array,
    plan: Array,
    weights: Array,
    members: Array,
    trace: Array,
    current: Array,
    rates: Array,
    rate: float,
    discount: float,
) -> float:
    sampler, models, errors = plan[0], plan[1], 0.0
    for row in rows:
        now = current[0] = 2 * row + t % 2
        for k in range(INPUTS):
            trace[now, k] = observations[row, k]
        hidden_layer(sampler, weights, members, trace, current)
        last_layer(models, weights, members, trace, current)
        best = best_action(trace, now, models.target)
        if t > 0:
            taken = int(actions[row, 0])
            features = (now ^ 1) * trace.shape[1] + sampler.target
            model, bias = models.matrix + taken * len(rates), models.bias + taken
            value = dot(trace, features, weights, model, len(rates)) + weights[0, bias]
            ahead = trace[now, models.target + best] if goes_on(outcomes[row]) else 0.0
            error = rewards[row] + discount * ahead - value
            tile = zeros(TILE)
            for k in range(0, len(rates), TILE):
                change = load(trace, features + k, tile) * load(rates, k, tile) * error
                store(weights, model + k, load(weights, model + k, tile) + change)
            weights[0, bias] += rate * error
            errors += abs(error)
        actions[row, 0] = epsilon_greedy(random_actions[t, row], best)
    return errors
