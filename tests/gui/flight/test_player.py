from dataclasses import replace

import gymnasium
import numpy as np
import psutil
import pytest
from PIL import Image
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QFocusEvent
from PySide6.QtWidgets import QAbstractButton, QApplication, QLineEdit

from studio.gui.flight.by_hand import HeldKeys
from studio.gui.flight.player import EMPTY
from studio.gui.flight.playlist import View
from studio.gui.flight.recordings import MOST_GHOSTS, Generation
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


def on_show(player):
    return [(panel.caption, panel.flight.seed) for panel in player.viewport.panels]


def wind_to_the_end(player):
    player.bar.scrubber.setValue(player.bar.scrubber.maximum() - 3)


def choose(qtbot, player, view):
    box = player.bar.view
    box.showPopup()
    box.view().setCurrentIndex(box.model().index(box.findText(view.value), 0))
    qtbot.keyClick(box.view(), Key.Key_Return)


@pytest.fixture
def flying(player, begins, ace):
    with begins():
        player.playlist.show_pilot(ace)
    return player


def test_an_empty_player_says_what_to_do_and_names_its_controls(player):
    bar = player.bar
    assert player.viewport.message == EMPTY
    assert not (bar.play.isEnabled() or bar.export.isEnabled())
    controls = bar.scrubber, bar.speed, bar.seed, bar.view
    for control in (*controls, *bar.findChildren(QAbstractButton)):
        assert control.accessibleName()
        assert control.toolTip()


def test_it_plays_a_real_gymnasium_flight_and_moves_on(qtbot, flying, begins, ace):
    assert flying.moment.flight.score == pytest.approx(gymnasium_return(ace.policy, 0))
    first = flying.viewport.grab().toImage()
    qtbot.waitUntil(lambda: flying.bar.scrubber.value() > 5)
    assert flying.viewport.grab().toImage() != first
    with begins():
        wind_to_the_end(flying)
    assert on_show(flying) == [("ace", 1)]
    assert flying.bar.seed.value() == 1


def test_the_newest_champion_is_taken_up_between_flights(qtbot, flying, begins, ace, novice):
    for number in range(40):
        flying.playlist.show_pilot(replace(ace, name=f"champion {number}"))
    qtbot.wait(50)
    assert on_show(flying) == [("ace", 0)]
    assert flying.viewport.note
    with begins():
        wind_to_the_end(flying)
    assert on_show(flying) == [("champion 39", 1)]
    assert not flying.viewport.note
    with begins():
        flying.playlist.show_pilot(novice(), at_once=True)
    assert on_show(flying) == [("novice", 1)]


def test_the_transport_by_mouse_and_by_keyboard(qtbot, flying, begins):
    bar, playback = flying.bar, flying.playback
    qtbot.mouseClick(bar.play, CLICK)
    bar.scrubber.setValue(60)
    qtbot.wait(60)
    assert (playback.time, bar.play.accessibleName()) == (60, "Play flight")
    qtbot.keyClick(flying.viewport, Key.Key_Right)
    assert flying.moment.step == bar.scrubber.value() == 61
    qtbot.keyClick(flying.viewport, Key.Key_Minus)
    assert (playback.speed, bar.speed.currentText()) == (0.5, "0.5×")
    qtbot.keyClick(flying.viewport, Key.Key_Space)
    qtbot.waitUntil(lambda: playback.time > 62)
    qtbot.mouseClick(bar.restart, CLICK)
    assert playback.time == 0
    with begins():
        qtbot.mouseClick(bar.skip, CLICK)
    assert on_show(flying) == [("ace", 1)]
    with begins():
        bar.seed.selectAll()
        qtbot.keyClicks(bar.seed, "4321\r")
    assert on_show(flying) == [("ace", 4321)]


def test_a_hidden_player_stands_still_and_a_theme_repaints_it(qtbot, flying):
    flying.hide()
    time = flying.playback.time
    qtbot.wait(60)
    assert flying.playback.time == time
    flying.set_colours(LIGHT)
    flying.show()
    assert flying.viewport.grab().toImage().pixelColor(320, 100).lightness() > 150


def test_a_replay_repeats_until_the_user_goes_back(qtbot, flying, begins, ace, novice):
    with begins(), qtbot.waitSignal(flying.watch_requested):
        flying.replay(novice(), 17)
    flying.playlist.show_pilot(replace(ace, name="newer"))
    with begins():
        wind_to_the_end(flying)
    assert on_show(flying) == [("novice", 17)]
    assert flying.bar.back.isVisible()
    with begins():
        qtbot.mouseClick(flying.bar.back, CLICK)
    assert on_show(flying) == [("newer", 17)]
    assert not flying.bar.back.isVisible()


def test_a_typed_seed_stays_while_champions_change(qtbot, flying, begins, novice):
    with begins():
        flying.bar.seed.setValue(9)
    flying.playlist.show_pilot(novice())
    with begins():
        wind_to_the_end(flying)
    assert on_show(flying) == [("novice", 9)]


def test_pilots_over_time_fly_one_seed_side_by_side(qtbot, flying, begins, ace, novice):
    pilots_over_time = flying.bar.view.model().item(1)
    assert not pilots_over_time.isEnabled()
    flying.playlist.offer(View.OVER_TIME, lambda: [novice("1"), novice("2"), novice("3"), ace])
    assert pilots_over_time.isEnabled()
    with begins():
        choose(qtbot, flying, View.OVER_TIME)
    assert on_show(flying) == [("1", 0), ("2", 0), ("3", 0), ("ace", 0)]
    flying.viewport.repaint()
    corner = flying.viewport.rect().adjusted(0, 0, -20, -20).bottomRight()
    qtbot.mouseClick(flying.viewport, CLICK, pos=corner)
    assert flying.moment.pilot is ace
    with begins():
        flying.playlist.offer(View.OVER_TIME, None)
    assert on_show(flying) == [("ace", 0)]


def test_the_fleet_spans_the_generation_from_best_to_worst(qtbot, flying, begins, novice):
    shape, random = novice().policy.shape, np.random.default_rng(0)
    population = Population(shape, random.normal(0, 0.3, (100, shape.genes)).astype(np.float32))
    fitness = random.permutation(100).astype(float)
    flying.playlist.offer(View.POPULATION, Generation(population, fitness, Task(), "Generation 3"))
    with begins():
        choose(qtbot, flying, View.POPULATION)
    [panel] = flying.viewport.panels
    assert len(panel.ghosts) == MOST_GHOSTS
    assert (panel.fitness[0], panel.fitness[-1]) == (99, 0)
    assert {flight.seed for flight in panel.flights} == {0}
    assert np.array_equal(
        flying.moment.pilot.policy.alone.genes[0], population.genes[fitness.argmax()]
    )


def test_flying_by_hand_earns_a_real_score_against_the_ghost(qtbot, flying, begins, ace):
    with begins():
        choose(qtbot, flying, View.BY_HAND)
    qtbot.wait(80)
    assert flying.moment.flight.steps == 0
    flying.bar.speed.setCurrentText("4×")
    qtbot.keyPress(flying.viewport, Key.Key_Up)
    qtbot.waitUntil(lambda: flying.moment.flight.steps > 5)
    qtbot.keyRelease(flying.viewport, Key.Key_Up)
    qtbot.waitUntil(lambda: not flying.playlist.live, timeout=30_000)

    [panel] = flying.viewport.panels
    burns = iter(panel.flight.power[1:, 0])
    same_keys = gymnasium_return(lambda _: np.array([2 * next(burns) - 1, 0], np.float32), 0)
    assert panel.flight.outcome != Outcome.FLYING
    assert 0 < panel.flight.power[:, 0].sum() < panel.flight.steps
    assert panel.flight.score == pytest.approx(same_keys)
    assert panel.ghosts[0].score == pytest.approx(gymnasium_return(ace.policy, 0))
    with begins():
        qtbot.keyClick(flying.viewport, Key.Key_Return)
    assert (flying.moment.flight.steps, on_show(flying)) == (0, [("You", 0)])

    qtbot.keyPress(flying.viewport, Key.Key_Left)
    QApplication.sendEvent(flying.viewport, QFocusEvent(QFocusEvent.Type.FocusOut))
    assert flying.playlist.held_keys == HeldKeys()


def test_two_keys_take_turns_on_the_discrete_lander():
    task = Task(actions="discrete")
    assert [HeldKeys(up=True, left=True).action(task, step)[0] for step in range(4)] == [1, 2, 1, 2]
    assert [held_keys.action(task, 0)[0] for held_keys in (HeldKeys(), HeldKeys(right=True))] == [
        0,
        3,
    ]


def test_export_writes_a_gif_in_the_background(qtbot, player, begins, novice, tmp_path):
    def export_to(path):
        def answer():
            dialog = QApplication.activeModalWidget()
            dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
            dialog.accept()

        QTimer.singleShot(0, answer)
        qtbot.mouseClick(player.bar.export, CLICK)

    with begins():
        player.playlist.show_pilot(novice())
    folder = tmp_path / "films"
    folder.mkdir()
    export_to(folder / "cancelled")
    assert player.bar.export.accessibleName() == "Cancel flight export"
    qtbot.mouseClick(player.bar.export, CLICK)
    with qtbot.waitSignal(player.failed, timeout=30_000) as failure:
        export_to(folder / "flight.avi")
    assert "must end in .gif or .mp4" in failure.args[0]
    with qtbot.waitSignal(player.exporter.finished, timeout=60_000):
        export_to(folder / "flight")
    with Image.open(folder / "flight.gif") as gif:
        assert gif.n_frames > 30
    assert [path.name for path in folder.iterdir()] == ["flight.gif"]


def test_a_dead_worker_is_explained_and_survived(qtbot, player, begins, ace):
    others = set(psutil.Process().children())
    with begins():
        player.playlist.show_pilot(ace)
    [worker] = set(psutil.Process().children()) - others
    worker.kill()
    with qtbot.waitSignal(player.failed, timeout=30_000):
        qtbot.mouseClick(player.bar.skip, CLICK)
    assert "worker process died" in player.viewport.message
    with begins():
        qtbot.mouseClick(player.bar.skip, CLICK)
    player.shutdown()
    assert set(psutil.Process().children()) <= others
