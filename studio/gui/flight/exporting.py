"""Saves the flight on show as a GIF or an MP4, in the background."""

from collections.abc import Generator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from studio.gui.choosers import ask_save_path
from studio.gui.flight.captions import typeset
from studio.gui.jobs import Work
from studio.halt import Halt
from studio.render.colours import Colours
from studio.render.panel import Panel
from studio.render.video import can_write_mp4, write_video


def ask_video(parent: QWidget, panels: Sequence[Panel], colours: Colours) -> Work | None:
    """Ask where to save. The work that this returns yields and returns lines of status."""
    kinds = {".gif": "GIF animation"} | ({".mp4": "MP4 video"} if can_write_mp4() else {})
    subject = panels[0].caption if len(panels) == 1 else "side by side"
    path = ask_save_path(parent, "Export flight", f"{subject} seed {panels[0].flight.seed}", kinds)
    return partial(_write, panels, path, colours) if path else None


def _write(
    panels: Sequence[Panel], path: Path, colours: Colours, halt: Halt
) -> Generator[str, None, str]:
    told = -1
    panels = [replace(panel, prompt="", typeset=typeset) for panel in panels]
    for done in write_video(panels, path, colours, halt):
        if int(done * 20) > told:
            told = int(done * 20)
            yield f"Exporting {path.name}: {done:.0%}"
    return f"Exported {path}"
