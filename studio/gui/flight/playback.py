"""The clock that plays a recording."""

import time

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from studio.task import STEPS_PER_SECOND

FRAME_MS = 18
LONGEST_GAP = 0.1  # seconds: after a longer stall, the flight goes on from where it was


class Playback(QObject):
    moved = Signal(float)
    """The time, in steps."""
    ended = Signal()
    changed = Signal()
    """Whether it plays, or how fast."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.time = 0.0
        self.length = 0
        self.speed = 1.0
        self.playing = True
        self._holds: set[str] = set()
        self._last_tick = 0.0
        self._timer = QTimer(self, interval=FRAME_MS, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._tick)

    def load(self, length: int, at: float = 0.0) -> None:
        self.length = length
        self.seek(at)

    def seek(self, time: float) -> None:
        self.time = min(max(time, 0.0), self.length)
        self._update_timer()
        self.moved.emit(self.time)

    def set_playing(self, playing: bool) -> None:
        self.playing = playing
        self._update_timer()
        self.changed.emit()

    def set_speed(self, speed: float) -> None:
        self.speed = speed
        self.changed.emit()

    def hold(self, reason: str, held: bool) -> None:
        """Stand still for as long as there is any reason to, without counting as paused."""
        self._holds = self._holds | {reason} if held else self._holds - {reason}
        self._update_timer()

    def _update_timer(self) -> None:
        if not (self.playing and self.length and not self._holds):
            self._timer.stop()
        elif not self._timer.isActive():
            self._last_tick = time.monotonic()
            self._timer.start()

    def _tick(self) -> None:
        earlier, self._last_tick = self._last_tick, time.monotonic()
        gap = min(self._last_tick - earlier, LONGEST_GAP)
        self.seek(self.time + gap * STEPS_PER_SECOND * self.speed)
        if self.time >= self.length:
            self._timer.stop()
            self.ended.emit()
