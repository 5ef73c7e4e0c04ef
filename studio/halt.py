"""Cancelling is an argument: work takes a `Halt`, and raises `Halted` once it is set."""

import threading
from time import perf_counter

import numpy as np

from studio.errors import Halted

STINT = 0.02  # seconds of work between rests


class Halt:
    """Asks work on another thread to stop. Compiled loops watch `flag`."""

    def __init__(self) -> None:
        self.flag = np.zeros(1, np.uint8)
        self.rest = 0.0
        """Seconds that `check` sleeps for each second of work, to leave the cores to others."""
        self._rested = perf_counter()
        self._event = threading.Event()

    def set(self) -> None:
        self.flag[0] = 1
        self._event.set()

    def is_set(self) -> bool:
        return self._event.is_set()

    def wait(self, seconds: float) -> bool:
        """Sleep, but wake at once when set. Returns whether it is."""
        return self._event.wait(seconds)

    def check(self) -> None:
        if self.rest and (worked := perf_counter() - self._rested) > STINT:
            self.wait(self.rest * min(worked, 2 * STINT))
            self._rested = perf_counter()
        if self.is_set():
            raise Halted


NEVER = Halt()
"""For work that nothing cancels. Never set it."""
