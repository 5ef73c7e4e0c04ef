"""Runs tasks in worker processes, so that one that dies or hangs takes no other with it."""

import os
import queue
import threading
from collections.abc import Callable, Generator, Iterable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import cache, partial
from math import inf
from multiprocessing.connection import Connection, wait
from time import monotonic
from typing import Any

from studio.errors import Halted, StudioError
from studio.halt import Halt
from studio.seeds import TEST_EPISODES
from studio.sim.gym_engine import GymEngine
from studio.workers import Worker

type Task = Callable[[Callable[[], GymEngine], Halt], Generator[Any]]
"""Given its worker's Gymnasium engine and a halt, it yields its progress. It must pickle."""

SAVING_SECONDS = 30.0  # that a halted task has to save its work


@dataclass(frozen=True)
class Ended:
    """A task's last report."""

    error: str | None = None


@dataclass(frozen=True)
class Deadline:
    """A task yields this to be ended with `error` unless it reports again within the time."""

    seconds: float
    error: str


@dataclass
class _Busy[Key]:
    key: Key
    due: float = inf
    error: str = ""


class _Referee(GymEngine):
    @property
    def batch(self) -> int:
        """A whole test at once, since each batch ends with many steps of its last few landers."""
        return TEST_EPISODES * self.threads


def run_tasks[Key](
    tasks: Iterable[tuple[Key, Task]], workers: int, threads: int, halt: Halt
) -> Generator[tuple[Key, Any]]:
    """Yields each task's reports, and last an `Ended`. Raises `Halted` once work is saved.

    A task is drawn only when a worker is free for it. Each engine has `threads` processes.
    """
    waiting = iter(tasks)
    idle: list[Worker] = []
    busy: dict[Worker, _Busy[Key]] = {}
    reports: list[tuple[Key, Any]] = []
    try:
        while True:
            halt.check()
            while len(busy) < workers and (entry := next(waiting, None)):
                worker = idle.pop() if idle else Worker(partial(_serve, threads))
                busy[worker] = _Busy(entry[0])
                with suppress(OSError):  # A dead worker shows when its report is read.
                    worker.connection.send(entry[1])
            yield from reports  # only now, so that no worker waits for the consumer
            if not busy:
                return
            reports, ready = [], wait([worker.connection for worker in busy], 0.05)
            for worker, state in list(busy.items()):
                if (report := _hear(worker, state, worker.connection in ready)) is not None:
                    reports.append((state.key, report))
                if isinstance(report, Ended):
                    del busy[worker]
                    idle += [worker] * worker.alive
    finally:
        for worker in busy:
            worker.connection.close()
        for worker in [*idle, *busy]:
            worker.close(SAVING_SECONDS if worker in busy and busy[worker].due == inf else 0)


def _hear(worker: Worker, state: _Busy[Any], ready: bool) -> object:
    if not ready:
        if monotonic() < state.due:
            return None
        worker.close()
        return Ended(state.error)
    try:
        report = worker.connection.recv()
    except EOFError, OSError:
        worker.close()
        return Ended("Its worker process died, perhaps for lack of memory.")
    if isinstance(report, Deadline):
        state.due, state.error = monotonic() + report.seconds, report.error
        return None
    state.due = inf
    return report


def _serve(threads: int, line: Connection) -> None:
    """Run tasks until the line closes, as it does on a pause or when the parent dies."""
    halt, tasks = Halt(), queue.SimpleQueue[Task | None]()

    def listen() -> None:
        with suppress(EOFError, OSError):
            while True:
                tasks.put(line.recv())
        halt.set()
        tasks.put(None)
        threading.Event().wait(SAVING_SECONDS)
        os._exit(1)  # A task that hangs must not outlive the parent.

    threading.Thread(target=listen, daemon=True).start()
    with ExitStack() as engines, suppress(Halted, OSError):
        gymnasium = cache(lambda: engines.enter_context(_Referee(threads, local=True)))
        while task := tasks.get():
            line.send(_run(task, gymnasium, halt, line))


def _run(task: Task, gymnasium: Callable[[], GymEngine], halt: Halt, line: Connection) -> Ended:
    try:
        for report in task(gymnasium, halt):
            with suppress(OSError):  # The task goes on to its halt, where it saves its work.
                line.send(report)
    except StudioError as error:
        return Ended(str(error))
    except MemoryError:
        return Ended("It ran out of memory.")
    return Ended()
