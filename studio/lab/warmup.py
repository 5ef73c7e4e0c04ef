"""Fills the compile cache in other processes, because Numba's compiler holds the GIL.

Each job waits only for the kernels that it uses.
"""

import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Literal

from studio.kernels.cache_key import marks_folder
from studio.lab import exercises
from studio.lab.config import Config
from studio.sim.engine import Halt
from studio.trainers import TRAINERS
from studio.workers import Worker, exit_on_hang_up

type Job = Literal["flying", "scoring", "training"] | Config
"""Flying a pilot on Gymnasium, which is quick to compile; scoring networks on the fast engine;
all that the fast engine does; or one run's training."""

_ENGINE = {"flying": [], "scoring": ["scoring"], "training": ["scoring", "stepping"]}

_compilers: dict[str, Worker] = {}
_starting = threading.Lock()


def _exercises(job: Job) -> tuple[list[str], list[str]]:
    """Two shares, one for each of two processes. Exercises in a share have code in common."""
    if not isinstance(job, Config):
        return _ENGINE[job], ["pilots"]
    trainer = TRAINERS.get(job.trainer)
    stage = "scoring" if trainer and not trainer.launches_fleets else "training"
    own = [job.trainer] if trainer and trainer.has_kernels else []
    return _ENGINE[stage if job.run.engine == "fast" else "flying"], ["pilots", *own]


def _marker(exercise: str) -> Path:
    return marks_folder() / f"{exercise}.ready"


def is_compiled(job: Job) -> bool:
    return all(_marker(exercise).exists() for share in _exercises(job) for exercise in share)


def ensure_compiled(job: Job, halt: Halt) -> None:
    """Wait until the cache holds what this job uses. A halted wait leaves the compilers at work."""
    _ensure(_exercises(job), halt)


def compile_everything(halt: Halt) -> None:
    """The engine first, and then one trainer at a time, which leaves a core to the user."""
    ensure_compiled("training", halt)
    for name, trainer in TRAINERS.items():
        if trainer.has_kernels:
            _ensure([[name]], halt)


def _ensure(shares: Sequence[Sequence[str]], halt: Halt) -> None:
    missing = [[name for name in share if not _marker(name).exists()] for share in shares]
    with _starting:
        for share in missing:
            if unclaimed := [name for name in share if name not in _compilers]:
                _compilers.update(dict.fromkeys(unclaimed, Worker(partial(_compile, unclaimed))))
    for name in (name for share in missing for name in share):
        while _compilers[name].alive and not _marker(name).exists():
            halt.wait(0.05)
            halt.check()


def _compile(names: Sequence[str], line: Connection) -> None:
    exit_on_hang_up(line)
    try:
        marks_folder().mkdir(parents=True, exist_ok=True)
    except OSError:
        return  # With nowhere to keep the code, each process compiles for itself.
    for name in names:
        exercises.run(name)
        with suppress(OSError):
            _marker(name).touch()
