"""Trains a sweep's cells, one worker process for each core."""

import queue
import threading
from collections import deque
from collections.abc import Generator
from contextlib import suppress
from dataclasses import dataclass, replace
from multiprocessing.connection import Connection, wait

from studio.errors import Halted, StudioError
from studio.lab.budget import Settings, overlay
from studio.lab.folders import locked
from studio.lab.run import CONFIG
from studio.lab.session import Stopped, score_champion, train
from studio.lab.setup import create_run
from studio.lab.sweep import Cell, Result, Sweep, training_means
from studio.lab.warmup import ensure_compiled
from studio.sim.engine import Halt, all_cores
from studio.sim.gym_engine import GymEngine
from studio.workers import Worker


@dataclass(frozen=True)
class CellEvent:
    """A cell has started if `result` is None, and otherwise has finished or failed."""

    index: int
    result: Result | None


def with_stop(sweep: Sweep, stop: Settings) -> Sweep:
    """Give every cell new `Stop` settings."""
    changed = Sweep(sweep.folder, replace(sweep.grid, base=overlay(sweep.grid.base, stop)))
    changed.grid.points()
    with locked(sweep.folder):
        return changed.save()


def train_sweep(
    sweep: Sweep, threads: int | None = None, halt: Halt | None = None
) -> Generator[CellEvent]:
    """Train the cells that are unfinished or failed. To pause, set `halt`."""
    halt = halt or Halt()
    results = (cell.result() for cell in sweep.cells)
    waiting = deque(index for index, result in enumerate(results) if not result or result.error)
    workers: dict[Connection, Worker] = {}
    busy: dict[Connection, int] = {}
    with locked(sweep.folder), suppress(Halted):
        try:
            ensure_compiled("training", halt)
            while waiting or busy:
                halt.check()
                while waiting and len(busy) < (threads or all_cores()):
                    line = next((line for line in workers if line not in busy), None) or _hire(
                        workers
                    )
                    busy[line] = waiting.popleft()
                    with suppress(OSError):  # A dead worker shows when its answer is read.
                        line.send(sweep.cells[busy[line]])
                    yield CellEvent(busy[line], None)
                for line in [line for line in busy if line in wait(list(busy), 0.05)]:
                    index, result = busy.pop(line), _answer(line, workers)
                    halt.check()
                    sweep.cells[index].save_result(result)
                    yield CellEvent(index, result)
        finally:
            _dismiss(workers, busy)


def _hire(workers: dict[Connection, Worker]) -> Connection:
    worker = Worker(_serve)
    workers[worker.connection] = worker
    return worker.connection


def _answer(line: Connection, workers: dict[Connection, Worker]) -> Result:
    try:
        return line.recv()
    except EOFError, OSError:
        workers.pop(line).close()
        return Result({}, "Its worker process died, perhaps for lack of memory.")


def _dismiss(workers: dict[Connection, Worker], busy: dict[Connection, int]) -> None:
    for line in workers:
        line.close()
    for line, worker in workers.items():
        worker.close(patience=60 if line in busy else 0)


def _serve(line: Connection) -> None:
    """Train cells until the line closes, as it does on a pause or when the parent dies."""
    halt, cells = Halt(), queue.SimpleQueue[Cell | None]()

    def listen() -> None:
        with suppress(EOFError, OSError):
            while True:
                cells.put(line.recv())
        halt.set()
        cells.put(None)

    threading.Thread(target=listen, daemon=True).start()
    with GymEngine(1) as referee, suppress(Halted, OSError):
        while cell := cells.get():
            try:
                result = _train_cell(cell, referee, halt)
            except StudioError as error:
                result = Result({}, str(error))
            line.send(result)


def _train_cell(cell: Cell, referee: GymEngine, halt: Halt) -> Result:
    run = cell.run
    if not (run.folder / CONFIG).exists():
        create_run(cell.config, run.folder)
    (last,) = deque(train(run, cell.config.stop.model_dump(), 1, halt), maxlen=1)
    halt.check()
    assert isinstance(last, Stopped) and last.champion and last.progress.validation is not None
    first100, last100 = training_means(run)
    return Result(
        {
            "last100": last100,
            "gain": last100 - first100,
            "score": score_champion(run, last.champion, referee, halt).estimate.mean,
            "validation": last.progress.validation,
        }
    )
