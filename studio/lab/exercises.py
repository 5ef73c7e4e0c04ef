"""Small pieces of work that between them call every kernel, and so compile it."""

import numpy as np

from studio.halt import NEVER, Halt
from studio.network import Shape
from studio.objective import RewardModel, flight_terms
from studio.policy import NetworkPolicy, Table
from studio.seeds import Seeds
from studio.sim.engine import Engine, Fleet
from studio.sim.simulator import Simulator
from studio.task import Array, Flight, Outcome, Task

STAGES = ("finish_step", "solve_grounded", "begin_step", "reset_lander")
"""Of the fast engine's step, the slowest to compile first."""

_SHAPE = Shape((8, 2), ("linear",))


def network() -> None:
    NetworkPolicy.from_genes(_SHAPE, np.zeros(_SHAPE.genes))(np.zeros(8))


def fleet() -> None:
    _Void().launch(Task(), np.arange(1)).step(np.zeros((1, 2)))


def views() -> None:
    Table(np.zeros((6, 0)), np.zeros((4, 4)))(np.zeros(8))
    zeros = np.zeros(11), np.zeros((2, 3, 3)), np.zeros((2, 8)), np.zeros((2, 2)), np.zeros(2)
    flight_terms(Flight(Task(), 0, *zeros, Outcome.CRASHED))


def _stage(name: str) -> None:
    from studio.sim.fast import state, step, worlds

    memory, world = state.new_memory(1), worlds.world_of(Task())[0]
    episodes = worlds.episodes_for(Task(), np.arange(1))
    arguments = {"solve_grounded": [], "finish_step": [world]}.get(name, [episodes, world])
    getattr(step, name)(memory, *arguments, 0)


def scoring() -> None:
    from studio.sim.fast.engine import FastEngine

    with FastEngine(1) as engine:
        engine.warm_up()


def stepping() -> None:
    from studio.sim.fast.engine import FastEngine

    with FastEngine(1) as engine:
        engine.launch(Task(), np.arange(1)).poses()


def _trainer(name: str) -> None:
    from studio.lab.config import make_config
    from studio.lab.setup import make_trainer

    with _Void() as engine:
        trainer = make_trainer(make_config({"trainer": name}))
        simulator = Simulator(engine, trainer.task)
        for iteration in 0, 10**6:  # A trainer may have phases.
            trainer.step(trainer.start(simulator), iteration, simulator)


def run(name: str) -> None:
    """One of the exercises above, or the trainer of this name."""
    if exercise := {e.__name__: e for e in (network, fleet, views, scoring, stepping)}.get(name):
        exercise()
    elif name in STAGES:
        _stage(name)
    else:
        _trainer(name)


class _Void(Engine):
    """Ends each episode at its first step, so that learners need not wait for the simulator."""

    batch = 1024

    def _launch(self, task: Task, seeds: Seeds, halt: Halt, model: RewardModel) -> Fleet:
        return _Lost(task, seeds, halt, model)

    def warm_up(self, halt: Halt = NEVER) -> None: ...

    def close(self) -> None: ...


class _Lost(Fleet):
    def _reset(self, rows: Array, seeds: Seeds) -> None: ...

    def _advance(self, actions: Array) -> None:
        self.outcomes[:] = Outcome.OUT_OF_BOUNDS

    def poses(self) -> Array:
        raise NotImplementedError

    terrain = poses
