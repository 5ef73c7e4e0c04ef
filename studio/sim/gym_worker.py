"""A process with real Gymnasium landers. Its parent imports this too, so it imports little.

It takes a call to its `Landers`, as a method's name and arguments, or a job: a function of those
landers and a halt. It answers each. None halts a job, whose answer is then None.
"""

import gc
from contextlib import suppress
from functools import partial
from importlib import import_module
from multiprocessing.connection import Connection

from studio.errors import Halted
from studio.workers import Worker

_early: list[Worker] = []


def start_early() -> None:
    """Let a worker load while this process does. An engine then takes it."""
    _early.append(new_worker(for_jobs=True))


def new_worker(*, for_jobs: bool) -> Worker:
    """Jobs need Numba, which triples a worker's loading. Any worker loads it at its first job."""
    return _early.pop() if _early else Worker(partial(_serve, for_jobs))


def _serve(for_jobs: bool, line: Connection) -> None:
    """Answer until the other end closes, which it does even when its process is killed."""
    gc.disable()  # Imports make no garbage.
    from studio.halt import Halt
    from studio.sim.gym_landers import Landers

    if for_jobs:
        import_module("studio.sim.gym_fleet")
    gc.freeze()
    gc.enable()

    class Interruption(Halt):
        def is_set(self) -> bool:
            return line.poll()

    landers = Landers()
    while True:
        match line.recv():
            case (str(method), *arguments):
                line.send(getattr(landers, method)(*arguments))
            case job if job:
                answer = None
                with suppress(Halted):
                    answer = job(landers, Interruption())
                line.send(answer)
