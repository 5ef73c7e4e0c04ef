"""Sensor noise and engine failure, as wrappers around Gymnasium's LunarLander."""

from typing import Any, SupportsFloat

import gymnasium
import numpy as np

from studio.draws import ENGINES, NOISY, PER_STEP, normal_pair, uniform_pair

type Stepped = tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]


class _Fault(gymnasium.Wrapper[Any, Any, Any, Any]):
    """Has each step's uniform draws at hand. They follow from the seed of the latest reset."""

    _BLOCK = 256  # steps drawn at once
    _seed = _age = 0

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        self._seed, self._age = self._seed + 1 if seed is None else seed, 0
        return self.env.reset(seed=seed, options=options)

    def _draws(self) -> Any:
        """(2, PER_STEP) for the coming step."""
        if self._age % self._BLOCK == 0:
            counters = self._age * PER_STEP + np.arange(self._BLOCK * PER_STEP, dtype=np.uint64)
            pairs = uniform_pair(np.array([self._seed], np.uint64), counters)
            self._block = np.reshape(pairs, (2, self._BLOCK, PER_STEP))
        self._age += 1
        return self._block[:, (self._age - 1) % self._BLOCK]


class SensorNoise(_Fault):
    """Adds Gaussian noise to the six real observations. `info["state"]` has them without."""

    sensor_noise = 0.0

    def _noisy(self, state: Any, info: dict[str, Any]) -> Any:
        info["state"], observation = state, state.copy()
        noise = np.transpose(normal_pair(*self._draws()[:, : NOISY // 2])).ravel()
        observation[:NOISY] += self.sensor_noise * noise
        return observation

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        state, info = super().reset(seed=seed, options=options)
        return self._noisy(state, info), info

    def step(self, action: Any) -> Stepped:
        state, reward, terminated, truncated, info = self.env.step(action)
        return self._noisy(state, info), reward, terminated, truncated, info


class EngineFailure(_Fault):
    """By chance, replaces a step's action with idling. `info["failed"]` says whether it did."""

    engine_failure = 0.0

    def step(self, action: Any) -> Stepped:
        if failed := bool(self._draws()[0, ENGINES] < self.engine_failure):
            action = np.zeros(2) if np.ndim(action) else 0
        observation, reward, terminated, truncated, info = self.env.step(action)
        return observation, reward, terminated, truncated, info | {"failed": failed}
