"""A process that steps real Gymnasium landers. It imports little else, so it starts quickly."""

from multiprocessing.connection import Connection
from typing import Any


class _Landers:
    def __init__(self) -> None:
        import gymnasium
        import gymnasium.envs.box2d

        self._make = gymnasium.make
        self._settings: dict[str, Any] = {}
        self._spare: list[Any] = []
        self._envs: list[Any] = []

    def launch(self, settings: dict[str, Any], count: int) -> None:
        if settings != self._settings:
            self._settings, self._spare = settings, []
        while len(self._spare) < count:
            self._spare.append(self._make("LunarLander-v3", disable_env_checker=True, **settings))
        self._envs = self._spare[:count]

    def reset(self, rows: list[int], seeds: list[int]) -> list[list[float]]:
        pairs = zip(rows, seeds, strict=True)
        return [self._envs[row].reset(seed=seed)[0].tolist() for row, seed in pairs]

    def step(self, rows: list[int], actions: list[Any]) -> list[list[float]]:
        """For each lander: its observation, reward, and whether it ended, timed out and crashed."""
        results = []
        for row, action in zip(rows, actions, strict=True):
            env = self._envs[row]
            observation, reward, ended, timed_out, _ = env.step(action)
            crashed = ended and env.unwrapped.game_over
            results.append([*observation.tolist(), float(reward), ended, timed_out, crashed])
        return results

    def poses(self) -> list[list[tuple[float, ...]]]:
        return [[(*body.position, body.angle) for body in e.unwrapped.drawlist] for e in self._envs]

    def terrain(self) -> list[list[float]]:
        skies = (env.unwrapped.sky_polys for env in self._envs)
        return [[sky[0][0][1], *(strip[1][1] for strip in sky)] for sky in skies]


def serve(connection: Connection) -> None:
    """Answer calls until the other end closes, which it does even when its process is killed."""
    landers = _Landers()
    while True:
        method, *arguments = connection.recv()
        connection.send(getattr(landers, method)(*arguments))
