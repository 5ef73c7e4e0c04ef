"""The question that comes before any of a user's file runs."""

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
    box = QMessageBox(QMessageBox.Icon.NoIcon, "Run this code?", "", parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(
        f"{path.name} is Python code, which can do anything that you can. "
        f"Run it only if you wrote it, or trust whoever did.\n\n{path.absolute()}"
    )
    with suppress(InputError):
        box.setDetailedText(read_code(path).decode("utf-8-sig", "replace"))
    run = box.addButton("Run it", QMessageBox.ButtonRole.AcceptRole)
    box.setDefaultButton(box.addButton(QMessageBox.StandardButton.Cancel))
    box.exec()
    if agreed := box.clickedButton() is run:
        consent.allow(path)
    box.deleteLater()
    return agreed


def may_train(parent: QWidget, config: Config) -> bool:
    """Asks about each file that these settings would run. Training reports any other fault."""
    with suppress(InputError):
        try:
            paths_of(config)
        except consent.ConsentNeeded as needed:
            return ask_to_run(parent, needed.path) and may_train(parent, config)
    return True
