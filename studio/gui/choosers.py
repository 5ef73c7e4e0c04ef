"""Asking for a name, or for files, starting from the folder that was used last."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import cast

from PySide6.QtCore import QSettings, Qt
from PySide6.QtWidgets import QFileDialog, QInputDialog, QMessageBox, QToolButton, QWidget

from studio.errors import InputError
from studio.files import data_folder
from studio.gui.icons import icon
from studio.lab.exports import check_export

# The buttons of Qt's file dialog, whose own icons are black on any theme.
_BUTTONS = {
    "backButton": "back",
    "forwardButton": "forward",
    "toParentButton": "up",
    "newFolderButton": "new",
    "listModeButton": "list",
    "detailModeButton": "details",
}


def preferences() -> QSettings:
    """What the window remembers between launches."""
    return QSettings(str(data_folder() / "window.ini"), QSettings.Format.IniFormat)


def recall_list(key: str) -> list[str]:
    return [str(item) for item in cast(list[object], preferences().value(key, [], list))]


def remember_list(key: str, items: list[str]) -> None:
    preferences().setValue(key, items)


def file_stem(name: str) -> str:
    """A name that every system accepts for a file."""
    return re.sub(r"[^\w.]+", "-", name).strip("-.")[:80] or "untitled"


def ask_text(parent: QWidget, title: str, label: str, text: str) -> str:
    """Empty if the user cancels."""
    typed, accepted = QInputDialog.getText(parent, title, label, text=text)
    return typed.strip() if accepted else ""


def ask_save_path(
    parent: QWidget, title: str, name: str, kinds: Mapping[str, str], inputs: Sequence[Path] = ()
) -> Path | None:
    """Where an export may go. It asks again after a run's own file, or one of `inputs`.

    `kinds` describes each suffix on offer. A name typed without one gets the one chosen.
    """
    while path := _ask_save_path(parent, title, name, kinds):
        try:
            check_export(path, inputs)
        except InputError as error:
            box = QMessageBox(QMessageBox.Icon.Warning, title, str(error), parent=parent)
            box.setTextFormat(Qt.TextFormat.PlainText)
            box.exec()
            box.deleteLater()
        else:
            break
    return path


def _ask_save_path(parent: QWidget, title: str, name: str, kinds: Mapping[str, str]) -> Path | None:
    filters = {f"{kind} (*{suffix})": suffix for suffix, kind in kinds.items()}
    dialog = _dialog(parent, title)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setNameFilters(list(filters))
    dialog.setDefaultSuffix(first := next(iter(kinds)))
    dialog.filterSelected.connect(lambda chosen: dialog.setDefaultSuffix(filters[chosen]))
    dialog.selectFile(file_stem(name) + first)
    return next(iter(_answer(dialog)), None)


def ask_open_paths(parent: QWidget, title: str, *, folder: bool = False) -> list[Path]:
    dialog, modes = _dialog(parent, title), QFileDialog.FileMode
    dialog.setFileMode(modes.Directory if folder else modes.ExistingFiles)
    return _answer(dialog)


def _dialog(parent: QWidget, title: str) -> QFileDialog:
    dialog = QFileDialog(parent, title, str(preferences().value("folder", str(Path.home()))))
    for name, picture in _BUTTONS.items():  # A system's own dialog has none of these.
        if button := dialog.findChild(QToolButton, name):
            button.setIcon(icon(picture, dialog.palette().text().color().name()))
    return dialog


def _answer(dialog: QFileDialog) -> list[Path]:
    paths = [Path(name) for name in dialog.selectedFiles()] if dialog.exec() else []
    if paths:
        preferences().setValue("folder", str(paths[0].parent))
    dialog.deleteLater()
    return paths
