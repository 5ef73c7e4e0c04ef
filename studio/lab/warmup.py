"""Fills the compile cache in other processes, because Numba's compiler holds the GIL."""

import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Literal

from studio.kernels.cache_key import marks_folder
from studio.lab import exercises
from studio.sim.engine import Halt
from studio.workers import Worker, exit_on_hang_up

type Stage = Literal["flying", "training"]
"""Flying is quick to compile, and is all that a pilot needs on Gymnasium."""

type Exercise = Callable[[], None]
EXERCISES: dict[Stage, tuple[Exercise, ...]] = {
    "flying": (exercises.pilots,),
    "training": (exercises.simulator, exercises.pilots, exercises.learners),
}

_compilers: dict[Exercise, Worker] = {}
_starting = threading.Lock()


def _marker(exercise: Exercise) -> Path:
    return marks_folder() / f"{exercise.__name__}.ready"


def is_compiled(stage: Stage) -> bool:
    return all(_marker(exercise).exists() for exercise in EXERCISES[stage])


def ensure_compiled(stage: Stage, halt: Halt) -> None:
    """Wait until the cache holds this stage. A halted wait leaves the compilers at work."""
    missing = [exercise for exercise in EXERCISES[stage] if not _marker(exercise).exists()]
    with _starting:
        for exercise in missing:
            if exercise not in _compilers:
                _compilers[exercise] = Worker(partial(_compile, exercise))
    for exercise in missing:
        while _compilers[exercise].alive:
            halt.wait(0.05)
            halt.check()


def _compile(exercise: Exercise, line: Connection) -> None:
    exit_on_hang_up(line)
    try:
        marks_folder().mkdir(parents=True, exist_ok=True)
    except OSError:
        return  # With nowhere to keep the code, each process compiles for itself.
    exercise()
    with suppress(OSError):
        _marker(exercise).touch()
