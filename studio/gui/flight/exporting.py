"""Saves the flight on show as a GIF or an MP4, in the background."""

from collections.abc import Generator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from studio.gui.choosers import ask_save_path
from studio.gui.flight.captions import typeset
from studio.gui.jobs import Work
from studio.render.colours import Colours
from studio.render.shot import Shot
from studio.render.video import can_write_mp4, write_video
from studio.sim.engine import Halt


def ask_video(parent: QWidget, shots: Sequence[Shot], colours: Colours) -> Work | None:
    """Ask where to save. The work that this returns yields and returns lines of status."""
    kinds = {".gif": "GIF animation"} | ({".mp4": "MP4 video"} if can_write_mp4() else {})
    subject = shots[0].caption if len(shots) == 1 else "side by side"
    path = ask_save_path(parent, "Export flight", f"{subject} seed {shots[0].flight.seed}", kinds)
    return partial(_write, shots, path, colours) if path else None


def _write(
    shots: Sequence[Shot], path: Path, colours: Colours, halt: Halt
) -> Generator[str, None, str]:
    told = -1
    shots = [replace(shot, prompt="", typeset=typeset) for shot in shots]
    for done in write_video(shots, path, colours, halt):
        if int(done * 20) > told:
            told = int(done * 20)
            yield f"Exporting {path.name}: {done:.0%}"
    return f"Exported {path}"
