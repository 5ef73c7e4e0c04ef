"""Which pilot is on show, and its test on real Gymnasium."""

from math import isinf

from PySide6.QtCore import QObject, QTimer, Signal

from studio.gui.jobs import Job
from studio.gui.training.model import Training
from studio.gui.training.state import State
from studio.lab.evaluation import Estimate, evaluate
from studio.lab.run import Run, Score
from studio.lab.session import score_champion
from studio.lab.warmup import ensure_compiled
from studio.pilot import Pilot
from studio.sim.engine import Halt
from studio.sim.gym_engine import GymEngine

_REST_MS = 2000  # between tests while training
_EASE = 15.0  # Beside training that runs flat out, a test works a sixteenth of the time.


class Spotlight(QObject):
    """The run's champion has the spotlight, unless a guest does: a file or a bundled pilot."""

    changed = Signal()
    """The pilot, or its score."""
    scored = Signal(object)
    """A run whose champion has a new score."""
    failed = Signal(str)

    def __init__(self, training: Training) -> None:
        super().__init__(training)
        self.guest: Pilot | None = None
        self._training = training
        self._waiting_for_champion: Pilot | None = None
        """The guest at the time of Start, who flies on until there is a champion."""
        self._run: Run | None = None
        self._champion: Pilot | None = None
        self._guest_score: Score | None = None
        self._champion_score: Score | None = None
        self._owed: list[tuple[Pilot, Run | None]] = []
        """Tests that are due, the one under way first. A run keeps its champion's result."""
        self._referee: GymEngine | None = None
        self._halt = Halt()
        self._job = Job(self)
        self._job.finished.connect(self._conclude)
        self._job.failed.connect(self._fail)
        self._rest = QTimer(self, singleShot=True)
        self._rest.timeout.connect(self._test_champion)
        training.changed.connect(self._follow)
        training.promoted.connect(self._follow)

    @property
    def pilot(self) -> Pilot | None:
        return self.guest or self._champion

    @property
    def score(self) -> Score | None:
        """While training, this may be an earlier champion's."""
        return self._guest_score if self.guest else self._champion_score

    @property
    def current(self) -> bool:
        """Whether the score is that of the pilot on show."""
        return self._guest_score is not None if self.guest else self._champion_tested()

    @property
    def testing(self) -> bool:
        return self._job.busy or self._training.state.active

    def show_guest(self, pilot: Pilot | None) -> None:
        """None hands the spotlight back to the champion."""
        self.guest, self._guest_score = pilot, None
        others = [test for test in self._owed if test[1]]
        self._schedule([(pilot, None), *others] if pilot else others)
        self.changed.emit()

    def drop_tests(self, run: Run) -> None:
        self._schedule([test for test in self._owed if test[1] != run])

    def shutdown(self) -> None:
        self._rest.stop()
        self._job.shutdown()
        if self._referee:
            self._referee.close()

    def _champion_tested(self) -> bool:
        champion, score = self._champion, self._champion_score
        return bool(
            champion and score and score.champion_iteration == champion.origin.get("iteration")
        )

    def _follow(self) -> None:
        training = self._training
        if not training.state.active:
            self._halt.rest = 0.0
        if training.state is State.PREPARING and not training.run:
            self._waiting_for_champion = self.guest
        if training.champion and training.run:
            if training.run != self._run:
                self._run, self._champion_score = training.run, training.run.score()
                self._rest.start(1000)
                if self.guest is self._waiting_for_champion:
                    self.show_guest(None)
            self._champion = training.champion
            if not self._rest.isActive() or not training.state.active:
                self._test_champion()
        elif training.state is not State.PREPARING:
            self._run = self._champion = self._champion_score = None
        self.changed.emit()

    def _test_champion(self) -> None:
        run, champion = self._run, self._champion
        if not champion or self._champion_tested() or (self._training.state.active and self._owed):
            return
        iteration = champion.origin.get("iteration")
        if not any(r == run and p.origin.get("iteration") == iteration for p, r in self._owed):
            self._schedule([*(test for test in self._owed if test[1] != run), (champion, run)])

    def _schedule(self, tests: list[tuple[Pilot, Run | None]]) -> None:
        under_way, self._owed = self._owed[:1], tests
        if not tests:
            self._job.cancel()
        elif tests[:1] != under_way or not self._job.busy:
            self._job.start(lambda halt: self._test(*tests[0], halt))

    def _test(self, pilot: Pilot, run: Run | None, halt: Halt) -> Score:
        self._referee = referee = self._referee or GymEngine(1)
        hurried = self._training.state.active and isinf(self._training.pace.rate)
        self._halt, halt.rest = halt, _EASE if run and hurried else 0.0
        ensure_compiled("flying", halt)
        if run:
            return score_champion(run, pilot, referee, halt)
        episodes = evaluate(referee, pilot.policy, pilot.task, halt=halt)
        return Score(0, Estimate.of(episodes.returns), episodes.shares())

    def _conclude(self, score: Score) -> None:
        (_, run), *rest = self._owed
        if run is None:
            self._guest_score = score
        else:
            self._champion_score = score if run == self._run else self._champion_score
            self.scored.emit(run)
        self._rest.start(_REST_MS if run else 0)
        self._schedule(rest)
        self.changed.emit()

    def _fail(self, message: str) -> None:
        self._schedule(self._owed[1:])
        self.changed.emit()
        self.failed.emit(message)
