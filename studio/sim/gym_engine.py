"""Real Gymnasium LunarLander-v3. Box2D holds the GIL, so the landers live in worker processes."""

from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from copy import copy
from functools import partial
from queue import SimpleQueue
from typing import Any

import numpy as np

from studio.errors import Halted, StudioError
from studio.halt import NEVER, Halt
from studio.objective import RewardModel
from studio.policy import INPUTS
from studio.seeds import Seeds
from studio.sim.engine import Engine, Fleet, Flyer, chooser
from studio.sim.gym_worker import new_worker
from studio.task import Array, Episodes, Outcome, Task

type Call = tuple[Any, ...]
"""The name of a method of `gym_worker`, then its arguments."""


def gymnasium_settings(task: Task) -> dict[str, Any]:
    """One world as LunarLander's keyword arguments. It has none for the faults."""
    return {
        "continuous": task.continuous,
        "gravity": task.gravity,
        "enable_wind": task.wind,
        "wind_power": task.wind_power,
        "turbulence_power": task.turbulence,
    }


class _Worker:
    def __init__(self) -> None:
        process = new_worker()
        self.connection, self.close = process.connection, process.close
        self.owes_answer = False

    def ask(self, call: Call, halt: Halt) -> None:
        if self.owes_answer:  # to a call that was halted
            self.answer(halt)
        self.connection.send(call)
        self.owes_answer = True

    def answer(self, halt: Halt) -> Any:
        while not self.connection.poll(0.05):
            if halt.is_set():
                raise Halted
        self.owes_answer = False
        return self.connection.recv()


class GymEngine(Engine):
    """Its workers start loading at once, so make it a little before it is needed."""

    def __init__(self, threads: int | None = None) -> None:
        super().__init__(threads)
        self._workers: list[_Worker] = []
        self._start_workers()

    @property
    def batch(self) -> int:
        return 50 * self.threads

    def _start_workers(self) -> None:
        self._workers += [_Worker() for _ in range(self.threads - len(self._workers))]

    def call(
        self, workers: Sequence[_Worker], halt: Halt, calls: Sequence[Call | None]
    ) -> list[Any]:
        """Give each worker its call, all at once, and return the answers to those not None."""
        busy = [(worker, call) for worker, call in zip(workers, calls, strict=True) if call]
        try:
            for worker, call in busy:
                worker.ask(call, halt)
            return [worker.answer(halt) for worker, _ in busy]
        except (EOFError, OSError) as error:
            self._close(workers)
            halt.check()
            raise StudioError(
                "A Gymnasium worker process died, perhaps for lack of memory. Try again."
            ) from error

    def _launch(self, task: Task, seeds: Seeds, halt: Halt, model: RewardModel) -> Fleet:
        self._start_workers()
        return _GymFleet(self, self._workers[: len(seeds)], task, seeds, halt, model)

    def _fly(
        self, task: Task, flyer: Flyer, seeds: Seeds, members: Array, halt: Halt, model: RewardModel
    ) -> Episodes:
        """Each worker has a fleet and a thread of its own, so that none waits for another."""

        def fly(worker: _Worker, share: Array) -> Episodes:
            fleet = _GymFleet(self, [worker], task, seeds[share], halt, model)
            return fleet.fly_out(chooser(task, flyer, members[share], halt))

        self._start_workers()
        workers = self._workers[: len(seeds)]
        shares = np.array_split(np.arange(len(seeds)), len(workers))
        with ThreadPoolExecutor(len(workers), "gymnasium") as pool:
            return Episodes.joined(list(pool.map(fly, workers, shares)))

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


class _GymFleet(Fleet):
    """With n workers, worker w flies landers w, w + n, w + 2n and so on."""

    def __init__(
        self,
        engine: GymEngine,
        workers: Sequence[_Worker],
        task: Task,
        seeds: Seeds,
        halt: Halt,
        model: RewardModel,
    ) -> None:
        self._call = partial(engine.call, workers, halt)
        self._shares = n = len(workers)
        self._task = task
        settings = task.continuous, task.wind, bool(task.sensor_noise), bool(task.engine_failure)
        self._call([("launch", settings, len(seeds[worker::n])) for worker in range(n)])
        super().__init__(task, seeds, halt, model)

    def _deal(self, method: str, rows: Array, *columns: Array) -> tuple[Array, Array]:
        """Call a method on these landers, each with its values. Gives rows and answers."""
        n = self._shares
        shares = [rows % n == worker for worker in range(n)]
        calls = [
            (method, (rows[s] // n).tolist(), *(c[s].tolist() for c in columns)) for s in shares
        ]
        answers = self._call([call if call[1] else None for call in calls])
        return np.concatenate([rows[share] for share in shares]), np.concatenate(answers)

    def _reset(self, rows: Array, seeds: Seeds) -> None:
        self._observe(*self._deal("reset", rows, seeds, self._task.draw(seeds)))

    def _observe(self, rows: Array, answers: Array) -> None:
        """An answer ends with the observation, and then the state if that differs."""
        self.states[rows] = answers[:, -INPUTS:]
        if self._task.sensor_noise:
            self.observations[rows] = answers[:, -2 * INPUTS : -INPUTS]

    def _gather(self, calls: Sequence[Call]) -> Array:
        answers = self._call(calls)
        merged = np.empty((len(self.outcomes), *np.shape(answers[0])[1:]))
        for worker, answer in enumerate(answers):
            merged[worker :: self._shares] = answer
        return merged

    def _advance(self, actions: Array) -> None:
        if actions.shape[1] == 1:
            actions = actions[:, 0].astype(int)
        rows, results = self._deal("step", self.flying, actions[self.flying])
        self._observe(rows, results)
        reward, ended, timed_out, crashed, self._failed[rows] = results[:, :5].T
        self.rewards[rows] = reward
        if ended.any() or timed_out.any():
            self.outcomes[rows] = np.select(
                [ended * reward > 0, crashed > 0, ended > 0, timed_out > 0],
                [Outcome.LANDED, Outcome.CRASHED, Outcome.OUT_OF_BOUNDS, Outcome.TIMED_OUT],
            )

    def poses(self) -> Array:
        return self._gather([("poses",)] * self._shares)

    def terrain(self) -> Array:
        return self._gather([("terrain",)] * self._shares)
