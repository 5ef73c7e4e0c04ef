import csv

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSlider,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QLineEdit,
    QScrollBar,
    QWidget,
)

from studio.errors import StudioError
from studio.gui.plots.export import export_figure
from studio.gui.plots.plot import Plot
from studio.lab.pilots import open_pilot
from studio.pilot import Pilot
from studio.policy import Heuristic
from studio.task import Task


def explaining(user):
    user.wait(lambda: user.flying)
    user.press(f"Ctrl+{len(user.window.docks.pages)}")
    return user.workspace.explain


def test_telemetry_and_map_follow_the_scrubber_and_export(user, tmp_path):
    tab, player = explaining(user), user.workspace.player
    player.replay(pilot := open_pilot("dqn"), 2)
    user.wait(lambda: tab.map.found and tab.map.found.pilot is pilot)
    user.click(tab.telemetry.viewport(), QPoint(200, 90))
    step, flight = player.moment.step, player.moment.flight
    assert 0 < step == tab.telemetry.figure.cursor == player.bar.scrubber.value()
    assert not player.playback.playing
    assert sum(points for _, points in tab.telemetry.figure.totals) == pytest.approx(flight.score)
    assert [line.label for line in tab.telemetry.figure.series[-2:]] == ["predicted", "followed"]

    user.choose(tab.map.across, "y")
    user.wait(lambda: (tab.map.found.axes, tab.map.found.step) == ((1, 3), step))
    user.choose(tab.map.layer, "Value")
    np.testing.assert_array_equal(tab.map.figure.cells, tab.map.found.values)
    for plot, rows in (tab.telemetry, flight.steps + 1), (tab.map, tab.map.found.values.size):
        for suffix in "png", "svg", "pdf", "csv":
            export_figure(plot.as_seen(), tmp_path / f"plot.{suffix}")
            assert (tmp_path / f"plot.{suffix}").stat().st_size > 5000
        table = list(csv.DictReader((tmp_path / "plot.csv").read_text().splitlines()))
        assert len(table) == rows
    assert float(table[0]["angle"]) == flight.seen[step, 4]


def test_the_map_takes_up_each_champion_without_waiting_for_its_flight(user):
    tab, player = explaining(user), user.workspace.player
    user.start_slowly()
    user.wait(lambda: user.flying == ["ga-1"])
    player.pause_at(5)
    flying = player.moment.pilot.policy
    user.wait(lambda: user.training.champion.policy is not flying)
    user.wait(lambda: tab.map.found.pilot.policy is user.training.champion.policy)
    assert player.moment.pilot.policy is flying


def test_a_pilot_that_fails_off_its_path_still_flies(user):
    class Fussy(Heuristic):
        def act(self, observations):
            if (observations[:, 1] < -0.15).any():
                raise StudioError("pilot.py, line 3: math domain error")
            return super().act(observations)

    tab = explaining(user)
    user.workspace.player.replay(Pilot(Fussy(True), Task(), "fussy"), 0)
    user.wait(lambda: "line 3" in tab.map.figure.empty)
    assert "fussy" in tab.telemetry.figure.title
    assert not user.complaint


def test_a_stuck_run_says_why_and_offers_the_remedy(launch, trained):
    run = trained(mutation_size=0, mutation_floor=0, iterations=60)
    user = launch(run.folder)
    line = user.workspace.hint_line
    assert line.text.isVisible() and "collapsed" in line.text.text()
    user.click(line.link)
    assert (user.form.config.options.mutation_size, user.form.config.options.population) == (
        0.3,
        12,
    )
    assert user.workspace.controls.button.text().strip() == "Start"
    assert not line.text.isVisible()


def test_every_control_has_a_name_and_the_tab_key_reaches_it(launch, trained):
    user = launch(trained().folder)
    user.wait(lambda: user.flying)
    kinds = (
        QAbstractButton
        | QAbstractItemView
        | QAbstractSlider
        | QAbstractSpinBox
        | QComboBox
        | QLineEdit
    )
    for page in user.window.docks.pages.values():
        user.window.docks.show_tab(page)
        user.press("Tab", user.workspace.controls.button)
        reached = []
        while (focus := QApplication.focusWidget()) not in reached:
            reached.append(focus)
            user.qtbot.keyClick(focus, Qt.Key.Key_Tab)
        assert user.workspace.controls.button in reached
        for control in user.window.findChildren(QWidget):
            part = isinstance(control.parent(), kinds | Plot) or isinstance(control, QScrollBar)
            if (
                isinstance(control, kinds)
                and control.isVisible()
                and control.isEnabled()
                and not part
            ):
                name = control.accessibleName() or control.property("text")
                assert name, control
                radio = isinstance(control, QAbstractButton) and control.group()  # by arrow keys
                assert control in reached or radio, name
