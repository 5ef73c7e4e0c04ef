"""Moves runs to the system's trash. It runs on a worker thread."""

from collections.abc import Generator, Sequence
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QFile, QStandardPaths

from studio.errors import StudioError
from studio.halt import Halt
from studio.lab.folders import locked
from studio.lab.run import Run

type Trashed = tuple[list[Run], list[str]]
"""The runs that are gone, and why each of the others is not."""

_REPORT_EVERY = 100  # runs


def move_to_trash(path: Path) -> bool:
    """Whether it worked. Qt's own account of why not is a leftover errno."""
    # On Linux the trash lies in this folder, which a new account lacks and Qt does not make.
    home = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.GenericDataLocation)
    with suppress(OSError):
        Path(home).mkdir(parents=True, exist_ok=True)
    return bool(QFile(path).moveToTrash())


def trash_runs(runs: Sequence[Run], halt: Halt) -> Generator[str, None, Trashed]:
    """Yields lines of status."""
    gone, problems = [], []
    for number, run in enumerate(runs, 1):
        halt.check()
        try:
            _trash(run)
            gone.append(run)
        except StudioError as error:
            problems.append(str(error))
        if number % _REPORT_EVERY == 0:
            yield f"Moving runs to the trash: {number:,} of {len(runs):,}"
    return gone, problems


def _trash(run: Run) -> None:
    if not run.folder.exists():
        return
    try:
        with locked(run.folder):
            pass
    except StudioError as error:
        raise StudioError(f"Pause {run.name} before deleting it. {error}") from error
    if not move_to_trash(run.folder):
        raise StudioError(
            f"Cannot move {run.folder} to the trash: its drive has no trash that you may use, or "
            "a program holds it open. To delete it for good, choose Show in folder."
        )
