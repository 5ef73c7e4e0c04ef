"""A sitting of training. The window, the commands, experiments and Python all follow its events."""

from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from studio.errors import Halted, StudioError
from studio.halt import NEVER, Halt
from studio.lab.budget import Settings
from studio.lab.evaluation import evaluate
from studio.lab.events import Event, Stopped
from studio.lab.folders import locked
from studio.lab.loop import Loop
from studio.lab.own_code import NO_LIVE_CODE, LiveCode, paths_of, real_trainer, reward_function
from studio.lab.resuming import resumed
from studio.lab.run import Run, Score
from studio.lab.setup import make_engine, make_trainer
from studio.lab.warmup import ensure_compiled
from studio.pilot import Pilot
from studio.sim.gym_engine import GymEngine
from studio.usercode.host import Host, Watchdog


def train(
    run: Run,
    stop: Settings | None = None,
    threads: int | None = None,
    halt: Halt | None = None,
    live: LiveCode = NO_LIVE_CODE,
) -> Generator[Event]:
    """Start or resume a run. `stop` holds new `Stop` settings, which the run then keeps.

    To pause, set `halt`: the unfinished iteration is abandoned and the last event is `Stopped`.
    Time that the consumer spends between events does not count as training time.
    """
    halt, config = halt or Halt(), run.config()
    live.refuse_unless_for(config)
    sitting = partial(_train_here, run, stop or {}, threads, live)
    try:
        paths = [] if live else paths_of(config)
        ensure_compiled(config, halt)
        yield from _train_apart(sitting, paths, halt) if paths else sitting(halt)
    except Halted:
        yield Stopped(run.progress(), run.champion())


type _Sitting = Callable[[Halt], Generator[Event]]


def _train_here(
    run: Run, stop: Settings, threads: int | None, live: LiveCode, halt: Halt
) -> Generator[Event]:
    with locked(run.folder):
        config, saved = resumed(run, stop)
        trainer = real_trainer(config, live, make_trainer(config))
        with make_engine(config.run.engine, threads) as engine:
            loop = Loop(run, config, trainer, reward_function(config, live), engine, saved, halt)
            del saved  # Its state may be gigabytes.
            if isinstance(halt, Watchdog):
                halt.rescue = loop.commit
            yield from loop.events()


def _train_apart(sitting: _Sitting, paths: Sequence[Path], halt: Halt) -> Generator[Event]:
    """With a user's files, the whole sitting is in a worker, where their code can be stopped."""
    host = Host(partial(_Relay, sitting), paths)
    try:
        while not isinstance(event := host.call("next", halt=halt), Stopped):
            yield event
    finally:
        if host.close.alive:
            with suppress(StudioError):
                host.call("close")
        host.close()
    yield event


class _Relay:
    def __init__(self, sitting: _Sitting, watchdog: Watchdog) -> None:
        events = sitting(watchdog)
        self.next, self.close = events.__next__, events.close


def score_champion(run: Run, champion: Pilot, referee: GymEngine, halt: Halt = NEVER) -> Score:
    """Test one of the run's champions on real Gymnasium, and keep the result with the run."""
    episodes = evaluate(referee, champion.policy, champion.task, halt=halt)
    iteration = int(champion.origin["iteration"])
    score = Score.of(iteration, episodes)
    run.save_score(score)
    return score
