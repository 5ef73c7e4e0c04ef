import shutil

import pytest

import studio
from studio import consent
from studio.consent import ConsentNeeded
from studio.errors import InputError
from studio.experiments import cluster, ranking
from studio.experiments.cells import prepare
from studio.experiments.design import Design
from studio.experiments.experiment import Experiment
from studio.experiments.grouping import compare_experiment, compare_folders
from studio.experiments.training import train_experiment
from studio.halt import NEVER
from studio.task import Task
from studio.usercode import trainers

SMALL = {"population": 6, "elites": 2, "hidden": [3], "iterations": 1, "validation_episodes": 8}


def forget():
    """As in a new process."""
    consent._allowed.clear()
    trainers._known.clear()


def test_an_experiment_keeps_its_code_and_opens_without_running_it(write, tmp_path):
    reward, trainer = write("reward.py", allowed=False), write("trainer.py", allowed=False)
    given = {"axes": {"reward": [None, reward]}, "trainer": trainer, "out": tmp_path / "a", **SMALL}
    with pytest.raises(ConsentNeeded):
        studio.experiment(**given)
    assert not (tmp_path / "a").exists()
    result = studio.experiment(**given, run_code=True)
    assert {group.label for group in result.groups} == {"reward none", "reward reward"}
    assert studio.experiment(**given, run_code=True).winner == result.winner
    scores = [group.scores for group in result.groups]

    reward.unlink()
    trainer.unlink()
    forget()
    moved = shutil.move(tmp_path / "a", tmp_path / "b")
    assert [group.scores for group in compare_folders([moved], NEVER).groups] == scores
    shutil.rmtree(moved / "cell-002")
    with pytest.raises(ConsentNeeded):
        list(train_experiment(moved))
    assert not (moved / "cell-002").exists()
    assert [g.scores for g in studio.experiment(moved, run_code=True).groups] == scores


def test_a_users_trainer_stands_beside_a_preset(write):
    design = Design({"iterations": 1}, {"preset": ["es", str(write("trainer.py"))]})
    folder = Experiment.create(design).folder
    forget()
    labels = [group.label for group in compare_experiment(Experiment.open(folder)).listed]
    assert labels == ["es", "trainer.py"]


def test_a_function_is_refused_with_the_way_forward():
    with pytest.raises(InputError, match=r"Save it in a \.py file"):
        studio.experiment(reward=lambda step: step.reward)


def test_a_worker_needs_nothing_of_the_users_disk(write):
    files = {"reward": str(write("reward.py")), "trainer": str(write("trainer.py"))}
    local, remote = (Experiment.create(Design(SMALL | files)) for _ in range(2))
    *_, status = train_experiment(local.folder)
    (cell,) = remote.cells
    prepare(cell.run, cell.config)
    sent, stop = cluster._pack(cell.run.folder), cell.config.stop
    shutil.rmtree(remote.folder)
    forget()
    stint = cluster._train_stint(studio.__version__, sent, stop, 60)
    cluster._gymnasium().close()
    del cluster._thread.engine
    assert stint.report.metrics == status.ended.result.metrics


def test_code_pilots_are_ranked_only_with_consent(write, tmp_path):
    good = write("pilot.py", allowed=False)
    write("raises.py", text="continuous = False\ndef act(o): return 1 / 0")
    write("hangs.py", text="time_limit = 0.2\ncontinuous = False\ndef act(o):\n  while True: pass")
    write("unasked.py", text=f"open({str(tmp_path / 'ran')!r}, 'w')", allowed=False)
    with pytest.raises(ConsentNeeded):
        ranking.entrants_at([good])
    consent.allow(good)
    entrants = [e for e in ranking.entrants_at([tmp_path]) if e.source.suffix == ".py"]
    *_, board = ranking.rank(entrants, Task(), 2)
    rows = {row["name"]: row for row in board.fields()["pilots"]}
    assert rows["pilot"]["mean"] == studio.evaluate(good, episodes=2).mean
    assert rows["raises"]["error"].startswith("raises.py, line 2: ZeroDivisionError")
    assert rows["hangs"]["error"].startswith("hangs.py, line 4: the code hung")
    assert "--run-code" in rows["unasked"]["error"] and not (tmp_path / "ran").exists()
