"""The score of the pilot on show."""

from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QAction, QColor, QPainter, QPainterPath
from PySide6.QtWidgets import QWidget

from studio.gui.boxes import hbox, vbox
from studio.gui.figures.record import with_world
from studio.gui.pilots.selection import PilotSelection
from studio.gui.plots.lettering import Align, text_width, write
from studio.gui.training.model import Training
from studio.gui.training.timeline import moment
from studio.gui.widgets import ShortLabel, label, link, set_role, tip
from studio.policy import Layered
from studio.render.colours import Colours
from studio.task import ENDINGS, SOLVED


class Shares(QWidget):
    """How the test's episodes ended, as one divided bar."""

    def __init__(self, colours: Colours) -> None:
        super().__init__(accessibleName="Outcomes")
        self.colours = colours
        self._shares: Mapping[str, float] = {}
        self.setFixedHeight(26)

    def show_shares(self, shares: Mapping[str, float]) -> None:
        self._shares = shares
        words = ", ".join(f"{e.label} {shares[e.key]:.0%}" for e in ENDINGS if shares.get(e.key))
        self.setToolTip(words)
        self.setAccessibleDescription(words)
        self.update()

    def paintEvent(self, event: Any) -> None:
        seen = [(self._shares[e.key], e) for e in ENDINGS if self._shares.get(e.key)]
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            x = 0.0
            for share, ending in sorted(seen, reverse=True):
                wide = text_width(text := f"{ending.label} {share:.0%}")
                if x + wide <= self.width():
                    write(
                        painter,
                        QRectF(x, 10, wide, 16),
                        text,
                        self.colours.outcome(ending),
                        Align.AlignLeft,
                    )
                x += wide + 10
            bar = QPainterPath()
            bar.addRoundedRect(QRectF(0, 0, self.width(), 6), 3, 3)
            painter.fillPath(bar, QColor(self.colours.grid))
            x = 0.0
            for share, ending in seen:
                part = QPainterPath()
                part.addRect(QRectF(x, 0, share * self.width(), 6))
                painter.fillPath(bar & part, QColor(self.colours.outcome(ending)))
                x += share * self.width()


class ScoreCard(QWidget):
    def __init__(self, selection: PilotSelection, training: Training, colours: Colours) -> None:
        super().__init__()
        self._selection, self._training = selection, training
        self.name, self.basis = ShortLabel("strong"), label(role="caption", wrap=True)
        self.mean, self.interval, self.verdict = label(role="score"), label(role="muted"), label()
        self.mean.setAccessibleName("Gymnasium score")
        self.mean.setToolTip(
            tip(
                "The mean total reward on real Gymnasium LunarLander-v3, with its 95% interval.",
                "These episodes neither trained nor picked the pilot. 200 counts as solved.",
            )
        )
        self.shares = Shares(colours)
        self.evolve = QAction("Train from this genome", self)
        self.evolve.setToolTip("Set up a run that trains this pilot further")
        self.back = QAction("Back to the run's champion", self, iconText="Back to run")
        self.back.triggered.connect(lambda: selection.select(None))
        self.links = {offer: link(offer.iconText()) for offer in (self.evolve, self.back)}
        figure, links = hbox(spacing=6), hbox(spacing=8)
        figure.addWidget(self.mean)
        figure.addWidget(self.interval, 1, Qt.AlignmentFlag.AlignBottom)
        figure.addWidget(self.verdict, 0, Qt.AlignmentFlag.AlignVCenter)
        self.interval.setContentsMargins(0, 0, 0, 5)
        for offer, button in self.links.items():
            button.clicked.connect(offer.trigger)
            links.addWidget(button)
        links.addStretch()
        layout = vbox(self, spacing=1, margins=(12, 0, 12, 4))
        layout.addWidget(self.name)
        layout.addLayout(figure)
        layout.addWidget(self.shares)
        layout.addWidget(self.basis)
        layout.addLayout(links)
        layout.addStretch()
        self.setMinimumWidth(240)
        selection.changed.connect(self._refresh)
        self._refresh()

    def set_colours(self, colours: Colours) -> None:
        self.shares.colours = colours
        self.shares.update()

    def _refresh(self) -> None:
        selection, record = self._selection, self._training.record
        pilot, score = selection.pilot, selection.score
        self.name.setText(pilot.name if pilot else "No pilot yet")
        self.name.setToolTip(tip(pilot.name, pilot.policy.summary, *pilot.notes) if pilot else "")
        self.mean.setText(f"{score.estimate.mean:.1f}" if score else "–")
        self.interval.setText(f"± {score.estimate.ci95:.1f}" if score else "")
        self.shares.show_shares(score.shares if score else {})
        solved = bool(score and score.estimate.mean >= SOLVED)
        verdict = "solved" if solved else "not solved"
        if not selection.tested:
            verdict = "scoring…" if selection.testing else "not scored"
        self.verdict.setText(verdict)
        self.verdict.setVisible(pilot is not None)
        set_role(self.verdict, "solved" if verdict == "solved" else "pill")
        basis = f"{score.estimate.count} test episodes" if score else "Test episodes"
        if score and record and record.history and not selection.chosen:
            basis = f"{basis}, as of {moment(record, score.champion_iteration)}"
        if pilot and pilot.assumed:
            basis = f"{basis}, on an assumed reading"
        self.basis.setText(with_world(basis, pilot.task.world_label) if pilot else "")
        self.evolve.setEnabled(bool(pilot and isinstance(pilot.policy, Layered)))
        self.back.setEnabled(bool(selection.chosen and self._training.champion))
        for offer, button in self.links.items():
            button.setVisible(selection.chosen is not None and offer.isEnabled())
