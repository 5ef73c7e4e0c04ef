"""Choose a sweep's axes, watch its heatmaps fill, and open its runs."""

from functools import partial
from math import prod
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QMenu, QPushButton, QWidget

from studio.errors import InputError
from studio.gui.boxes import hbox, vbox
from studio.gui.plots.figure import Chart, Spot
from studio.gui.plots.plot import Plot
from studio.gui.sweeps.axes import AxesEditor
from studio.gui.sweeps.heatmap import cell_table, cells_at, sweep_heatmap, winner_of
from studio.gui.sweeps.model import Sweeping
from studio.gui.training.form import Form
from studio.gui.training.state import State
from studio.gui.widgets import Choice, label, set_role, tip
from studio.lab.config import make_config
from studio.lab.names import display_name
from studio.lab.run import CONFIG
from studio.lab.sweep import MAX_CELLS, METRICS, Grid, Sweep, bundled_grids, list_sweeps, read_grid
from studio.render.colours import Colours

_METRICS = {
    "last100": "Last 100 episodes",
    "gain": "Gain over first 100",
    "validation": "Validation",
}
_BUTTON = {
    State.IDLE: "Start sweep",
    State.PAUSED: "Resume sweep",
    State.FAILED: "Try again",
    State.PAUSING: "Pausing…",
    State.FINISHED: "Edit as new",
}


class SweepTab(QWidget):
    open_requested = Signal(object)
    """A cell's run."""
    failed = Signal(str)
    notified = Signal(str)

    def __init__(self, form: Form, colours: Colours) -> None:
        super().__init__()
        self.sweeping = Sweeping(self)
        self._form = form
        self._file: Grid | None = None
        """The grid whose settings a new sweep takes, in place of the form's."""
        self._draft: Grid | None = None
        self._listed: Sweep | None = None
        self._sources: list[tuple[str, Grid | Path | None]] = []
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._refresh)
        self.source, self.measure, self.axes = Choice("Sweep"), Choice("Metric"), AxesEditor()
        for key in sorted(METRICS, key=lambda key: key != "score"):
            self.measure.addItem(_METRICS.get(key, METRICS[key]), key)
        self.button, self.winner = QPushButton(), QPushButton("Open winner")
        self.winner.setToolTip(
            tip("Open the ringed run, the best by validation, to train it further.")
        )
        self.status = label(role="caption", wrap=True)
        self.plot = Plot(colours, "Click to open this run")

        side = vbox(controls := QWidget(), spacing=4, margins=(10, 6, 4, 4))
        controls.setFixedWidth(316)
        side.addWidget(self.source)
        side.addWidget(self.axes)
        self.axes.seeds.setFixedWidth(136)
        self.button.setFixedWidth(136)
        for first, second in (self.axes.seeds, self.measure), (self.button, self.winner):
            side.addLayout(row := hbox(spacing=4))
            row.addWidget(first)
            row.addWidget(second, 1)
        side.addWidget(self.status)
        side.addStretch()
        layout = hbox(self, spacing=4, margins=(4, 4, 4, 0))
        layout.addWidget(controls)
        layout.addWidget(self.plot, 1)

        self.source.activated.connect(self._choose_source)
        for signal in self.measure.activated, self.axes.edited, form.changed:
            signal.connect(self._refresh)
        self.sweeping.changed.connect(self._refresh_soon)
        self.sweeping.failed.connect(self.failed)
        self.button.clicked.connect(self._go)
        self.winner.clicked.connect(lambda: self._open_cell(winner_of(self.sweeping.results)))
        self.plot.picked.connect(self._pick)

    def set_colours(self, colours: Colours) -> None:
        self.plot.set_colours(colours)

    def open(self, source: Sweep | Grid | None) -> None:
        """A saved sweep, a grid to start from, or None to start from the form."""
        if self.sweeping.state.active:
            self.failed.emit("Pause the sweep that is training before opening another.")
            return
        self._file = source if isinstance(source, Grid) else None
        if isinstance(source, Grid):
            self._show_grid(source)
        self.sweeping.leave()
        if isinstance(source, Sweep):
            self.sweeping.open(source)
        else:
            self._list_sources()

    def showEvent(self, event: Any) -> None:
        self._list_sources()
        self._refresh()

    def _show_grid(self, grid: Grid) -> None:
        first = {key: values[0] for key, values in grid.axes.items()}
        self.axes.show_grid(make_config(grid.base, first), grid)

    def _list_sources(self) -> None:
        sweep = self.sweeping.sweep
        self._sources = [("New sweep of the form's settings", None)]
        self._sources += [
            (f"New sweep: {name}", read_grid(path))
            for name, path in bundled_grids().items()
            if name == "q-study"
        ]
        if self._file not in [source for _, source in self._sources]:
            self._sources.append(("New sweep of the opened grid", self._file))
        saved = [
            *(folder.resolve() for folder in list_sweeps()),
            *([sweep.folder.resolve()] if sweep else []),
        ]
        self._sources += [(display_name(folder), folder) for folder in dict.fromkeys(saved)]
        self.source.clear()
        self.source.addItems([name for name, _ in self._sources])
        chosen = sweep.folder.resolve() if sweep else self._file
        self.source.setCurrentIndex([source for _, source in self._sources].index(chosen))

    def _choose_source(self, index: int) -> None:
        _, source = self._sources[index]
        try:
            self.open(Sweep.open(source) if isinstance(source, Path) else source)
        except InputError as error:
            self.failed.emit(str(error))

    def _refresh_soon(self) -> None:
        """Large sweeps report faster than they can be drawn."""
        if not self._timer.isActive():
            self._timer.start(len(self.sweeping.results) // 4)

    def _go(self) -> None:
        if self.sweeping.state.active:
            self.sweeping.pause()
        elif self.sweeping.sweep and self.sweeping.state is State.FINISHED:
            self.open(self.sweeping.sweep.grid)
        elif source := self.sweeping.sweep or self._draft:
            self.sweeping.train(source)

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        sweeping, sweep, state = self.sweeping, self.sweeping.sweep, self.sweeping.state
        if sweep and sweep is not self._listed:
            self._listed = sweep
            self._list_sources()
            self._show_grid(sweep.grid)
        text = self._show_sweep(sweep) if sweep else self._show_draft()
        self.status.setText(text)
        set_role(self.status, "caption" if sweep or self._draft else "problem")
        self.button.setText(_BUTTON.get(state, "Pause sweep"))
        self.button.setEnabled(bool(sweep or self._draft) and state is not State.PAUSING)
        self.winner.setEnabled(sweeping.done > 0)
        self.source.setEnabled(not state.active)
        for widget in self.axes, self.axes.seeds:
            widget.setEnabled(not (sweep or state.active))

    def _show_sweep(self, sweep: Sweep) -> str:
        sweeping, results = self.sweeping, self.sweeping.results
        metric, table = self.measure.currentData(), cell_table(sweep, results)
        self.plot.show_figure(
            sweep_heatmap(sweep.grid, results, metric, list(sweeping.training), table)
        )
        failures = sum(bool(result and result.error) for result in results)
        failed = f" {failures} failed: click one to see why." if failures else ""
        return f"{sweeping.done:,} of {len(results):,} runs done.{failed}"

    def _show_draft(self) -> str:
        self._draft = None
        try:
            if self._file:
                base = self._file.base
            elif config := self._form.config:
                self.axes.offer(config)
                base = config.settings()
            else:
                raise InputError("Put the settings on the left right first.")
            grid = self.axes.grid(base)
            count = grid.seeds * prod(map(len, grid.axes.values()))
            if not 0 < count <= MAX_CELLS:
                grid.points()  # which says what is wrong
            first = {key: values[0] for key, values in grid.axes.items()}
            for key, values in grid.axes.items():
                for value in values:
                    make_config(base, first | {key: value})
        except InputError as error:
            self.plot.show_figure(Chart("", empty="Choose options to vary, and values to try."))
            return str(error)
        self._draft = grid
        self.plot.show_figure(sweep_heatmap(grid, [], self.measure.currentData()))
        return f"{count:,} runs of {make_config(base, first).preset}, on all cores."

    def _pick(self, spot: Spot) -> None:
        if not (sweep := self.sweeping.sweep):
            self.notified.emit("Start the sweep to fill these cells.")
            return
        cells = cells_at(sweep.grid)[spot].tolist()
        if len(cells) == 1:
            self._open_cell(cells[0])
            return
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for cell in cells[:30]:
            text = f"Open seed {sweep.cells[cell].config.run.seed}"
            menu.addAction(text, partial(self._open_cell, cell))
        menu.popup(self.plot.mapToGlobal(self.plot.item.cell(spot).center().toPoint()))

    def _open_cell(self, index: int | None) -> None:
        if index is None or not (sweep := self.sweeping.sweep):
            return
        run, result = sweep.cells[index].run, self.sweeping.results[index]
        if result and result.error:
            self.failed.emit(f"{run.name} failed: {result.error}")
        elif (run.folder / CONFIG).exists():
            self.open_requested.emit(run)
        else:
            self.notified.emit("That run has not started yet.")
