"""The one way a path or a name becomes a pilot, for the window, the commands and Python."""

from dataclasses import replace
from os import PathLike
from pathlib import Path

from studio.errors import InputError
from studio.files import explained, resource
from studio.formats.genome import SUFFIX, parse_genome
from studio.pilot import Pilot
from studio.policy import Policy

CHAMPION = f"champion{SUFFIX}"


def bundled_pilots() -> dict[str, Path]:
    return {path.stem: path for path in sorted(resource("champions").glob(f"*{SUFFIX}"))}


def open_pilot(source: str | PathLike[str]) -> Pilot:
    """Open a genome, a run folder's champion or a bundled pilot."""
    path = Path(source)
    name = path.stem
    if path.is_dir():
        path, name = path / CHAMPION, path.resolve().name
    elif not path.exists():
        if str(source) not in (bundled := bundled_pilots()):
            raise InputError(
                f"Cannot open {source}: there is no such file. "
                f"The bundled pilots are {', '.join(bundled)}."
            )
        path = bundled[str(source)]
    with explained("open", path):
        content = path.read_bytes()
    try:
        return replace(parse_genome(content), name=name)
    except InputError as error:
        raise InputError(f"Cannot open {path}: {error}.") from error


def load_policy(path: str | PathLike[str]) -> Policy:
    """The policy in a genome, a run folder or a bundled pilot, ready to call on observations."""
    return open_pilot(path).policy
