import shutil
import threading

import numpy as np
import pytest

from studio.experiments.experiment import list_experiments
from studio.gui.pilots import open_files
from studio.gui.training.state import State
from studio.lab.pilots import bundled_pilots, open_pilot
from studio.lab.run import ANCESTOR, list_runs


def test_opening_files_never_disturbs_a_run(user, trained, tmp_path):
    other = trained(tmp_path / "other run")
    (config := tmp_path / "notes.toml.txt").write_text('preset = "es"\nseed = 7', "utf-16")
    user.start_slowly()
    run = user.training.run
    user.drop(config)
    assert (user.form.config.preset, user.form.config.run.seed) == ("es", 7)
    user.drop(other.folder)
    user.wait(lambda: user.flying == ["other run"])
    assert (user.training.run, user.training.state) == (run, State.RUNNING)
    assert list_runs() == [run] and other.folder in user.workspace.runs.entries
    user.click(user.workspace.card.links[user.workspace.card.back])
    user.wait(lambda: user.flying == ["ga-1"])


def test_a_run_from_elsewhere_opens_resumes_and_stays_listed(launch, trained, tmp_path):
    run, user = trained(tmp_path / "données"), launch()
    user.answer(run.folder)
    user.press("Ctrl+Shift+O")
    user.reach(State.FINISHED)
    assert user.form.config == run.config()
    user.go("Train further")
    user.reach(State.FINISHED)
    assert run.progress().iteration == 24
    user.window.close()
    user = launch()
    user.wait(lambda: run.folder in user.workspace.runs.entries)
    user.commands.recent.aboutToShow.emit()
    user.commands.recent.actions()[0].trigger()
    user.wait(lambda: user.training.run == run)


def test_several_files_fly_together_and_each_bad_one_is_explained(user, tmp_path):
    (tmp_path / "twin").mkdir()
    paths = [
        shutil.copy(bundled_pilots()["ga"], tmp_path / n) for n in ("a.genome", "twin/a.genome")
    ]
    (cut := tmp_path / "cut.genome").write_bytes(paths[0].read_bytes()[:-40])
    (typo := tmp_path / "typo.toml").write_text("populaton = 5")
    user.drop(cut, *paths, typo)
    user.wait(lambda: user.flying == ["a", "a (2)"])
    first, second = user.complaint.splitlines()
    assert "cut.genome" in first and "Did you mean population?" in second
    assert user.training.state is State.IDLE


def test_train_from_this_genome(user, tmp_path):
    path = shutil.copy(bundled_pilots()["ga"], tmp_path / "ace.genome")
    user.answer(path)
    user.press("Ctrl+O")
    user.wait(lambda: user.workspace.card.name.text() == "ace")
    user.click(user.workspace.card.links[user.workspace.card.evolve])
    assert user.form.ancestor.text() == "Continues from ace" and not list_runs()
    path.unlink()
    user.train(iterations=2)
    genes = (open_pilot(p).policy.alone.genes for p in (user.training.run.folder / ANCESTOR, "ga"))
    np.testing.assert_array_equal(*genes)
    assert user.training.progress.validation > 200
    assert user.workspace.controls.button.text().strip() == "Train further"


def test_an_import_says_what_was_assumed_and_can_be_read_another_way(user, tmp_path):
    layers = open_pilot("dqn").policy.layers
    arrays = [array for layer in layers for array in (layer.weights, layer.bias)]
    np.savez(path := tmp_path / "foreign.npz", *arrays)
    user.drop(path)
    assert "Assumed" in user.complaint
    user.wait(lambda: "assumed" in user.workspace.card.basis.text())

    def read_as_sigmoid(dialog):
        dialog.fields["activation"].input.setCurrentText("sigmoid")
        dialog.accept()

    user.answer(read_as_sigmoid)
    user.click(user.workspace.banner.button)
    user.settle()
    assert user.workspace.selection.chosen.policy.layers[0].activation == "sigmoid"


def test_a_file_that_fits_no_reading_asks_and_never_flies(user, tmp_path):
    np.save(path := tmp_path / "odd.npy", np.random.default_rng(0).normal(size=101))
    user.answer(lambda dialog: dialog.reject())
    user.drop(path)
    assert "odd.npy" in user.complaint
    assert user.workspace.card.name.text() == "Bundled ga"


def test_a_sweeps_config_goes_to_the_experiments_tab_without_starting(user, tmp_path):
    (path := tmp_path / "grid.toml").write_text("[axes]\nhidden = [[4], [4, 4]]")
    user.drop(path)
    tab = user.workspace.experiments
    user.wait(lambda: tab.status.text().startswith("2 variants × 1 seed"))
    assert tab.isVisible() and not list_experiments()
    assert tab.editor.axes[0].values.text() == "4, 4x4"


@pytest.mark.parametrize("generations", [0, 2])
def test_a_pilot_that_opens_late_does_not_hide_a_run_started_since(user, monkeypatch, generations):
    gate, read = threading.Event(), open_files.open_paths
    monkeypatch.setattr(open_files, "open_paths", lambda *given: gate.wait(30) and read(*given))
    user.set(population=12, validation_episodes=8, iterations=5000)
    user.workspace.controls.pace.setValue(4)
    user.workspace.files.open([bundled_pilots()["es"]])
    user.go("Start")
    if generations:
        user.wait(lambda: user.training.progress.iteration >= generations)
    gate.set()
    user.settle()
    user.wait(lambda: user.training.progress.iteration > generations)
    assert user.workspace.selection.chosen is None
