from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QLabel

from studio.ending import ending_of
from studio.errors import InputError
from studio.gui.evaluation.tab import EvaluationTab
from studio.gui.plots.figure import Bars, Line
from studio.lab.evaluation import Estimate, evaluate
from studio.lab.robustness import Grid
from studio.network import Shape
from studio.pilot import Pilot
from studio.policy import Heuristic, NetworkPolicy
from studio.render.colours import DARK
from studio.sim.gym_engine import GymEngine
from studio.sim.recording import record
from studio.task import Task

CLICK = Qt.MouseButton.LeftButton
ACE = Pilot(Heuristic(True), Task(), "=1+1 <b>é</b>")
STONE = Pilot(
    NetworkPolicy.from_genes(Shape((8, 4), ("linear",)), np.zeros(36)),
    Task(actions="discrete"),
    "stone",
)


@pytest.fixture(scope="module")
def referee():
    with GymEngine(1) as engine:
        yield lambda pilot, count: evaluate(engine, pilot.policy, pilot.task, count)


@pytest.fixture
def tab(qtbot):
    tab = EvaluationTab(DARK)
    qtbot.addWidget(tab, before_close_func=EvaluationTab.shutdown)
    tab.resize(1000, 250)
    tab.show()
    return tab


def judge(qtbot, tab, mode, episodes):
    qtbot.mouseClick(tab.modes.button(mode), CLICK)
    tab.count.setValue(episodes)
    with qtbot.waitSignal(tab.job.finished, timeout=60_000):
        qtbot.mouseClick(tab.go, CLICK)


def asked(qtbot, signal, widget, position):
    with qtbot.waitSignal(signal) as request:
        qtbot.mouseClick(widget.viewport(), CLICK, pos=position)
    return request.args


def row(episodes, number):
    return episodes.visualRect(episodes.model().index(number, 1)).center()


def test_it_waits_for_a_pilot_but_offers_the_bundled_ones(tab):
    assert not tab.go.isEnabled()
    tab.pilot.setCurrentText("Bundled heuristic")
    assert tab.go.isEnabled()
    tab.set_rivals({"stone": lambda: STONE})
    assert tab.pilot.currentText() == "Bundled heuristic"


def test_episodes_are_scored_plotted_and_replayed_worst_first(qtbot, tab, referee, real):
    tab.set_pilot(ACE)
    tab.world.setCurrentText("With wind")
    judge(qtbot, tab, 0, 24)
    tab.set_pilot(STONE)
    page, windy = tab.episodes_page, replace(ACE, task=Task(wind=True))
    truth = referee(windy, 24)
    assert page.summary.subject.text() == ACE.name
    assert page.summary.figure.text().replace("−", "-") == str(Estimate.of(truth.returns))
    assert windy.task.world_label in page.summary.detail.text()
    for name, plot in page.plots.items():
        series = [s for s in plot.figure.series if not isinstance(s, Line)]
        assert sum(s.y.sum() if isinstance(s, Bars) else len(s.x) for s in series) == 24, name
    for scores in "each", "returns", "touchdowns", "causes":
        assert windy.task.world_label in page.plots[scores].figure.title

    causes = page.plots["causes"]
    flights = record(real, windy.task, ACE.policy, truth.seeds)
    titles = [ending_of(flight).cause.label for flight in flights]
    assert causes.figure.rows == [
        f"{title} · {titles.count(title)}"
        for title in (r.split(" · ")[0] for r in causes.figure.rows)
    ]
    rarest = causes.figure.series[-1]
    dot = causes.item._frame.polygon(rarest.x, rarest.y)[0].toPoint()
    seed = asked(qtbot, tab.replay_requested, causes, dot)[1]
    assert causes.figure.rows[-1].startswith(titles[seed])

    pilot, seed = asked(qtbot, tab.replay_requested, page.list, row(page.list, 0))
    assert (pilot.policy, pilot.task, seed) == (ACE.policy, windy.task, truth.returns.argmin())
    header = page.list.horizontalHeader()
    qtbot.mouseClick(header.viewport(), CLICK, pos=QPoint(header.sectionPosition(1) + 20, 5))
    assert (
        asked(qtbot, tab.replay_requested, page.list, row(page.list, 0))[1]
        == truth.returns.argmax()
    )

    def shown():
        return [name for name, plot in page.plots.items() if plot.isVisible()]

    assert shown() == ["each", "causes"]
    qtbot.mouseClick(page.more, CLICK)
    assert shown() == ["touchdowns", "returns", "lengths", "fuel"]
    touchdowns, worst = page.plots["touchdowns"], truth.returns.argmin()
    qtbot.wait(20)  # for the layout
    frame = touchdowns.item._frame
    dot = frame.polygon(truth.final_x[[worst]] - 10, truth.returns[[worst]])[0].toPoint()
    assert asked(qtbot, tab.replay_requested, touchdowns, dot)[1] == worst
    tab.resize(1000, 580)
    qtbot.waitUntil(lambda: len(shown()) == 6 and not page.more.isVisible())


def test_cancel_stops_the_work_and_keeps_what_has_flown(qtbot, tab):
    tab.set_pilot(STONE)
    tab.count.setValue(100_000)
    with qtbot.waitSignal(tab.job.progressed, timeout=60_000):
        qtbot.mouseClick(tab.go, CLICK)
    assert (tab.go.text(), tab.progress.isVisible()) == ("Cancel", True)
    qtbot.mouseClick(tab.go, CLICK)
    flown = len(tab.episodes_page.result[1])
    assert (tab.go.text(), tab.progress.isVisible()) == ("Evaluate", False)
    assert 0 < flown < 100_000
    assert tab.episodes_page.plots["causes"].figure.rows == [f"crashed · {flown:,}"]
    assert f"{flown:,} Gymnasium episodes" in tab.episodes_page.summary.detail.text()


def test_the_grid_scores_every_world_and_replays_a_cell(qtbot, tab, referee):
    tab.set_pilot(STONE)
    judge(qtbot, tab, 1, 3)
    plot = tab.robustness_page.plots[0]
    [scores] = plot.figure.values
    assert scores.shape == (5, 5)
    assert len(set(scores.ravel())) == scores.size
    assert scores[Grid().standard] == pytest.approx(referee(STONE, 3).returns.mean())

    cell = plot.item.cell((0, 0, 3)).center().toPoint()
    pilot, seed = asked(qtbot, tab.replay_requested, plot, cell)
    assert pilot.task == Task(actions="discrete", gravity=-4, wind=True)
    truth = referee(pilot, 3).returns
    assert (scores[0, 3], seed) == (pytest.approx(truth.mean()), truth.argmin())


def test_a_grid_of_faults_gives_the_lead_over_a_rival_and_the_mix_to_train_on(qtbot, tab, referee):
    page, genes = tab.robustness_page, np.zeros(36)
    genes[-1] = 1
    spinner = replace(STONE, policy=NetworkPolicy.from_genes(STONE.policy.shape, genes))
    tab.set_pilot(spinner)
    tab.set_rivals({"rock": lambda: STONE})
    tab.grid_rival.setCurrentText("rock")
    page.axes.setCurrentText("Noise and failure")
    judge(qtbot, tab, 1, 2)
    world, plot = STONE.task.changed(sensor_noise=0.02, engine_failure=0.3), page.plots[1]
    ours, theirs = (referee(replace(p, task=world), 2).returns for p in (spinner, STONE))
    assert plot.figure.title == "Lead over rock"
    assert plot.figure.values[0, 2, 4] == pytest.approx((ours - theirs).mean())
    cell = plot.item.cell((0, 2, 4)).center().toPoint()
    pilots, seed = asked(qtbot, tab.race_requested, plot, cell)
    assert ([pilot.task for pilot in pilots], seed) == ([world] * 2, (ours - theirs).argmin())

    page.axes.setCurrentIndex(0)  # The button is for the grid on show.
    with qtbot.waitSignal(page.training_requested) as request:
        qtbot.mouseClick(page.train, CLICK)
    assert request.args == [STONE.task.changed(sensor_noise="0..0.1", engine_failure="0..0.3")]


def test_a_leaderboard_of_two_pairs_the_seeds_in_the_standard_world(qtbot, tab, referee):
    tab.set_pilot(replace(ACE, task=Task(gravity=-5)))
    tab.set_rivals({"stone": lambda: replace(STONE, task=STONE.task.changed(gravity=-3))})
    tab.rival.setCurrentText("stone")
    judge(qtbot, tab, 2, 10)
    page, leads = tab.leaderboard.race, referee(ACE, 10).returns - referee(STONE, 10).returns
    assert page.summary.subject.text() == f"{ACE.name} is better"
    assert page.summary.figure.text() == f"by {Estimate.of(leads)}"
    pilots, seed = asked(qtbot, tab.race_requested, page.list, row(page.list, 0))
    assert ([pilot.name for pilot in pilots], seed) == ([ACE.name, "stone"], leads.argmin())

    tab.rival.setCurrentIndex(0)
    judge(qtbot, tab, 2, 4)
    assert page.summary.subject.text() == "Too close to call"


def test_a_pilot_that_cannot_be_opened_is_explained(qtbot, tab):
    def vanished():
        raise InputError("Cannot open ga-1: it is gone.")

    tab.set_rivals({"ga-1": vanished})
    tab.pilot.setCurrentText("ga-1")
    with qtbot.waitSignal(tab.failed, timeout=30_000) as failure:
        qtbot.mouseClick(tab.go, CLICK)
    assert failure.args == ["Cannot open ga-1: it is gone."]
    assert tab.go.text() == "Evaluate"


def test_a_score_that_rests_on_an_assumption_says_so_in_figures_too(qtbot, tab):
    tab.set_pilot(replace(STONE, notes=("Assumed relu hidden layers.",)))
    judge(qtbot, tab, 0, 10)
    assert "stone (assumed)" in [label.text() for label in tab.page.findChildren(QLabel)]
    assert all(plot.figure.title.endswith("(assumed)") for plot in tab.page.plots.values())
