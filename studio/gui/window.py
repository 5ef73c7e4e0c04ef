"""The main window: it puts the views together, takes drops, and remembers how it was left."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from PySide6.QtCore import QByteArray, QMimeData, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QIcon
from PySide6.QtWidgets import QMainWindow

from studio.files import resource
from studio.gui.choosers import preferences
from studio.gui.commands import Commands
from studio.gui.docks import Docks
from studio.gui.jobs import Job, shutdown_all
from studio.gui.theme import apply_theme
from studio.gui.widgets import label
from studio.gui.workspace import Workspace
from studio.halt import Halt
from studio.lab.config import DEFAULT_PRESET
from studio.lab.pilots import bundled_pilots
from studio.lab.run import is_run
from studio.lab.warmup import compile_everything
from studio.render.colours import DARK, LIGHT, THEMES

TITLE = "Lander Studio"
_MESSAGE_MS = 10_000


class Window(QMainWindow):
    def __init__(self, paths: Sequence[Path] = ()) -> None:
        super().__init__()
        self.setWindowTitle(TITLE)
        self.setAcceptDrops(True)
        saved = preferences()
        self.colours = THEMES.get(str(saved.value("theme")), DARK)
        apply_theme(self.colours)
        self.setWindowIcon(QIcon(str(resource("icons", "lander-studio.png"))))
        room = self.screen().availableSize()
        self.resize(
            max(min(1280, room.width()), room.width() * 3 // 4),
            max(min(720, room.height()), room.height() * 3 // 4),
        )
        self.workspace = workspace = Workspace(self, self.colours)
        self.docks = Docks(self, workspace)
        self.commands = Commands(self, workspace, self.docks)
        self.commands.set_colours(self.colours)
        self.commands.theme.setChecked(not self.colours.dark)
        self.commands.theme.toggled.connect(self._switch_theme)
        self.drop_hint = label("Drop to open\npilots, runs, experiments or settings", "drop")
        self.drop_hint.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.drop_hint.setParent(self)
        self.drop_hint.hide()
        self.statusBar().setSizeGripEnabled(False)
        self.statusBar().addPermanentWidget(workspace.hint_line)
        workspace.notified.connect(lambda text: self.statusBar().showMessage(text, _MESSAGE_MS))
        for key, restore in ("geometry", self.restoreGeometry), ("layout", self.restoreState):
            if isinstance(state := saved.value(key), QByteArray):
                restore(state)
        workspace.controls.button.setFocus()

        self._compiler = Job(self)
        self._compiler.start(_compile)
        workspace.runs.scan()
        workspace.training.changed.connect(self._remember_run)
        workspace.files.open(
            [_first_path(str(saved.value("unfinished", "")), bool(paths))], remember=False
        )
        workspace.files.open(paths)

    def _switch_theme(self, light: bool) -> None:
        self.colours = LIGHT if light else DARK
        preferences().setValue("theme", self.colours.name)
        apply_theme(self.colours)
        self.workspace.set_colours(self.colours)
        self.commands.set_colours(self.colours)

    def _remember_run(self) -> None:
        """At once, so that the run is offered again even after a crash."""
        training = self.workspace.training
        unfinished = training.run and (training.state.active or not training.progress.ended)
        preferences().setValue(
            "unfinished", str(training.run.folder) if training.run and unfinished else ""
        )

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if _files(event.mimeData()):
            event.setDropAction(Qt.DropAction.CopyAction)  # A move would let the source delete it.
            event.accept()
            self.drop_hint.setGeometry(self.rect().adjusted(8, 8, -8, -8))
            self.drop_hint.raise_()
            self.drop_hint.show()

    def dragLeaveEvent(self, event: Any) -> None:
        self.drop_hint.hide()

    def dropEvent(self, event: QDropEvent) -> None:
        self.drop_hint.hide()
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        self.workspace.files.open(_files(event.mimeData()))

    def closeEvent(self, event: QCloseEvent) -> None:
        """Halting the training thread is a pause, so the run is saved."""
        self.docks.enlarge.setChecked(False)
        saved = preferences()
        saved.setValue("geometry", self.saveGeometry())
        saved.setValue("layout", self.saveState())
        self.hide()
        for job in self.findChildren(Job):
            job.cancel()
        shutdown_all()
        self.workspace.shutdown()


def _files(data: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]


def _first_path(unfinished: str, has_paths: bool) -> Path:
    """The run that was left unfinished, or else a bundled champion."""
    if unfinished and not has_paths and is_run(Path(unfinished)):
        return Path(unfinished)
    bundled = bundled_pilots()
    return bundled.get(DEFAULT_PRESET, bundled["heuristic"])


def _compile(halt: Halt) -> None:
    """On a first launch, start now rather than at the first press of Start."""
    compile_everything(halt)
