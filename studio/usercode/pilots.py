"""Policies that are a user's Python: a `.py` file, or a function in the caller's own process."""

import weakref
from functools import partial
from pathlib import Path

import numpy as np

from studio.halt import NEVER, Halt
from studio.policy.base import Policy, Steer
from studio.task import Array
from studio.usercode.host import Host
from studio.usercode.pilot_host import Act, PilotHost, checked_action
from studio.usercode.source import Source


class CodePolicy(Policy):
    """The file runs in workers, one for each fleet that it is flying. They end when it does."""

    def __init__(self, path: Path, halt: Halt = NEVER) -> None:
        self.source = Source.read(path)
        self._idle: list[Host] = []
        self._own: Steer | None = None
        host = self._host()
        self.continuous = host.call("is_continuous", halt=halt)
        self._idle.append(host)

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_idle": [], "_own": None}

    @property
    def summary(self) -> str:
        return f"Python code ({self.source.path.name})"

    def act(self, observations: Array) -> Array:
        """Successive calls are one episode, for a pilot that keeps a memory."""
        self._own = self._own or self.steering(NEVER)
        try:
            return self._own(observations, np.zeros(len(observations), np.intp))
        except BaseException:
            self._own = None
            raise

    def steering(self, halt: Halt) -> Steer:
        host, idle, fresh = self._host(), self._idle, True

        def steer(observations: Array, rows: Array) -> Array:
            nonlocal fresh
            first, fresh = fresh, False
            try:
                return host.call("act", observations, rows.tolist(), continuous, first, halt=halt)
            except BaseException:
                host.close()
                raise
            finally:
                if halt.is_set():  # A worker stays halted.
                    host.close()

        continuous = self.continuous
        weakref.finalize(steer, idle.append, host)
        return steer

    def _host(self) -> Host:
        while True:
            try:
                if (host := self._idle.pop()).close.alive:
                    return host
            except IndexError:
                return Host(partial(PilotHost, self.source), [self.source.path])


class FunctionPolicy(Policy):
    """Any callable from one observation to one action."""

    def __init__(self, function: Act, continuous: bool) -> None:
        self._function, self.continuous = function, continuous

    @property
    def summary(self) -> str:
        return getattr(self._function, "__qualname__", type(self._function).__name__)

    def act(self, observations: Array) -> Array:
        own = (
            checked_action(self._function, o, self.continuous, self.summary) for o in observations
        )
        return np.array([*own], np.float32 if self.continuous else np.intp)
