import numpy as np
import pytest

from studio.network import Shape
from studio.policy import Heuristic, Population
from studio.sim.gym_engine import GymEngine
from studio.sim.recording import record
from studio.task import Outcome, Task


@pytest.fixture(scope="session")
def flights():
    """A landing, then untrained pilots on the same seed."""
    shape = Shape((8, 8, 2), ("tanh", "tanh"))
    genes = np.random.default_rng(0).normal(0, 0.6, (8, shape.genes)).astype(np.float32)
    with GymEngine(1) as engine:
        landing = record(engine, Task(), Heuristic(True), np.array([1]))
        return landing + record(
            engine, Task(), Population(shape, genes), np.full(8, 1), np.arange(8)
        )


@pytest.fixture(scope="session")
def landing(flights):
    assert flights[0].on_pad
    return flights[0]


@pytest.fixture(scope="session")
def crash(flights):
    return next(flight for flight in flights if flight.outcome == Outcome.CRASHED)
