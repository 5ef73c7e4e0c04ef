"""`sweep`, `compare`, `rank` and `studio.experiment`, each in a process of its own."""

import json
import subprocess
import sys

import pytest

from studio.experiments.experiment import Experiment
from studio.lab.config import dump_settings
from tests.cli.test_commands import lander_studio, result, start, wait_until


@pytest.fixture
def config(tiny, tmp_path):
    (path := tmp_path / "c.toml").write_bytes(dump_settings(tiny(iterations=2).settings()))
    return path


def test_a_killed_experiment_resumes_to_the_unbroken_result(config, tmp_path):
    design = config, "--axis", "hidden=4,[4,3]", "--seeds", 2
    whole = result("sweep", *design, "--out", tmp_path / "whole")
    assert [cell["settings"] for cell in whole["cells"][::2]] == [
        {"hidden": [4]},
        {"hidden": [4, 3]},
    ]
    assert {group["label"] for group in whole["groups"]} == {"hidden 4", "hidden 4x3"}
    assert whole["winner"] in whole["groups"][0]["runs"]

    process = start("sweep", *design, "--threads", 1, "--out", killed := tmp_path / "killed")
    wait_until(lambda: (killed / "cell-003" / "config.toml").exists())
    process.kill()
    process.communicate()
    assert Experiment.open(killed).done < 4
    resumed = result("resume", killed)
    assert [c["metrics"] for c in resumed["cells"]] == [c["metrics"] for c in whole["cells"]]

    loose = result("compare", *sorted(killed.glob("cell-*")), "--out", tmp_path / "a.tex")
    assert loose["pairs"] == whole["pairs"] != []
    assert r"hidden 4x3 & 2 &" in (tmp_path / "a.tex").read_text()


def test_failed_cells_exit_1_after_the_rest_is_reported(tiny, tmp_path):
    (path := tmp_path / "c.toml").write_bytes(dump_settings(tiny("q-rbf", iterations=2).settings()))
    done = lander_studio("sweep", path, "--axis", "learning_rate=90,0.01", "--json")
    assert done.returncode == 1 and "1 of the 2 runs" in done.stderr
    assert [len(group["scores"]) for group in json.loads(done.stdout)["groups"]] == [1, 0]


def test_rank(tmp_path):
    found = result(
        "rank", "heuristic-discrete", "es", "--episodes", 8, "--out", tmp_path / "a.html"
    )
    assert {p["name"]: p["error"] for p in found["pilots"]} == {
        "es": None,
        "heuristic-discrete": None,
    }
    assert found["pilots"][0]["mean"] > found["pilots"][1]["mean"]
    assert f"{found['pilots'][0]['mean']:.1f} ±" in (tmp_path / "a.html").read_text("utf-8")


def test_python_needs_no_main_guard_and_trains_nothing_twice(config, tmp_path):
    (tmp_path / "script.py").write_text(
        "import sys, numpy, studio\n"
        "given = dict(variants={'Wide': {'hidden': [20]}, 'Usual': {}}, out='made')\n"
        "first = studio.experiment('c.toml', **given)\n"
        "written = (first.winner / 'score.json').stat().st_mtime_ns\n"
        "more = studio.experiment('c.toml', seeds=numpy.int64(2), **given)\n"
        "assert (first.winner / 'score.json').stat().st_mtime_ns == written\n"
        "assert {g.label: len(g.scores) for g in more.groups} == {'Wide': 2, 'Usual': 2}\n"
        "assert '<table>' in more._repr_html_() and 'PySide6' not in sys.modules\n"
    )
    done = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stderr
