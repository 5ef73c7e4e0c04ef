"""Trains what is left of an experiment, a round of seeds at a time."""

from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from pathlib import Path
from statistics import fmean
from time import monotonic

from studio.errors import Halted, StudioError
from studio.experiments.cells import Advanced, train_cell
from studio.experiments.design import Variant, recipe
from studio.experiments.experiment import Cell, Experiment
from studio.experiments.inputs import portable
from studio.experiments.pool import Ended, run_tasks
from studio.experiments.records import (
    Record,
    cell_numbers,
    save_records,
    save_with_cell,
    stop_of,
)
from studio.experiments.results import Result, rows_within
from studio.halt import Halt
from studio.lab.folders import locked
from studio.lab.own_code import paths_of
from studio.lab.run import is_run
from studio.lab.tables import Columns
from studio.lab.warmup import ensure_compiled
from studio.sim.engine import all_cores


@dataclass(frozen=True, eq=False)
class Status:
    experiment: Experiment
    training: Sequence[Cell] = ()
    ended: Cell | None = None
    """The cell that has just finished or failed."""
    done: float = 0.0
    """The share of all its runs that is trained."""
    seconds_left: float | None = None
    """None until there is something to go by."""
    finished: int = 0
    """How many cells have finished or failed."""


def train_experiment(
    folder: Path, threads: int | None = None, halt: Halt | None = None, cluster: str | None = None
) -> Generator[Status]:
    """Train the cells that are unfinished, failed or deleted. To pause, set `halt`.

    Before anything trains, it raises `ConsentNeeded` for code that may not run.
    """
    halt = halt or Halt()
    with locked(folder), suppress(Halted):
        experiment = Experiment.open(folder)
        for variant in dict.fromkeys(cell.variant for cell in experiment.cells if not cell.done):
            paths_of(variant.config)
        schedule = _Schedule(experiment)
        yield schedule.status()
        if not (waiting := len(schedule.waiting)):
            return
        if cluster:
            from studio.experiments.cluster import train_on_cluster

            reports = train_on_cluster(schedule.begin(), cluster, halt)
        else:
            ensure_compiled("training", halt)
            cores = threads or all_cores()
            each = max(cores // waiting, 1)
            tasks = ((i, partial(train_cell, c.run, c.config, each)) for i, c in schedule.begin())
            reports = run_tasks(tasks, cores, each, halt)
        with closing(reports):
            for index, report in reports:
                if isinstance(report, Advanced):
                    yield schedule.advance(index, report)
                elif isinstance(report, Result):
                    yield schedule.end(index, report)
                elif isinstance(report, Ended) and report.error:
                    yield schedule.end(index, Result({}, report.error))


class _Schedule:
    """Which cell comes next, what has become of each, and how long the rest will take."""

    def __init__(self, experiment: Experiment) -> None:
        self._experiment, self._cells = experiment, list(experiment.cells)
        self._folder = experiment.folder
        rounds = {variant: count() for variant in experiment.variants}
        order = [next(rounds[cell.variant]) for cell in self._cells]
        unfinished = (index for index, cell in enumerate(self._cells) if not cell.done)
        self.waiting = sorted(unfinished, key=order.__getitem__)
        self._left = Counter(self._cells[index].variant for index in self.waiting)
        self._ended = len(self._cells) - len(self.waiting)
        self._began: dict[int, float] = {}
        self._latest: dict[int, Advanced] = {}
        self._took: dict[Variant, float] = {}
        unlisted = [cell.record for cell in self._cells if not cell.record.listed]
        if unlisted := [record for record in unlisted if record.settings]:
            save_records(self._folder, unlisted)

    def begin(self) -> Iterator[tuple[int, Cell]]:
        """Each cell in turn, recorded before anything of it is trained."""
        for index in self.waiting:
            cell, gone = self._cells[index], []
            record = cell.record
            if _has_strayed(cell):
                taken = cell_numbers(self._folder) | {c.record.number for c in self._cells}
                gone, record = [replace(record, left=True)], Record(max(taken) + 1, None)
            settings = portable(cell.variant.settings | {"seed": cell.seed}, self._folder)
            record = replace(record, settings=settings, listed=True)
            if cell.result:  # It failed or was deleted, and is now unfinished like any other.
                record = replace(record, result=None, stop=None)
            save_records(self._folder, [*gone, record])
            self._cells[index] = replace(cell, record=record, result=None, deleted=False)
            self._began[index] = monotonic()
            self._left[cell.variant] -= 1
            yield index, self._cells[index]

    def advance(self, index: int, report: Advanced) -> Status:
        self._latest[index] = report
        return self.status()

    def end(self, index: int, result: Result) -> Status:
        cell, took = self._cells[index], monotonic() - self._began.pop(index)
        record = replace(cell.record, result=result, stop=stop_of(cell.variant.settings))
        save_with_cell(self._folder, record)
        save_records(self._folder, [record])
        self._cells[index] = cell = replace(cell, record=record, result=result)
        self._latest.pop(index, None)
        self._ended += 1
        self._took[cell.variant] = (took + self._took.get(cell.variant, took)) / 2
        return self.status(cell)

    def status(self, ended: Cell | None = None) -> Status:
        done = (self._ended + sum(r.done for r in self._latest.values())) / len(self._cells)
        experiment = replace(self._experiment, cells=tuple(self._cells))
        training = [self._cells[index] for index in self._began]
        return Status(experiment, training, ended, done, self._seconds_left(), self._ended)

    def _seconds_left(self) -> float | None:
        now, lengths = monotonic(), dict(self._took)
        for index, report in self._latest.items():
            spent = now - self._began[index]
            lengths.setdefault(self._cells[index].variant, spent + report.seconds_left)
        if not lengths:
            return None
        usual = fmean(lengths.values())
        under_way = [
            max(lengths.get(self._cells[index].variant, usual) - (now - began), 0)
            for index, began in self._began.items()
        ]
        rest = sum(lengths.get(variant, usual) * left for variant, left in self._left.items())
        return max([(rest + sum(under_way)) / max(len(under_way), 1), *under_way])


def _has_strayed(cell: Cell) -> bool:
    """Whether its run was trained past the cell's budget, or is some other run altogether.

    Such a run is left as it is, and the cell starts again in a new folder.
    """
    if not is_run(cell.run.folder):
        return False
    try:
        found, history = cell.run.config(), cell.run.history()
    except StudioError:
        return False  # Training it will say what is wrong.
    wanted, given = cell.config, stop_of(cell.record.settings or {})
    alike = (recipe(c.settings() | dict.fromkeys([*c.files, "preset"])) for c in (found, wanted))
    return (
        len(set(alike)) > 1
        or found.run.seed != cell.seed
        or rows_within(history, cell.variant.settings) < len(history.get("iteration", ()))
        or wanted.stop.overrun(cell.run.progress(), history) is not None
        or _passed_target(history, cell, found.stop.until, given["until"])
    )


def _passed_target(history: Columns, cell: Cell, own: float | None, given: float | None) -> bool:
    """Whether it may have trained on where the cell's `until` would have stopped it."""
    until = cell.config.stop.until
    if until is None or not history or own == until == given:
        return False
    stopped_earlier = own is not None and own == given and own < until
    return not stopped_earlier and bool((history["champion"][:-1] >= until).any())
