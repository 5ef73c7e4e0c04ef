"""A comparison on screen: its verdict in a line, and then its figures or its tables."""

from collections.abc import Sequence
from functools import partial
from time import monotonic

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QCursor, QResizeEvent
from PySide6.QtWidgets import QMenu, QWidget

from studio.experiments.comparison import Member
from studio.experiments.summaries import PAIR_COLUMNS, VARIANT_COLUMNS
from studio.gui.boxes import hbox, vbox
from studio.gui.experiments.chooser import Chooser
from studio.gui.experiments.findings import Analyst, Findings, Ticked, Trained, Unreadable, View
from studio.gui.experiments.queue_view import QueueView
from studio.gui.jobs import Job
from studio.gui.plots.figure import Chart, Figure, Means, Spot
from studio.gui.plots.plot import Plot
from studio.gui.plots.pointing import Pick
from studio.gui.table_view import TableView
from studio.gui.widgets import label, link, tip
from studio.lab.run import Run, is_run
from studio.render.colours import Colours

WITH_TABLE = 440  # pixels of height from which the table shows beneath a plot
LIVE_SECONDS = 0.7
LIVE_SHARE = 0.03  # of one core, at most, goes to following training
_MOST_SEEDS = 30  # in a menu
_PLOTS = View.CURVES, View.SCORES, View.HEATMAP


class Results(QWidget):
    found = Signal()
    """There are new `findings`, or none."""
    open_requested = Signal(object)
    tested = Signal(object)
    """A ticked run that had no score."""
    unreadable = Signal(object)
    failed = Signal(str)
    notified = Signal(str)

    def __init__(self, queue: QueueView, colours: Colours) -> None:
        super().__init__()
        self.findings: Findings | None = None
        self._subject: Trained | Ticked | None = None
        self._analyst, self._job = Analyst(), Job(self)
        self._stale, self._began = False, 0.0
        self._rest = QTimer(self, singleShot=True)
        self.chooser, self.queue = Chooser(), queue
        self.headline = label(role="message", wrap=True)
        self.headline.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.winner = link("Open winner")
        self.winner.setToolTip(
            tip("Open the best-validated run of the variant with the best mean validation.")
        )
        self.plot = Plot(colours)
        self.table = TableView("Each variant's scores", VARIANT_COLUMNS)
        self.verdicts = TableView("Verdicts", PAIR_COLUMNS)
        self.notes = label(role="caption", wrap=True)
        self._answer = QWidget()
        top = hbox(self._answer, spacing=12, margins=(7, 4, 8, 0))
        top.addWidget(self.headline, 1)
        top.addWidget(self.winner, 0, Qt.AlignmentFlag.AlignTop)
        self.notes.setContentsMargins(7, 0, 8, 4)
        column = vbox(self, spacing=2)
        column.setSizeConstraint(column.SizeConstraint.SetNoConstraint)
        column.addWidget(self._answer)
        for widget, share in (self.plot, 5), (self.table, 2), (self.verdicts, 2), (queue, 1):
            column.addWidget(widget, share)
        column.addWidget(self.notes)
        self.setMinimumSize(320, 150)

        self.chooser.changed.connect(self._look)
        self._job.progressed.connect(self._take)
        self._job.finished.connect(self._pause)
        self._job.failed.connect(self.failed)
        self._rest.timeout.connect(self._catch_up)
        self.plot.picked.connect(self._pick)
        self.table.chosen.connect(self._pick_variant)
        self.winner.clicked.connect(self._open_winner)
        self._arrange()

    @property
    def settled(self) -> bool:
        """Whether what is on show is up to date."""
        return not (self._stale or self._job.busy)

    def study(self, subject: Trained | Ticked) -> None:
        self._subject = subject
        self._look()

    def follow(self, subject: Trained | Ticked) -> None:
        """Training reports far more often than it is worth drawing."""
        self._subject, self._stale = subject, True
        if not (self._job.busy or self._rest.isActive()):
            self._look()

    def show_instead(self, figure: Figure) -> None:
        """While there is nothing to compare."""
        self._job.cancel()
        self._subject, self.findings, self._stale = None, None, False
        self.plot.show_figure(figure)
        self._arrange()
        self.found.emit()

    def set_colours(self, colours: Colours) -> None:
        self.plot.set_colours(colours)
        self._show()

    def showEvent(self, event: object) -> None:
        self._catch_up()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def _catch_up(self) -> None:
        if self._stale:
            self._look()

    def _look(self) -> None:
        self._stale = self._subject is not None and not self.isVisible()
        if self._subject and not self._stale:
            self._began = monotonic()
            self._job.start(partial(self._analyst.look, self._subject, self.chooser.choices))
        self._arrange()

    def _pause(self) -> None:
        took = monotonic() - self._began
        self._rest.start(round(1000 * min(max(LIVE_SECONDS, took / LIVE_SHARE), 4 + took)))

    def _take(self, report: Findings | Unreadable | Run) -> None:
        if isinstance(report, Findings):
            self.findings = report
            self._show()
            self.found.emit()
        elif isinstance(report, Run):
            self.tested.emit(report)
        else:
            self.failed.emit(report.reason)
            self.unreadable.emit(report.run)

    def _show(self) -> None:
        if not (findings := self.findings):
            return
        colours, groups = self.plot.colours, findings.comparison.groups
        rows = {group: row for row, group in enumerate(groups) if group in findings.shown}
        swatches = {row: colours.run(findings.shown[group]) for group, row in rows.items()}
        self.headline.setText(findings.headline)
        self.table.show_table(findings.scores, swatches)
        if findings.verdicts:
            self.verdicts.show_table(findings.verdicts)
        if findings.columns:
            self.chooser.offer_columns(findings.columns)
        if self.chooser.view in _PLOTS:
            self.plot.hint = "" if self.chooser.view is View.CURVES else "Click to open its run"
            self.plot.show_figure(findings.figure)
        self._arrange()

    def _arrange(self) -> None:
        findings, view = self.findings, self.chooser.view
        results = findings is not None and view is not View.QUEUE
        tall = self.height() >= WITH_TABLE
        self._answer.setVisible(results)
        self.winner.setVisible(bool(findings and findings.comparison.winner))
        self.queue.setVisible(view is View.QUEUE)
        self.plot.setVisible(view in _PLOTS if results else view is not View.QUEUE)
        self.table.setVisible(results and (view is View.TABLE or tall))
        self.verdicts.setVisible(results and view is View.VERDICTS)
        notes: Sequence[str] = ()
        if findings and results and (tall or view not in _PLOTS):
            table = findings.verdicts if view is View.VERDICTS else None
            method, *notes = findings.scores.notes
            notes = [*(table.notes if table else [method]), *notes]
        self.notes.setText(" ".join(notes))
        self.notes.setVisible(bool(notes))

    def _pick(self, target: Pick | Spot) -> None:
        if not (findings := self.findings):
            self.notified.emit("Start the experiment to fill these cells.")
        elif not isinstance(target, Pick):
            cells = findings.cells.get(target, ())
            self._offer([Member(cell.run, cell.seed, cell.result) for cell in cells])
        elif isinstance(chart := findings.figure, Chart) and target.series and chart.rows:
            group = list(findings.shown)[round(-target.series.y[0])]
            whole = isinstance(target.series, Means)
            self._offer(group.members if whole else [group.scored[target.index or 0]])

    def _pick_variant(self, row: int) -> None:
        if self.findings:
            self._offer(self.findings.comparison.groups[row].members)

    def _open_winner(self) -> None:
        if self.findings and self.findings.comparison.winner:
            self._open(self.findings.comparison.winner)

    def _offer(self, members: Sequence[Member]) -> None:
        if len(members) == 1:
            self._open(members[0])
            return
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for member in members[:_MOST_SEEDS]:
            failed = ": failed" if member.result and member.result.error else ""
            score = f": {member.metric('score'):.1f}" if member.scored else failed
            menu.addAction(f"Open seed {member.seed}{score}", partial(self._open, member))
        menu.popup(QCursor.pos())

    def _open(self, member: Member) -> None:
        if member.result and member.result.error:
            self.failed.emit(f"{member.run.folder.name} failed: {member.result.error}")
        elif is_run(member.run.folder):
            self.open_requested.emit(member.run)
        elif member.result:
            self.notified.emit("That run was deleted. Resume the experiment to train it again.")
        else:
            self.notified.emit("That run has not started yet.")
