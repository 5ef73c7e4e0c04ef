"""The fast engine as a `gymnasium.vector.VectorEnv`."""

from collections.abc import Sequence
from dataclasses import replace
from math import inf
from numbers import Integral, Real
from typing import Any, ClassVar

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from gymnasium.utils import seeding
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from studio.errors import InputError
from studio.policy import INPUTS
from studio.registry import ID
from studio.sim.fast.state import new_memory
from studio.sim.fast.stepping import step_landers
from studio.sim.fast.streams import STREAM, stream_of
from studio.sim.fast.worlds import EPISODE, world_of
from studio.task import DISCRETE_ACTIONS, MAX_STEPS, STEPS_PER_SECOND, Array, Outcome, Task

MAX_ENVS = 1_000_000
# Gymnasium only warns above 20 and 2. Beyond these, Box2D caps speeds that this engine does not.
MAX_WIND, MAX_TURBULENCE = 1000, 100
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

    def __init__(self, num_envs: int, settings: dict[str, Any], max_steps: float) -> None:
        """`settings` are LunarLander's keywords, already checked."""
        self.num_envs, self._settings, self._max_steps = num_envs, settings, max_steps
        self._continuous = settings["continuous"]
        self.single_observation_space = spaces.Box(_LOW, _HIGH)
        self.single_action_space = (
            spaces.Box(-1, 1, (2,)) if self._continuous else spaces.Discrete(len(DISCRETE_ACTIONS))
        )
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        episodes = np.zeros(num_envs, EPISODE)
        episodes["gravity"], episodes["wind_power"] = settings["gravity"], settings["wind_power"]
        episodes["turbulence"] = settings["turbulence_power"]
        self._streams = episodes[list(STREAM.names or ())]
        world = world_of(Task(wind=settings["enable_wind"]), max_steps)
        self._state = new_memory(num_envs), episodes, world
        self._failed = np.zeros(num_envs, np.bool_)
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
        terminated, truncated = _TERMINAL.take(self._outcomes), self._ages >= self._max_steps
        return self._observations.copy(), rewards, terminated, truncated, {}

    def get_attr(self, name: str) -> tuple[Any, ...]:
        """For each lander: a keyword of LunarLander's, a space, `spec` or the like."""
        shared = self._settings | {
            "observation_space": self.single_observation_space,
            "action_space": self.single_action_space,
            "render_mode": None,
            "metadata": self.metadata,
            "spec": self.spec,
        }
        if name not in shared:
            raise AttributeError(f"The landers have no {name!r}. They have {', '.join(shared)}.")
        return (shared[name],) * self.num_envs

    def _advance(self, actions: Array, resets: Array) -> Array:
        rewards = np.empty(self.num_envs)
        results = self._observations, self._observations, rewards, self._outcomes, self._failed
        step_landers(*self._state, actions, resets, *results, self._ages)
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
    max_episode_steps: int | None = None,
    render_mode: None = None,
) -> LanderVectorEnv:
    """LunarLander-v3 on the fast engine. It does not render.

    The keywords are those of `gymnasium.make_vec`, so a `max_episode_steps` of -1 means no limit.
    """
    if not (isinstance(num_envs, int | np.integer) and 1 <= num_envs <= MAX_ENVS):
        raise InputError(f"num_envs cannot be {num_envs!r} (allowed: 1 to {MAX_ENVS:,}).")
    if render_mode is not None:
        raise InputError(f"render_mode cannot be {render_mode!r}: the fast engine does not render.")
    limit = MAX_STEPS if max_episode_steps is None else max_episode_steps
    if not (isinstance(limit, Integral) and (limit == -1 or 1 <= int(limit) <= 10**7)):
        raise InputError(
            f"max_episode_steps cannot be {limit!r} (allowed: 1 to 10,000,000, or -1 for no limit)."
        )
    task = Task.parse({"gravity": gravity, "wind": enable_wind})
    if not isinstance(task.gravity, float):
        raise InputError(f"gravity cannot be {gravity!r} (it should be one number).")
    settings = {
        "continuous": bool(continuous),
        "gravity": task.gravity,
        "enable_wind": task.wind,
        "wind_power": _strength("wind_power", wind_power, MAX_WIND),
        "turbulence_power": _strength("turbulence_power", turbulence_power, MAX_TURBULENCE),
    }
    envs = LanderVectorEnv(int(num_envs), settings, inf if limit == -1 else limit)
    keywords = settings | {"num_envs": envs.num_envs, "max_episode_steps": limit}
    envs.spec = replace(
        gymnasium.spec(ID), kwargs=keywords, max_episode_steps=None if limit == -1 else limit
    )
    return envs


def _strength(name: str, value: object, most: int) -> float:
    if not (isinstance(value, Real) and 0 <= float(value) <= most):
        raise InputError(f"{name} cannot be {value!r} (allowed: 0 to {most:,}).")
    return float(value)
