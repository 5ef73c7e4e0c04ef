from dataclasses import replace

import gymnasium
import numpy as np
import psutil
import pytest
from PIL import Image
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QFocusEvent
from PySide6.QtWidgets import QAbstractButton, QApplication, QLineEdit

from studio.gui.flight.cockpit import Stick
from studio.gui.flight.programme import View
from studio.gui.flight.reels import MOST_GHOSTS
from studio.gui.flight.stage import EMPTY
from studio.policy import Population
from studio.render.colours import LIGHT
from studio.task import Outcome, Task

Key, CLICK = Qt.Key, Qt.MouseButton.LeftButton


def gymnasium_return(policy, seed):
    env = gymnasium.make("LunarLander-v3", continuous=True)
    (observation, _), total, over = env.reset(seed=seed), 0.0, False
    while not over:
        observation, reward, ended, timed_out, _ = env.step(policy(observation))
        total, over = total + reward, ended or timed_out
    return total


def on_show(stage):
    return [(shot.caption, shot.flight.seed) for shot in stage.viewport.shots]


def wind_to_the_end(stage):
    stage.transport.scrubber.setValue(stage.transport.scrubber.maximum() - 3)


def choose(qtbot, stage, view):
    box = stage.transport.view
    box.showPopup()
    box.view().setCurrentIndex(box.model().index(box.findText(view.value), 0))
    qtbot.keyClick(box.view(), Key.Key_Return)


@pytest.fixture
def flying(stage, begins, ace):
    with begins():
        stage.show_pilot(ace)
    return stage


def test_an_empty_stage_says_what_to_do_and_names_its_controls(stage):
    transport = stage.transport
    assert stage.viewport.message == EMPTY
    assert not (transport.play.isEnabled() or transport.export.isEnabled())
    controls = transport.scrubber, transport.speed, transport.seed, transport.view
    for control in (*controls, *transport.findChildren(QAbstractButton)):
        assert control.accessibleName()
        assert control.toolTip()


def test_it_plays_a_real_gymnasium_flight_and_moves_on(qtbot, flying, begins, ace):
    assert flying.moment.flight.score == pytest.approx(gymnasium_return(ace.policy, 0))
    first = flying.viewport.grab().toImage()
    qtbot.waitUntil(lambda: flying.transport.scrubber.value() > 5)
    assert flying.viewport.grab().toImage() != first
    with begins():
        wind_to_the_end(flying)
    assert on_show(flying) == [("ace", 1)]
    assert flying.transport.seed.value() == 1


def test_the_newest_champion_is_taken_up_between_flights(qtbot, flying, begins, ace, novice):
    for number in range(40):
        flying.show_pilot(replace(ace, name=f"champion {number}"))
    qtbot.wait(50)
    assert on_show(flying) == [("ace", 0)]
    assert flying.viewport.note
    with begins():
        wind_to_the_end(flying)
    assert on_show(flying) == [("champion 39", 1)]
    assert not flying.viewport.note
    with begins():
        flying.show_pilot(novice(), at_once=True)
    assert on_show(flying) == [("novice", 1)]


def test_the_transport_by_mouse_and_by_keyboard(qtbot, flying, begins):
    transport, playback = flying.transport, flying.playback
    qtbot.mouseClick(transport.play, CLICK)
    transport.scrubber.setValue(60)
    qtbot.wait(60)
    assert (playback.time, transport.play.accessibleName()) == (60, "Play flight")
    qtbot.keyClick(flying.viewport, Key.Key_Right)
    assert flying.moment.step == transport.scrubber.value() == 61
    qtbot.keyClick(flying.viewport, Key.Key_Minus)
    assert (playback.speed, transport.speed.currentText()) == (0.5, "0.5×")
    qtbot.keyClick(flying.viewport, Key.Key_Space)
    qtbot.waitUntil(lambda: playback.time > 62)
    qtbot.mouseClick(transport.restart, CLICK)
    assert playback.time == 0
    with begins():
        qtbot.mouseClick(transport.skip, CLICK)
    assert on_show(flying) == [("ace", 1)]
    with begins():
        transport.seed.selectAll()
        qtbot.keyClicks(transport.seed, "4321\r")
    assert on_show(flying) == [("ace", 4321)]


def test_a_hidden_stage_stands_still_and_a_theme_repaints_it(qtbot, flying):
    flying.hide()
    time = flying.playback.time
    qtbot.wait(60)
    assert flying.playback.time == time
    flying.set_colours(LIGHT)
    flying.show()
    assert flying.viewport.grab().toImage().pixelColor(320, 100).lightness() > 150


def test_a_replay_repeats_until_the_user_goes_back(qtbot, flying, begins, ace, novice):
    with begins(), qtbot.waitSignal(flying.summoned):
        flying.replay(novice(), 17)
    flying.show_pilot(replace(ace, name="newer"))
    with begins():
        wind_to_the_end(flying)
    assert on_show(flying) == [("novice", 17)]
    assert flying.transport.back.isVisible()
    with begins():
        qtbot.mouseClick(flying.transport.back, CLICK)
    assert on_show(flying) == [("newer", 17)]
    assert not flying.transport.back.isVisible()


def test_a_typed_seed_stays_while_champions_change(qtbot, flying, begins, novice):
    with begins():
        flying.transport.seed.setValue(9)
    flying.show_pilot(novice())
    with begins():
        wind_to_the_end(flying)
    assert on_show(flying) == [("novice", 9)]


def test_eras_fly_one_seed_side_by_side(qtbot, flying, begins, ace, novice):
    eras = flying.transport.view.model().item(1)
    assert not eras.isEnabled()
    flying.offer_eras(lambda: [novice("1"), novice("2"), novice("3"), ace])
    assert eras.isEnabled()
    with begins():
        choose(qtbot, flying, View.ERAS)
    assert on_show(flying) == [("1", 0), ("2", 0), ("3", 0), ("ace", 0)]
    flying.viewport.repaint()
    corner = flying.viewport.rect().adjusted(0, 0, -20, -20).bottomRight()
    qtbot.mouseClick(flying.viewport, CLICK, pos=corner)
    assert flying.moment.pilot is ace
    with begins():
        flying.offer_eras(None)
    assert on_show(flying) == [("ace", 0)]


def test_the_fleet_spans_the_generation_from_best_to_worst(qtbot, flying, begins, novice):
    shape, random = novice().policy.shape, np.random.default_rng(0)
    population = Population(shape, random.normal(0, 0.3, (100, shape.genes)).astype(np.float32))
    fitness = random.permutation(100).astype(float)
    flying.offer_generation(population, fitness, Task(), "Generation 3")
    with begins():
        choose(qtbot, flying, View.FLEET)
    [shot] = flying.viewport.shots
    assert len(shot.ghosts) == MOST_GHOSTS
    assert (shot.fitness[0], shot.fitness[-1]) == (99, 0)
    assert {flight.seed for flight in shot.flights} == {0}
    assert np.array_equal(
        flying.moment.pilot.policy.alone.genes[0], population.genes[fitness.argmax()]
    )


def test_flying_by_hand_earns_a_real_score_against_the_ghost(qtbot, flying, begins, ace):
    with begins():
        choose(qtbot, flying, View.BY_HAND)
    qtbot.wait(80)
    assert flying.moment.flight.steps == 0
    flying.transport.speed.setCurrentText("4×")
    qtbot.keyPress(flying.viewport, Key.Key_Up)
    qtbot.waitUntil(lambda: flying.moment.flight.steps > 5)
    qtbot.keyRelease(flying.viewport, Key.Key_Up)
    qtbot.waitUntil(lambda: not flying.programme.live, timeout=30_000)

    [shot] = flying.viewport.shots
    burns = iter(shot.flight.power[1:, 0])
    same_keys = gymnasium_return(lambda _: np.array([2 * next(burns) - 1, 0], np.float32), 0)
    assert shot.flight.outcome != Outcome.FLYING
    assert 0 < shot.flight.power[:, 0].sum() < shot.flight.steps
    assert shot.flight.score == pytest.approx(same_keys)
    assert shot.ghosts[0].score == pytest.approx(gymnasium_return(ace.policy, 0))
    with begins():
        qtbot.keyClick(flying.viewport, Key.Key_Return)
    assert (flying.moment.flight.steps, on_show(flying)) == (0, [("You", 0)])

    qtbot.keyPress(flying.viewport, Key.Key_Left)
    QApplication.sendEvent(flying.viewport, QFocusEvent(QFocusEvent.Type.FocusOut))
    assert flying.programme.stick == Stick()


def test_two_keys_take_turns_on_the_discrete_lander():
    task = Task(actions="discrete")
    assert [Stick(up=True, left=True).action(task, step)[0] for step in range(4)] == [1, 2, 1, 2]
    assert [stick.action(task, 0)[0] for stick in (Stick(), Stick(right=True))] == [0, 3]


def test_export_writes_a_gif_in_the_background(qtbot, stage, begins, novice, tmp_path):
    def export_to(path):
        def answer():
            dialog = QApplication.activeModalWidget()
            dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
            dialog.accept()

        QTimer.singleShot(0, answer)
        qtbot.mouseClick(stage.transport.export, CLICK)

    with begins():
        stage.show_pilot(novice())
    folder = tmp_path / "films"
    folder.mkdir()
    export_to(folder / "cancelled")
    assert stage.transport.export.accessibleName() == "Cancel flight export"
    qtbot.mouseClick(stage.transport.export, CLICK)
    with qtbot.waitSignal(stage.failed, timeout=30_000) as failure:
        export_to(folder / "flight.avi")
    assert "must end in .gif or .mp4" in failure.args[0]
    with qtbot.waitSignal(stage.exporter.finished, timeout=60_000):
        export_to(folder / "flight")
    with Image.open(folder / "flight.gif") as gif:
        assert gif.n_frames > 30
    assert [path.name for path in folder.iterdir()] == ["flight.gif"]


def test_a_dead_worker_is_explained_and_survived(qtbot, stage, begins, ace):
    others = set(psutil.Process().children())
    with begins():
        stage.show_pilot(ace)
    [worker] = set(psutil.Process().children()) - others
    worker.kill()
    with qtbot.waitSignal(stage.failed, timeout=30_000):
        qtbot.mouseClick(stage.transport.skip, CLICK)
    assert "worker process died" in stage.viewport.message
    with begins():
        qtbot.mouseClick(stage.transport.skip, CLICK)
    stage.shutdown()
    assert set(psutil.Process().children()) <= others
