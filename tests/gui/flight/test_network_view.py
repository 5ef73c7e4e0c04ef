import numpy as np
import pytest

from studio.gui.flight.activations import activations_of
from studio.gui.flight.network_view import NetworkView
from studio.pilot import Pilot
from studio.policy import Heuristic, Table
from studio.policy.neural import MOST_LAYERS
from studio.render.colours import DARK
from studio.task import Task


@pytest.fixture
def network(qtbot, player):
    network = NetworkView(player, DARK)
    qtbot.addWidget(network)
    network.resize(250, 170)
    network.show()
    return network


def test_it_keeps_in_step_with_the_scrubber_and_rests_while_hidden(
    qtbot, player, network, begins, novice
):
    pilot = novice(sizes=(8, 16, 4))
    with begins():
        player.playlist.show_pilot(pilot)
    player.bar.play.click()
    flight = player.moment.flight
    for step in 30, 7:
        player.bar.scrubber.setValue(step)
        seen = flight.observations[step]
        qtbot.waitUntil(
            lambda seen=seen: (
                bool(network.activations) and np.array_equal(network.activations.inputs, seen)
            )
        )
        first, last = pilot.policy.layers
        values = np.tanh(seen @ first.weights + first.bias) @ last.weights + last.bias
        assert network.activations.outputs == pytest.approx(values, abs=1e-4)
        main, side = flight.power[step + 1]
        assert network.activations.firing == (not (main or side), side < 0, main > 0, side > 0)
    network.hide()
    before = network.activations
    player.bar.scrubber.setValue(20)
    qtbot.wait(30)
    assert network.activations is before


def test_every_kind_of_pilot_has_its_own_picture(player, network, begins, novice):
    values = np.random.default_rng(0).normal(size=Table.shape_for(3))
    table = Table(np.tile([-0.1, 0.1], (6, 1)), values)
    pilots = [
        novice(sizes=(8, 2)),
        novice(sizes=(8, 256, 256, 4), activation="relu"),
        novice(sizes=(8, 1000, 4), activation="cos"),
        novice(sizes=(8, *[5] * 9, 2)),
        Pilot(table, Task(actions="discrete")),
        Pilot(Heuristic(False), Task(actions="discrete")),
    ]
    pictures, thoughts = [network.grab().toImage()], []
    for pilot in pilots:
        with begins():
            player.replay(pilot, 0)
        picture = network.grab().toImage()
        assert picture not in pictures
        pictures.append(picture)
        thoughts.append(network.activations)
    sizes = [[len(layer) for layer in activations.layers] for activations in thoughts]
    assert sizes == [[], [256, 256], [1000], [5] * MOST_LAYERS, [], []]
    assert thoughts[3].omitted == 9 - MOST_LAYERS


def test_a_table_shows_the_cell_that_it_reads():
    values = np.arange(np.prod(Table.shape_for(3))).reshape(-1, 4)
    table = Table(np.tile([-0.1, 0.1], (6, 1)), values)
    activations = activations_of(table, np.array([-1, 0, 1, 0.1, 0, 0, 1, 0], np.float32))
    cell = np.ravel_multi_index(*zip(*activations.bins, strict=True))
    assert np.array_equal(activations.outputs, values[cell])
