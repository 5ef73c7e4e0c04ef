"""An experiment's folder, as it trains and as people then edit it."""

import shutil
from itertools import product
from pathlib import Path

import numpy as np
import psutil
import pytest

from studio.errors import InputError
from studio.experiments.curves import read_history
from studio.experiments.design import Design, read_design, ready_designs
from studio.experiments.experiment import Experiment
from studio.experiments.grouping import compare_experiment, compare_folders
from studio.experiments.training import train_experiment
from studio.halt import NEVER, Halt
from studio.lab import session
from studio.lab.config import dump_settings, make_config
from studio.lab.pilots import bundled_pilots, open_pilot
from studio.lab.run import ANCESTOR
from studio.lab.setup import create_run, make_trainer
from studio.sim.simulator import Simulator


def trained(experiment, threads=None):
    """The experiment afterwards, and the names of the cells that ended, in order."""
    ended = [s.ended.name for s in train_experiment(experiment.folder, threads) if s.ended]
    return Experiment.open(experiment.folder), ended


def figures(experiment):
    return {(cell.variant.config, cell.seed): cell.result.metrics for cell in experiment.cells}


def edit(experiment, old, new):
    path = experiment.folder / "sweep.toml"
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


@pytest.fixture
def finished(tiny, tmp_path_factory, tmp_path):
    """A copy of one experiment: populations 4 and 6, on seeds 0 and 1."""
    if not (folder := tmp_path_factory.getbasetemp() / "finished").exists():
        design = Design(tiny(iterations=2).settings(), {"population": [4, 6]}, 2)
        trained(Experiment.create(design, folder))
    return Experiment.open(shutil.copytree(folder, tmp_path / "copy"))


def test_cells_are_ordinary_runs_and_a_failed_one_ends_nothing(tiny, fingerprint):
    design = Design(tiny("q-rbf", iterations=2).settings(), {"learning_rate": ["90", "0.01"]}, 2)
    experiment, _ = trained(Experiment.create(design))
    cells = experiment.cells
    points = [(cell.variant.point["learning_rate"], cell.seed) for cell in cells]
    assert points == [(90, 0), (90, 1), (0.01, 0), (0.01, 1)]
    assert ["diverged" in (cell.result.error or "") for cell in cells] == [True, True, False, False]
    list(session.train(alone := create_run(cells[3].config)))
    assert fingerprint(alone) == fingerprint(cells[3].run)
    assert cells[3].result.metrics["last100"] == alone.episode_log()["return"].mean()
    assert cells[3].result.metrics["score"] == cells[3].run.score().estimate.mean
    without = experiment.redesigned(design.changed(axes={"learning_rate": [0.01]}))
    assert [cell.name for cell in without.cells if cell.done] == ["cell-003", "cell-004"]


def test_seeds_go_round_by_round_and_a_pause_changes_no_result(tiny, finished):
    experiment, halt = Experiment.create(finished.design), Halt()
    for status in train_experiment(experiment.folder, 1, halt):
        if status.ended:
            assert status.ended.name == "cell-001" and status.seconds_left > 0
            halt.set()
    experiment, ended = trained(experiment, 1)
    assert ended == ["cell-003", "cell-002", "cell-004"]
    assert figures(experiment) == figures(finished)


def test_more_seeds_and_variants_train_only_what_is_new(finished):
    larger = finished.redesigned(finished.design.changed(axes={"population": [5, 4, 6]}, seeds=3))
    larger, ended = trained(larger)
    assert sorted(ended) == [f"cell-{number:03}" for number in range(5, 10)]
    assert figures(finished).items() <= figures(larger).items()
    assert all(cell.run.config() == cell.config for cell in larger.cells)


def test_a_dead_worker_fails_only_its_cell_which_a_resume_tries_again(tiny):
    experiment = Experiment.create(Design(tiny(iterations=3).settings(), {}, 2))
    others, killed = set(psutil.Process().children()), False
    for status in train_experiment(experiment.folder, 1):
        if status.training and not killed:
            (worker,) = set(psutil.Process().children()) - others
            killed = not worker.kill()
    assert [bool(cell.result.error) for cell in status.experiment.cells] == [True, False]
    experiment, ended = trained(experiment, 1)
    assert ended == ["cell-001"] and experiment.done == 2


def test_a_worker_that_is_dead_at_birth_fails_only_its_cell(tiny, stillborn_worker):
    experiment, _ = trained(Experiment.create(Design(tiny(iterations=3).settings(), {}, 2)), 1)
    assert [bool(cell.result.error) for cell in experiment.cells] == [True, False]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("    6,", "    7,", "cell-003 was trained with population 6"),
        ("wind = false", "wind = true", "cell-001 was trained with wind off"),
        ("validation_episodes = 8", "", "validation_episodes 8"),
        ("seeds = 2", "seeds = 1", "cell-002 was trained with seed 1"),
        ("seed = 0", "seed = 5", "cell-001 was trained with seed 0"),
        ("iterations = 2", "iterations = 1", "cell-001 has finished 2"),
    ],
)
def test_an_edit_that_would_relabel_a_cell_is_refused(finished, old, new, cause):
    edit(finished, old, new)
    with pytest.raises(InputError, match=f"sweep.toml: .*{cause}"):
        Experiment.open(finished.folder)


def test_an_edit_that_reorders_an_axis_moves_no_figure(finished):
    edit(finished, "    4,\n    6,", "    6,\n    4,")
    assert figures(Experiment.open(finished.folder)) == figures(finished)


@pytest.mark.parametrize("name", ["results.jsonl", "cell-002/cell.json"])
def test_either_copy_of_a_result_can_be_lost(finished, name):
    (finished.folder / name).unlink()
    assert figures(Experiment.open(finished.folder)) == figures(finished)


def test_a_deleted_cell_keeps_its_figures_is_named_and_trains_again(finished):
    shutil.rmtree(finished.cells[1].run.folder)
    opened = Experiment.open(finished.folder)
    assert figures(opened) == figures(finished)
    assert "Deleted: cell-002" in " ".join(compare_experiment(opened).notes)
    again, ended = trained(opened)
    assert ended == ["cell-002"] and figures(again) == figures(finished)


def test_a_cell_trained_further_is_never_compared_as_an_equal(finished):
    first, second = (cell.run for cell in finished.cells[:2])
    list(session.train(first, {"iterations": 9}))
    opened = Experiment.open(finished.folder)
    assert figures(opened) == figures(finished)
    group = compare_experiment(opened).listed[0]
    assert len(read_history(group, group.members[0])["iteration"]) == 2
    loose = compare_folders([first.folder, second.folder], NEVER)
    assert [group.label for group in loose.listed] == ["iterations 9", "iterations 2"]
    assert "unequal budgets" in loose.pairs[0].verdict

    larger, _ = trained(opened.redesigned(opened.design.changed({"iterations": 3})))
    assert [cell.run.progress().iteration for cell in larger.cells] == [3, 3, 3, 3]
    assert first.progress().iteration == 9
    assert figures(Experiment.open(finished.folder)) == figures(larger)


def test_cells_of_the_first_release_keep_the_calm_that_they_flew_in(tmp_path):
    """Its wind strengths meant no wind, and it trained a seed twice where series overlapped."""
    axes = {"preset": ["ga"], "wind_power": ["5", "20"], "seed": ["1", "2"]}
    (tmp_path / "sweep.toml").write_bytes(dump_settings({"seeds": 2, "axes": axes}))
    for number, (power, seed) in enumerate(product((5, 20), (1, 2, 2, 3)), 1):
        config = make_config({"wind": False, "wind_power": power, "seed": seed})
        create_run(config, tmp_path / f"cell-{number:03}")
    opened = Experiment.open(tmp_path)
    for experiment in opened, opened.redesigned(opened.design.changed({"iterations": 999})):
        assert [cell.record.number for cell in experiment.cells] == [1, 2, 4, 5, 6, 8]
        assert not any(cell.config.task.wind for cell in experiment.cells)


def test_a_relative_ancestor_is_kept_with_the_experiment(tiny, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(bundled_pilots()["es"], "mine.genome")
    base = tiny(iterations=1).settings() | {"start_from": "mine.genome"}
    Experiment.create(Design(base), Path("made"))
    Path("mine.genome").unlink()
    moved = Path("made").rename(tmp_path / "moved")
    monkeypatch.chdir(moved)
    (cell,) = trained(Experiment.open(Path()))[0].cells
    assert cell.result.metrics["score"] > 200
    kept, source = open_pilot(cell.run.folder / ANCESTOR), open_pilot("es")
    assert np.array_equal(kept.policy.network.genes, source.policy.network.genes)


def test_a_seed_axis_with_seeds_trains_no_duplicate():
    (variant,) = Design({}, {"seed": ["1", "2", "10"]}, seeds=2).variants
    assert variant.seeds == [1, 2, 3, 10, 11]


def test_a_wind_strength_as_an_axis_means_wind(tiny):
    calm = Design(tiny().settings())
    for design in Design({}, {"wind_power": [5, 20]}), calm.changed(axes={"wind_power": [5, 20]}):
        worlds = [v.config.task.world_label for v in Experiment.create(design).variants]
        assert worlds == ["wind 5, turbulence 1.5", "wind 20, turbulence 1.5"]


def test_an_option_applies_to_the_presets_that_have_it():
    design = Design({"population": 8}, {"preset": ["ga", "dqn"], "discount": [0.9, 0.99]})
    labels = [g.label for g in compare_experiment(Experiment.create(design)).listed]
    assert labels == ["ga", "dqn, discount 0.9", "dqn, discount 0.99"]
    assert design.variants[0].settings["population"] == 8


def test_the_ready_experiments_can_train_and_the_studys_cells_share_features(fast):
    designs = {name: read_design(Path(name)) for name in ready_designs()}
    assert {name: design.runs for name, design in designs.items()} == {
        "dqn-ablation": 35,
        "evolution-vs-q-learning": 20,
        "q-study": 48,
        "sparse-vs-dense": 20,
    }
    trainers = {name: [make_trainer(v.config) for v in d.variants] for name, d in designs.items()}
    first, last = (t.start(Simulator(fast, t.task))["weights"] for t in trainers["q-study"][::47])
    assert np.array_equal(first, last)


@pytest.mark.parametrize(
    ("design", "cause"),
    [
        (Design({}, {"population": [8, 1]}), "population cannot be 1"),
        (Design({}, {"populace": [8]}), "Did you mean population"),
        (Design({"preset": "dqn"}, {"gamma": [0.9]}), "Did you mean discount"),
        (Design({"preset": "dqn"}, {"lr": [0.1]}), "Did you mean learning_rate"),
        (Design({}, {"population": []}), "needs a list"),
        (Design({}, {"population": [8, 9]}, seeds=9000), "limit is 10,000"),
        (Design({"preset": "dqn", "actions": "continuous"}), "discrete lander"),
        (Design({"wind": False}, {"wind_power": [5, 20]}), "identical runs"),
        (Design(named={"a": {}, "b": {"preset": "ga"}}), "the same settings"),
    ],
)
def test_a_bad_design_is_refused_before_anything_is_written(tmp_path, design, cause):
    with pytest.raises(InputError, match=cause):
        Experiment.create(design, tmp_path / "sweep")
    assert not list(tmp_path.iterdir())


def test_each_variant_is_the_config_that_its_settings_make_alone():
    axes = {
        "preset": ["ga", "dqn"],
        "hidden": ["8x4", [3]],
        "wind_power": ["0..5", 7],
        "population": ["1,000", 6],
        "fuel_weight": [0.5, 2],
        "validate_every": [1, 3],
        "iterations": [2, 3],
    }
    variants = Design(named={"": {}, "own": {"hidden": [9]}}).changed(axes=axes).variants
    assert len(variants) == 3 * (32 + 16)
    assert all(variant.config == make_config(variant.typed) for variant in variants)
