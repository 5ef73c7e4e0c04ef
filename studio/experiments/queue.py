"""The experiments and single runs that wait their turn. The list outlives the window."""

import json
from collections.abc import Generator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from studio.errors import StudioError
from studio.experiments.cells import Advanced, train_cell
from studio.experiments.experiment import is_experiment
from studio.experiments.pool import Ended, run_tasks
from studio.experiments.training import Status, train_experiment
from studio.files import data_folder, explained, write_file
from studio.halt import Halt
from studio.lab.own_code import paths_of
from studio.lab.run import Run, is_run
from studio.lab.warmup import ensure_compiled
from studio.sim.engine import all_cores


@dataclass(frozen=True, eq=False)
class QueueProgress:
    """How far the one in training has come."""

    done: float
    seconds_left: float | None
    status: Status | None = None
    """None for a single run."""


def read_queue() -> list[Path]:
    """Those that still exist, first to last."""
    with suppress(OSError, ValueError, TypeError):
        folders = map(Path, json.loads((data_folder() / "queue.json").read_bytes()))
        return [f for f in folders if is_experiment(f) or is_run(f)]
    return []


def save_queue(folders: Sequence[Path]) -> None:
    with explained("create", data_folder()):
        data_folder().mkdir(parents=True, exist_ok=True)
    write_file(data_folder() / "queue.json", json.dumps([*map(str, folders)], indent=2).encode())


def train_queued(folder: Path, halt: Halt) -> Generator[QueueProgress]:
    """Train an experiment, or train and test a run, on all cores. Raises `Halted` on a pause."""
    if is_experiment(folder):
        with closing(train_experiment(folder, halt=halt)) as statuses:
            yield from (QueueProgress(s.done, s.seconds_left, s) for s in statuses)
        halt.check()
        return
    run, cores = Run.open(folder), all_cores()
    paths_of(run.config())
    ensure_compiled("training", halt)
    task = partial(train_cell, run, run.config(), cores)
    with closing(run_tasks([(run, task)], 1, cores, halt)) as reports:
        for _, report in reports:
            if isinstance(report, Advanced):
                yield QueueProgress(report.done, report.seconds_left)
            elif isinstance(report, Ended) and report.error:
                raise StudioError(f"{run.name} failed: {report.error}")
