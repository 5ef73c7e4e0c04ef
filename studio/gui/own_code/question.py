"""The question that comes before any of a user's file runs."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMessageBox, QWidget

from studio import consent
from studio.errors import InputError
from studio.lab.config import Config
from studio.lab.own_code import paths_of
from studio.usercode.source import read_code


def ask_to_run(parent: QWidget, path: Path) -> bool:
    """A yes holds for this file, and whatever is saved over it, until the window closes."""
    text = (
        f"{path.name} is Python code, which can do anything that you can. "
        f"Run it only if you wrote it, or trust whoever did.\n\n{path.absolute()}"
    )
    code = ""
    with suppress(InputError):
        code = read_code(path).decode("utf-8-sig", "replace")
    if agreed := _agrees(parent, text, code, "Run it"):
        consent.allow(path)
    return agreed


def ask_to_run_all(parent: QWidget, paths: Sequence[Path]) -> None:
    """One question for all the code among these files."""
    waiting = [
        p for p in paths if consent.is_code(p) and not consent.allowed() & {None, p.resolve()}
    ]
    if len(waiting) < 2:
        for path in waiting:
            ask_to_run(parent, path)
        return
    text = (
        f"{len(waiting):,} of these files are Python code, which can do anything that you can. "
        "Run them only if you trust whoever wrote them."
    )
    if _agrees(parent, text, "\n".join(map(str, waiting)), "Run them"):
        consent.allow(*waiting)


def _agrees(parent: QWidget, text: str, details: str, yes: str) -> bool:
    box = QMessageBox(QMessageBox.Icon.NoIcon, "Run this code?", "", parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(text)
    box.setDetailedText(details)
    run = box.addButton(yes, QMessageBox.ButtonRole.AcceptRole)
    box.setDefaultButton(box.addButton(QMessageBox.StandardButton.Cancel))
    box.exec()
    box.deleteLater()
    return box.clickedButton() is run


def may_train(parent: QWidget, config: Config) -> bool:
    """Asks about each file that these settings would run. Training reports any other fault."""
    with suppress(InputError):
        try:
            paths_of(config)
        except consent.ConsentNeeded as needed:
            return ask_to_run(parent, needed.path) and may_train(parent, config)
    return True
