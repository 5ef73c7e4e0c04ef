"""Which pilot is on show, and its test on real Gymnasium."""

from collections.abc import Generator
from dataclasses import replace
from math import isinf

from PySide6.QtCore import QObject, QTimer, Signal

from studio.gui.jobs import Job
from studio.gui.training.model import Training
from studio.gui.training.state import State
from studio.gui.training.timeline import moment
from studio.halt import Halt
from studio.lab.evaluation import evaluate
from studio.lab.run import Run, Score
from studio.lab.warmup import ensure_compiled
from studio.pilot import Pilot
from studio.seeds import TEST_EPISODES
from studio.sim.gym_engine import GymEngine
from studio.task import Episodes

_PART = 10  # episodes between reports of a test's progress
_REST_MS = 2000  # between tests while training
_REST_RATIO = 15.0  # Beside training that runs flat out, a test works a sixteenth of the time.


class PilotSelection(QObject):
    """The run's champion is on show, unless the user has chosen a file or a bundled pilot."""

    pilot_changed = Signal(object, bool)
    """The pilot under its caption, and whether it is other than the same run's next champion."""
    changed = Signal()
    """The pilot, or its score."""
    scored = Signal(object)
    """A run whose champion has a new score."""
    failed = Signal(str)

    def __init__(self, training: Training) -> None:
        super().__init__(training)
        self.chosen: Pilot | None = None
        self._training = training
        self._waiting_for_champion: Pilot | None = None
        """The pilot chosen before Start, which flies on until there is a champion."""
        self._announced: tuple[Pilot | None, object] = None, None
        """The last pilot in `pilot_changed`, and the choice or run that it stands for."""
        self._run: Run | None = None
        self._champion: Pilot | None = None
        self._chosen_score: Score | None = None
        self._champion_score: Score | None = None
        self._pending: list[tuple[Pilot, Run | None]] = []
        """Tests that are due, the one under way first. A run keeps its champion's result."""
        self._engine: GymEngine | None = None
        self._halt = Halt()
        self._job = Job(self)
        self._done = 0.0
        self._job.progressed.connect(self._advance)
        self._job.finished.connect(self._conclude)
        self._job.failed.connect(self._fail)
        self._cooldown = QTimer(self, singleShot=True)
        self._cooldown.timeout.connect(self._test_champion)
        self.changed.connect(self._announce)
        training.changed.connect(self._follow)
        training.promoted.connect(self._follow)

    @property
    def pilot(self) -> Pilot | None:
        return self.chosen or self._champion

    @property
    def score(self) -> Score | None:
        """While training, this may be an earlier champion's."""
        return self._chosen_score if self.chosen else self._champion_score

    @property
    def tested(self) -> bool:
        """Whether the score is that of the pilot on show."""
        return self._chosen_score is not None if self.chosen else self._champion_tested()

    @property
    def testing(self) -> bool:
        return self._job.busy or self._training.state.active

    @property
    def done(self) -> float | None:
        """The share of the test under way that has flown."""
        return self._done if self._job.busy else None

    def select(self, pilot: Pilot | None) -> None:
        """None goes back to the champion."""
        self.chosen, self._chosen_score = pilot, None
        others = [test for test in self._pending if test[1]]
        self._schedule([(pilot, None), *others] if pilot else others)
        self.changed.emit()

    def stand_in(self, pilot: Pilot) -> None:
        """Show this pilot only until the run in training has a champion."""
        if not self._training.champion:
            self._waiting_for_champion = pilot
            self.select(pilot)

    def drop_tests(self, run: Run) -> None:
        self._schedule([test for test in self._pending if test[1] != run])

    def shutdown(self) -> None:
        self._cooldown.stop()
        self._job.shutdown()
        if self._engine:
            self._engine.close()

    def _announce(self) -> None:
        pilot, source, record = self.pilot, self.chosen or self._training.run, self._training.record
        if pilot is self._announced[0]:
            return
        earlier, self._announced = self._announced[1], (pilot, source)
        if pilot and record and not self.chosen:
            made = moment(record, int(pilot.origin.get("iteration", 0)))
            pilot = replace(pilot, name=f"{pilot.name} · {made}")
        self.pilot_changed.emit(pilot, source != earlier)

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
            self._waiting_for_champion = self.chosen
        if training.champion and training.run:
            if training.run != self._run:
                self._run, self._champion_score = training.run, training.run.score()
                self._cooldown.start(1000)
                if self.chosen is self._waiting_for_champion:
                    self.select(None)
            self._champion = training.champion
            if not self._cooldown.isActive() or not training.state.active:
                self._test_champion()
        elif training.state is not State.PREPARING:
            self._run = self._champion = self._champion_score = None
        self.changed.emit()

    def _test_champion(self) -> None:
        run, champion = self._run, self._champion
        if (
            not champion
            or self._champion_tested()
            or (self._training.state.active and self._pending)
        ):
            return
        iteration = champion.origin.get("iteration")
        if not any(r == run and p.origin.get("iteration") == iteration for p, r in self._pending):
            self._schedule([*(test for test in self._pending if test[1] != run), (champion, run)])

    def _schedule(self, tests: list[tuple[Pilot, Run | None]]) -> None:
        under_way, self._pending = self._pending[:1], tests
        if not tests:
            self._job.cancel()
        elif tests[:1] != under_way or not self._job.busy:
            self._done = 0.0
            self._job.start(lambda halt: self._test(*tests[0], halt))

    def _test(self, pilot: Pilot, run: Run | None, halt: Halt) -> Generator[float, None, Score]:
        self._engine = engine = self._engine or GymEngine(1)
        hurried = self._training.state.active and isinf(self._training.pace.rate)
        self._halt, halt.rest = halt, _REST_RATIO if run and hurried else 0.0
        ensure_compiled("flying", halt)
        parts = []
        for first in range(0, TEST_EPISODES, _PART):
            parts.append(evaluate(engine, pilot.policy, pilot.task, _PART, first, halt=halt))
            yield (first + _PART) / TEST_EPISODES
        score = Score.of(int(pilot.origin["iteration"]) if run else 0, Episodes.joined(parts))
        if run:
            run.save_score(score)
        return score

    def _advance(self, done: float) -> None:
        self._done = done
        self.changed.emit()

    def _conclude(self, score: Score) -> None:
        (_, run), *rest = self._pending
        if run is None:
            self._chosen_score = score
        else:
            self._champion_score = score if run == self._run else self._champion_score
            self.scored.emit(run)
        self._cooldown.start(_REST_MS if run else 0)
        self._schedule(rest)
        self.changed.emit()

    def _fail(self, message: str) -> None:
        self._schedule(self._pending[1:])
        self.changed.emit()
        self.failed.emit(message)
