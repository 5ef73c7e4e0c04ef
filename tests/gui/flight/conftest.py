import numpy as np
import pytest

from studio.gui.flight.player import FlightPlayer
from studio.network import Shape
from studio.pilot import Pilot
from studio.policy import Heuristic, NetworkPolicy
from studio.render.colours import DARK
from studio.task import Task


@pytest.fixture
def player(qtbot):
    player = FlightPlayer(DARK)
    qtbot.addWidget(player, before_close_func=FlightPlayer.shutdown)
    player.resize(640, 360)
    player.show()
    return player


@pytest.fixture
def begins(qtbot, player):
    """`with begins():` waits for the player to start a flight."""
    return lambda: qtbot.waitSignal(player.playlist.began, timeout=30_000)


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
