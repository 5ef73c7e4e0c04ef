"""Where the studio keeps its files, and how it writes them without ever leaving half of one."""

import os
import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib import resources
from pathlib import Path

import platformdirs

from studio.errors import InputError

APP = "lander-studio"
RETRY_SECONDS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0)


def data_folder() -> Path:
    return Path(os.environ.get("LANDER_STUDIO_DATA") or platformdirs.user_data_dir(APP, False))


def cache_folder() -> Path:
    return Path(os.environ.get("LANDER_STUDIO_CACHE") or platformdirs.user_cache_dir(APP, False))


def resource(*parts: str) -> Path:
    """A file or folder shipped in `resources/`."""
    return Path(str(resources.files("studio.resources"))).joinpath(*parts)


@contextmanager
def explained(action: str, path: Path) -> Iterator[None]:
    """Turn an OSError into "Cannot <action> <path>: <cause>"."""
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot {action} {path}: {error.strerror or error}.") from error


def _retried(action: Callable[[], object]) -> None:
    """Windows refuses to move or delete a file while a virus scanner or an indexer reads it."""
    for seconds in RETRY_SECONDS:
        try:
            action()
            return
        except PermissionError:
            time.sleep(seconds)
    action()


def move_file(source: Path, target: Path) -> None:
    """Rename over `target`, waiting out a passing refusal."""
    _retried(lambda: source.replace(target))


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch file with the same suffix, which becomes `path` only if all goes well."""
    scratch = path.with_name(f".{secrets.token_hex(4)}.part{path.suffix}")
    with explained("write", path):
        try:
            scratch.touch()
            yield scratch
            with scratch.open("rb+") as file:
                os.fsync(file.fileno())
            move_file(scratch, path)
        finally:
            with suppress(OSError):
                if scratch.exists():
                    _retried(scratch.unlink)


def write_file(path: Path, content: bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(content)
