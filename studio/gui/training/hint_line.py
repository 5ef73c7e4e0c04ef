"""One quiet line that names a stuck run's trouble, with a link to the settings to try."""

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QWidget

from studio.explanation.hints import Hint, hint_for
from studio.gui.boxes import hbox
from studio.gui.training.model import Training
from studio.gui.widgets import ShortLabel, label, link, tip


class HintLine(QWidget):
    accepted = Signal(object)
    """The run's config, with the hint's changes."""

    def __init__(self, training: Training) -> None:
        super().__init__()
        self.hint: Hint | None = None
        self._training = training
        self.badge, self.text, self.link = (
            label("Stuck?", "hint"),
            ShortLabel("finding"),
            link("Try"),
        )
        self.link.setToolTip(tip("Put this in the settings, for a new run. This run is kept."))
        self.link.clicked.connect(self._accept)
        row = hbox(self, spacing=8, margins=(8, 0, 8, 0))
        for widget in self.badge, self.text, self.link:
            row.addWidget(widget)
        self.setFixedHeight(self.fontMetrics().height())  # So that nothing moves when it speaks.
        self._timer = QTimer(self, singleShot=True, interval=1000)
        self._timer.timeout.connect(self._refresh)
        training.changed.connect(self._refresh)
        training.advanced.connect(lambda: self._timer.isActive() or self._timer.start())
        self._refresh()

    def _refresh(self) -> None:
        record = self._training.record
        self.hint = hint = hint_for(record.config, record.history) if record else None
        if record and hint:
            titles = {o.key: o.title for group in record.config.groups for o in group.declared()}
            changes = (f"{titles[key].lower()} {value:g}" for key, value in hint.changes.items())
            self.text.setText(hint.finding)
            self.text.setToolTip(tip(hint.finding))
            self.link.setText(f"Try {', '.join(changes)}")
        for widget in self.badge, self.text, self.link:
            widget.setVisible(hint is not None)

    def _accept(self) -> None:
        if (record := self._training.record) and self.hint:
            self.accepted.emit(record.config.changed(self.hint.changes))
