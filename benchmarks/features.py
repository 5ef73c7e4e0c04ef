"""Each feature through each interface that offers it, at its usual size and at ten times that."""

import time
from collections.abc import Callable
from pathlib import Path

from benchmarks import window
from benchmarks.measure import Measured, assignments, call, command, row, scratch

Feature = Callable[[int], Measured]
"""Measures it at this many times its usual size."""

GENERATIONS = 40


def train_in_window(settings: dict[str, int]) -> dict[str, float]:
    shown = window.open_window()
    from studio.gui.training.state import State

    parts = shown.parts
    window.wait(60, lambda: parts.spotlight.score)
    parts.form.fill(window.endless("ga").changed(settings))
    parts.controls.button.click()
    seconds = window.wait(600, lambda: parts.training.state is State.FINISHED)
    shown.close()
    return {"seconds": seconds}


def evaluate_in_window(episodes: int) -> dict[str, float]:
    shown = window.open_window()
    tab = shown.parts.evaluation
    window.wait(60, lambda: shown.parts.spotlight.score)
    shown.docks.show_tab(tab)
    tab.count.setValue(episodes)
    tab.go.click()
    seconds = window.wait(600, lambda: not tab.job.busy)
    shown.close()
    return {"seconds": seconds}


def drop_on_window(path: str) -> dict[str, float]:
    shown = window.open_window()
    parts = shown.parts
    window.wait(60, lambda: parts.spotlight.score)
    parts.opener.open([Path(path)])
    viewport, name = parts.stage.viewport, Path(path).stem
    seconds = window.wait(60, lambda: viewport.shots[0].caption.startswith(name))
    shown.close()
    return {"seconds": seconds}


def fly_in_python(path: str, episodes: int) -> None:
    import gymnasium

    import studio

    policy = studio.load_policy(path)
    env = gymnasium.make("LunarLander-v3", continuous=policy.continuous)
    for seed in range(episodes):
        (observation, _), ended, timed_out = env.reset(seed=seed), False, False
        while not (ended or timed_out):
            observation, _, ended, timed_out, _ = env.step(policy(observation))


def step_in_python(landers: int) -> dict[str, float]:
    import numpy as np

    import studio

    envs, rng = studio.make_vec(landers), np.random.default_rng(0)
    envs.reset(seed=0)
    began = time.perf_counter()
    for _ in range(5000):
        envs.step(rng.integers(4, size=landers))
    return {"seconds": time.perf_counter() - began}


def save_histories(folder: str, rows: int) -> None:
    (run,) = window.made_up_runs(1, rows)
    run.folder.rename(folder)


def _features(folder: Path) -> dict[tuple[str, str], Feature]:
    def sized(size: int, key: str) -> dict[str, int]:
        return {key: {"population": 256, "hidden": 16}[key] * size, "iterations": GENERATIONS}

    def train(size: int, key: str) -> Measured:
        return command("train", *assignments(**sized(size, key)), f"--out={folder}/{key}-{size}")

    def genome(size: int) -> str:
        return str(folder / f"hidden-{size}" / "champion.genome")

    def plot(size: int, suffix: str) -> Measured:
        if not (run := folder / f"history-{size}").exists():
            call(save_histories, str(run), 10_000 * size)
        return command("plot", run, f"--out={folder}/plot.{suffix}")

    def sweep(size: int) -> Measured:
        return command("sweep", "--iterations=10", f"--seeds={2 * size}")

    return {
        ("Train, population 256", "CLI"): lambda n: train(n, "population"),
        ("Train, population 256", "Window"): lambda n: call(
            train_in_window, sized(n, "population")
        ),
        ("Train, 16 hidden units", "CLI"): lambda n: train(n, "hidden"),
        ("Train, 16 hidden units", "Window"): lambda n: call(train_in_window, sized(n, "hidden")),
        ("Sweep, 2 cells", "CLI"): sweep,
        ("Evaluate, 100 episodes", "CLI"): lambda n: command(
            "evaluate", "ga", f"--episodes={100 * n}"
        ),
        ("Evaluate, 100 episodes", "Window"): lambda n: call(evaluate_in_window, 100 * n),
        ("Evaluate, 100 episodes", "Python"): lambda n: call(fly_in_python, "ga", 100 * n),
        ("Fly a genome, 16 hidden units", "CLI"): lambda n: command(
            "evaluate", genome(n), "--episodes=1"
        ),
        ("Fly a genome, 16 hidden units", "Window"): lambda n: call(drop_on_window, genome(n)),
        ("Fly a genome, 16 hidden units", "Python"): lambda n: call(fly_in_python, genome(n), 1),
        ("ONNX export, 16 hidden units", "CLI"): lambda n: command(
            "convert", genome(n), f"--out={folder}/a.onnx"
        ),
        ("GIF, 16 hidden units", "CLI"): lambda n: command(
            "replay", genome(n), f"--out={folder}/a.gif"
        ),
        ("Plot as PNG, 10,000 rows", "CLI"): lambda n: plot(n, "png"),
        ("Plot as SVG, 10,000 rows", "CLI"): lambda n: plot(n, "svg"),
        ("Plot as CSV, 10,000 rows", "CLI"): lambda n: plot(n, "csv"),
        ("5,000 steps, 256 landers", "Python"): lambda n: call(step_in_python, 256 * n),
    }


def features() -> None:
    """Seconds and peak MB. In the window and for stepping, seconds leave start-up out."""
    row("Feature", "Through", "Usual, s", "10×, s", "Usual, MB", "10×, MB")
    with scratch() as folder:
        for names, feature in _features(folder).items():
            runs = feature(1), feature(10)
            times = ((run.result or {}).get("seconds", run.seconds) for run in runs)
            row(*names, *(f"{s:.2f}" for s in times), *(f"{run.megabytes:.0f}" for run in runs))
