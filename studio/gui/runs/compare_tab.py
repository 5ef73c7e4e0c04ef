"""The ticked runs on shared axes, beside the settings that set them apart."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QSlider,
    QSplitter,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from studio.errors import StudioError
from studio.gui.boxes import hbox
from studio.gui.figures.curves import AXES, column_title
from studio.gui.figures.overlay import differences, grouped, metrics, overlay
from studio.gui.figures.record import Record, with_world
from studio.gui.icons import icon
from studio.gui.jobs import Job
from studio.gui.plots.figure import Chart
from studio.gui.plots.plot import Plot
from studio.gui.runs.model import RunsModel
from studio.gui.training.model import Training
from studio.gui.widgets import Choice, label, tip
from studio.lab.run import Run
from studio.render.colours import Colours
from studio.sim.engine import Halt

SMOOTHINGS = (1, 2, 5, 10, 20, 50, 100, 200, 500)
_EMPTY = Chart("", empty="Tick runs in the list to overlay them here.")


class CompareTab(QWidget):
    failed = Signal(str)

    def __init__(self, runs: RunsModel, training: Training, colours: Colours) -> None:
        super().__init__()
        self._runs, self._training = runs, training
        self._records: dict[Path, Record] = {}
        self.measure, self.axis = Choice("What to compare", 20), Choice("Horizontal axis", 12)
        for key, title in AXES.items():
            self.axis.addItem(title, key)
        self.smoothing = QSlider(Qt.Orientation.Horizontal)
        self.smoothing.setMaximum(len(SMOOTHINGS) - 1)
        self.smoothing.setPageStep(1)
        self.smoothing.setAccessibleName("Smoothing")
        self.smoothing.setFixedWidth(96)
        self.fold = QCheckBox("Fold seeds")
        self.fold.setChecked(True)
        self.fold.setToolTip(tip("Draw runs that differ only by seed as their mean ± one sd."))
        self.plot = Plot(colours)
        self.table = QTreeWidget()
        self.table.setRootIsDecorated(False)
        self.table.setIndentation(0)
        self.table.setVisible(False)
        self.table.setAccessibleName("Settings that differ")
        self.table.setSelectionMode(QTreeWidget.SelectionMode.NoSelection)

        self.chooser = QWidget()
        """The controls, to go beside the tabs."""
        row = hbox(self.chooser, spacing=8)
        row.addWidget(self.measure)
        for text, widget in ("by", self.axis), ("Smooth", self.smoothing):
            row.addWidget(label(text, "muted"))
            row.addWidget(widget)
        row.addWidget(self.fold)
        halves = QSplitter(childrenCollapsible=False)
        halves.addWidget(self.plot)
        halves.addWidget(self.table)
        halves.setSizes([600, 400])
        layout = QVBoxLayout(self)
        layout.setContentsMargins(4, 4, 4, 0)
        layout.addWidget(halves)

        self._job = Job(self)
        self._job.progressed.connect(self._take)
        self._job.finished.connect(self._regroup)
        self._job.failed.connect(self.failed)
        self._soon = QTimer(self, singleShot=True, interval=0)
        self._soon.timeout.connect(self._load)
        self._live = QTimer(self, singleShot=True, interval=700)
        self._live.timeout.connect(self.redraw)
        for signal in runs.ticked, runs.listed:
            signal.connect(self._soon.start)
        training.advanced.connect(self._advance)
        for changed in self.measure.activated, self.axis.activated, self.smoothing.valueChanged:
            changed.connect(self.redraw)
        self.fold.toggled.connect(self._regroup)
        self._regroup()

    def set_colours(self, colours: Colours) -> None:
        self.plot.set_colours(colours)
        self._regroup()

    def showEvent(self, event: Any) -> None:
        self.redraw()

    def redraw(self) -> None:
        records = self._ticked()
        if (keys := metrics(records)) != list(
            map(self.measure.itemData, range(self.measure.count()))
        ):
            chosen = self.measure.currentData()
            self.measure.clear()
            for key in keys:
                self.measure.addItem(column_title(key), key)
            self.measure.choose(chosen)
        groups = grouped(records, self.fold.isChecked(), self._runs.ticks)
        choices = (
            self.measure.currentData(),
            self.axis.currentData(),
            SMOOTHINGS[self.smoothing.value()],
        )
        self.plot.show_figure(overlay(groups, *choices) if records else _EMPTY)

    def _ticked(self) -> list[Record]:
        live, records = self._training.record, dict(self._records)
        if live:
            records[live.run.folder] = live
        entries = self._runs.entries
        return [replace(records[f], name=entries[f].name) for f in self._runs.ticks if f in records]

    def _advance(self) -> None:
        run = self._training.run
        if (
            self.isVisible()
            and run
            and run.folder in self._runs.ticks
            and not self._live.isActive()
        ):
            self._live.start()

    def _load(self) -> None:
        entries = self._runs.entries
        self._records = {
            folder: record
            for folder, record in self._records.items()
            if folder in self._runs.ticks and record.progress == entries[folder].progress
        }
        live = self._training.run
        wanted = [Run(f) for f in self._runs.ticks if f not in self._records and Run(f) != live]
        if wanted:
            self._job.start(lambda halt: (_read(run, halt) for run in wanted))
        else:
            self._regroup()

    def _take(self, result: Record | tuple[Run, str]) -> None:
        if isinstance(result, Record):
            self._records[result.run.folder] = result
        else:
            self.failed.emit(result[1])
            self._runs.tick([result[0]], False)

    def _regroup(self) -> None:
        records = self._ticked()
        groups = grouped(records, self.fold.isChecked(), self._runs.ticks)
        swatches = {record.run.folder: group.colour for group in groups for record in group.records}
        self._runs.set_swatches(swatches)
        self.chooser.setEnabled(bool(records))
        self.table.setVisible(bool(records))
        self._tabulate(records, swatches)
        self.redraw()

    def _tabulate(self, records: Sequence[Record], swatches: dict[Path, int]) -> None:
        columns = differences(records)
        self.table.clear()
        self.table.setColumnCount(2 + len(columns))
        self.table.setHeaderLabels(["Run", "Gymnasium score", *columns])
        for row, record in enumerate(records):
            entry = self._runs.entries[record.run.folder]
            tested = entry.score and not entry.outdated
            score = (
                with_world(str(entry.score.estimate), entry.world) if entry.score and tested else ""
            )
            item = QTreeWidgetItem(
                self.table, [record.name, score, *(c[row] or "–" for c in columns.values())]
            )
            item.setIcon(0, icon("swatch", self.plot.colours.run(swatches[record.run.folder])))
        for column in range(self.table.columnCount()):
            self.table.resizeColumnToContents(column)
        self.table.setColumnWidth(0, min(self.table.columnWidth(0), 180))


def _read(run: Run, halt: Halt) -> Record | tuple[Run, str]:
    halt.check()
    try:
        return Record.read(run)
    except StudioError as error:
        return run, str(error)
