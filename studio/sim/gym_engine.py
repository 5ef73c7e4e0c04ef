"""Real Gymnasium LunarLander-v3. Box2D holds the GIL, so each core needs a process."""

from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from copy import copy
from dataclasses import replace
from functools import cached_property, partial
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any

import numpy as np

from studio.errors import StudioError
from studio.halt import NEVER, Halt
from studio.objective import RewardModel
from studio.policy import Population
from studio.seeds import Seeds
from studio.sim.engine import Engine, Fleet, Flyer, chooser
from studio.sim.gym_fleet import Call, GymFleet, fly_episodes
from studio.sim.gym_worker import new_worker
from studio.task import Array, Episodes, Task

if TYPE_CHECKING:
    from studio.sim.gym_landers import Landers

type Job = Callable[[Landers, Halt], Episodes]


def gymnasium_settings(task: Task) -> dict[str, Any]:
    """One world as LunarLander's keyword arguments. It has none for the faults."""
    return {
        "continuous": task.continuous,
        "gravity": task.gravity,
        "enable_wind": task.wind,
        "wind_power": task.wind_power,
        "turbulence_power": task.turbulence,
    }


class _Remote:
    """A worker process."""

    def __init__(self, *, for_jobs: bool) -> None:
        process = new_worker(for_jobs=for_jobs)
        self._line, self.close = process.connection, process.close
        self._owes_answer = False

    def ask(self, request: Call | Job, halt: Halt) -> None:
        if self._owes_answer:  # to a request that was abandoned
            self.answer(halt)
        self._line.send(request)
        self._owes_answer = True

    def answer(self, halt: Halt) -> Any:
        while not self._line.poll(0.05):
            halt.check()
        self._owes_answer = False
        return self._line.recv()

    def abandon(self) -> None:
        if self._owes_answer:
            with suppress(OSError):
                self._line.send(None)


class _Local:
    """A worker that is the calling thread. It works when its answer is wanted."""

    @cached_property
    def _landers(self) -> Landers:
        from studio.sim.gym_landers import Landers

        return Landers()

    def ask(self, request: Call | Job, halt: Halt) -> None:
        self._request = request

    def answer(self, halt: Halt) -> Any:
        if callable(request := self._request):
            return request(self._landers, halt)
        return getattr(self._landers, request[0])(*request[1:])

    def abandon(self) -> None: ...

    def close(self) -> None: ...


type _Worker = _Remote | _Local


class GymEngine(Engine):
    """Its workers start loading at once, so make it a little before it is needed.

    With `local`, the calling thread is the first worker, which saves a process. That is not for
    the window, whose thread needs the GIL, nor for a user's process, which may alter Gymnasium.
    """

    def __init__(self, threads: int | None = None, *, local: bool = False) -> None:
        super().__init__(threads)
        self._workers: list[_Worker] = [_Local()] if local else []
        self._start_workers()

    @property
    def batch(self) -> int:
        return 50 * self.threads

    def _start_workers(self) -> None:
        for_jobs = self.threads > 1  # A lone worker mostly records flights, which cannot wait.
        while len(self._workers) < self.threads:
            self._workers.append(_Remote(for_jobs=for_jobs))

    def _call(
        self, workers: Sequence[_Worker], halt: Halt, requests: Sequence[Call | Job | None]
    ) -> list[Any]:
        """Give each worker its request, all at once, and return the answers to those not None."""
        busy = [(worker, each) for worker, each in zip(workers, requests, strict=True) if each]
        try:
            for worker, request in busy:
                worker.ask(request, halt)
            return [worker.answer(halt) for worker, _ in busy]
        except (EOFError, OSError) as error:
            self._close([worker for worker in workers if isinstance(worker, _Remote)])
            halt.check()
            raise StudioError(
                "A Gymnasium worker process died, perhaps for lack of memory. Try again."
            ) from error
        except BaseException:
            for worker, _ in busy:
                worker.abandon()
            raise

    def _fleet(
        self, workers: Sequence[_Worker], task: Task, seeds: Seeds, halt: Halt, model: RewardModel
    ) -> Fleet:
        return GymFleet(partial(self._call, workers, halt), len(workers), task, seeds, halt, model)

    def _launch(self, task: Task, seeds: Seeds, halt: Halt, model: RewardModel) -> Fleet:
        self._start_workers()
        return self._fleet(self._workers[: len(seeds)], task, seeds, halt, model)

    def _fly(
        self, task: Task, flyer: Flyer, seeds: Seeds, members: Array, halt: Halt, model: RewardModel
    ) -> Episodes:
        """Each worker flies its share alone. A user's code and a halt's rests cannot be sent to
        it, so then it is steered step by step, from a thread of its own."""

        def job(share: Array) -> Job:
            own, numbers = _narrowed(flyer, members[share])
            return partial(fly_episodes, task, own, seeds[share], numbers, model.objective)

        def steer(worker: _Worker, share: Array) -> Episodes:
            fleet = self._fleet([worker], task, seeds[share], halt, model)
            return fleet.fly_out(chooser(task, flyer, members[share], halt))

        halt.check()
        self._start_workers()
        workers = self._workers[: len(seeds)]
        shares = np.array_split(np.arange(len(seeds)), len(workers))
        if type(flyer).__module__.startswith("studio.policy.") and not (
            model.function or halt.rest
        ):
            return Episodes.joined(self._call(workers, halt, [*map(job, shares)]))
        with ThreadPoolExecutor(len(workers), "gymnasium") as pool:
            return Episodes.joined(list(pool.map(steer, workers, shares)))

    def map[T, R](self, work: Callable[[Engine, T], R], items: Iterable[T]) -> Generator[R]:
        """An item has one worker to itself, so that no core waits for another's longest episode."""
        self._start_workers()
        parts, idle = [copy(self) for _ in self._workers], SimpleQueue[GymEngine]()
        for part, worker in zip(parts, self._workers, strict=True):
            part.threads, part._workers = 1, [worker]
            idle.put(part)

        def run(item: T) -> R:
            part = idle.get()
            try:
                return work(part, item)
            finally:
                idle.put(part)

        try:
            with ThreadPoolExecutor(len(parts), "gymnasium") as pool:
                yield from pool.map(run, items)
        finally:  # A part replaces a worker that dies.
            self._workers = [worker for part in parts for worker in part._workers]

    def warm_up(self, halt: Halt = NEVER) -> None:
        self.launch(Task(), np.arange(self.threads), halt=halt)

    def close(self) -> None:
        self._close(self._workers[:])

    def _close(self, workers: Sequence[_Worker]) -> None:
        for worker in workers:
            if worker in self._workers:
                self._workers.remove(worker)
                worker.close()


def _narrowed(flyer: Flyer, members: Array) -> tuple[Flyer, Array]:
    """A population of just these members, and their numbers in it."""
    if not isinstance(flyer, Population):
        return flyer, members
    kept, numbers = np.unique(members, return_inverse=True)
    return replace(flyer, genes=flyer.genes[kept]), numbers
