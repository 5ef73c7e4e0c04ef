"""A user's `.py` pilot."""

import runpy

import gymnasium
import pytest

import studio


def pilot(body, continuous=False, head=""):
    return f"continuous = {continuous}\n{head}\ndef act(observation):\n    {body}\n"


def test_it_scores_as_in_a_plain_gymnasium_loop(write):
    path, returns = write("pilot.py"), []
    for seed in range(6):
        act, env = runpy.run_path(path)["act"], gymnasium.make("LunarLander-v3", continuous=True)
        observation, total, over = env.reset(seed=seed)[0], 0.0, False
        while not over:
            action = env.action_space.low.dtype.type(act(observation))
            observation, reward, terminated, truncated, _ = env.step(action)
            total, over = total + reward, terminated or truncated
        returns.append(total)
    assert studio.evaluate(path, 6).returns == pytest.approx(returns, abs=1e-6)
    assert sum(returns) / 6 > 250


def test_nothing_runs_without_consent(write, tmp_path):
    mark = tmp_path / "ran"
    path = write("p.py", text=pilot("return 0", head=f"open({str(mark)!r}, 'w')"), allowed=False)
    for call in studio.evaluate, studio.load_policy:
        for source in path, tmp_path:
            with pytest.raises(studio.InputError, match="--run-code"):
                call(source)
    assert not mark.exists()
    assert studio.load_policy(path, run_code=True)([0] * 8) == 0
    assert mark.exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (pilot("return 1 / 0"), "line 4: ZeroDivisionError"),
        (pilot("return 7"), "line 4: the pilot returned 7"),
        (pilot("return [float('nan'), 0]", True), r"line 4: the pilot returned \[nan"),
        (pilot("return [0, 0, 0]", True), "line 4: .* two finite throttles"),
        (pilot("while True: pass", head="time_limit = 0.3"), "line 4: the code hung"),
        (pilot("raise SystemExit(3)"), "line 4: SystemExit"),
        (pilot("__import__('os').abort()"), "line 4: the code ended its process"),
        (pilot("return 0", head="import nothing_so_named"), "line 2: ModuleNotFoundError"),
        (pilot("return ("), "line 4: .*never closed"),
        ("def act(observation): return 0", "continuous = True"),
        ("continuous = True", r"needs a function act\(observation\)"),
    ],
)
def test_a_fault_names_its_file_and_line(write, text, message):
    with pytest.raises(studio.StudioError, match=rf"p\.py.*{message}"):
        studio.evaluate(write("p.py", text=text), 2, engine="fast")


@pytest.mark.parametrize(
    "saved", [lambda b: b"\xef\xbb\xbf" + b, lambda b: b.replace(b"\n", b"\r\n")]
)
def test_a_file_from_a_windows_editor(write, saved):
    path = write("p.py", text=pilot("return 2  # é"))
    path.write_bytes(saved(path.read_bytes()))
    assert studio.load_policy(path)([0] * 8) == 2
