"""Decides what the stage plays next, and has it recorded in the background."""

from enum import Enum
from functools import partial

from PySide6.QtCore import QObject, Signal

from studio.gui.flight.cockpit import Stick, fly_by_hand
from studio.gui.flight.reels import Hangar, Reel, Subject
from studio.gui.jobs import Job
from studio.pilot import Pilot

LAST_SEED = 2**31 - 1  # the most that a spin box holds


class View(Enum):
    CHAMPION = "Champion"
    ERAS = "Eras"
    FLEET = "Fleet"
    BY_HAND = "Fly it yourself"
    GUESTS = "Replay"


class Programme(QObject):
    began = Signal(object)
    """A reel to play from its start."""
    grew = Signal(object)
    """A longer reel of the flight that is being flown by hand."""
    changed = Signal()
    """The view, what is on offer, or whether a reel is awaited."""
    failed = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.view = View.CHAMPION
        self.seed = 0
        self.reel: Reel | None = None
        self.stick = Stick()
        self.waiting = False
        """A reel has been asked for, and will play as soon as it is recorded."""
        self.live = False
        """The reel is still being flown by hand."""
        self.problem = ""
        """Why the last reel could not be recorded."""
        self._subjects: dict[View, Subject | None] = dict.fromkeys(View)
        self._repeat = False
        self._next: Reel | None = None
        self._hangar = Hangar()
        self._job = Job(self)
        self._job.progressed.connect(self._flown)
        self._job.finished.connect(self._recorded)
        self._job.failed.connect(self._give_up)

    def offers(self, view: View) -> bool:
        return self._subject(view) is not None

    @property
    def outdated(self) -> bool:
        """Whether a newer champion is waiting for its turn."""
        on_show = self.reel and self.reel.subject
        watching = self.view == View.CHAMPION and isinstance(on_show, Pilot) and not self.waiting
        return watching and on_show is not self._subject(View.CHAMPION)

    def _subject(self, view: View) -> Subject | None:
        return self._subjects[View.CHAMPION if view == View.BY_HAND else view]

    def offer(self, view: View, subject: Subject | None) -> None:
        """It flies from the view's next flight on."""
        before = self.offers(view), self.outdated
        self._subjects[view] = subject
        idle = self.reel is None and not self.waiting and not before[0]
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
            self.reel = None
            self._job.cancel()
        elif view == View.BY_HAND:
            assert isinstance(subject, Pilot)
            self.stick = Stick()
            self._job.start(partial(fly_by_hand, self._hangar, subject, self.seed, self.stick))
        else:
            self._job.start(partial(self._hangar.reel, subject, self.seed))
        self.changed.emit()

    @property
    def following(self) -> int:
        return (self.seed + 1) % (LAST_SEED + 1)

    @property
    def _moves_on(self) -> bool:
        return not self._repeat and self.view != View.BY_HAND

    def prefetch(self) -> None:
        """Record the following seed, with the newest subject. Call it as a reel nears its end."""
        subject = self._subject(self.view)
        if subject and self._moves_on and not self._job.busy and not self._next:
            self._job.start(partial(self._hangar.reel, subject, self.following))

    def advance(self) -> None:
        """A recorded reel has played out."""
        if self.waiting:
            return
        if self._repeat and self.reel and self.reel.subject is self._subject(self.view):
            self._begin(self.reel)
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
        self._hangar.close()

    def _begin(self, reel: Reel) -> None:
        self.reel, self.seed, self._next, self.waiting = reel, reel.seed, None, False
        self.began.emit(reel)
        self.changed.emit()

    def _flown(self, reel: Reel) -> None:
        if self.live:
            self.reel = reel
            self.grew.emit(reel)
        else:
            self.live = True
            self._begin(reel)

    def _recorded(self, reel: Reel) -> None:
        if self.live:
            self.reel, self.live = reel, False
            self.grew.emit(reel)
            self.changed.emit()
        elif self.waiting:
            self._begin(reel)
        else:
            self._next = reel

    def _give_up(self, message: str) -> None:
        self.reel, self.waiting, self.live, self.problem = None, False, False, message
        self.changed.emit()
        self.failed.emit(message)
