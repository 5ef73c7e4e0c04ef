"""Network policies that drew their actions at random in training. They still fly greedily."""

from functools import cached_property
from typing import Self

import numpy as np

from studio.errors import InputError
from studio.genome_file import Stored
from studio.network import Layer, Network
from studio.policy.base import greedy
from studio.policy.neural import NetworkPolicy
from studio.task import Array

MIN_LOG_STD, MAX_LOG_STD = -10.0, 2.0
LOG_STD = "log_std."  # begins the names of that network's arrays in a genome


class SoftmaxPolicy(NetworkPolicy):
    """Its four outputs are logits."""

    kind = "softmax"
    stochastic = True

    def __init__(self, network: Network) -> None:
        super().__init__(network)
        if self.continuous:
            raise InputError("a softmax policy needs four outputs")

    def sample(self, observations: Array, uniforms: Array) -> Array:
        logits = self.network(observations).astype(float)
        odds = np.exp(logits - logits.max(axis=1, keepdims=True)).cumsum(axis=1)
        return (odds[:, :-1] <= uniforms[:, :1] * odds[:, -1:]).sum(axis=1)


class GaussianPolicy(NetworkPolicy):
    """Normal noise, whose log standard deviations a second network gives, joins the throttles.

    If `squashed`, the network ends in tanh and the noise goes in before that.
    """

    kind = "gaussian"
    stochastic = True

    def __init__(self, network: Network, log_std: Network, *, squashed: bool) -> None:
        super().__init__(network)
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
        mean, spread = super().stored(), NetworkPolicy(self.log_std).stored()
        return Stored(
            {**mean.arrays, **{LOG_STD + key: array for key, array in spread.arrays.items()}},
            {**mean.details, "log_std": spread.details, "squashed": self.squashed},
        )

    @classmethod
    def restored(cls, stored: Stored, continuous: bool) -> Self:
        own = {k.removeprefix(LOG_STD): v for k, v in stored.arrays.items() if LOG_STD in k}
        return cls(
            NetworkPolicy.restored(stored, continuous).network,
            NetworkPolicy.restored(Stored(own, stored.details["log_std"]), continuous).network,
            squashed=bool(stored.details["squashed"]),
        )
