"""Runs with a user's reward or trainer."""

import shutil
import subprocess
import sys

import numpy as np
import pytest

import studio
from studio import consent
from studio.lab.run import Run

SMALL = {"validation_episodes": 8, "population": 24, "threads": 1}


def reward(body, head=""):
    return f"{head}\ndef reward(step):\n    {body}\n"


def test_a_file_and_a_function_teach_alike(write, tmp_path):
    filed = studio.train(reward=write("reward.py"), iterations=3, **SMALL)
    live = studio.train(
        reward=lambda step: step.reward - 0.5 * abs(step.next_observation[:, 4]),
        iterations=3,
        **SMALL,
    )
    for key in "objective_mean", "mean", "champion":
        assert np.array_equal(filed.history[key], live.history[key])
    assert (filed.history["objective_mean"] < filed.history["mean"]).all()
    with pytest.raises(studio.InputError, match="Pass it as reward="):
        studio.resume(live.path, iterations=4)


def test_a_run_resumes_with_its_own_copy_and_opens_without_it(write, tmp_path, fingerprint):
    files = {"trainer": write("trainer.py"), "reward": write("reward.py")}
    whole = studio.train(**files, iterations=4, **SMALL)
    part = studio.train(**files, iterations=2, **SMALL)
    for path in files.values():
        path.write_text("raise SystemExit")
    sent = shutil.copytree(part.path, tmp_path / "sent")
    opening = f"import studio; print(studio.open_run({str(sent)!r}).settings['elites'])"
    assert subprocess.check_output([sys.executable, "-c", opening]).strip() == b"20"
    with pytest.raises(consent.ConsentNeeded):
        studio.resume(sent, iterations=4)
    studio.resume(sent, iterations=4, run_code=True)
    assert fingerprint(Run(sent)) == fingerprint(Run(whole.path))


def test_the_template_trainer_solves_the_task(write):
    assert studio.train(trainer=write("trainer.py"), until=200).score > 200


@pytest.mark.parametrize("key", ["reward", "trainer", "start_from"])
def test_a_config_cannot_consent(write, tmp_path, data_folder, key):
    write("own.py", text=f"open({str(tmp_path / 'ran')!r}, 'w')", allowed=False)
    (config := tmp_path / "config.toml").write_text(f'{key} = "own.py"')
    with pytest.raises(studio.InputError, match=r"own\.py is Python code"):
        studio.train(config)
    assert not (tmp_path / "ran").exists()
    assert not [*data_folder.rglob("config.toml")]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("return step.rewards", "line 3: AttributeError"),
        ("return step.reward * float('nan')", "line 3: .*(?i:nan|finite)"),
        ("return step.observation", "line 3: .*shape"),
        ("while True: pass", "line 3: the code hung"),
    ],
)
def test_a_faulty_reward(write, body, message):
    with pytest.raises(studio.StudioError, match=rf"reward\.py, {message}"):
        studio.train(reward=write("reward.py", text=reward(body, "time_limit = 0.3")), **SMALL)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("1 / 0", "line 26: ZeroDivisionError"),
        ("while True: pass", "line 26: the code hung"),
        ("state['mean'][0] = np.nan", r"line \d+: .*(?i:nan|finite)"),
    ],
)
def test_a_trainer_that_fails_later_keeps_its_run(write, tmp_path, fault, message):
    old = "        options, rng ="
    new = f"        if iteration == 2:\n            {fault}\n{old}"
    path = write(
        "trainer.py", old, new, "import numpy as np\n\n", "import numpy as np\ntime_limit = 1\n"
    )
    with pytest.raises(studio.StudioError, match=rf"trainer\.py, {message}"):
        studio.train(trainer=path, out=tmp_path / "run", **SMALL)
    assert Run(tmp_path / "run").progress().iteration == 2
    assert Run(tmp_path / "run").champion()


def test_a_trainer_cannot_train_on_the_test(write):
    path = write("trainer.py", "self.seeds(iteration, 4)", "np.arange(4)")
    with pytest.raises(studio.StudioError, match="seeds that test or validate"):
        studio.train(trainer=path, **SMALL)


def test_an_installed_trainer_needs_no_consent(write, tmp_path):
    write("trainer.py", allowed=False).rename(tmp_path / "my_package.py")
    (info := tmp_path / "my_package-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: my-package\nVersion: 1\n")
    (info / "entry_points.txt").write_text(
        "[lander_studio.trainers]\ncem = my_package:CrossEntropy"
    )
    program = "import studio; print(*studio.train('cem', iterations=2, population=24).history)"
    assert b"spread" in subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path)


def test_commands_run_code_only_when_told(write, tmp_path):
    def status(*words):
        return subprocess.run([sys.executable, "-m", "studio", *words], cwd=tmp_path).returncode

    write("pilot.py")
    write("reward.py", text=reward("return step.reward", "open('ran', 'w')"))
    assert status("evaluate", "pilot.py") == status("train", "--reward", "reward.py") == 2
    assert not (tmp_path / "ran").exists()
    assert status("rank", "pilot.py", "--episodes", "2", "--run-code") == 0
    small = "--set", "population=16", "--iterations", "1", "--out", "run"
    assert status("train", "--reward", "reward.py", "--run-code", *small) == 0
    assert status("resume", "run", "--iterations", "2") == 2
