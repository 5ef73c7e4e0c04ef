"""What a run or sweep is called: its folder's name, until the user gives it another."""

from pathlib import Path

from studio.files import write_file
from studio.genome_file import SUFFIX

CHAMPION = f"champion{SUFFIX}"
_NAME = "name.txt"


def display_name(folder: Path) -> str:
    try:
        name = (folder / _NAME).read_text("utf-8-sig", "replace").strip()
    except OSError:
        name = ""
    return name or folder.resolve().name


def rename(folder: Path, name: str) -> None:
    write_file(folder / _NAME, name.encode(errors="replace"))
