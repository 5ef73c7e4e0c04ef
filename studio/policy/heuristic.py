"""The hand-written baseline."""

from dataclasses import dataclass
from types import SimpleNamespace
from typing import Self

import numpy as np

from studio.genome_file import Stored
from studio.policy.base import Policy
from studio.task import Array


@dataclass(frozen=True)
class Heuristic(Policy):
    """Gymnasium's hand-written controller: a baseline, and never a learner's starting point."""

    kind = "heuristic"
    continuous: bool

    @property
    def summary(self) -> str:
        return "Gymnasium's hand-written heuristic (a baseline, not trained)"

    def act(self, observations: Array) -> Array:
        from gymnasium.envs.box2d.lunar_lander import heuristic

        env = SimpleNamespace(unwrapped=self)
        actions = [heuristic(env, observation) for observation in observations]
        return np.array(actions, np.float32 if self.continuous else np.intp)

    def stored(self) -> Stored:
        return Stored()

    @classmethod
    def restored(cls, stored: Stored, continuous: bool) -> Self:
        return cls(continuous)
