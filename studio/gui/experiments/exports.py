"""Takes a comparison out of the window: its plot, its tables or its report."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QMenu, QWidget

from studio.errors import StudioError
from studio.experiments.summaries import table_bytes
from studio.experiments.tables import FORMATS, check_format
from studio.files import write_file
from studio.gui.choosers import ask_save_path
from studio.gui.experiments.findings import Findings
from studio.gui.experiments.report import report_page
from studio.gui.experiments.results import Results
from studio.gui.figures.published import report_figures
from studio.gui.jobs import Job
from studio.gui.plots.figure import Figure
from studio.halt import Halt


class ExportMenu(QMenu):
    failed = Signal(str)
    notified = Signal(str)

    def __init__(self, results: Results, parent: QWidget) -> None:
        super().__init__(parent)
        self._results = results
        self.job = Job(self)
        self.job.finished.connect(self._write)
        self.job.failed.connect(self.failed)
        self.plot = self.addAction("This plot…", results.plot.export)
        self.addSeparator()
        self.formats = {
            suffix: self.addAction(
                "Report, as a web page…" if suffix == ".html" else f"Tables as {kind}…",
                partial(self.export, suffix),
            )
            for suffix, kind in FORMATS.items()
        }
        self.aboutToShow.connect(
            lambda: self.plot.setEnabled(results.plot.isVisible() and not results.plot.figure.blank)
        )

    def export(self, suffix: str) -> None:
        if not (findings := self._results.findings):
            return
        title, kinds = f"Export as {FORMATS[suffix]}", {suffix: FORMATS[suffix]} | FORMATS
        if path := ask_save_path(self._results, title, findings.comparison.name, kinds):
            self.notified.emit(f"Writing {path.name}…")
            self.job.start(partial(_prepare, self._results.findings or findings, path))

    def _write(self, prepared: tuple[Findings, Path, bytes | Sequence[Figure]]) -> None:
        findings, path, content = prepared
        if not isinstance(content, bytes):
            content = report_page(findings.comparison, findings.experiment, content)
        try:
            write_file(path, content)
        except StudioError as error:
            self.failed.emit(str(error))
        else:
            self.notified.emit(f"Saved {path}")


def _prepare(
    findings: Findings, path: Path, halt: Halt
) -> tuple[Findings, Path, bytes | Sequence[Figure]]:
    """A report's figures must be drawn on the GUI thread."""
    if (suffix := check_format(path)) == ".html":
        return findings, path, report_figures(findings.comparison, findings.experiment, halt)
    return findings, path, table_bytes(findings.comparison, suffix)
