import shutil

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt

from studio.gui.glossary import in_units
from studio.gui.training.state import State
from studio.gui.training.timeline import pilots_over_time
from studio.lab.config import make_config, presets
from studio.lab.folders import locked
from studio.lab.run import CHAMPIONS, list_runs
from studio.lab.setup import make_trainer


def test_the_form_is_made_from_each_presets_options(user):
    for name in presets():
        user.choose(user.form.preset, name)
        config = make_config({"preset": name})
        assert user.form.config == config
        assert user.form.summary.text().lower() == make_trainer(config).summary.lower()
        options = [option for group in config.groups for option in group.declared()]
        unit = make_trainer(config).unit
        user.wait(lambda: user.form.fields["seed"].input.isVisible())
        for option in options:
            field = user.form.fields[option.key].input
            assert field.isVisible() == option.main
            assert field.accessibleDescription().endswith(in_units(option, unit).help)
    user.click(user.form.advanced)
    assert all(field.input.isVisible() for field in user.form.fields.values())


def test_a_mistake_is_named_and_blocks_start(user):
    user.set(population=1)
    assert user.form.summary.text().startswith("Population cannot be 1 (allowed: 2 to")
    assert not user.workspace.controls.button.isEnabled()
    user.press("Ctrl+R")
    assert not list_runs()
    user.choose(user.form.preset, "q-table")
    assert user.workspace.controls.button.isEnabled()
    user.choose(user.form.fields["actions"].input, "continuous")
    assert "only the discrete lander" in user.form.summary.text()
    assert not user.workspace.controls.button.isEnabled()


def test_a_finished_run_trains_further_and_other_settings_make_a_new_one(user):
    user.train()
    user.go("Train further")
    user.reach(State.FINISHED)
    assert user.training.progress.iteration == 24 == user.form.config.stop.iterations
    user.set(iterations=30)
    user.go("Train further")
    user.reach(State.FINISHED)
    assert list(user.training.record.history["iteration"]) == list(range(1, 31))

    user.set(population=14)
    assert user.workspace.controls.button.text().strip() == "Start"
    user.click(user.form.revert)
    assert user.workspace.controls.button.text().strip() == "Train further"
    user.train(population=14)
    assert [run.config().options.population for run in list_runs()] == [12, 14]


def test_new_run_pauses_the_old_one_and_takes_the_next_seed(user):
    user.start_slowly()
    user.press("Ctrl+N")
    user.reach(State.IDLE)
    (run,) = list_runs()
    assert run.progress().iteration >= 3 and not run.progress().ended
    assert user.form.config.run.seed == 1
    user.wait(run.score)


@pytest.mark.parametrize("state", [State.PREPARING, State.RUNNING, State.PAUSING])
def test_closing_at_work_saves_the_run_and_leaves_nothing_running(user, state):
    user.start_slowly()
    reached = user.training.progress.iteration
    if state is not State.RUNNING:
        user.go("Pause")
    if state is State.PREPARING:
        user.reach(State.PAUSED)
        user.go("Resume")
    assert user.training.state is state
    user.window.close()
    (run,) = list_runs()
    assert run.progress().iteration >= reached
    with locked(run.folder):
        pass


def test_a_vanished_folder_is_explained_and_the_champion_can_still_be_saved(user, tmp_path):
    user.start_slowly()
    user.training.run.folder.rename(tmp_path / "gone")
    user.reach(State.FAILED)
    assert "ga-1" in user.complaint
    user.answer(tmp_path / "rescued.genome")
    user.press("Ctrl+S")
    assert (tmp_path / "rescued.genome").stat().st_size
    shutil.move(tmp_path / "gone", user.training.run.folder)
    user.go("Resume")
    user.reach(State.RUNNING)
    assert not user.complaint


def test_a_run_that_is_trained_elsewhere_is_refused(launch, trained):
    run = trained()
    user = launch(run.folder)
    with locked(run.folder):
        user.go("Train further")
        user.reach(State.FAILED)
    assert "another window or terminal" in user.complaint
    assert run.config().stop.iterations == 12


def test_a_q_learner_has_its_own_plots(user):
    user.choose(user.form.preset, "q-table")
    user.set(iterations=8, episodes="", validation_episodes=8)
    user.go("Start")
    user.reach(State.FINISHED)
    curves, log = user.workspace.curves, user.training.run.episode_log()
    each, mean = curves.plots["returns"].figure.series
    np.testing.assert_array_equal(each.y, log["return"])
    assert mean.y[-1] == pytest.approx(log["return"][-100:].mean())
    assert [s.label for s in curves.plots["greedy"].figure.series][:2] == [
        "exploring",
        "greedy (validation)",
    ]
    for key in "epsilon", "td_error", "episode_steps", "episode_time":
        assert not curves.plots[key].isVisible()
        curves.more.menu().aboutToShow.emit()
        named = {action.text(): action for action in curves.more.menu().actions()}
        if (chip := curves.chips[key]).isVisible():
            user.click(chip)
        else:
            named[chip.text()].trigger()
        assert curves.plots[key].isVisible() and not curves.plots[key].figure.blank
    assert curves.plots["episode_steps"].figure.series[0].y.sum() == len(log["return"])


def test_a_click_on_the_curve_replays_that_moments_champion(launch, trained):
    run = trained(iterations=40)
    user = launch(run.folder)
    plot = user.workspace.curves.plots["fitness"]
    user.wait(lambda: plot.width() > 400)
    early, *_, late = (QPoint(round(p.x()), round(p.y())) for p in plot.item.stops())
    user.click(plot.viewport(), early)
    user.wait(lambda: user.flying == ["Champion at generation 1"])
    user.click(plot.viewport(), late, Qt.KeyboardModifier.ShiftModifier)
    user.wait(lambda: user.flying == ["Champion at generation 1", "Champion at generation 40"])
    made = [pilot.origin["iteration"] for pilot in user.workspace.player.playlist.recording.pilots]
    assert made == [1, max(run.genomes(CHAMPIONS))]


def test_the_pilots_over_180_generations_are_the_studys(launch, trained):
    user = launch(trained(iterations=180, population=4).folder)
    assert [pilot.origin["iteration"] for pilot in pilots_over_time(user.training.record)] == [
        50,
        100,
        150,
        180,
    ]
    user.choose(user.workspace.player.bar.view, "Over time")
    user.wait(lambda: len(user.flying) == 4)
    assert user.flying[0] == "Best of generation 50"


def test_a_score_from_another_world_says_so(user):
    user.click(user.form.fields["wind"].input, QPoint(6, 10))
    user.train()
    user.wait(lambda: user.workspace.selection.tested)
    assert "wind 15" in user.workspace.card.basis.text()
    assert "wind 15" in user.workspace.curves.plots["fitness"].figure.title
    assert user.workspace.runs.item(0, 1).text().endswith("*")
    assert user.workspace.run_list.footnote.isVisible()
