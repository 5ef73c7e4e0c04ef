"""An experiment's own copies of the files that its design names: ancestors and the user's code.

So every seed trains on the same input, whatever happens to the original, and the folder can move.
"""

import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from zlib import crc32

from studio import consent
from studio.experiments.design import Design
from studio.files import explained, write_file
from studio.formats.genome import dump_genome
from studio.lab.budget import Settings
from studio.lab.config import FILE_KEYS
from studio.lab.own_code import check_reward
from studio.lab.pilots import open_pilot
from studio.lab.run import DESCRIPTION
from studio.usercode.source import Source
from studio.usercode.trainers import StandIn, describe, find_trainer, remember

ANCESTORS, CODE = "ancestors", "code"

type Copies = dict[str, bytes]
"""By their names within the experiment's folder."""


def with_copies(design: Design, before: Design | None = None) -> tuple[Design, Copies]:
    """Each file that was not named before becomes a copy, which `save_copies` writes."""
    copies: Copies = {}
    names: dict[str, str] = {}
    if before:
        before.with_files(lambda _, name: names.setdefault(name, name))

    def copy(key: str, source: str) -> str:
        if source not in names:
            new = (
                _of_pilot(source) if key == "start_from" else _of_code(key, Path(source).resolve())
            )
            names[source] = next(iter(new))
            copies.update(new)
        return names[source]

    changed = design.with_files(copy)
    return (changed if copies else design), copies


def _of_pilot(source: str) -> Copies:
    pilot = open_pilot(source)
    content, stem = dump_genome(replace(pilot, notes=())), re.sub(r"\W+", "-", pilot.name)[:40]
    return {f"{ANCESTORS}/{crc32(content):08x}/{stem}.genome": content}


def _of_code(key: str, path: Path) -> Copies:
    """A trainer comes with its description, so that opening the experiment runs nothing."""
    content = Source.read(path).content
    place = f"{CODE}/{crc32(content):08x}"
    if key == "reward":
        check_reward(str(path))
        return {f"{place}/{path.name}": content}
    describe(str(path))
    kind = find_trainer(str(path))
    assert issubclass(kind, StandIn)
    about = kind.description.model_dump_json(indent=2).encode()
    return {f"{place}/{path.name}": content, f"{place}/{DESCRIPTION}": about}


def adopt(design: Design, copies: Copies, folder: Path) -> Design:
    """The design with its copies in this folder. What the user let run may run from there too."""
    home = folder.resolve()
    for name in filter(consent.is_code, copies):
        consent.allow(home / name)
        if about := copies.get(f"{name.rpartition('/')[0]}/{DESCRIPTION}"):
            remember(str(home / name), about.decode(), replace=True)
    return design.with_files(lambda _, name: str(home / name) if name in copies else name)


def save_copies(folder: Path, copies: Copies) -> None:
    for name, content in copies.items():
        with explained("create", (folder / name).parent):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
        write_file(folder / name, content)


def recall_trainers(folder: Path) -> None:
    """Without a sound description, it takes consent to get another."""
    for about in folder.resolve().glob(f"{CODE}/*/{DESCRIPTION}"):
        for code in filter(consent.is_code, about.parent.iterdir()):
            with suppress(OSError, NameError, TypeError, ValueError):
                remember(str(code), about.read_text("utf-8-sig"))


def portable(settings: Settings, folder: Path) -> Settings:
    """With its files named from the experiment's folder."""
    files = {key: Path(name) for key in FILE_KEYS if "/" in (name := _posix(settings.get(key)))}
    if not files:
        return settings
    home = folder.resolve()
    inside = {k: p.relative_to(home).as_posix() for k, p in files.items() if p.is_relative_to(home)}
    return {**settings, **inside}


def located(settings: Settings, folder: Path) -> Settings:
    """The opposite of `portable`."""
    own = (
        k for k in FILE_KEYS if _posix(settings.get(k)).startswith((f"{ANCESTORS}/", f"{CODE}/"))
    )
    return {**settings, **{key: str(folder.resolve() / settings[key]) for key in own}}


def _posix(name: object) -> str:
    return name.replace("\\", "/") if isinstance(name, str) else ""
