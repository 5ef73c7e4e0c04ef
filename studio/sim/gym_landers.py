"""Real Gymnasium landers. They take and give plain lists, which are quick to send."""

from typing import Any

import gymnasium
import gymnasium.envs.box2d  # It is slow, so it loads now rather than at the first flight.
import numpy as np

from studio.sim.faults import EngineFailure, SensorNoise

type Settings = tuple[bool, bool, bool, bool]
"""Whether the lander is continuous, and whether there is wind, sensor noise and engine failure."""


def _observed(observation: Any, info: dict[str, Any]) -> list[float]:
    return observation.tolist() + (info["state"].tolist() if "state" in info else [])


class Landers:
    def __init__(self) -> None:
        self._settings: Settings = False, False, False, False
        self._spare: list[Any] = []
        self._envs: list[Any] = []

    @staticmethod
    def _make(continuous: bool, wind: bool, noise: bool, failure: bool) -> Any:
        env = gymnasium.make(
            "LunarLander-v3", disable_env_checker=True, continuous=continuous, enable_wind=wind
        )
        env = EngineFailure(env) if failure else env
        return SensorNoise(env) if noise else env

    def launch(self, settings: Settings, count: int) -> None:
        if settings != self._settings:
            self._settings, self._spare = settings, []
        while len(self._spare) < count:
            self._spare.append(self._make(*settings))
        self._envs = self._spare[:count]

    def reset(self, rows: list[int], seeds: list[int], worlds: list[Any]) -> list[list[float]]:
        results = []
        for row, seed, world in zip(rows, seeds, worlds, strict=True):
            env = self._envs[row]
            lander = env.unwrapped  # It builds a new Box2D world at every reset.
            lander.gravity, lander.wind_power, lander.turbulence_power, *faults = world
            if any(self._settings[2:]):
                env.set_wrapper_attr("sensor_noise", faults[0])
                env.set_wrapper_attr("engine_failure", faults[1])
            results.append(_observed(*env.reset(seed=seed)))
        return results

    def step(self, rows: list[int], actions: list[Any]) -> list[list[float]]:
        """Each reward; whether it ended, timed out, crashed and misfired; what was observed."""
        results, continuous = [], self._settings[0]
        given = np.array(actions) if continuous else actions  # Gymnasium is slower with lists.
        for row, action in zip(rows, given, strict=True):
            env = self._envs[row]
            observation, reward, ended, timed_out, info = env.step(action)
            flags = ended, timed_out, ended and env.unwrapped.game_over, info.get("failed", False)
            results.append([float(reward), *flags, *_observed(observation, info)])
        return results

    def poses(self) -> list[list[tuple[float, ...]]]:
        return [[(*body.position, body.angle) for body in e.unwrapped.drawlist] for e in self._envs]

    def terrain(self) -> list[list[float]]:
        skies = (env.unwrapped.sky_polys for env in self._envs)
        return [[sky[0][0][1], *(strip[1][1] for strip in sky)] for sky in skies]
