"""What goes on inside a policy for one observation, as numbers ready to draw."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from studio.policy import Drawing, Policy
from studio.task import CONTINUOUS_ACTIONS, DISCRETE_ACTIONS, Array
from studio.usercode.pilots import CodePolicy

INPUT_RANGES = np.array([0.5, 1.4, 0.8, 0.8, 0.5, 0.8, 1, 1])
"""The size at which each observation counts as large."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Activations(Drawing):
    inputs: Array
    outputs: Array
    firing: tuple[bool, ...]
    """Which outputs act."""

    @property
    def output_names(self) -> tuple[str, ...]:
        return CONTINUOUS_ACTIONS if len(self.outputs) == 2 else DISCRETE_ACTIONS


def _action_behind(power: Array, continuous: bool) -> Any:
    main, side = power
    if continuous:
        return np.array([max(2 * main - 1, 0), side])
    return 2 if main else {-1: 1, 0: 0, 1: 3}[int(side)]


def activations_of(policy: Policy, observation: Array, power: Array | None = None) -> Activations:
    """`power` is what the pilot then asked of the engines. A user's code is not asked again."""
    batch = observation[None]
    if isinstance(policy, CodePolicy) and power is not None:
        action = _action_behind(power, policy.continuous)
    else:
        action = policy.act(batch)[0]
    if policy.continuous:
        outputs, firing = action, (bool(action[0] > 0), bool(abs(action[1]) > 0.5))
    else:
        outputs = np.eye(len(DISCRETE_ACTIONS))[action]
        firing = tuple(outputs.astype(bool).tolist())
    if (values := policy.action_values(batch)) is not None:
        outputs = np.nan_to_num(values[0])
    inside = vars(policy.drawing(observation))
    return Activations(**inside, inputs=observation, outputs=outputs, firing=firing)
