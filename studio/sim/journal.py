"""Keeps the episodes that an unfinished iteration has scored, so that slow work is not lost.

A generation can take much longer than the time between checkpoints. An iteration asks for the same
episodes in the same order each time it is tried, so a second try can read them back.
"""

from collections.abc import Callable

from studio.seeds import Seeds
from studio.task import Episodes


class Journal:
    def __init__(self, episodes: Episodes | None, on_entry: Callable[[], None]) -> None:
        self.episodes = episodes
        self._on_entry = on_entry
        self._read = 0

    def recall(self, seeds: Seeds) -> Episodes:
        """The results for as many of the next seeds as it holds."""
        if self.episodes is None:
            return Episodes.blank(seeds[:0])
        known = self.episodes[self._read : self._read + len(seeds)]
        self._read += len(known)
        return known

    def enter(self, episodes: Episodes) -> None:
        earlier = [] if self.episodes is None else [self.episodes]
        self.episodes = Episodes.joined([*earlier, episodes])
        self._read = len(self.episodes)
        self._on_entry()
