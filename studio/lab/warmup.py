"""Fills the compile cache in other processes, because Numba's compiler holds the GIL.

Each job waits only for the kernels that it uses.
"""

import gc
import os
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Literal

from filelock import FileLock, Timeout

from studio.halt import Halt
from studio.kernels.cache_key import marks_folder
from studio.lab import exercises
from studio.lab.config import Config
from studio.sim.engine import all_cores
from studio.trainers import TRAINERS
from studio.workers import Worker, exit_on_hang_up

type Job = Literal["flying", "scoring", "training"] | Config
"""Flying a pilot on Gymnasium, which is quick to compile; scoring networks on the fast engine;
all that the fast engine does; or one run's training."""

_FLYING = ("network", "fleet")
_SCORING = (*exercises.STAGES, "network", "scoring", "fleet")
_EXERCISES = {"flying": _FLYING, "scoring": _SCORING, "training": (*_SCORING, "stepping")}
_AFTER = {"scoring": (*exercises.STAGES, "network"), "stepping": exercises.STAGES}
"""The exercises whose kernels each of these calls, and would otherwise compile again."""
_MOST_COMPILERS = 4

_compilers: dict[str, list[Worker]] = {}
_starting = threading.Lock()


def _exercises(job: Job) -> Sequence[str]:
    if not isinstance(job, Config):
        return _EXERCISES[job]
    trainer = TRAINERS.get(job.trainer)
    stage = "scoring" if trainer and not trainer.launches_fleets else "training"
    own = [job.trainer] if trainer and trainer.has_kernels else []
    return [*own, *_EXERCISES[stage if job.run.engine == "fast" else "flying"]]


def _marker(exercise: str) -> Path:
    return marks_folder() / f"{exercise}.ready"


def _missing(names: Sequence[str]) -> list[str]:
    return [name for name in dict.fromkeys(names) if not _marker(name).exists()]


def compile_status(job: Job) -> tuple[float, str]:
    """The share of this job's kernels that is ready, and words for the rest: "" if none is left."""
    left = len(_missing(names := _exercises(job)))
    words = f"Compiling for this processor, which happens once: {left} of {len(names)} parts left"
    return 1 - left / len(names), words if left else ""


def is_compiled(job: Job) -> bool:
    return not _missing(_exercises(job))


def start_compiling(job: Job | None = None) -> None:
    """Returns at once. Without a job, it is what a window needs first, most urgent first."""
    _start(_exercises(job) if job else [*_FLYING, "views", *_EXERCISES["training"]])


def ensure_compiled(job: Job, halt: Halt, waiting: Callable[[], object] = lambda: None) -> None:
    """Wait until the cache holds what this job uses. A halted wait leaves the compilers at work."""
    _ensure(_exercises(job), halt, waiting)


def compile_everything(halt: Halt) -> None:
    """The engine first, and then one trainer at a time, which leaves a core to the user."""
    start_compiling()
    _ensure(["views", *_EXERCISES["training"]], halt)
    for name, trainer in TRAINERS.items():
        if trainer.has_kernels:
            _ensure([name], halt)


def _start(names: Sequence[str]) -> None:
    with _starting:
        if unclaimed := [name for name in _missing(names) if name not in _compilers]:
            count = min(len(unclaimed), all_cores(), _MOST_COMPILERS)
            workers = [Worker(partial(_compile, unclaimed)) for _ in range(count)]
            _compilers.update(dict.fromkeys(unclaimed, workers))


def _ensure(names: Sequence[str], halt: Halt, waiting: Callable[[], object] = lambda: None) -> None:
    _start(missing := _missing(names))
    for name in missing:
        while any(each.alive for each in _compilers.get(name, ())) and _missing([name]):
            waiting()
            halt.wait(0.02)
            halt.check()


def _compile(names: Sequence[str], line: Connection) -> None:
    """Compilers share the work through locks, even those of different programs."""
    exit_on_hang_up(line)
    gc.disable()
    with suppress(OSError):  # With nowhere to keep the code, each process compiles for itself.
        marks_folder().mkdir(parents=True, exist_ok=True)
        for patience in 0, -1:  # The second round is for any whose compiler has died.
            for name in names:
                with suppress(Timeout):
                    _exercise(name, patience)
    os._exit(0)  # Taking the compiler's objects apart would keep a core busy.


def _exercise(name: str, patience: float) -> None:
    with FileLock(_marker(name).with_suffix(".lock"), patience):
        if _missing([name]):
            for earlier in _AFTER.get(name, ()):
                _exercise(earlier, -1)
            exercises.run(name)
            _marker(name).touch()
