"""Starts Qt for the commands that draw, with no display."""

from pathlib import Path

from studio.cli.window import missing_libraries
from studio.errors import InputError


def start_drawing(out: Path) -> None:
    if missing := missing_libraries():
        raise InputError(f"Cannot draw {out}: {missing}\nA .csv file needs none of them.")
    from studio.gui.app import start_offscreen

    start_offscreen()
