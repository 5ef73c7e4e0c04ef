"""The fast engine as a Stable-Baselines3 `VecEnv`. Nothing else in the studio imports SB3."""

from time import perf_counter
from typing import Any

import numpy as np
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import VecEnv

from studio.sim.vector_env import LanderVectorEnv
from studio.task import Array


class LanderVecEnv(VecEnv):
    """Behaves as `make_vec_env("LunarLander-v3")` does, its `Monitor` included.

    SB3 restarts a lander in the step that ends its episode, where Gymnasium waits for the next.
    """

    def __init__(self, envs: LanderVectorEnv) -> None:
        self._envs, self._began = envs, perf_counter()
        self._returns, self._lengths = np.zeros(envs.num_envs), np.zeros(envs.num_envs, int)
        super().__init__(envs.num_envs, envs.single_observation_space, envs.single_action_space)

    def reset(self) -> Array:
        observations, _ = self._envs.reset(seed=self._seeds)
        self._reset_seeds()
        self._reset_options()
        self._returns[:] = self._lengths[:] = 0
        return observations

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Array, Array, Array, list[dict[str, Any]]]:
        observations, rewards, terminated, truncated, _ = self._envs.step(self._actions)
        self._returns += rewards
        self._lengths += 1
        done = terminated | truncated
        infos: list[dict[str, Any]] = [{"TimeLimit.truncated": False} for _ in range(len(done))]
        for row in np.flatnonzero(done).tolist():
            infos[row] = {
                "TimeLimit.truncated": not terminated[row],
                "terminal_observation": observations[row],
                "episode": {
                    "r": float(self._returns[row]),
                    "l": int(self._lengths[row]),
                    "t": perf_counter() - self._began,
                },
            }
            self._returns[row] = self._lengths[row] = 0
        if done.any():
            observations, _ = self._envs.reset(options={"reset_mask": done})
        return observations, rewards.astype(np.float32), done, infos

    def close(self) -> None:
        self._envs.close()

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        values = self._envs.get_attr(attr_name)
        return [values[index] for index in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        raise AttributeError(f"Cannot set {attr_name}: give it to studio.make_sb3_vec instead.")

    def env_method(self, method_name: str, *arguments: Any, **named: Any) -> list[Any]:
        raise AttributeError(f"Cannot call {method_name}: the landers are not separate objects.")

    def env_is_wrapped(self, wrapper_class: type, indices: Any = None) -> list[bool]:
        return [wrapper_class is Monitor for _ in self._get_indices(indices)]
