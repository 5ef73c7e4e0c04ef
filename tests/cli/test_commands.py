"""The commands as users run them: in a process of their own."""

import json
import os
import signal
import subprocess
import sys
import time

import gymnasium
import psutil
import pytest

import studio
from benchmarks.hints import TROUBLED
from studio.lab import session
from studio.lab.config import dump_settings, presets
from studio.lab.run import Run
from studio.lab.setup import create_run
from studio.trainers import TRAINERS

COMMAND = [sys.executable, "-m", "studio"]


def lander_studio(*arguments):
    return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True)


def result(*arguments):
    done = lander_studio(*arguments, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def start(*arguments):
    return subprocess.Popen([*COMMAND, *map(str, arguments)], stderr=subprocess.PIPE, text=True)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


def alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_train_resume_and_evaluate_agree_with_a_plain_gymnasium_loop(tmp_path):
    out = tmp_path / "my run ü"
    trained = result("train", "--until", 200, "--seed", 50, "--out", out)
    assert trained["score"] >= 200 and trained["steps"] > 0 and trained["train_seconds"] > 0
    scored = result("evaluate", out)
    assert scored["mean"] == trained["score"]
    assert {len(scored[key]) for key in ("returns", "lengths", "on_pad", "outcomes")} == {100}
    policy = studio.load_policy(out / "champion.genome")
    env = gymnasium.make("LunarLander-v3", continuous=policy.continuous)
    (observation, _), total, over = env.reset(seed=41), 0, False
    while not over:
        observation, reward, ended, timed_out, _ = env.step(policy(observation))
        total, over = total + reward, ended or timed_out
    assert total == pytest.approx(scored["returns"][41], abs=1e-9)
    further = trained["iterations"] + 2
    assert result("resume", out, "--iterations", further)["iterations"] == further


def test_train_says_why_a_run_is_stuck():
    flags = [f"--set={key}={value}" for key, value in TROUBLED["collapsed"].items()]
    assert "mutation_size" in result("train", *flags)["hint"]


def test_a_score_from_another_world_is_labelled():
    text = lander_studio("evaluate", "ga", "--episodes", 2, "--wind", "--gravity", -5).stdout
    assert "Gymnasium score (gravity -5, wind 15, turbulence 1.5)" in text


def test_presets_are_listed_a_line_each_and_print_as_configs(tmp_path):
    from studio.lab.config import make_config, read_config

    assert [line.split()[0] for line in lander_studio("presets").stdout.splitlines()] == [
        *presets()
    ]
    (tmp_path / "c.toml").write_text(lander_studio("presets", "dqn").stdout, "utf-8")
    assert read_config(tmp_path / "c.toml") == make_config({"preset": "dqn"})


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("train --set population=1", "population cannot be 1"),
        ("train --set population", "KEY=VALUE"),
        ("train --preset dqn --actions continuous", "discrete lander"),
        ("train --out {run}", "already holds a run"),
        ("train {run}/damaged.genome", "not a TOML config"),
        ("evaluate {run}/damaged.genome", "damaged.genome"),
        ("evaluate ga --episodes 0", "episodes cannot be 0"),
        ("resume {run}/nowhere", "no such folder"),
        ("trian", "Did you mean train"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(tiny, data_folder, arguments, cause):
    list(session.train(run := create_run(tiny(iterations=1))))
    (run.folder / "damaged.genome").write_bytes((run.folder / "champion.genome").read_bytes()[:-5])
    before = {path: path.read_bytes() for path in data_folder.rglob("*") if path.is_file()}
    done = lander_studio(*(word.format(run=run.folder) for word in arguments.split()))
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert cause in done.stderr
    assert {path: path.read_bytes() for path in data_folder.rglob("*") if path.is_file()} == before


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_ctrl_c_writes_a_checkpoint(tiny):
    run = create_run(tiny(iterations=10**6))
    process = start("resume", run.folder)
    wait_until(lambda: len(run.genomes("snapshots")) > 1)
    process.send_signal(signal.SIGINT)
    assert "Traceback" not in process.communicate()[1]
    assert process.returncode == 130
    assert run.progress().iteration >= max(run.genomes("snapshots"))


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
@pytest.mark.parametrize("command", ["train", "evaluate es --episodes 5000", "sweep --seeds 2"])
def test_ctrl_c_while_workers_start(command):
    process = subprocess.Popen(
        [*COMMAND, *command.split()], stderr=subprocess.PIPE, text=True, process_group=0
    )
    wait_until(psutil.Process(process.pid).children)
    os.killpg(process.pid, signal.SIGINT)  # as a terminal does
    assert "Traceback" not in process.communicate()[1]
    assert process.returncode == 130


def test_ctrl_c_is_not_lost_in_an_import():
    program = """
import signal, sys
from studio.cli import main

class Interrupting:  # Python ignores what a finaliser raises, as in its own import locks.
    def find_spec(self, name, *_):
        if name == "numba":
            type("Lock", (), {"__del__": lambda _: signal.raise_signal(signal.SIGINT)})()

sys.meta_path.insert(0, Interrupting())
main()
"""
    done = subprocess.run([sys.executable, "-c", program, "presets"], capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (130, b"", b"")


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
@pytest.mark.parametrize("flags", ["--episodes 100000", "--grid --episodes 100"])
def test_ctrl_c_ends_an_evaluation_without_a_score(flags):
    process = subprocess.Popen(
        [*COMMAND, "evaluate", "es", *flags.split()],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )
    assert "% " in process.stderr.readline()
    process.send_signal(signal.SIGINT)
    output, errors = process.communicate()
    assert (process.returncode, output, "Traceback" in errors) == (130, "", False)


@pytest.mark.parametrize("preset", TRAINERS)
def test_a_killed_run_resumes_to_the_same_result_and_leaves_no_worker(tiny, fingerprint, preset):
    list(session.train(killed := create_run(tiny(preset))))
    size = (killed.folder / "history.csv").stat().st_size
    process = start("resume", killed.folder, "--iterations", 10**6)
    wait_until(lambda: (killed.folder / "history.csv").stat().st_size > size)  # in mid-checkpoint
    workers = psutil.Process(process.pid).children(recursive=True)
    process.kill()
    process.communicate()
    assert workers
    wait_until(lambda: not any(map(alive, workers)))
    total = killed.progress().iteration + 3
    list(session.train(Run.open(killed.folder), {"iterations": total}))
    list(session.train(unbroken := create_run(tiny(preset, iterations=total))))
    assert fingerprint(killed) == fingerprint(unbroken)


def test_no_worker_outlives_a_killed_sweep(tiny, tmp_path):
    settings = tiny(iterations=10**6, engine="gymnasium").settings()
    (config := tmp_path / "c.toml").write_bytes(dump_settings(settings))
    process = start("sweep", config, "--threads", 1, "--out", tmp_path / "s")
    wait_until(lambda: list(tmp_path.glob("s/*/champions/0*")))
    workers = psutil.Process(process.pid).children(recursive=True)
    process.kill()
    process.communicate()
    assert len(workers) >= 2  # the cell's, and that of its engine
    wait_until(lambda: not any(map(alive, workers)))
