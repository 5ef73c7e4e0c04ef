"""`resume`."""

from pathlib import Path
from typing import Annotated

import typer

from studio.cli import flags
from studio.cli.sweep import Cluster, finish
from studio.cli.terminal import halt_on_interrupt
from studio.cli.train import train_run
from studio.errors import InputError
from studio.experiments.experiment import Experiment, is_experiment
from studio.lab.run import Run


def resume(
    context: typer.Context,
    folder: Annotated[Path, typer.Argument(metavar="RUN|SWEEP", help="Its folder.")],
    iterations: flags.Iterations = None,
    episodes: flags.Episodes = None,
    steps: flags.Steps = None,
    max_seconds: flags.MaxSeconds = None,
    until: flags.Until = None,
    patience: flags.Patience = None,
    seeds: Annotated[int | None, typer.Option(help="Give an experiment this many in all.")] = None,
    threads: flags.Threads = None,
    cluster: Cluster = None,
    run_code: flags.RunCode = False,
    as_json: flags.Json = False,
) -> None:
    """Go on with a run or an experiment. A finished one needs a larger budget, or more seeds."""
    stop = flags.given(context.params, flags.STOP)
    with halt_on_interrupt() as halt:
        if not is_experiment(folder):
            run = Run.open(folder)
            for key in flags.given(context.params, ("seeds", "cluster")):
                raise InputError(f"Option {key} is for experiments, and {folder} is a run.")
            train_run(run, stop, threads, as_json, halt)
            return
        experiment = Experiment.open(folder)
        if stop or seeds is not None:
            experiment = experiment.redesigned(experiment.design.changed(stop, seeds=seeds))
        finish(experiment, threads, cluster, as_json, halt)
