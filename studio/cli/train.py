"""`train`."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from studio.cli import flags
from studio.cli.terminal import compile_first, halt_on_interrupt, paused, report, say
from studio.errors import Halted
from studio.explanation.hints import hint_for
from studio.halt import Halt
from studio.lab import session
from studio.lab.budget import Settings
from studio.lab.config import make_config, read_config
from studio.lab.events import Iterated, Started, Stopped
from studio.lab.run import Run
from studio.lab.setup import create_run, make_trainer
from studio.progress_bar import progress_bar
from studio.sim.gym_engine import GymEngine
from studio.task import SOLVED


def train(
    context: typer.Context,
    config: Annotated[Path | None, typer.Argument(help="A TOML file of settings.")] = None,
    preset: flags.Preset = None,
    trainer: flags.Trainer = None,
    reward: flags.Reward = None,
    actions: flags.Actions = None,
    engine: flags.Engine = None,
    gravity: flags.Gravity = None,
    wind: flags.Wind = None,
    wind_power: flags.WindPower = None,
    turbulence: flags.Turbulence = None,
    sensor_noise: flags.SensorNoise = None,
    engine_failure: flags.EngineFailure = None,
    assignments: flags.Assignments = None,
    seed: flags.Seed = None,
    out: Annotated[Path | None, typer.Option(help="The new run's folder.")] = None,
    iterations: flags.Iterations = None,
    episodes: flags.Episodes = None,
    steps: flags.Steps = None,
    max_seconds: flags.MaxSeconds = None,
    until: flags.Until = None,
    patience: flags.Patience = None,
    threads: flags.Threads = None,
    run_code: flags.RunCode = False,
    as_json: flags.Json = False,
) -> None:
    """Train a pilot, then test its champion on real Gymnasium."""
    changes = flags.assigned("--set", assignments) | flags.given(context.params, flags.TRAINING)
    chosen = read_config(config, changes) if config else make_config(changes)
    with halt_on_interrupt() as halt:
        train_run(create_run(chosen, out), {}, threads, as_json, halt)


def train_run(run: Run, stop: Settings, threads: int | None, as_json: bool, halt: Halt) -> None:
    with GymEngine(threads, local=True) as referee, suppress(Halted):
        compile_first(config := run.config(), halt)
        last = _follow(run, stop, threads, halt)
        halt.check()
        assert last.champion
        progress, estimate = (
            last.progress,
            session.score_champion(run, last.champion, referee, halt).estimate,
        )
        world = last.champion.task.world_label
        fields = {
            "run": str(run.folder.resolve()),
            "iterations": progress.iteration,
            "episodes": progress.episodes,
            "steps": progress.steps,
            "train_seconds": progress.seconds,
            "ended": progress.ended,
            "validation": progress.validation,
            "score": estimate.mean,
            "ci95": estimate.ci95,
            "world": world or "standard",
        }
        text = (
            f"Gymnasium score{f' ({world})' if world else ''}: {estimate} over {estimate.count} "
            f"episodes, {'solved' if estimate.mean >= SOLVED else 'not solved'}\n"
            f"Trained for {progress.iteration:,} iterations, {progress.steps:,} steps, "
            f"{progress.seconds:.1f} s\nRun: {run.folder}"
        )
        history = run.history()
        hint = hint_for(config, history)
        fields["hint"] = str(hint) if hint else None
        text += f"\nStuck? {hint}" if hint else ""
        for curve in config.kind.curves:
            if curve.final_format and curve.key in history:
                fields[curve.key] = final = float(history[curve.key][-1])
                text += f"\n{curve.title}: {final:{curve.final_format}}"
        report(as_json, fields, text)
        return
    paused(run.folder)


def _follow(run: Run, stop: Settings, threads: int | None, halt: Halt) -> Stopped:
    with progress_bar() as show:
        for event in session.train(run, stop, threads, halt):
            if isinstance(event, Started):
                config = event.config
                say(f"{config.preset}: {make_trainer(config).summary}")
                if event.progress.ended:
                    say("This run has finished. Give it a larger budget to train it further.")
            elif isinstance(event, Iterated):
                show(event.done, event.status(config))
    assert isinstance(event, Stopped)
    return event
