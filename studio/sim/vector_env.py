"""The fast engine as a `gymnasium.vector.VectorEnv`."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from gymnasium.utils import seeding
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from studio.errors import InputError
from studio.policy import INPUTS
from studio.sim.fast.rules import world_of
from studio.sim.fast.state import new_memory
from studio.sim.fast.stepping import step_landers
from studio.sim.fast.streams import STREAM, stream_of
from studio.task import DISCRETE_ACTIONS, MAX_STEPS, STEPS_PER_SECOND, Array, Outcome, Task

MAX_ENVS = 1_000_000
_HIGH = np.array([2.5, 2.5, 10, 10, 2 * np.pi, 10, 1, 1], np.float32)
_LOW = np.concatenate([-_HIGH[:-2], [0, 0]], dtype=np.float32)
_TERMINAL = np.isin(list(Outcome), (Outcome.LANDED, Outcome.CRASHED, Outcome.OUT_OF_BOUNDS))


class LanderVectorEnv(VectorEnv[Array, Array, Array]):
    """Seeding, autoreset and the time limit follow `gymnasium.make_vec("LunarLander-v3")`."""

    metadata: ClassVar[dict[str, Any]] = {  # type: ignore[misc]
        "autoreset_mode": AutoresetMode.NEXT_STEP,
        "render_modes": [],
        "render_fps": STEPS_PER_SECOND,
    }

    def __init__(self, num_envs: int, task: Task) -> None:
        self.num_envs, self._continuous = num_envs, task.continuous
        self.single_observation_space = spaces.Box(_LOW, _HIGH)
        self.single_action_space = (
            spaces.Box(-1, 1, (2,)) if task.continuous else spaces.Discrete(len(DISCRETE_ACTIONS))
        )
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._streams = np.zeros(num_envs, STREAM)
        self._state = new_memory(num_envs), self._streams, world_of(task)
        self._observations = np.zeros((num_envs, INPUTS), np.float32)
        self._outcomes, self._ages = np.zeros(num_envs, np.int8), np.zeros(num_envs, np.int64)
        self._started = False

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Array, dict[str, Any]]:
        """A seed s gives the landers s, s + 1 and so on. `options` may hold a `reset_mask`."""
        seeds, mask = self._seeds(seed), (options or {}).get("reset_mask")
        chosen = np.ones(self.num_envs, bool) if mask is None else np.asarray(mask)
        if chosen.shape != (self.num_envs,) or chosen.dtype != bool:
            raise InputError(f"Expected a reset_mask of {self.num_envs} booleans, got {mask!r}")
        if not (self._started or chosen.all()):
            raise ResetNeeded("Reset every lander once before using a reset_mask.")
        for row in np.flatnonzero(chosen).tolist():
            if seeds[row] is not None or not self._started:
                self._streams[row] = stream_of(seeding.np_random(seeds[row])[0])
        self._started = True
        self._advance(np.zeros((self.num_envs, 0), np.float32), chosen.copy())
        return self._observations.copy(), {}

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        if not self._started:
            raise ResetNeeded("Call reset before step.")
        rewards = self._advance(self._checked(actions), self._outcomes != 0)
        terminated, truncated = _TERMINAL.take(self._outcomes), self._ages >= MAX_STEPS
        return self._observations.copy(), rewards, terminated, truncated, {}

    def _advance(self, actions: Array, resets: Array) -> Array:
        rewards = np.empty(self.num_envs)
        step_landers(
            *self._state, actions, resets, self._observations, rewards, self._outcomes, self._ages
        )
        return rewards

    def _seeds(self, seed: int | Sequence[int | None] | None) -> Sequence[int | None]:
        if seed is None:
            return [None] * self.num_envs
        if isinstance(seed, int | np.integer):
            super().reset(seed=int(seed))
            return range(int(seed), int(seed) + self.num_envs)
        if len(seed) != self.num_envs:
            raise InputError(f"Expected {self.num_envs} seeds, got {len(seed)}")
        return [None if each is None else int(each) for each in seed]

    def _checked(self, actions: Array) -> Array:
        actions = np.asarray(actions)
        if actions.shape != self.action_space.shape:
            raise InputError(
                f"Expected actions of shape {self.action_space.shape}, got {actions.shape}"
            )
        if actions.dtype.kind == "f" and np.isnan(actions).any():
            raise InputError(f"The action for lander {np.argwhere(np.isnan(actions))[0, 0]} is NaN")
        if actions.dtype.kind not in ("fiu" if self._continuous else "iu"):
            wanted = "numbers" if self._continuous else "integers from 0 to 3"
            raise InputError(f"Expected actions that are {wanted}, got {actions.dtype}")
        if not self._continuous and (wrong := actions >> 2).any():
            row = np.flatnonzero(wrong)[0]
            raise InputError(f"Expected actions from 0 to 3, got {actions[row]} for lander {row}")
        return actions.astype(np.float32, order="C").reshape(self.num_envs, -1)


def make_vec(
    num_envs: int = 1,
    *,
    continuous: bool = False,
    gravity: float = -10.0,
    enable_wind: bool = False,
    wind_power: float = 15.0,
    turbulence_power: float = 1.5,
    render_mode: None = None,
) -> LanderVectorEnv:
    """LunarLander-v3 on the fast engine. The keywords are LunarLander's own; it does not render."""
    if not (isinstance(num_envs, int | np.integer) and 1 <= num_envs <= MAX_ENVS):
        raise InputError(f"num_envs cannot be {num_envs!r} (allowed: 1 to {MAX_ENVS:,}).")
    if render_mode is not None:
        raise InputError(f"render_mode cannot be {render_mode!r}: the fast engine does not render.")
    settings = {
        "actions": "continuous" if continuous else "discrete",
        "gravity": gravity,
        "wind": enable_wind,
        "wind_power": wind_power,
        "turbulence": turbulence_power,
    }
    return LanderVectorEnv(int(num_envs), Task.parse(settings))
