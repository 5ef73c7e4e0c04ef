"""A user's pilot, in its worker. This imports little, so it starts quickly."""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from studio.errors import InputError, StudioError
from studio.usercode.host import Watchdog
from studio.usercode.source import Source, return_place

type Act = Callable[[Any], Any]


def checked_action(act: Act, observation: Any, continuous: bool, name: object) -> Any:
    """What `act` does, as `env.step` would take it."""
    given = act(observation.copy())
    try:
        action = np.asarray(given, float)
    except TypeError, ValueError:
        action = np.zeros(0)
    if continuous and action.size == 2 and np.isfinite(action).all():
        return action.ravel().clip(-1, 1)
    if not continuous and action.size == 1 and action.item() in (0, 1, 2, 3):
        return action.item()
    wanted = "two finite throttles" if continuous else "0, 1, 2 or 3"
    raise StudioError(
        f"{return_place(act, str(name))}: the pilot returned {given!r:.60}. With continuous = "
        f"{continuous}, it must return {wanted}."
    )


class PilotHost:
    """Each episode has a fresh run of the file, so a controller can keep its memory in globals."""

    def __init__(self, source: Source, watchdog: Watchdog) -> None:
        self._source, self._watchdog = source, watchdog
        self._pilots: dict[int, Act] = {}
        sys.path.insert(0, str(source.path.parent))  # as for any script
        sys.dont_write_bytecode = True

    def is_continuous(self) -> bool:
        module, path = self._source.run(), self._source.path
        self._source.function(module, "act", "observation")
        if not isinstance(continuous := getattr(module, "continuous", None), bool):
            raise InputError(
                f"{path} must say which lander it flies, with a line continuous = True or "
                "continuous = False."
            )
        return continuous

    def act(self, observations: Any, rows: list[int], continuous: bool, fresh: bool) -> Any:
        """Observation i is of the episode rows[i]. `fresh` forgets all earlier episodes."""
        if fresh:
            self._pilots.clear()
        actions = []
        for observation, row in zip(observations, rows, strict=True):
            self._watchdog.check()
            if row not in self._pilots:
                self._pilots[row] = self._source.function(self._source.run(), "act", "observation")
            actions.append(
                checked_action(self._pilots[row], observation, continuous, self._source.path)
            )
        return np.array(actions, np.float32 if continuous else np.intp)
