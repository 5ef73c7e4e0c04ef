"""Notices when a user saves a file of theirs."""

from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from studio.errors import InputError
from studio.usercode.source import read_code

INTERVAL_MS = 300


class CodeWatcher(QObject):
    """It polls, since editors save by renaming and network drives send no notice."""

    saved = Signal(object)
    """The path of a file that has changed, and then stayed the same for a moment."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._reported: dict[Path, bytes] = {}
        self._seen: dict[Path, bytes] = {}
        self._timer = QTimer(self, interval=INTERVAL_MS)
        self._timer.timeout.connect(self._look)

    def watch(self, path: Path) -> None:
        with suppress(InputError):
            self._reported.setdefault(path, read_code(path))
            self._timer.start()

    def stop(self) -> None:
        self._timer.stop()

    def _look(self) -> None:
        for path, reported in [*self._reported.items()]:
            with suppress(InputError):
                earlier, now = self._seen.get(path), read_code(path)
                self._seen[path] = now
                if now == earlier != reported:
                    self._reported[path] = now
                    self.saved.emit(path)
