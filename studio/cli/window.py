"""Opens the window, or says why it cannot. Qt itself would abort, and blame the wrong library."""

import ctypes
import os
import socket
import sys
from collections.abc import Mapping
from pathlib import Path

from studio.errors import InputError

# What Qt loads on Linux, with the Debian package that holds each.
_DRAWING = {
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libfontconfig.so.1": "libfontconfig1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libdbus-1.so.3": "libdbus-1-3",
    "libxkbcommon.so.0": "libxkbcommon0",
}
_WAYLAND = {
    "libwayland-client.so.0": "libwayland-client0",
    "libwayland-cursor.so.0": "libwayland-cursor0",
}
_X11 = {
    "libX11-xcb.so.1": "libx11-xcb1",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-image.so.0": "libxcb-image0",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-randr.so.0": "libxcb-randr0",
    "libxcb-render-util.so.0": "libxcb-render-util0",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxcb-shm.so.0": "libxcb-shm0",
    "libxcb-sync.so.1": "libxcb-sync1",
    "libxcb-util.so.1": "libxcb-util1",
    "libxcb-xfixes.so.0": "libxcb-xfixes0",
    "libxcb-xkb.so.1": "libxcb-xkb1",
}


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def missing_libraries(also: Mapping[str, str] = {}) -> str | None:
    """What to install before Qt can draw, as a sentence."""
    wanted = {**_DRAWING, **also} if sys.platform == "linux" else {}
    if not (missing := {name: package for name, package in wanted.items() if not _loads(name)}):
        return None
    return (
        f"this system lacks {', '.join(missing)}. On Debian or Ubuntu, run:\n"
        f"  sudo apt-get install {' '.join(missing.values())}"
    )


def _x_server_answers() -> bool:
    xcb = ctypes.CDLL("libxcb.so.1")
    xcb.xcb_connect.restype = ctypes.c_void_p
    # Left open, since a server that loses its only client resets, and refuses the next.
    connection = ctypes.c_void_p(xcb.xcb_connect(None, None))
    return not xcb.xcb_connection_has_error(connection)


def _compositor_answers() -> bool:
    """WAYLAND_DISPLAY outlives its session, as in tmux."""
    if "WAYLAND_SOCKET" in os.environ:  # a connection that the compositor has already made
        return True
    default = "wayland-0" if os.environ.get("XDG_SESSION_TYPE") == "wayland" else ""
    if not (name := os.environ.get("WAYLAND_DISPLAY") or default):
        return False
    with socket.socket(socket.AF_UNIX) as line:
        try:
            line.connect(str(Path(os.environ.get("XDG_RUNTIME_DIR", "/"), name)))
        except OSError:
            return False
    return True


def _x11_obstacle() -> str | None:
    advice = "Use a desktop session, or `ssh -X`."
    if not (display := os.environ.get("DISPLAY")):
        stale = os.environ.get("WAYLAND_DISPLAY") and not _compositor_answers()
        why = ", and the compositor that WAYLAND_DISPLAY names does not answer" if stale else ""
        return f"there is no display (DISPLAY is not set{why}). {advice}"
    if missing := missing_libraries(_X11):
        return missing
    return None if _x_server_answers() else f"the display {display} does not answer. {advice}"


def obstacle() -> str | None:
    """Why no window can open here, and what to do. Where only X11 works, Qt is told to use it."""
    if sys.platform != "linux":
        return None
    platform, lacking = os.environ.get("QT_QPA_PLATFORM", ""), None
    if platform and not platform.startswith(("xcb", "wayland")):
        return missing_libraries()
    wayland = not platform.startswith("xcb") and _compositor_answers()
    if wayland and not (lacking := missing_libraries(_WAYLAND)):
        return None
    if cause := _x11_obstacle():
        return lacking or cause
    if not platform.startswith("xcb"):
        os.environ["QT_QPA_PLATFORM"] = "xcb"
    return None


def open_window(paths: list[str]) -> None:
    if cause := obstacle():
        raise InputError(
            f"Cannot open the window: {cause}\n"
            "Without a window, `lander-studio train` trains a pilot in the terminal, and "
            "`lander-studio --help` lists the rest."
        )
    from studio.lab.warmup import start_compiling

    start_compiling()  # On a first launch, while Qt loads.
    from studio.gui.app import run_window

    sys.exit(run_window([Path(path) for path in paths]))
