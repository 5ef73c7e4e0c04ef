"""The viewport with its controls: everything that the window needs in order to show flights."""

from collections.abc import Callable, Sequence
from functools import partial
from time import monotonic

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QAction, QActionGroup, QHideEvent, QKeyEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from studio.gui.boxes import vbox
from studio.gui.flight.exporting import ask_video
from studio.gui.flight.playback import Playback
from studio.gui.flight.player_bar import MENU_VIEWS, SPEEDS, PlayerBar
from studio.gui.flight.playlist import Playlist, View
from studio.gui.flight.recordings import Moment, Recording
from studio.gui.flight.viewport import Viewport
from studio.gui.icons import icon
from studio.gui.jobs import Job
from studio.lab.warmup import is_compiled
from studio.pilot import Pilot
from studio.render.colours import Colours
from studio.render.panel import duration, step_at
from studio.task import STEPS_PER_SECOND

PREFETCH = 0.8  # seconds before a flight ends: late, so that the next has the newest champion
FOLLOW_GAP = 0.12  # seconds between updates of the scrubber and its followers, while playing
EMPTY = "Press Start to train a pilot, or drop a genome here to watch it fly."
RETRY = "Press Next seed to try again."
PREPARING = "Preparing the flight…"
COMPILING = "Compiling for this processor. This happens only once…"
FLIGHT_KEYS = {Qt.Key.Key_Up: "up", Qt.Key.Key_Left: "left", Qt.Key.Key_Right: "right"}


class FlightPlayer(QWidget):
    """Replays real Gymnasium flights, which it records off the GUI thread."""

    failed = Signal(str)
    notified = Signal(str)
    """A line for the status bar."""
    watch_requested = Signal()
    """The user has asked to watch something, so it should be on screen."""
    moment_changed = Signal(object)
    """`moment`, a few times a second."""

    def __init__(self, colours: Colours, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._colours = colours
        self._clicked_panel = 0
        self._followed = 0.0
        self.playlist = Playlist(self)
        self.playback = Playback(self)
        self.exporter = Job(self)
        self._make_actions()
        self._make_widgets()
        self._connect()
        self.playback.hold("hidden", True)
        self._refresh()

    def replay(self, pilot: Pilot, seed: int | None = None) -> None:
        """Watch another pilot until the user goes back. Given a seed, repeat that flight."""
        self.compare([pilot], seed)

    def compare(self, pilots: Sequence[Pilot], seed: int | None = None) -> None:
        """As `replay`, for up to four pilots side by side."""
        self.playlist.offer(View.REPLAY, tuple(pilots))
        self._open(View.REPLAY, seed, repeat=seed is not None)

    def pause_at(self, step: int) -> None:
        if not self.playlist.live:
            self.playback.set_playing(False)
            self._scrub(step)

    def set_colours(self, colours: Colours) -> None:
        self._colours = colours
        self.viewport.set_colours(colours)
        self._refresh()

    def menu_actions(self) -> list[QAction]:
        gaps = QAction(self), QAction(self)
        for gap in gaps:
            gap.setSeparator(True)
        moves = self._play, self._restart, self._skip
        return [*moves, gaps[0], *self._views.values(), gaps[1], self._export]

    def shutdown(self) -> None:
        self.playback.hold("closed", True)
        self.exporter.shutdown()
        self.playlist.shutdown()

    @property
    def moment(self) -> Moment | None:
        """Of the panel last clicked."""
        if not (recording := self.playlist.recording):
            return None
        index = min(self._clicked_panel, len(recording.panels) - 1)
        flight = recording.panels[index].flight
        return Moment(recording.pilots[index], flight, step_at(flight, self.playback.time))

    def _action(self, text: str, tip: str, run: Callable[[], None]) -> QAction:
        action = QAction(text, self, toolTip=tip, iconText=text.partition("\t")[0])
        action.triggered.connect(lambda: run())
        return action

    def _make_actions(self) -> None:
        self._play = self._action("Pause flight", "Play or pause the flight (Space)", self._toggle)
        self._restart = self._action(
            "Restart flight\tHome", "Back to the start (Home)", self._rewind
        )
        self._skip = self._action("Next seed\tN", "Fly the next seed (N)", self._next_seed)
        self._export = self._action("Export flight…", "", self._export_or_cancel)
        self._views, group = {}, QActionGroup(self)
        for view, tip in MENU_VIEWS.items():
            self._views[view] = self._action(view.value, tip, partial(self._open, view))
            self._views[view].setCheckable(True)
            group.addAction(self._views[view])

    def _make_widgets(self) -> None:
        self.viewport = Viewport(self._colours)
        self.bar = PlayerBar(self._restart, self._play, self._skip, self._export)
        column = vbox(self, spacing=0)
        column.addWidget(self.viewport, 1)
        column.addWidget(self.bar)
        self.setFocusProxy(self.viewport)
        self.viewport.installEventFilter(self)

    def _connect(self) -> None:
        playlist, playback, bar = self.playlist, self.playback, self.bar
        playlist.began.connect(self.viewport.show_recording)
        playlist.began.connect(self._begin)
        playlist.switched.connect(lambda: playback.set_playing(True))
        playlist.grew.connect(self.viewport.extend_recording)
        playlist.grew.connect(self._grow)
        playlist.changed.connect(self._refresh)
        playlist.failed.connect(self.failed)
        playback.moved.connect(self._show_time)
        playback.ended.connect(self._on_ended)
        playback.changed.connect(self._refresh)
        playback.changed.connect(self._follow)
        self.exporter.progressed.connect(self.notified.emit)
        self.exporter.finished.connect(self.notified.emit)
        self.exporter.failed.connect(self.failed)
        self.exporter.busy_changed.connect(self._refresh)
        self.viewport.panel_clicked.connect(self._choose_panel)
        self.bar.back.clicked.connect(lambda: self._open(View.CHAMPION))
        bar.scrubber.valueChanged.connect(self._scrub)
        bar.scrubber.sliderPressed.connect(lambda: playback.hold("scrubbing", True))
        bar.scrubber.sliderReleased.connect(lambda: playback.hold("scrubbing", False))
        bar.speed.currentIndexChanged.connect(lambda i: playback.set_speed(SPEEDS[i]))
        bar.seed.valueChanged.connect(lambda seed: self._open(playlist.view, seed, True))
        bar.view.activated.connect(lambda i: self._open(bar.view.itemData(i)))

    def _open(self, view: View, seed: int | None = None, repeat: bool = False) -> None:
        self.watch_requested.emit()
        self.playlist.open(view, seed, repeat)
        self.playback.set_playing(view != View.BY_HAND)  # By hand, the first key starts it.
        if view == View.BY_HAND:
            self.viewport.setFocus()

    def _next_seed(self) -> None:
        self._open(self.playlist.view, self.playlist.following)

    def _toggle(self) -> None:
        if self.playback.playing or self.playback.time < self.playback.length:
            self.playback.set_playing(not self.playback.playing)
        else:
            self._rewind()

    def _on_ended(self) -> None:
        if self.playlist.view == View.BY_HAND:
            self.playback.set_playing(False)
        else:
            self.playlist.advance()

    def _rewind(self) -> None:
        if self.playlist.live:
            self._open(View.BY_HAND)
        else:
            self._scrub(0)
            self.playback.set_playing(True)

    def _scrub(self, step: float) -> None:
        self.playback.seek(step)
        self._follow()

    def _choose_panel(self, index: int) -> None:
        self._clicked_panel = index
        self._follow()

    def _export_or_cancel(self) -> None:
        if self.exporter.busy:
            self.exporter.cancel()
            self.notified.emit("Export cancelled")
        elif recording := self.playlist.recording:
            self.playback.hold("choosing a file", True)
            if work := ask_video(self, recording.panels, self._colours):
                self.exporter.start(work)
            self.playback.hold("choosing a file", False)

    def _begin(self, recording: Recording) -> None:
        self.playback.load(duration(recording.panels))
        self._follow()

    def _grow(self, recording: Recording) -> None:
        self.playback.load(duration(recording.panels), at=recording.panels[0].flight.steps)

    def _show_time(self, time: float) -> None:
        playback = self.playback
        self.viewport.show_time(time)
        if monotonic() - self._followed > FOLLOW_GAP or time >= playback.length:
            self._follow()
        ending = playback.length - time < PREFETCH * STEPS_PER_SECOND * playback.speed
        if ending and playback.playing and self.playlist.recording:
            self.playlist.prefetch()

    def _follow(self) -> None:
        self._followed = monotonic()
        self.bar.show_position(int(self.playback.time), self.playback.length)
        self.moment_changed.emit(self.moment)

    def _refresh(self) -> None:
        """Make every control tell the truth."""
        playlist, playback, bar = self.playlist, self.playback, self.bar
        ready, exporting = playlist.recording is not None, self.exporter.busy
        playback.hold("live", playlist.live)
        playlist.held_keys.speed = playback.speed * playback.playing
        if not ready:
            waiting = PREPARING if is_compiled("flying") else COMPILING
            idle = f"{playlist.problem}\n{RETRY}" if playlist.problem else EMPTY
            self.viewport.show_message(waiting if playlist.waiting else idle)
            playback.load(0)
        self.viewport.set_note("A newer champion flies next" if playlist.outdated else "")

        word = "Pause" if playback.playing else "Play"
        self._play.setText(f"{word} flight\tSpace")
        self._play.setIconText(f"{word} flight")
        self._export.setText("Cancel flight export" if exporting else "Export flight…")
        self._export.setIconText(self._export.text())
        self._export.setToolTip("Cancel the export" if exporting else "Save as a GIF or MP4")
        for action, name, enabled in (
            (self._play, word.lower(), ready),
            (self._restart, "restart", ready),
            (self._skip, "next", playlist.offers(playlist.view)),
            (
                self._export,
                "close" if exporting else "film",
                exporting or (ready and not playlist.live),
            ),
        ):
            action.setIcon(icon(name, self._colours.text))
            action.setEnabled(enabled)
        for view, action in self._views.items():
            action.setEnabled(playlist.offers(view))
            action.setChecked(view == playlist.view)
        bar.show_views(playlist.view, playlist.offers)
        bar.show_seed(playlist.seed)
        bar.seed.setEnabled(playlist.offers(playlist.view))
        bar.scrubber.setEnabled(ready and not playlist.live)
        self.bar.back.setVisible(playlist.view == View.REPLAY and playlist.offers(View.CHAMPION))

    def _steer(self, event: QKeyEvent, down: bool) -> bool:
        """Whether the key belongs to the flight by hand."""
        control = FLIGHT_KEYS.get(Qt.Key(event.key()))
        if not (control and self.playlist.view == View.BY_HAND):
            return False
        if self.playlist.live and not event.isAutoRepeat():
            setattr(self.playlist.held_keys, control, down)
            if down and not self.playback.playing:
                self.playback.set_playing(True)
        return self.playlist.live or self.playback.playing

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self._steer(event, True):
            return
        speed, key = self.bar.speed, Qt.Key
        match event.key():
            case key.Key_Space:
                self._play.trigger()
            case key.Key_Home:
                self._restart.trigger()
            case key.Key_N:
                self._skip.trigger()
            case key.Key_Left | key.Key_Right:
                self.pause_at(int(self.playback.time) + (1 if event.key() == key.Key_Right else -1))
            case key.Key_Plus | key.Key_Equal:
                speed.setCurrentIndex(min(speed.currentIndex() + 1, speed.count() - 1))
            case key.Key_Minus:
                speed.setCurrentIndex(max(speed.currentIndex() - 1, 0))
            case key.Key_Return | key.Key_Enter if self.playlist.view == View.BY_HAND:
                self._open(View.BY_HAND)
            case key.Key_Escape if self.playlist.view != View.CHAMPION:
                self._open(View.CHAMPION)
            case _:
                super().keyPressEvent(event)

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        if not self._steer(event, False):
            super().keyReleaseEvent(event)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.FocusOut and self.playlist.live:
            held_keys = self.playlist.held_keys  # Its keys will be let go where this cannot tell.
            held_keys.up = held_keys.left = held_keys.right = False
            self.playback.set_playing(False)
        return False

    def showEvent(self, event: QShowEvent) -> None:
        self.playback.hold("hidden", False)

    def hideEvent(self, event: QHideEvent) -> None:
        self.playback.hold("hidden", True)
