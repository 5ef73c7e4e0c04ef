"""Each feature through each interface that offers it, at its usual size and at ten times that."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from benchmarks import window
from benchmarks.measure import Measured, assignments, call, command, row, scratch

Feature = Callable[[int], Measured]
"""Measures it at this many times its usual size."""

GENERATIONS = 40


def _settled_window() -> Any:
    shown = window.open_window()
    window.wait(60, lambda: shown.workspace.selection.score)
    return shown


def train_in_window(settings: dict[str, int]) -> dict[str, float]:
    shown = _settled_window()
    from studio.gui.training.state import State

    workspace = shown.workspace
    workspace.form.fill(window.endless("ga").changed(settings))
    workspace.controls.button.click()
    seconds = window.wait(600, lambda: workspace.training.state is State.FINISHED)
    shown.close()
    return {"seconds": seconds}


def experiment_in_window(seeds: int) -> dict[str, float]:
    shown = _settled_window()
    from studio.experiments.design import Design

    tab = shown.workspace.experiments
    tab.open(Design({"iterations": 10}, seeds=seeds))
    window.wait(60, lambda: tab.button.text() == "Start experiment" and tab.button.isEnabled())
    tab.button.click()
    seconds = window.wait(600, lambda: tab.button.text() == "Finished" and tab.results.settled)
    shown.close()
    return {"seconds": seconds}


def evaluate_in_window(episodes: int, page: int = 0) -> dict[str, float]:
    shown = _settled_window()
    shown.docks.show_tab(tab := shown.workspace.evaluation)
    tab.modes.buttons()[page].click()
    tab.count.setValue(episodes)
    tab.go.click()
    seconds = window.wait(600, lambda: not tab.job.busy)
    shown.close()
    return {"seconds": seconds}


def drop_on_window(path: str) -> dict[str, float]:
    shown = _settled_window()
    shown.workspace.files.open([Path(path)])
    viewport, name = shown.workspace.player.viewport, Path(path).stem
    seconds = window.wait(60, lambda: viewport.panels[0].caption.startswith(name))
    shown.close()
    return {"seconds": seconds}


def in_python(function: str, first: str, keywords: dict[str, object]) -> None:
    import studio

    getattr(studio, function)(first, **keywords)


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

    def python(function: str, first: str, **keywords: object) -> Measured:
        return call(in_python, function, first, keywords)

    def sweep(size: int) -> Measured:
        return command("sweep", "--iterations=10", f"--seeds={2 * size}", f"--out={folder}/{size}")

    def method(preset: str, key: str, usual: int, iterations: int) -> Feature:
        flags = f"--preset={preset}", f"--iterations={iterations}"
        return lambda n: command("train", *flags, *assignments(**{key: usual * n}))

    def rank(size: int) -> Measured:
        return command("rank", "ga", "es", "dqn", f"--episodes={50 * size}")

    return {
        ("Train, population 256", "CLI"): lambda n: train(n, "population"),
        ("Train, population 256", "Window"): lambda n: call(
            train_in_window, sized(n, "population")
        ),
        ("Train, population 256", "Python"): lambda n: python(
            "train", "ga", **sized(n, "population")
        ),
        ("Train, 16 hidden units", "CLI"): lambda n: train(n, "hidden"),
        ("Train, 16 hidden units", "Window"): lambda n: call(train_in_window, sized(n, "hidden")),
        ("`cma-es`, population 64", "CLI"): method("cma-es", "population", 64, GENERATIONS),
        ("`neat`, population 128", "CLI"): method("neat", "population", 128, 10),
        ("`map-elites`, population 1,024", "CLI"): method("map-elites", "population", 1024, 20),
        ("`ppo`, 32 landers", "CLI"): method("ppo", "landers", 32, 10),
        ("`sac`, batches of 64", "CLI"): method("sac", "batch_size", 64, 10),
        ("Experiment, 2 cells", "CLI"): sweep,
        ("Experiment, 2 cells", "Window"): lambda n: call(experiment_in_window, 2 * n),
        ("Experiment, 2 cells", "Python"): lambda n: python(
            "experiment", "ga", iterations=10, seeds=2 * n
        ),
        ("Its report", "CLI"): lambda n: command(
            "compare", folder / str(n), f"--out={folder}/a.html"
        ),
        ("Evaluate, 100 episodes", "CLI"): lambda n: command(
            "evaluate", "ga", f"--episodes={100 * n}"
        ),
        ("Evaluate, 100 episodes", "Window"): lambda n: call(evaluate_in_window, 100 * n),
        ("Evaluate, 100 episodes", "Python"): lambda n: python("evaluate", "ga", episodes=100 * n),
        ("The grid, 4 episodes", "CLI"): lambda n: command(
            "evaluate", "ga", "--grid", f"--episodes={4 * n}"
        ),
        ("The grid, 4 episodes", "Window"): lambda n: call(evaluate_in_window, 4 * n, 1),
        ("Rank three pilots, 50 episodes", "CLI"): rank,
        ("Explain a flight, 16 hidden units", "CLI"): lambda n: command("explain", genome(n)),
        ("Fly a genome, 16 hidden units", "Window"): lambda n: call(drop_on_window, genome(n)),
        ("Fly a genome, 16 hidden units", "Python"): lambda n: python(
            "evaluate", genome(n), episodes=2
        ),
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
