"""`sweep`."""

from contextlib import closing, suppress
from pathlib import Path
from typing import Annotated, Any

import typer

from studio.cli import flags
from studio.cli.terminal import compile_first, halt_on_interrupt, paused, report, say
from studio.errors import Halted, StudioError
from studio.experiments.design import Design, read_design, ready_designs
from studio.experiments.experiment import Cell, Experiment
from studio.experiments.grouping import compare_experiment
from studio.experiments.labels import duration
from studio.experiments.summaries import summary_text
from studio.experiments.training import train_experiment
from studio.halt import Halt
from studio.progress_bar import progress_bar
from studio.typed import split_axis

Cluster = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Train an experiment on this Dask scheduler.")
]
_CONFIG_HELP = (
    f"A TOML file of settings, axes and variants, or one of {', '.join(ready_designs())}."
)


def sweep(
    context: typer.Context,
    config: Annotated[Path | None, typer.Argument(help=_CONFIG_HELP)] = None,
    axes: Annotated[
        list[str] | None,
        typer.Option("--axis", metavar="KEY=V1,V2,...", help="Values to try. A list is 32x16."),
    ] = None,
    seeds: Annotated[int | None, typer.Option(help="Runs of each variant.")] = None,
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
    out: Annotated[Path | None, typer.Option(help="The new experiment's folder.")] = None,
    iterations: flags.Iterations = None,
    episodes: flags.Episodes = None,
    steps: flags.Steps = None,
    max_seconds: flags.MaxSeconds = None,
    until: flags.Until = None,
    patience: flags.Patience = None,
    threads: flags.Threads = None,
    cluster: Cluster = None,
    run_code: flags.RunCode = False,
    as_json: flags.Json = False,
) -> None:
    """Run an experiment: variants times seeds, on all cores."""
    changes = flags.assigned("--set", assignments) | flags.given(context.params, flags.TRAINING)
    typed = {key: split_axis(text) for key, text in flags.assigned("--axis", axes).items()}
    design = (read_design(config) if config else Design()).changed(changes, typed, seeds)
    if cluster:  # A mistyped address should leave no folder behind.
        from studio.experiments.cluster import connect

        connect(cluster).close()
    with halt_on_interrupt() as halt:
        finish(Experiment.create(design, out), threads, cluster, as_json, halt)


def finish(
    experiment: Experiment, threads: int | None, cluster: str | None, as_json: bool, halt: Halt
) -> None:
    """Train what is left of it, and report."""
    total = len(experiment.cells)
    for cell in experiment.cells:
        if cell.deleted:
            say(f"{cell.name} was deleted, and will be trained again.")
    statuses = train_experiment(experiment.folder, threads, halt, cluster)
    with suppress(Halted), progress_bar() as show, closing(statuses):
        if experiment.done < total and not cluster:
            compile_first("training", halt)
        for status in statuses:
            experiment = status.experiment
            if status.ended and status.ended.result and status.ended.result.error:
                say(f"{status.ended.name} failed: {status.ended.result.error}")
            left = "" if status.seconds_left is None else f", {duration(status.seconds_left)} left"
            show(status.done, f"{status.finished:,} of {total:,} runs{left}")
    if halt.is_set():
        paused(experiment.folder)
    _report(experiment, as_json)


def _report(experiment: Experiment, as_json: bool) -> None:
    comparison, folder = compare_experiment(experiment), experiment.folder
    winner, failed = comparison.winner, sum(group.failed for group in comparison.groups)
    if as_json:
        fields = {
            "sweep": str(folder.resolve()),
            "winner": winner and str(winner.run.folder.resolve()),
            "cells": [_fields(cell) for cell in experiment.cells],
        }
        report(as_json, fields | comparison.fields(), "")
    elif winner:
        places = f"Experiment: {folder}\nBest by validation: {winner.run.folder}"
        report(as_json, {}, f"{summary_text(comparison)}\n{places}")
    if failed:
        raise StudioError(
            f"{failed:,} of the {len(experiment.cells):,} runs of {folder} failed. Resuming it "
            "tries them again."
        )


def _fields(cell: Cell) -> dict[str, Any]:
    variant, result = cell.variant, cell.result
    return {
        "settings": variant.point | ({"seed": cell.seed} if "seed" in variant.varied else {}),
        "seed": cell.seed,
        "run": str(cell.run.folder.resolve()),
        "world": variant.config.task.world_label or "standard",
        "metrics": dict(result.metrics) if result else {},
        "error": result.error if result else None,
    }
