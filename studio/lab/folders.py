"""Folders for runs and experiments: claiming a new one, and keeping other writers out."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from studio.errors import InputError
from studio.files import explained
from studio.lab.names import CHAMPION
from studio.lab.run import (
    CHAMPIONS,
    CHECKPOINTS,
    CONFIG,
    DESCRIPTION,
    EARLIER,
    EPISODE_LOG,
    HISTORY,
    LAST,
    SCORE,
    SNAPSHOTS,
    SWEEP,
)
from studio.lab.tensor_file import PAGES

_WRITTEN = (
    *(DESCRIPTION, HISTORY, EPISODE_LOG, CHAMPION, LAST, SCORE),
    *(CHAMPIONS, SNAPSHOTS, EARLIER, PAGES, *CHECKPOINTS),
)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other writers out. The system frees the lock when its holder dies."""
    from filelock import FileLock, Timeout

    lock = FileLock(folder / ".lock", thread_local=False)
    with explained("write to", folder):
        try:
            folder.stat()  # The lock would otherwise make a vanished folder again.
            lock.acquire(timeout=0.3)
        except Timeout:
            raise InputError(f"{folder} is being trained in another window or terminal.") from None
    try:
        yield
    finally:
        lock.release()


def claim_folder(wanted: Path | None, home: Path, stem: str) -> Path:
    """Make the folder for new work: the one wanted, or the next free name under `home`."""
    with explained("create", wanted or home):
        if wanted:
            wanted.mkdir(parents=True, exist_ok=True)
            return wanted
        home.mkdir(parents=True, exist_ok=True)
        for number in count(1):
            with suppress(FileExistsError):
                (home / f"{stem}-{number}").mkdir()
                break
    return home / f"{stem}-{number}"


def refuse_if_used(folder: Path) -> None:
    for name in (CONFIG, SWEEP, *_WRITTEN):
        if (folder / name).exists():
            held = {CONFIG: "a run", SWEEP: "a sweep"}.get(name, name)
            raise InputError(f"{folder} already holds {held}. Resume it, or choose another folder.")
