import numpy as np
import pytest

from studio.gui.flight.stage import Stage
from studio.network import Shape
from studio.pilot import Pilot
from studio.policy import Heuristic, NetworkPolicy
from studio.render.colours import DARK
from studio.task import Task


@pytest.fixture
def stage(qtbot):
    stage = Stage(DARK)
    qtbot.addWidget(stage, before_close_func=Stage.shutdown)
    stage.resize(640, 360)
    stage.show()
    return stage


@pytest.fixture
def begins(qtbot, stage):
    """`with begins():` waits for the stage to start a flight."""
    return lambda: qtbot.waitSignal(stage.programme.began, timeout=30_000)


@pytest.fixture
def ace():
    return Pilot(Heuristic(True), Task(), "ace")


@pytest.fixture
def novice():
    """Makes an untrained pilot."""

    def make(name="novice", sizes=(8, 6, 2), activation="tanh"):
        shape = Shape(sizes, (activation,) * (len(sizes) - 2) + ("linear",))
        network = NetworkPolicy.from_genes(
            shape, np.random.default_rng(1).normal(0, 0.3, shape.genes)
        )
        return Pilot(network, Task(actions="continuous" if sizes[-1] == 2 else "discrete"), name)

    return make
