"""The one training loop: step, validate, promote, log and checkpoint."""

from collections.abc import Generator, Sequence
from contextlib import suppress
from dataclasses import replace
from math import nan
from time import perf_counter
from typing import Any

from studio.errors import Halted, StudioError
from studio.files import explained
from studio.halt import Halt
from studio.lab.budget import Stop
from studio.lab.checkpoint import Champion, Checkpoint
from studio.lab.config import FILE_KEYS, Config
from studio.lab.events import Event, Iterated, Started, Stopped
from studio.lab.history import champion_cells, episode_rows, history_row
from studio.lab.progress import Ending, Progress
from studio.lab.run import Run, stored_settings
from studio.lab.run_writer import RunWriter
from studio.lab.tables import Log
from studio.lab.validation import challenge, clears
from studio.objective import RewardFunction
from studio.pilot import Pilot
from studio.policy import Policy
from studio.sim.engine import Engine
from studio.sim.simulator import Simulator
from studio.task import Episodes
from studio.trainers.base import Generation, Trainer
from studio.trainers.qlearning import QOptions

CHECKPOINT_SECONDS = 1.5


class Loop:
    """`_now` is whole at every moment, so whatever interrupts the run can commit it."""

    def __init__(
        self,
        run: Run,
        config: Config,
        trainer: Trainer[Any],
        reward: RewardFunction | None,
        engine: Engine,
        saved: Checkpoint | None,
        halt: Halt,
    ) -> None:
        self._run, self._config, self._engine, self._halt = run, config, engine, halt
        self._own_reward = bool(reward) or not config.objective.is_standard
        self._trainer, self._reward = trainer, reward
        engine.warm_up(halt)
        self._generation: Generation | None = None
        self._rows: list[Log] = []
        self._episodes: list[Log] = []
        self._new_stop = saved is not None and run.trained_with(saved).stop != config.stop
        self._now = self._continued(saved) if saved else self._begun()
        self._writer = RunWriter(run, self._now)
        if not saved:  # From here on, results without a checkpoint mean that it was lost.
            self._writer.save(self._now)
        self._first = self._now.progress
        self._committed = perf_counter()

    def events(self) -> Generator[Event]:
        try:
            self._take_up()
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
                self.commit()
            raise
        self.commit()
        self._writer.save(self._now)  # Now either checkpoint alone holds the whole run.
        if self._config.stop.repeating(self._now.progress) != self._config.stop:
            self._show_config()
        yield Stopped(self._now.progress, self._champion)

    @property
    def _champion(self) -> Pilot | None:
        champion = self._now.champion
        return replace(champion.pilot, name=self._run.name) if champion else None

    def _simulator(self, *, journal: bool = False) -> Simulator:
        kept = (self._now.journal, self._keep_journal) if journal else (None, None)
        config = self._config
        return Simulator(
            self._engine,
            config.task,
            self._halt,
            *kept,
            objective=config.objective,
            reward=self._reward,
        )

    def _begun(self) -> Checkpoint:
        simulator = self._simulator()
        state = self._trainer.start(simulator)
        begun = self._continued(Checkpoint(Progress(), None, state))
        if ancestor := self._trainer.ancestor:
            champion, _ = self._challenge(simulator, [self._pilot(ancestor, 0)], None)
            begun = _crowned(begun, champion)
        return replace(begun, progress=begun.progress.changed(steps=simulator.steps))

    def _continued(self, saved: Checkpoint) -> Checkpoint:
        """With this sitting's settings, and with what run format 1 did not keep."""
        inputs, champion = {}, saved.champion
        for key, path in self._config.files.items():
            with explained("open", path):
                inputs[FILE_KEYS[key]] = path.read_bytes()
        if champion and not len(champion.objective):
            champion = replace(champion, objective=champion.returns)
            if self._own_reward:
                flown, _ = self._challenge(self._simulator(), [champion.pilot], None)
                champion = replace(champion, objective=flown.objective)
        return replace(
            saved, settings=stored_settings(self._config), inputs=inputs, champion=champion
        )

    def _take_up(self) -> None:
        """Settle whether there is more to do, and bring the folder up to date."""
        now, ending = self._now, self._ending()
        if ending == "target" and self._new_stop and now.progress.iteration:
            # A new run would stop sooner for that target, so it is not kept.
            self._config = replace(self._config, stop=Stop(iterations=now.progress.iteration))
            self._now = replace(now, settings=stored_settings(self._config))
            self._close()
        if not ending and now.displaced and now.champion:
            self._replace_champion(now.displaced, displaced=None)
            self._writer.set_aside(now.champion.iteration)
        if self._now.champion:
            self._writer.keep_champion(self._now.champion)
        self._end(ending)
        self._show_config()
        if self._now.progress.iteration:
            self.commit()

    def _iterate(self) -> Iterated:
        began, now, options = perf_counter(), self._now, self._config.run
        before, simulator = now.progress, self._simulator(journal=True)
        step = self._trainer.step(now.state, before.iteration, simulator)
        iteration, champion, challenger = before.iteration + 1, now.champion, nan
        candidates = tuple(self._pilot(policy, iteration) for policy in step.candidates)
        if champion is None or iteration % options.validate_every == 0:
            champion, challenger = self._challenge(simulator, candidates, champion)
        if champion is not now.champion:
            self._writer.keep_champion(champion)
        if step.generation and iteration % options.snapshot_every == 0:
            self._writer.keep_snapshot(iteration, self._pilot(step.generation.best, iteration))

        progress = before.changed(
            iteration=iteration,
            episodes=before.episodes + len(step.episodes),
            steps=before.steps + simulator.steps,
            seconds=before.seconds + perf_counter() - began,
        )
        row = history_row(progress, step, challenger, champion, own_reward=self._own_reward)
        episodes = episode_rows(before, step)
        rivals = tuple(pilot for pilot in candidates if pilot is not champion.pilot)
        after = replace(self._now, progress=progress, state=step.state, journal=None)
        self._now = _crowned(replace(after, candidates=rivals), champion)
        self._generation = step.generation
        self._rows.append(Log.of(row))
        self._episodes += [Log.of(episodes)] if episodes else []

        self._end(self._ending())
        assert self._now.champion
        row |= champion_cells(self._now.champion, own_reward=self._own_reward)
        promoted = None if self._now.champion is now.champion else self._champion
        return Iterated(
            self._now.progress,
            row,
            episodes,
            step.generation,
            promoted,
            *self._outlook(),
            self._trainer.overview(step.state),
        )

    def _challenge(
        self, simulator: Simulator, candidates: Sequence[Pilot], champion: Champion | None
    ) -> tuple[Champion, float]:
        return challenge(simulator, candidates, self._config.run.validation_episodes, champion)

    def _ending(self) -> Ending | None:
        stop, progress = self._config.stop, self._now.progress
        if not (champion := self._now.displaced or self._now.champion):
            return None
        if stop.until is not None and clears(champion.returns, stop.until):
            return "target"
        if stop.reached(progress):
            return "budget"
        every = self._config.run.validate_every
        if (
            stop.patience
            and progress.iteration // every - champion.iteration // every >= stop.patience
        ):
            return "patience"
        return "time" if self._spent(progress) >= 1 else None

    def _end(self, ending: Ending | None) -> None:
        self._update(ended=None)
        if ending and ending != "target":
            self._close()
        self._update(ended=ending)

    def _close(self) -> None:
        """The closing challenge: the last candidates fly every validation episode.

        An unbroken longer run has no such thing here. So it is not counted, and can be undone.
        """
        now, count = self._now, self._config.run.validation_episodes
        if now.candidates and now.champion and not now.displaced:
            winner, _ = challenge(self._simulator(), now.candidates, count, now.champion, count)
            self._now = replace(now, candidates=())
            if winner is not now.champion:
                self._writer.set_aside(winner.iteration)
                self._writer.keep_champion(winner)
                self._replace_champion(winner, displaced=now.champion, candidates=(winner.pilot,))

    def _replace_champion(self, champion: Champion, **changes: Any) -> None:
        self._gather_logs()
        cells = champion_cells(champion, own_reward=self._own_reward)
        now = replace(self._now, history=self._now.history.amended(cells), **changes)
        self._now = _crowned(now, champion)

    def _pilot(self, policy: Policy, iteration: int) -> Pilot:
        config = self._config
        origin: dict[str, str | float] = {"preset": config.preset, "seed": config.run.seed}
        if isinstance(config.options, QOptions):  # Without it, its values could not be judged.
            origin["discount"] = config.options.discount
        return Pilot(policy, config.task, origin=origin | {"iteration": iteration})

    def _update(self, **changes: object) -> None:
        self._now = replace(self._now, progress=self._now.progress.changed(**changes))

    def _show_config(self) -> None:
        stop = self._config.stop.repeating(self._now.progress)
        self._writer.show_config(replace(self._config, stop=stop))

    def _keep_journal(self, scored: Episodes) -> None:
        self._now = replace(self._now, journal=scored)
        self._commit_if_due()

    def _commit_if_due(self) -> float:
        """Gives the seconds that it took."""
        if (began := perf_counter()) - self._committed < CHECKPOINT_SECONDS:
            return 0.0
        self.commit()
        self._committed = perf_counter()
        return self._committed - began

    def _gather_logs(self) -> None:
        now = self._now
        history, episodes = (
            now.history.extended(self._rows),
            now.episode_log.extended(self._episodes),
        )
        self._now = replace(now, history=history, episode_log=episodes)
        self._rows, self._episodes = [], []

    def commit(self) -> None:
        self._gather_logs()
        iteration = self._now.progress.iteration
        last = self._pilot(self._generation.best, iteration) if self._generation else None
        self._writer.commit(self._now, last)

    def _spent(self, progress: Progress) -> float:
        return self._config.stop.spent(progress, progress.seconds - self._first.seconds)

    def _outlook(self) -> tuple[float, float]:
        """The share of the budget that is spent, and the seconds left."""
        now = self._now.progress
        done = self._spent(now)
        gained = done - self._spent(self._first)
        return done, (now.seconds - self._first.seconds) * (1 - done) / gained if gained else 0.0


def _crowned(checkpoint: Checkpoint, champion: Champion) -> Checkpoint:
    progress = checkpoint.progress.changed(
        champion_iteration=champion.iteration, validation=float(champion.returns.mean())
    )
    return replace(checkpoint, progress=progress, champion=champion)
