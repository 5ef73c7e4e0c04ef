"""For a launch on Windows with no console, where Python has no standard streams."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from studio.errors import StudioError

_STANDARD_HANDLES = -11, -12  # output, error
_ERROR_ICON = 0x10


@contextmanager
def errors_in_a_box() -> Iterator[None]:
    """Drop what is printed, and show in a message box whatever keeps the window from opening."""
    if sys.platform != "win32" or sys.stderr is not None:
        yield
    else:
        import ctypes
        import msvcrt
        import traceback

        sys.stdout = sys.stderr = open(os.devnull, "w", encoding="utf-8")  # noqa: PTH123, SIM115
        nowhere = ctypes.c_void_p(msvcrt.get_osfhandle(sys.stderr.fileno()))
        for handle in _STANDARD_HANDLES:  # Workers would otherwise inherit broken pipes.
            ctypes.windll.kernel32.SetStdHandle(handle, nowhere)
        try:
            yield
        except Exception as error:
            text = str(error) if isinstance(error, StudioError) else traceback.format_exc(-3)
            ctypes.windll.user32.MessageBoxW(None, text, "Lander Studio", _ERROR_ICON)
            raise
