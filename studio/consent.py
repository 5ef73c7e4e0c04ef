"""Which of the user's Python files this process may run. None, until they say so."""

from pathlib import Path

from studio.errors import InputError

_allowed: set[Path | None] = set()
"""None stands for every file."""


class ConsentNeeded(InputError):
    """A file is code, and nothing of it has run."""

    path: Path


def is_code(name: object) -> bool:
    return isinstance(name, str | Path) and str(name).lower().endswith(".py")


def allow(*paths: Path | None) -> None:
    """For as long as the process lives, and in the workers that it starts. None allows any file."""
    _allowed.update(path and path.resolve() for path in paths)


def allowed() -> frozenset[Path | None]:
    return frozenset(_allowed)


def require(path: Path) -> Path:
    """The same path, if it may run."""
    if not _allowed & {None, path.resolve()}:
        error = ConsentNeeded(
            f"{path} is Python code, which can do anything that you can. If you trust it, run it "
            "with --run-code (in Python, run_code=True)."
        )
        error.path = path
        raise error
    return path
