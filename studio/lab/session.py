"""The one training loop. The window, the commands and sweeps all consume its events."""

from collections.abc import Generator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from math import nan
from time import perf_counter
from typing import Any

import numpy as np

from studio.errors import Halted, StudioError
from studio.lab.checkpoint import Champion, Checkpoint, Ending, Progress
from studio.lab.config import Config, Settings, make_config, overlay, without_budget
from studio.lab.evaluation import Estimate, evaluate
from studio.lab.ledger import Ledger
from studio.lab.run import CHAMPIONS, SNAPSHOTS, Run, Score, locked
from studio.lab.setup import make_engine, make_trainer
from studio.lab.tables import Columns
from studio.lab.validation import FIRST_ROUND, challenge, clears
from studio.lab.warmup import ensure_compiled
from studio.pilot import Pilot
from studio.policy import Policy
from studio.sim.engine import NEVER, Engine, Halt
from studio.sim.gym_engine import GymEngine
from studio.sim.simulator import Simulator
from studio.task import Episodes
from studio.trainers.base import Generation, Step, Trainer

CHECKPOINT_SECONDS = 1.5


@dataclass(frozen=True, eq=False)
class Started:
    """Compiling and loading are over. The logs on disk now end at `progress`."""

    config: Config
    progress: Progress
    champion: Pilot | None


@dataclass(frozen=True, eq=False)
class Iterated:
    progress: Progress
    row: Mapping[str, float]
    """The new row of the history. docs/files.md explains its columns."""
    episodes: Columns | None
    """The new rows of the episode log, for trainers that keep one."""
    generation: Generation | None
    promoted: Pilot | None
    """The new champion, if this iteration made one."""
    done: float
    """The share of the budget that is spent."""
    seconds_left: float


@dataclass(frozen=True, eq=False)
class Stopped:
    """The checkpoint is written. The run is finished if `progress.ended`, and paused if not."""

    progress: Progress
    champion: Pilot | None


type Event = Started | Iterated | Stopped


def train(
    run: Run, stop: Settings | None = None, threads: int | None = None, halt: Halt | None = None
) -> Generator[Event]:
    """Start or resume a run. `stop` holds new `Stop` settings, which the run then keeps.

    To pause, set `halt`: the unfinished iteration is abandoned and the last event is `Stopped`.
    Time that the consumer spends between events does not count as training time.
    """
    halt = halt or Halt()
    with locked(run.folder):
        saved = run.checkpoint()
        config = _with_stop(run, saved.progress if saved else Progress(), stop or {})
        with make_engine(config.run.engine, threads) as engine:
            try:
                ensure_compiled("training", halt)
                session = _Session(run, config, engine, saved, halt)
            except Halted:
                champion = saved.champion.pilot if saved and saved.champion else None
                yield Stopped(run.progress(), champion)
                return
            yield from session.events()


def _with_stop(run: Run, progress: Progress, stop: Settings) -> Config:
    stored = run.config()
    settings = stored.settings()
    if overlay(stop) and progress.ended == "target":  # It would end the run again at once.
        settings.pop("until", None)
    if progress.ended == "time":  # That limit was for one sitting; the preset's budget remains.
        settings = without_budget(settings)
    if (config := make_config(settings, stop)) != stored:
        run.save_config(config)
    return config


class _Session:
    def __init__(
        self, run: Run, config: Config, engine: Engine, saved: Checkpoint | None, halt: Halt
    ) -> None:
        self._halt = halt
        self._run, self._config, self._engine = run, config, engine
        self._trainer: Trainer[Any] = make_trainer(config)
        engine.warm_up(halt)
        self._ledger = Ledger(run, saved or Checkpoint(Progress(), {}, None))
        self._now = saved or self._begin()
        self._first = self._now.progress
        self._generation: Generation | None = None
        self._committed = perf_counter()

    def events(self) -> Generator[Event]:
        try:
            self._update(ended=self._ending())
            yield Started(self._config, self._now.progress, self._champion)
            while not self._now.progress.ended:
                self._halt.check()
                event = self._iterate()
                self._update(seconds=self._now.progress.seconds + self._commit_if_due())
                yield event
        except Halted:
            pass
        except BaseException:
            with suppress(StudioError):  # The first failure is the one to report.
                self._commit()
            raise
        self._commit()
        if self._now.progress.ended == "time":  # so that the config repeats this very run
            self._run.save_config(
                self._config.changed({"iterations": self._now.progress.iteration})
            )
        yield Stopped(self._now.progress, self._champion)

    @property
    def _champion(self) -> Pilot | None:
        champion = self._now.champion
        return replace(champion.pilot, name=self._run.name) if champion else None

    def _begin(self) -> Checkpoint:
        simulator = Simulator(self._engine, self._config.task, self._halt)
        state, champion = self._trainer.start(simulator), None
        progress = Progress()
        if self._trainer.ancestor:
            champion, _ = self._validate(simulator, (self._trainer.ancestor,), 0, None)
            assert champion
            self._ledger.keep(CHAMPIONS, 0, champion.pilot)
            progress = Progress(champion_iteration=0, validation=champion.returns.mean())
        progress = progress.model_copy(update={"steps": simulator.steps})
        return Checkpoint(progress, state, champion)

    def _iterate(self) -> Iterated:
        began = perf_counter()
        before, holder, options = self._now.progress, self._now.champion, self._config.run
        simulator = Simulator(
            self._engine, self._config.task, self._halt, self._now.journal, self._keep_journal
        )
        step = self._trainer.step(self._now.state, before.iteration, simulator)
        iteration, champion, challenger = before.iteration + 1, holder, nan
        if holder is None or iteration % options.validate_every == 0:
            champion, challenger = self._validate(simulator, step.candidates, iteration, holder)
        assert champion
        if champion is not holder:
            self._ledger.keep(CHAMPIONS, iteration, champion.pilot)
        if step.generation and iteration % options.snapshot_every == 0:
            self._ledger.keep(SNAPSHOTS, iteration, self._pilot(step.generation.best, iteration))

        self._now, self._generation = (
            Checkpoint(self._now.progress, step.state, champion),
            step.generation,
        )
        self._update(
            iteration=iteration,
            episodes=before.episodes + len(step.episodes),
            steps=before.steps + simulator.steps,
            seconds=before.seconds + perf_counter() - began,
            champion_iteration=champion.pilot.origin["iteration"],
            validation=float(champion.returns.mean()),
        )
        self._update(ended=self._ending())
        progress = self._now.progress
        row, episodes = _history_row(progress, step, challenger), _episode_rows(before, step)
        self._ledger.log(row, episodes)
        promoted = None if champion is holder else self._champion
        done, left = self._budget_spent(progress), self._seconds_left()
        return Iterated(progress, row, episodes, step.generation, promoted, done, left)

    def _validate(
        self,
        simulator: Simulator,
        candidates: tuple[Policy, ...],
        iteration: int,
        champion: Champion | None,
    ) -> tuple[Champion | None, float]:
        """The champion after these challenges, and the best mean of their first round."""
        count, means = self._config.run.validation_episodes, []
        for policy in candidates:
            holder = champion.returns if champion else None
            returns, won = challenge(simulator, policy, count, holder)
            means.append(float(returns[:FIRST_ROUND].mean()))
            if won:
                champion = Champion(self._pilot(policy, iteration), returns)
        return champion, max(means)

    def _pilot(self, policy: Policy, iteration: int) -> Pilot:
        config = self._config
        origin: dict[str, str | int] = {"preset": config.preset, "seed": config.run.seed}
        return Pilot(policy, config.task, origin=origin | {"iteration": iteration})

    def _update(self, **changes: object) -> None:
        self._now = replace(self._now, progress=self._now.progress.model_copy(update=changes))

    def _keep_journal(self, scored: Episodes) -> None:
        self._now = replace(self._now, journal=scored)
        self._commit_if_due()

    def _commit_if_due(self) -> float:
        """Gives the seconds that it took."""
        if (began := perf_counter()) - self._committed < CHECKPOINT_SECONDS:
            return 0.0
        self._commit()
        self._committed = perf_counter()
        return self._committed - began

    def _commit(self) -> None:
        iteration = self._now.progress.iteration
        last = self._pilot(self._generation.best, iteration) if self._generation else None
        self._now = self._ledger.commit(self._now, last)

    def _budget_spent(self, progress: Progress, *, timed: bool = True) -> float:
        stop = self._config.stop
        spent = [
            (progress.iteration, stop.iterations),
            (progress.episodes, stop.episodes),
            (progress.steps, stop.steps),
            (progress.seconds - self._first.seconds, stop.max_seconds if timed else None),
        ]
        return min(1.0, max((used / limit for used, limit in spent if limit), default=0.0))

    def _seconds_left(self) -> float:
        now = self._now.progress
        done = self._budget_spent(now)
        gained = done - self._budget_spent(self._first)
        return (now.seconds - self._first.seconds) * (1 - done) / gained if gained else 0.0

    def _ending(self) -> Ending | None:
        until, champion, progress = self._config.stop.until, self._now.champion, self._now.progress
        if champion is None:
            return None
        if until is not None and clears(champion.returns, until):
            return "target"
        if self._budget_spent(progress, timed=False) >= 1:
            return "budget"
        return "time" if self._budget_spent(progress) >= 1 else None


def _history_row(progress: Progress, step: Step, challenger: float) -> dict[str, float]:
    fitness = step.generation.fitness if step.generation else step.episodes.returns
    assert progress.validation is not None
    return {
        "iteration": progress.iteration,
        "episodes": progress.episodes,
        "steps": progress.steps,
        "seconds": round(progress.seconds, 4),
        "best": float(fitness.max()),
        "mean": float(fitness.mean()),
        "std": float(fitness.std()),
        "challenger": challenger,
        "champion": progress.validation,
        **step.episodes.shares(),
        **{name: float(value) for name, value in step.metrics.items()},
    }


def _episode_rows(before: Progress, step: Step) -> Columns | None:
    if step.episode_log is None:
        return None
    return {
        "episode": before.episodes + 1 + np.arange(len(step.episodes)),
        "return": step.episodes.returns,
        "length": step.episodes.lengths,
        "seconds": step.episodes.seconds.round(7),
        **step.episode_log,
    }


def score_champion(run: Run, champion: Pilot, referee: GymEngine, halt: Halt = NEVER) -> Score:
    """Test one of the run's champions on real Gymnasium, and keep the result with the run."""
    episodes = evaluate(referee, champion.policy, champion.task, halt=halt)
    iteration = int(champion.origin["iteration"])
    score = Score(iteration, Estimate.of(episodes.returns), episodes.shares())
    run.save_score(score)
    return score
