import numpy as np
import pytest

from studio.gui.flight.mind import MindView
from studio.gui.flight.thoughts import think
from studio.pilot import Pilot
from studio.policy import Heuristic, Table
from studio.policy.neural import MOST_LAYERS
from studio.render.colours import DARK
from studio.task import Task


@pytest.fixture
def mind(qtbot, stage):
    mind = MindView(stage, DARK)
    qtbot.addWidget(mind)
    mind.resize(250, 170)
    mind.show()
    return mind


def test_it_keeps_in_step_with_the_scrubber_and_rests_while_hidden(
    qtbot, stage, mind, begins, novice
):
    pilot = novice(sizes=(8, 16, 4))
    with begins():
        stage.show_pilot(pilot)
    stage.transport.play.click()
    flight = stage.moment.flight
    for step in 30, 7:
        stage.transport.scrubber.setValue(step)
        seen = flight.observations[step]
        qtbot.waitUntil(
            lambda seen=seen: bool(mind.thought) and np.array_equal(mind.thought.inputs, seen)
        )
        first, last = pilot.policy.layers
        values = np.tanh(seen @ first.weights + first.bias) @ last.weights + last.bias
        assert mind.thought.outputs == pytest.approx(values, abs=1e-4)
        main, side = flight.power[step + 1]
        assert mind.thought.firing == (not (main or side), side < 0, main > 0, side > 0)
    mind.hide()
    before = mind.thought
    stage.transport.scrubber.setValue(20)
    qtbot.wait(30)
    assert mind.thought is before


def test_every_kind_of_pilot_has_its_own_picture(stage, mind, begins, novice):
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
    pictures, thoughts = [mind.grab().toImage()], []
    for pilot in pilots:
        with begins():
            stage.replay(pilot, 0)
        picture = mind.grab().toImage()
        assert picture not in pictures
        pictures.append(picture)
        thoughts.append(mind.thought)
    sizes = [[len(layer) for layer in thought.layers] for thought in thoughts]
    assert sizes == [[], [256, 256], [1000], [5] * MOST_LAYERS, [], []]
    assert thoughts[3].omitted == 9 - MOST_LAYERS


def test_a_table_shows_the_cell_that_it_reads():
    values = np.arange(np.prod(Table.shape_for(3))).reshape(-1, 4)
    table = Table(np.tile([-0.1, 0.1], (6, 1)), values)
    thought = think(table, np.array([-1, 0, 1, 0.1, 0, 0, 1, 0], np.float32))
    cell = np.ravel_multi_index(*zip(*thought.bins, strict=True))
    assert np.array_equal(thought.outputs, values[cell])
