"""The big button, the progress bar and the pace."""

from math import isfinite

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QProgressBar, QPushButton, QSlider, QWidget

from studio.experiments.labels import duration
from studio.gui.boxes import hbox, vbox
from studio.gui.experiments.queue import Queue
from studio.gui.icons import icon
from studio.gui.own_code.question import may_train
from studio.gui.plots.figure import number
from studio.gui.training.form import Form
from studio.gui.training.model import Training
from studio.gui.training.state import ButtonAction, State, button_action, continued, continues
from studio.gui.training.work import PACES
from studio.gui.widgets import ShortLabel, button_for, label, tip
from studio.lab.warmup import compile_status
from studio.render.colours import Colours


class Controls(QWidget):
    def __init__(self, training: Training, form: Form, queue: Queue, colours: Colours) -> None:
        super().__init__()
        self._training, self._form, self._colours = training, form, colours
        self._queue = queue
        self.go = QAction("Start", self)
        self.go.triggered.connect(self._go)
        self.go.setShortcuts([QKeySequence("Ctrl+R"), QKeySequence("F5")])
        self.new = QAction("&New run", self, shortcut=QKeySequence("Ctrl+N"))
        self.new.triggered.connect(self._new)
        self.new.setToolTip("Put this run away, and set up another (Ctrl+N)")
        self._recheck = QTimer(self, singleShot=True, interval=200)
        self._recheck.timeout.connect(self._show_progress)
        self.button = QPushButton()
        self.button.setProperty("role", "primary")
        self.button.clicked.connect(self.go.trigger)
        self.button.setFixedWidth(132)
        self.status, self.detail = ShortLabel("strong"), ShortLabel("caption")
        self.detail.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.bar = QProgressBar(textVisible=False, maximum=1000)
        self.bar.setAccessibleName("Progress")
        self.pace = QSlider(Qt.Orientation.Horizontal)
        self.pace.setMaximum(len(PACES) - 1)
        self.pace.setPageStep(1)
        self.pace.setAccessibleName("Pace")
        self.pace.setToolTip(tip("Slow training down to watch it. Results stay the same."))
        self.pace.setFixedWidth(88)
        self._rate = label(role="muted")
        self._rate.setFixedWidth(48)
        self.pace.valueChanged.connect(self._set_pace)
        self.pace.setValue(self.pace.maximum())
        steps = QSlider.SliderAction
        self.slower = QAction("&Slower", self, shortcut=QKeySequence("Ctrl+["))
        self.faster = QAction("&Faster", self, shortcut=QKeySequence("Ctrl+]"))
        self.slower.triggered.connect(lambda: self.pace.triggerAction(steps.SliderSingleStepSub))
        self.faster.triggered.connect(lambda: self.pace.triggerAction(steps.SliderSingleStepAdd))

        words, progress, row = hbox(spacing=12), vbox(spacing=4), hbox(self, spacing=8)
        words.addWidget(self.status)
        words.addWidget(self.detail, 1)
        progress.addLayout(words)
        progress.addWidget(self.bar)
        progress.setContentsMargins(16, 2, 16, 4)
        row.setContentsMargins(0, 0, 0, 0)
        row.addWidget(self.button)
        row.addWidget(button_for(self.new))
        row.addLayout(progress, 1)
        for widget in label("Pace", "muted"), self.pace, self._rate:
            row.addWidget(widget)
        for signal in training.changed, form.changed:
            signal.connect(self._refresh)
        for signal in training.advanced, queue.changed, queue.advanced:
            signal.connect(self._show_progress)
        form.revert_requested.connect(self._revert)
        self.set_colours(colours)

    @property
    def action_now(self) -> ButtonAction:
        training = self._training
        return button_action(training.state, training.config, training.progress, self._form.config)

    def set_colours(self, colours: Colours) -> None:
        self._colours = colours
        self.new.setIcon(icon("new", colours.text))
        self._refresh()

    def _go(self) -> None:
        training, draft, action = self._training, self._form.config, self.action_now
        if action is ButtonAction.PAUSE:
            training.pause()
        elif draft and action is ButtonAction.START:
            if may_train(self, draft):
                training.start(draft)
        elif draft and training.config and action is not ButtonAction.WAIT:
            if not may_train(self, training.record.config if training.record else draft):
                return
            training.resume(config := continued(training.config, training.progress, draft))
            self._form.fill(config)

    def _new(self) -> None:
        draft = self._form.config
        if draft and draft == self._training.config:  # The same seed would repeat that run.
            self._form.fill(draft.changed({"seed": (draft.run.seed + 1) % 2**63}))
        self._training.leave()
        self._form.preset.setFocus()

    def _revert(self) -> None:
        if self._training.config:
            self._form.fill(self._training.config)

    def _set_pace(self, step: int) -> None:
        self._training.pace.rate = rate = PACES[step]
        self._rate.setText(f"{rate} / s" if isfinite(rate) else "flat out")

    def _refresh(self) -> None:
        training, draft, action = self._training, self._form.config, self.action_now
        text, picture, explanation = action.value
        self.go.setText(text)
        self.go.setIcon(icon(picture, self._colours.text))
        self.go.setToolTip(f"{explanation} (Ctrl+R)")
        self.go.setEnabled(
            action is ButtonAction.PAUSE or (action is not ButtonAction.WAIT and draft is not None)
        )
        self.button.setText(f" {text}")
        self.button.setAccessibleName(text)
        self.button.setToolTip(self.go.toolTip())
        # While pausing it stays enabled, so as to keep the focus.
        self.button.setEnabled(self.go.isEnabled() or action is ButtonAction.WAIT)
        self.new.setEnabled(training.config is not None)
        ink = self._colours.on_accent if self.button.isEnabled() else self._colours.disabled
        self.button.setIcon(icon(picture, ink))
        config, difference = training.config, ""
        if config and draft != config and training.state.active:
            difference = "Changes apply after a pause."
        elif config and not (draft and continues(config, training.progress, draft)):
            difference = "These settings make a new run."
        self._form.show_difference(difference)
        self._show_progress()

    def _show_progress(self) -> None:
        training, record, state = self._training, self._training.record, self._training.state
        self.bar.setValue(round(1000 * training.done))
        if state is State.PREPARING:
            self.status.setText("Preparing…")
            self.detail.setText(left := compile_status(training.config or "training")[1])
            if left:
                self._recheck.start()
        elif (queue := self._queue).current and not state.active:
            waiting = len(set(queue.folders) - queue.paused - {queue.current})
            self.bar.setValue(round(1000 * queue.progress.done) if queue.progress else 0)
            self.status.setText(queue.current_name)
            more = f"  ·  {waiting:,} more in the queue" if waiting else ""
            self.detail.setText(queue.state_of(queue.current) + more)
        elif record is None:
            self.status.setText("Ready")
            self.detail.setText(
                f"{len(queue.folders):,} paused in the queue, on the Experiments tab"
                if queue.folders
                else "Press Start to train a pilot of your own"
            )
        else:
            progress = record.progress
            place = f"{record.unit} {progress.iteration:,}"
            if record.episodes:
                place = f"episode {progress.episodes:,}"
            words = {
                State.PAUSED: "paused at",
                State.FINISHED: "finished at",
                State.FAILED: "stopped at",
            }
            self.status.setText(f"{record.name}  ·  {words.get(state, '')} {place}")
            speed = number(float(f"{progress.steps / (progress.seconds or 1):.2g}"))
            time = (
                f"{duration(training.seconds_left)} left"
                if state.active
                else duration(progress.seconds)
            )
            self.detail.setText(f"{speed} steps/s  ·  {time}" if progress.steps else "")
