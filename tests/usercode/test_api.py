"""`import studio`, from wherever people call it."""

import os
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import psutil
import pytest
from jupyter_client.manager import run_kernel

import studio

PROGRAM = """
import sys, psutil, studio
run = studio.train("ga", iterations=2, population=16, validation_episodes=8)
assert studio.evaluate(run.champion).mean == run.score
assert not psutil.Process().children() and "PySide6" not in sys.modules
print("done")
run
"""


@pytest.mark.parametrize("way", ["script", "-c"])
def test_it_needs_no_main_guard_and_leaves_no_process(way, tmp_path):
    (script := tmp_path / "script.py").write_text(PROGRAM)
    words = [script] if way == "script" else ["-c", PROGRAM]
    assert subprocess.check_output([sys.executable, *words]).split() == [b"done"]


def test_a_jupyter_kernel_shows_progress_and_the_run(tmp_path):
    shown = []
    with run_kernel(
        kernel_name="python3", env={**os.environ, "IPYTHONDIR": str(tmp_path)}
    ) as kernel:
        reply = kernel.execute_interactive(PROGRAM, output_hook=shown.append, timeout=200)
    assert reply["content"]["status"] == "ok", reply["content"]
    pages = [message["content"].get("data", {}).get("text/html", "") for message in shown]
    assert any(page.startswith("<progress") for page in pages)
    assert any("Gymnasium score" in page and "<svg" in page for page in pages)
    psutil.wait_procs(psutil.Process().children(), 0)


def test_a_card_keeps_text_as_text(tmp_path):
    run = studio.train(iterations=2, population=16, out=tmp_path / "R&D 'a'")
    assert "R&D 'a'" in "".join(ElementTree.fromstring(run._repr_html_()).itertext())
    assert studio.open_run(run.path).score == run.score


def test_an_error_in_on_iteration_saves_the_run(tmp_path):
    def stop(row):
        if row["iteration"] == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        studio.train(population=16, out=tmp_path / "run", on_iteration=stop)
    assert list(studio.open_run(tmp_path / "run").history["iteration"]) == [1, 2, 3]


def test_a_callable_scores_like_its_policy():
    policy = studio.load_policy("heuristic-discrete")
    own = studio.evaluate(lambda observation: policy(observation), 3, 5, continuous=False)
    assert np.array_equal(own.returns, studio.evaluate("heuristic-discrete", 3, 5).returns)
    with pytest.raises(studio.InputError, match="continuous="):
        studio.evaluate(lambda observation: 0)


@pytest.mark.parametrize("continuous", [True, False])
def test_genes_are_laid_out_as_documented(continuous):
    outputs, rng = 2 if continuous else 4, np.random.default_rng(0)
    genes = rng.normal(size=(3, studio.genome_size((5,), continuous)))
    first, bias, second, last = np.split(genes[2], [40, 45, 45 + 5 * outputs])
    seen = rng.normal(size=(20, 8))
    raw = np.tanh(seen @ first.reshape(8, 5) + bias) @ second.reshape(5, outputs) + last
    policy = studio.policy_from_genes(genes[2], (5,), continuous)
    assert policy(seen) == pytest.approx(raw.clip(-1, 1) if continuous else raw.argmax(1), abs=1e-4)
    returns = studio.score_population(genes, range(4), (5,), continuous)
    assert returns.shape == (3, 4)
    assert returns[2] == pytest.approx(studio.evaluate(policy, 4, engine="fast").returns)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: studio.score_population(np.zeros((2, 5)), [0]), r"\(n, 178\)"),
        (lambda: studio.score_population(np.full((2, 178), np.nan), [0]), "genes"),
        (lambda: studio.score_population(np.zeros((2, 178)), [0.5]), "whole seeds"),
        (lambda: studio.train("ga", populaton=3), "population"),
        (lambda: studio.evaluate("es", gravty=-3), "gravity"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(studio.InputError, match=message):
        call()
