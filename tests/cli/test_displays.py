"""Which display the window opens on, and what it says when there is none."""

import os
import socket
import sys

import pytest

from studio.cli import window
from studio.errors import InputError

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux can lack a display.")


@pytest.fixture(autouse=True)
def desktop(tmp_path, monkeypatch):
    """One compositor listens, and another has died and left its socket. X is a stand-in."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "environ", {"XDG_RUNTIME_DIR": "."})
    monkeypatch.setattr(window, "_loads", lambda name: True)
    monkeypatch.setattr(window, "_x_server_answers", lambda: True)
    with socket.socket(socket.AF_UNIX) as dead:
        dead.bind("dead")
    with socket.socket(socket.AF_UNIX) as live:
        live.bind("wayland-0")
        live.listen()
        yield


@pytest.mark.parametrize(
    "session", [{"WAYLAND_DISPLAY": "wayland-0"}, {"XDG_SESSION_TYPE": "wayland"}]
)
def test_a_compositor_is_enough(session):
    os.environ.update(session)
    assert window.obstacle() is None and "QT_QPA_PLATFORM" not in os.environ


@pytest.mark.parametrize("name", ["dead", "missing", "long" * 50])
@pytest.mark.parametrize("platform", ["", "wayland"])
def test_a_stale_wayland_display_gives_way_to_x11_or_is_named(name, platform):
    os.environ.update(WAYLAND_DISPLAY=name, QT_QPA_PLATFORM=platform)
    with pytest.raises(InputError, match="WAYLAND_DISPLAY names does not answer"):
        window.open_window([])
    os.environ["DISPLAY"] = "stand-in"
    assert window.obstacle() is None and os.environ["QT_QPA_PLATFORM"] == "xcb"


def test_without_waylands_libraries_x11_is_used_or_they_are_named(monkeypatch):
    monkeypatch.setattr(window, "_loads", lambda name: "wayland-cursor" not in name)
    os.environ["WAYLAND_DISPLAY"] = "wayland-0"
    assert window.obstacle().endswith("apt-get install libwayland-cursor0")
    os.environ["DISPLAY"] = "stand-in"
    assert window.obstacle() is None and os.environ["QT_QPA_PLATFORM"] == "xcb"


def test_missing_libraries_are_named_by_package(monkeypatch):
    os.environ["DISPLAY"] = "stand-in"
    monkeypatch.setattr(
        window, "_loads", lambda name: "icccm" not in name and "keysyms" not in name
    )
    with pytest.raises(InputError, match="apt-get install libxcb-icccm4 libxcb-keysyms1\n"):
        window.open_window([])
