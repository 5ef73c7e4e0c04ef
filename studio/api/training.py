"""`studio.train`, `resume` and `open_run`."""

from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from studio import consent
from studio.api.display import curves_svg, html_card
from studio.errors import InputError
from studio.lab import session
from studio.lab.budget import Settings, Stop
from studio.lab.config import Config, make_config, read_settings
from studio.lab.evaluation import Estimate
from studio.lab.events import Iterated, Started, Stopped
from studio.lab.overview import read_overview
from studio.lab.own_code import LiveCode
from studio.lab.progress import Progress
from studio.lab.run import Run
from studio.lab.setup import create_run
from studio.objective import RewardFunction
from studio.policy import Policy
from studio.progress_bar import progress_bar
from studio.sim.gym_engine import GymEngine
from studio.task import Array, Task
from studio.trainers.overviews import Archive
from studio.usercode.trainers import AnyTrainer, description_of, remember

type File = str | PathLike[str]
type OnIteration = Callable[[Mapping[str, float]], object]


@dataclass(frozen=True, eq=False, repr=False)
class TrainedRun:
    """A run as it stood when it was returned. Its folder opens in the window like any other."""

    path: Path
    score: float
    """The champion's mean on Gymnasium, over 100 test episodes that chose nothing."""
    ci95: float
    validation: float
    """The champion's mean on the validation episodes. Tune on this, never on `score`."""
    champion: Policy
    history: Mapping[str, Array]
    """A row for each iteration, as columns by name."""
    settings: Mapping[str, Any]
    _facts: Mapping[str, str] = field(kw_only=True)

    @cached_property
    def archive(self) -> Archive | None:
        """For `map-elites`: its `fitness` by cell, and each cell's `policy(row, column)`."""
        found = read_overview(run := Run(self.path), run.config())
        return found if isinstance(found, Archive) else None

    def __fspath__(self) -> str:
        return fspath(self.path)

    def __repr__(self) -> str:
        return f"<Run {'; '.join(f'{name}: {text}' for name, text in self._facts.items())}>"

    def _repr_html_(self) -> str:
        return html_card(self._facts, curves_svg(self.history))


def train(
    preset: File | None = None,
    *,
    out: File | None = None,
    reward: RewardFunction | File | None = None,
    trainer: AnyTrainer | File | None = None,
    on_iteration: OnIteration | None = None,
    run_code: bool = False,
    threads: int | None = None,
    progress: bool = True,
    **options: Any,
) -> TrainedRun:
    """Train a pilot from a preset or a TOML config, and test its champion on Gymnasium.

    Any option is a keyword, as in `train("ga", seed=1, population=128)`. `reward` is a function or
    a `.py` file, and `trainer` a class or a `.py` file. Files run only with `run_code=True`.
    `on_iteration` is given each new row of the history. If it raises, the run is saved first.
    """
    live = _live(reward, trainer)
    named = {"reward": reward, "trainer": trainer}
    changes = {key: _plain(value) for key, value in (named | options).items()}
    changes = {
        k: v for k, v in changes.items() if v is not None or k not in named
    } | live.settings()
    base: Settings = {} if preset is None else {"preset": fspath(preset)}
    if preset is not None and fspath(preset).lower().endswith(".toml"):
        base = read_settings(Path(preset))
    if run_code:
        consent.allow(*(Path(v) for v in (*base.values(), *changes.values()) if consent.is_code(v)))
    config = make_config(base, Task.with_implied(changes))
    run = create_run(config, Path(out) if out else None, live)
    return _finished(run, {}, live, on_iteration, threads, progress)


def resume(
    path: File,
    *,
    reward: RewardFunction | None = None,
    trainer: AnyTrainer | None = None,
    on_iteration: OnIteration | None = None,
    run_code: bool = False,
    threads: int | None = None,
    progress: bool = True,
    **stop: Any,
) -> TrainedRun:
    """Go on with a run, to any new budget. Pass again a function or class that it started with."""
    run, live = Run.open(Path(path)), _live(reward, trainer)
    Stop.parse(stop)
    if run_code:
        consent.allow(*run.folder.glob("*.py"))
    return _finished(run, stop, live, on_iteration, threads, progress)


def open_run(path: File) -> TrainedRun:
    """A stored run, without training it or running any of its code."""
    run = Run.open(Path(path))
    if not (champion := run.champion()):
        raise InputError(f"{run.folder} has no champion yet. Resume it first.")
    score, progress = run.score(), run.progress()
    if not score or score.champion_iteration != progress.champion_iteration:
        with GymEngine() as referee:
            score = session.score_champion(run, champion, referee)
    return _result(run, run.config(), progress, champion.policy, score.estimate)


def _live(reward: object, trainer: Any) -> LiveCode:
    live = LiveCode(reward if callable(reward) else None, trainer if callable(trainer) else None)
    if live.trainer:
        name = live.settings()["trainer"]
        remember(name, description_of(live.trainer, live.trainer.__name__), replace=True)
    return live


def _plain(value: Any) -> Any:
    """NumPy's numbers and paths, as a config file would give them."""
    if isinstance(value, PathLike):
        return fspath(value)
    return value.tolist() if hasattr(value, "tolist") else value


def _finished(
    run: Run,
    stop: Settings,
    live: LiveCode,
    on_iteration: OnIteration | None,
    threads: int | None,
    shown: bool,
) -> TrainedRun:
    with GymEngine(threads) as referee, progress_bar(shown=shown, logged=False) as show:
        with closing(session.train(run, stop, threads, live=live)) as events:
            for event in events:
                if isinstance(event, Started):
                    config = event.config
                elif isinstance(event, Iterated):
                    show(event.done, event.status(config))
                    if on_iteration:
                        on_iteration(event.row)
        assert isinstance(event, Stopped) and event.champion
        score = session.score_champion(run, event.champion, referee)
    return _result(run, config, event.progress, event.champion.policy, score.estimate)


def _result(
    run: Run, config: Config, progress: Progress, champion: Policy, score: Estimate
) -> TrainedRun:
    world = config.task.world_label
    facts = {
        f"Gymnasium score{f' ({world})' if world else ''}": str(score),
        "Champion": f"{config.preset}, {champion.summary}",
        "Trained": f"{progress.iteration:,} {config.kind.unit}s, {progress.steps:,} steps, "
        f"{progress.seconds:.1f} s",
        "Folder": str(run.folder),
    }
    validation = float("nan") if progress.validation is None else progress.validation
    return TrainedRun(
        run.folder.resolve(),
        score.mean,
        score.ci95,
        validation,
        champion,
        run.history(),
        config.settings(),
        _facts=facts,
    )
