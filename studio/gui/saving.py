"""Takes things out of the window: the champion, the settings, a plot or a report."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from zlib import crc32

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from studio.errors import StudioError
from studio.files import data_folder, explained, resource, write_file
from studio.formats.genome import dump_genome
from studio.genome_file import SUFFIX
from studio.gui.choosers import ask_save_path, file_stem
from studio.gui.jobs import Job
from studio.gui.plots.export_dialog import ask_export
from studio.gui.plots.plot import Plot
from studio.gui.report import Findings, gather, page
from studio.gui.workspace import Workspace
from studio.lab.config import dump_settings, make_config
from studio.lab.pilots import save_pilot
from studio.policy import GraphPolicy, Layered


class Saver(QObject):
    def __init__(self, window: QWidget, workspace: Workspace) -> None:
        super().__init__(window)
        self._window, self._workspace = window, workspace
        self.reporting = Job(self)
        self.reporting.finished.connect(self._write_report)
        self.reporting.failed.connect(workspace.banner.show_error)

    def champion(self, *, onnx: bool = False) -> None:
        if pilot := self._workspace.selection.pilot:
            kinds = {".onnx": "ONNX graph"} if onnx else {SUFFIX: "Genome"}
            if isinstance(pilot.policy, Layered):
                kinds[".onnx"] = "ONNX graph"
            source = self._workspace.files.sources.get(pilot.name)
            sources = [source] if source else []
            path = ask_save_path(self._window, "Save champion", pilot.name, kinds, sources)
            self._write(path, partial(save_pilot, pilot))

    def settings(self) -> None:
        if config := self._workspace.form.config:
            path = ask_save_path(self._window, "Save settings", config.preset, {".toml": "Config"})
            self._write(path, partial(write_file, content=dump_settings(config.settings())))

    def template(self, role: str) -> None:
        """Write a working pilot, reward or trainer, and open it."""
        path = ask_save_path(self._window, f"New {role}", f"my_{role}", {".py": "Python"})
        content = resource("templates", f"{role}.py").read_bytes()
        if path and self._write(path, partial(write_file, content=content)):
            self._workspace.files.open([path])

    def plot(self) -> None:
        """Offer the plots on show, or else the run's curves."""
        curves, plots = self._workspace.curves, self._window.findChildren(Plot)
        seen = [plot.as_seen() for plot in plots if plot.isVisible() and not plot.figure.blank]
        if figures := curves.figures() if curves.isVisible() or not seen else seen:
            self._workspace.notified.emit(ask_export(figures, self._window))
        else:
            self._workspace.banner.note(
                "There is no plot to export yet. Press Start, or open a run."
            )

    def report(self) -> None:
        record, champion = self._workspace.training.record, self._workspace.training.champion
        if not (record and champion):
            return
        if path := ask_save_path(self._window, "Export report", record.name, {".html": "Web page"}):
            self._workspace.notified.emit("Flying the champion for the report…")
            self.reporting.start(lambda halt: (path, gather(record, champion, halt)))

    def ancestor(self) -> None:
        """Set the form up to train the pilot on show, from a copy that cannot change or vanish."""
        workspace = self._workspace
        if not (pilot := workspace.selection.pilot):
            return
        content = dump_genome(replace(pilot, notes=()))
        folder = data_folder() / "ancestors" / f"{crc32(content):08x}"
        path, draft = folder / (file_stem(pilot.name) + SUFFIX), workspace.form.config
        fits = draft and draft.kind.takes_ancestor and pilot.task.actions in draft.kind.landers
        settings = draft.settings() if draft and fits else {}
        if isinstance(pilot.policy, GraphPolicy) and not (draft and draft.kind.takes_graph):
            settings = {"preset": "neat"}
        try:
            with explained("create", folder):
                folder.mkdir(parents=True, exist_ok=True)
            write_file(path, content)
        except StudioError as error:
            workspace.banner.show_error(str(error))
            return
        workspace.offer_settings(
            make_config(settings, pilot.task.model_dump(), {"start_from": str(path)})
        )
        workspace.selection.select(pilot)
        workspace.notified.emit(f"Press Start to train {pilot.name} further.")
        workspace.controls.button.setFocus()

    def _write_report(self, result: tuple[Path, Findings]) -> None:
        self._write(result[0], partial(write_file, content=page(result[1]).encode()))

    def _write(self, path: Path | None, write: Callable[[Path], None]) -> bool:
        if path is None:
            return False
        try:
            write(path)
        except StudioError as error:
            self._workspace.banner.show_error(str(error))
            return False
        self._workspace.notified.emit(f"Saved {path}")
        return True
