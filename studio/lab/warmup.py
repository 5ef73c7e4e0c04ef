"""Fills the compile cache in another process, because Numba's compiler holds the GIL."""

import multiprocessing
import os
import signal
import threading
from contextlib import suppress
from multiprocessing.connection import wait
from typing import Literal

import numpy as np

from studio.kernels.jit import compiled_folder
from studio.sim.engine import Halt

Stage = Literal["flying", "training"]
"""Flying is quick to compile, and is all that a pilot needs on Gymnasium. Training is the rest."""

_compilers: dict[Stage, multiprocessing.process.BaseProcess] = {}
_starting = threading.Lock()


def is_compiled(stage: Stage) -> bool:
    return (compiled_folder() / f"{stage}.ready").exists()


def ensure_compiled(stage: Stage, halt: Halt) -> None:
    """Wait until the cache holds this stage. A halted wait leaves the compiler at work."""
    if is_compiled(stage):
        return
    with _starting:
        if stage not in _compilers:
            context = multiprocessing.get_context("spawn")
            _compilers[stage] = context.Process(target=_compile, args=(stage,), daemon=True)
            _compilers[stage].start()
    while not wait([_compilers[stage].sentinel], 0.05):
        halt.check()


def _compile(stage: Stage) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    try:
        compiled_folder().mkdir(parents=True, exist_ok=True)
    except OSError:
        return  # With nowhere to keep the code, each process compiles for itself.
    (exercise_flying if stage == "flying" else exercise_training)()
    with suppress(OSError):
        (compiled_folder() / f"{stage}.ready").touch()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def exercise_flying() -> None:
    from studio.kernels.throttle import tally
    from studio.policy import Shape, Table

    shape = Shape((8, 2), ("linear",))
    for policy in shape.network(np.zeros(shape.genes)), Table(np.zeros((6, 0)), np.zeros((4, 4))):
        policy(np.zeros(8))
    rows, pair, real = np.zeros(0, np.int64), np.zeros((0, 2), np.float32), np.zeros(0)
    tally(rows, pair, real, np.zeros(0, np.int8), 0.0, pair, real, real, rows, real, real)


def exercise_training() -> None:
    from studio.lab.config import make_config
    from studio.lab.setup import make_engine, make_trainer
    from studio.sim.recording import record
    from studio.trainers import TRAINERS

    with make_engine("fast", 1) as engine:
        for name in TRAINERS:
            trainer = make_trainer(make_config({"trainer": name}))
            step = trainer.step(trainer.start(engine), 0, engine)
            record(engine, trainer.task, step.candidates[0], np.arange(1))
