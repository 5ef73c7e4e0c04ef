"""Starts Qt, for the window or for drawing figures with no display."""

import gc
import signal
import sys
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from PySide6.QtWidgets import QApplication

from studio.files import APP


@cache
def application(*arguments: str) -> QApplication:
    if isinstance(app := QApplication.instance(), QApplication):
        return app
    app = QApplication([APP, *arguments])
    app.setApplicationName(APP)
    app.setDesktopFileName(APP)
    return app


def start_offscreen() -> None:
    application("-platform", "offscreen")


def tune_interpreter() -> object:
    """Suit the process to a window that shares it with training. Keep what this returns."""
    from pyqtgraph.util.garbage_collector import GarbageCollector

    sys.setswitchinterval(0.001)  # A frame and a training step each wait less for the other.
    gc.freeze()
    return GarbageCollector()  # Qt objects must die on the GUI thread, so only it collects.


def run_window(paths: Sequence[Path]) -> int:
    gc.disable()
    app = application()
    from studio.gui.window import Window

    window = Window(paths)
    window.show()
    for number in signal.SIGINT, signal.SIGTERM:
        signal.signal(number, lambda *_: (app.closeAllWindows(), app.exit(130)))
    collector = tune_interpreter()
    status = app.exec()
    del collector
    return status
