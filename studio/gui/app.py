"""Starts Qt, for the window or for drawing figures with no display."""

import gc
import signal
import sys
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from PySide6.QtWidgets import QApplication, QWidget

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


def show_window(paths: Sequence[Path]) -> QWidget:
    """Open the window, and suit the interpreter to sharing itself between frames and training."""
    gc.disable()
    application()
    from pyqtgraph.util.garbage_collector import GarbageCollector

    from studio.gui.error_log import ErrorLog
    from studio.gui.window import Window

    sys.setswitchinterval(1e-4)  # A Q-learner needs the GIL at every step, even within a frame.
    log = ErrorLog(application())
    window = Window(paths)
    log.caught.connect(window.workspace.banner.show_error)
    window.show()
    gc.freeze()
    # Qt objects must die on the GUI thread, so only it collects.
    window.setProperty("collector", GarbageCollector())
    return window


def run_window(paths: Sequence[Path]) -> int:
    window, app = show_window(paths), application()

    def interrupt(*_: object) -> None:
        window.close()
        app.exit(130)

    for number in signal.SIGINT, signal.SIGTERM:
        signal.signal(number, interrupt)
    return app.exec()
