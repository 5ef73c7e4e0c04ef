"""The one check before any export: it must not replace its inputs, or a run's or a sweep's file."""

from collections.abc import Iterable
from contextlib import suppress
from fnmatch import fnmatchcase
from os.path import realpath
from pathlib import Path

from studio.errors import InputError
from studio.lab.config import FILE_KEYS
from studio.lab.names import CHAMPION
from studio.lab.run import (
    CHAMPIONS,
    CONFIG,
    EARLIER,
    EPISODE_LOG,
    HISTORY,
    LAST,
    RECORD,
    SNAPSHOTS,
    SWEEP,
)
from studio.lab.tensor_file import PAGES

# No export has these suffixes, so they cover checkpoints, scores, names and locks.
_STATE = ("*.safetensors", "*.json", "*.jsonl", "*.txt", "*.lock")
_TRAINED = (HISTORY, CHAMPIONS, "checkpoint*", ".lock", RECORD)
_RUN_FILES = (CONFIG, HISTORY, EPISODE_LOG, CHAMPION, LAST, *FILE_KEYS.values(), *_STATE)


def check_export(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Raise an InputError unless an export made from `inputs` may be written to `path`."""
    if owner := _owner(path.absolute()) or _owner(Path(realpath(path))):
        raise InputError(f"Cannot write {path}: that file belongs to {owner}. Choose another name.")
    for source in inputs:
        with suppress(OSError):
            if path.samefile(source):
                raise InputError(
                    f"Cannot write {path}: it is the file being exported from. Choose another name."
                )


def _owner(path: Path) -> str | None:
    """Letter case is ignored, as it is by the file systems of Windows and macOS."""
    folder, name = path.parent, path.name.lower()
    with suppress(OSError):
        if folder.name.lower() in (CHAMPIONS, SNAPSHOTS, EARLIER, PAGES) and _is_run(folder.parent):
            return f"the run {folder.parent.name}"
        if any(fnmatchcase(name, own) for own in _RUN_FILES) and _is_run(folder):
            return f"the run {folder.name}"
        if any(fnmatchcase(name, own) for own in (SWEEP, *_STATE)) and _is_sweep(folder):
            return f"the sweep {folder.name}"
    return None


def _is_run(folder: Path) -> bool:
    """A config alone may be the user's own, and a run that lost its config is still a run."""
    signs = sum(any(folder.glob(pattern)) for pattern in (CONFIG, *_TRAINED))
    return signs >= 2


def _is_sweep(folder: Path) -> bool:
    return (folder / SWEEP).is_file() and any(any(folder.glob(p)) for p in ("cell-*", ".lock"))
