"""What each release stored still opens whole. Beside the files lies what they meant at the time."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from studio.experiments.experiment import Experiment
from studio.experiments.training import train_experiment
from studio.lab import session
from studio.lab.pilots import open_pilot
from studio.lab.run import Run

HERE = Path(__file__).parent
OBSERVATIONS = np.sin(np.arange(64, dtype=np.float32)).reshape(8, 8) * 0.4


def stored(kind):
    return [
        pytest.param(path.parent / name, meaning, id=f"{path.parent.name}/{name}")
        for path in sorted(HERE.glob("*/meanings.json"))
        for name, meaning in json.loads(path.read_bytes())[kind].items()
    ]


@pytest.mark.parametrize(("path", "meaning"), stored("genomes"))
def test_a_genome_acts_as_it_did(path, meaning):
    pilot = open_pilot(path)
    np.testing.assert_allclose(pilot.policy.act(OBSERVATIONS), meaning["actions"], atol=1e-5)
    assert pilot.task.model_dump().items() >= meaning["task"].items()
    assert (dict(pilot.origin), list(pilot.notes)) == (meaning["origin"], meaning["notes"])


@pytest.mark.parametrize(("path", "meaning"), stored("runs"))
def test_a_run_keeps_its_past_and_trains_further(path, meaning, tmp_path):
    run = Run.open(shutil.copytree(path, tmp_path / path.name))
    assert run.config().settings().items() >= meaning["settings"].items()
    assert (run.name, run.score().estimate.mean) == (meaning["name"], meaning["score"])
    assert run.episode_log().get("return", np.empty(0)).tolist() == meaning["returns"]
    list(session.train(run, {"iterations": len(meaning["means"]) + 1}))
    assert run.history()["mean"][:-1].tolist() == meaning["means"]


@pytest.mark.parametrize(("path", "meaning"), stored("sweeps"))
def test_a_sweep_keeps_its_results_and_takes_more_seeds(path, meaning, tmp_path):
    sweep = Experiment.open(shutil.copytree(path, tmp_path / path.name))
    assert [[cell.variant.point, cell.result.metrics] for cell in sweep.cells] == meaning
    sweep.redesigned(sweep.design.changed(seeds=2))
    *_, last = train_experiment(sweep.folder)
    cells = last.experiment.cells
    assert [[cell.variant.point, cell.result.metrics] for cell in cells[::2]] == meaning
    assert last.experiment.done == 2 * len(meaning)
