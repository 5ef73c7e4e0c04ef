"""Unexpected errors go to a file, since a window that was opened from an icon has no terminal."""

import faulthandler
import platform
import sys
import threading
import traceback
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from types import TracebackType

from PySide6 import __version__ as qt_version
from PySide6.QtCore import QObject, Signal

from studio import __version__
from studio.files import data_folder

MAX_BYTES = 1_000_000  # A larger log is set aside at the next launch.


def log_path() -> Path:
    return data_folder() / "errors.log"


def unexpected(error: BaseException) -> str:
    """What to tell the user of a bug."""
    return (
        f"Something went wrong: {type(error).__name__}: {error}\n"
        f"The details for a bug report are in {log_path()}"
    )


class ErrorLog(QObject):
    """Takes every uncaught exception, on any thread, and the stack of a crash in compiled code."""

    caught = Signal(str)
    """A message for the user."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._last = ""
        with suppress(OSError):
            (path := log_path()).parent.mkdir(parents=True, exist_ok=True)
            if path.exists() and path.stat().st_size > MAX_BYTES:
                path.replace(path.with_suffix(".previous.log"))
            if sys.platform != "win32":  # There it also reports faults that Windows handles.
                faulthandler.enable(path.open("ab"))
        sys.excepthook = self._record
        threading.excepthook = lambda a: self._record(a.exc_type, a.exc_value, a.exc_traceback)

    def _record(
        self, kind: type[BaseException], error: BaseException | None, stack: TracebackType | None
    ) -> None:
        error = error or kind()
        details = "".join(traceback.format_exception(kind, error, stack))
        if details == self._last:  # A fault in painting comes again with every frame.
            return
        self._last = details
        sys.__excepthook__(kind, error, stack)
        heading = (
            f"{datetime.now():%Y-%m-%d %H:%M:%S}  Lander Studio {__version__}, "
            f"Python {platform.python_version()}, Qt {qt_version}, {platform.platform()}"
        )
        with suppress(OSError), log_path().open("a", encoding="utf-8", errors="replace") as log:
            log.write(f"{heading}\n{details}\n")
        self.caught.emit(unexpected(error))
