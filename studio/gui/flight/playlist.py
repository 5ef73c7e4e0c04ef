"""Decides what the player plays next, and has it recorded in the background."""

from enum import Enum
from functools import partial

from PySide6.QtCore import QObject, Signal

from studio.gui.flight.by_hand import HeldKeys, fly_by_hand
from studio.gui.flight.recordings import FlightRecorder, Recording, Subject
from studio.gui.jobs import Job
from studio.pilot import Pilot

LAST_SEED = 2**31 - 1  # the most that a spin box holds


class View(Enum):
    CHAMPION = "Champion"
    OVER_TIME = "Over time"
    POPULATION = "Population"
    BY_HAND = "Fly it yourself"
    REPLAY = "Replay"


class Playlist(QObject):
    began = Signal(object)
    """A recording to play from its start."""
    grew = Signal(object)
    """A longer recording of the flight that is being flown by hand."""
    switched = Signal()
    """To another pilot, in the middle of a flight."""
    changed = Signal()
    """The view, what is on offer, or whether a recording is awaited."""
    failed = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.view = View.CHAMPION
        self.seed = 0
        self.recording: Recording | None = None
        self.held_keys = HeldKeys()
        self.waiting = False
        """A recording has been asked for, and will play as soon as it is recorded."""
        self.live = False
        """The recording is still being flown by hand."""
        self.problem = ""
        """Why the last recording could not be recorded."""
        self._subjects: dict[View, Subject | None] = dict.fromkeys(View)
        self._repeat = False
        self._next: Recording | None = None
        self._recorder = FlightRecorder()
        self._job = Job(self)
        self._job.progressed.connect(self._flown)
        self._job.finished.connect(self._recorded)
        self._job.failed.connect(self._fail)

    def show_pilot(self, pilot: Pilot | None, at_once: bool = False) -> None:
        """Set the champion. Unless `at_once`, it waits until the flight on show has ended."""
        self.offer(View.CHAMPION, pilot)
        if at_once:
            self.open(View.CHAMPION)
            self.switched.emit()

    def offers(self, view: View) -> bool:
        return self._subject(view) is not None

    @property
    def champion(self) -> Pilot | None:
        subject = self._subject(View.CHAMPION)
        return subject if isinstance(subject, Pilot) else None

    @property
    def outdated(self) -> bool:
        """Whether a newer champion is waiting for its turn."""
        on_show = self.recording and self.recording.subject
        watching = self.view == View.CHAMPION and isinstance(on_show, Pilot) and not self.waiting
        return watching and on_show is not self._subject(View.CHAMPION)

    def _subject(self, view: View) -> Subject | None:
        return self._subjects[View.CHAMPION if view == View.BY_HAND else view]

    def offer(self, view: View, subject: Subject | None) -> None:
        """It flies from the view's next flight on."""
        before = self.offers(view), self.outdated
        self._subjects[view] = subject
        idle = self.recording is None and not self.waiting and not before[0]
        if not self.offers(self.view) or (idle and view == self.view):
            self.open(View.CHAMPION)
        elif before != (self.offers(view), self.outdated):
            self.changed.emit()

    def open(self, view: View, seed: int | None = None, repeat: bool = False) -> None:
        """Start a view as soon as can be. With `repeat`, it keeps to this seed."""
        self.view, self._repeat = view, repeat
        self.seed = self.seed if seed is None else seed
        self._next, self.live, self.problem = None, False, ""
        subject = self._subject(view)
        self.waiting = subject is not None
        if subject is None:
            self.recording = None
            self._job.cancel()
        elif view == View.BY_HAND:
            assert isinstance(subject, Pilot)
            self.held_keys = HeldKeys()
            self._job.start(
                partial(fly_by_hand, self._recorder, subject, self.seed, self.held_keys)
            )
        else:
            self._job.start(partial(self._recorder.recording, subject, self.seed))
        self.changed.emit()

    @property
    def following(self) -> int:
        return self.seed + 1 if self.seed < LAST_SEED else 0

    @property
    def _moves_on(self) -> bool:
        return not self._repeat and self.view != View.BY_HAND

    def prefetch(self) -> None:
        """Record the following seed, with the newest subject. Call it as a flight nears its end."""
        subject = self._subject(self.view)
        if subject and self._moves_on and not self._job.busy and not self._next:
            self._job.start(partial(self._recorder.recording, subject, self.following))

    def advance(self) -> None:
        """The recording has played to its end."""
        if self.waiting:
            return
        if self._repeat and self.recording and self.recording.subject is self._subject(self.view):
            self._begin(self.recording)
        elif self._repeat:
            self.open(self.view, repeat=True)
        elif self._next:
            self._begin(self._next)
        elif self._job.busy:
            self.waiting = True
        else:
            self.open(self.view, self.following)

    def shutdown(self) -> None:
        self._subjects = dict.fromkeys(View)
        self._job.shutdown()
        self._recorder.close()

    def _begin(self, recording: Recording) -> None:
        self.recording, self.seed, self._next, self.waiting = recording, recording.seed, None, False
        self.began.emit(recording)
        self.changed.emit()

    def _flown(self, recording: Recording) -> None:
        if self.live:
            self.recording = recording
            self.grew.emit(recording)
        else:
            self.live = True
            self._begin(recording)

    def _recorded(self, recording: Recording) -> None:
        if self.live:
            self.recording, self.live = recording, False
            self.grew.emit(recording)
            self.changed.emit()
        elif self.waiting:
            self._begin(recording)
        else:
            self._next = recording

    def _fail(self, message: str) -> None:
        self.recording, self.waiting, self.live, self.problem = None, False, False, message
        self.changed.emit()
        self.failed.emit(message)
