"""Network policies that drew their actions at random in training. They still fly greedily."""

from functools import cached_property
from typing import Self

import numpy as np

from studio.errors import InputError
from studio.genome_file import Stored
from studio.network import Layer, Network
from studio.policy.base import INPUTS, greedy
from studio.policy.neural import NetworkPolicy
from studio.task import Array

MIN_LOG_STD, MAX_LOG_STD = -10.0, 2.0


class Actor(NetworkPolicy):
    """It can keep its critic, which has no say in how it flies."""

    stochastic = True

    def __init__(self, network: Network, critic: Network | None = None) -> None:
        """A critic values an observation, or one with throttles, in points of reward."""
        super().__init__(network)
        self.critic = critic
        inputs = INPUTS, INPUTS + 2 * self.continuous
        if critic and (critic.shape.sizes[0] not in inputs or critic.shape.sizes[-1] != 1):
            raise InputError("its critic does not give one value for an observation")

    def state_values(self, observations: Array) -> Array | None:
        if not self.critic:
            return None
        if self.critic.shape.sizes[0] > INPUTS:
            observations = np.hstack([observations, self.act(observations)])
        return self.critic(observations)[:, 0]

    def stored(self) -> Stored:
        return _with(super().stored(), "critic", self.critic)


def _with(stored: Stored, name: str, network: Network | None) -> Stored:
    """A further network goes under its own name."""
    if not network:
        return stored
    arrays = dict(stored.arrays)
    for index, layer in enumerate(network.layers):
        arrays |= {f"{name}.{index}.weights": layer.weights, f"{name}.{index}.bias": layer.bias}
    details = {name: {"activations": list(network.shape.activations)}}
    return Stored(arrays, {**stored.details, **details})


def _named(stored: Stored, name: str) -> Network:
    arrays, activations = stored.arrays, stored.details[name]["activations"]
    return Network(
        [
            Layer(arrays[f"{name}.{index}.weights"], arrays[f"{name}.{index}.bias"], activation)
            for index, activation in enumerate(activations)
        ]
    )


def _critic(stored: Stored) -> Network | None:
    return _named(stored, "critic") if "critic" in stored.details else None


class SoftmaxPolicy(Actor):
    """Its four outputs are logits."""

    kind = "softmax"

    def __init__(self, network: Network, critic: Network | None = None) -> None:
        super().__init__(network, critic)
        if self.continuous:
            raise InputError("a softmax policy needs four outputs")

    def sample(self, observations: Array, uniforms: Array) -> Array:
        logits = self.network(observations).astype(float)
        odds = np.exp(logits - logits.max(axis=1, keepdims=True)).cumsum(axis=1)
        return (odds[:, :-1] <= uniforms[:, :1] * odds[:, -1:]).sum(axis=1)

    @classmethod
    def restored(cls, stored: Stored, continuous: bool) -> Self:
        return cls(NetworkPolicy.restored(stored, continuous).network, _critic(stored))


class GaussianPolicy(Actor):
    """Normal noise, whose log standard deviations a second network gives, joins the throttles.

    If `squashed`, the network ends in tanh and the noise goes in before that.
    """

    kind = "gaussian"

    def __init__(
        self, network: Network, log_std: Network, critic: Network | None = None, *, squashed: bool
    ) -> None:
        super().__init__(network, critic)
        self.log_std, self.squashed = log_std, squashed
        if not (self.continuous and NetworkPolicy(log_std).continuous):
            raise InputError("a Gaussian policy needs two means and two standard deviations")

    @cached_property
    def _mean(self) -> Network:
        *earlier, last = self.layers
        unsquashed = Layer(last.weights, last.bias, "linear")
        return Network([*earlier, unsquashed]) if self.squashed else self.network

    def sample(self, observations: Array, uniforms: Array) -> Array:
        radius, angle = np.sqrt(-2 * np.log1p(-uniforms[:, :1])), 2 * np.pi * uniforms[:, 1:]
        noise = radius * np.hstack([np.cos(angle), np.sin(angle)])  # Box and Muller's method
        std = np.exp(self.log_std(observations).clip(MIN_LOG_STD, MAX_LOG_STD))
        drawn = self._mean(observations) + std * noise
        return greedy(np.tanh(drawn) if self.squashed else drawn).astype(np.float32)

    def stored(self) -> Stored:
        stored = _with(super().stored(), "log_std", self.log_std)
        return Stored(stored.arrays, {**stored.details, "squashed": self.squashed})

    @classmethod
    def restored(cls, stored: Stored, continuous: bool) -> Self:
        return cls(
            NetworkPolicy.restored(stored, continuous).network,
            _named(stored, "log_std"),
            _critic(stored),
            squashed=bool(stored.details["squashed"]),
        )
