"""Times the window: start-up, frames and speed while training, redraws, the run list and memory.

Each measurement has a process of its own. It draws on the display if there is one, and otherwise
offscreen. Imports come late, so that they count toward start-up as they do for users.
"""

import os
import shutil
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise
from statistics import median
from typing import Any

from benchmarks.measure import call, row, scratch

TRAINING_SECONDS = 6
MEMORY_MINUTES = 20


def wait(seconds: float, until: Callable[[], object] = bool) -> float:
    """Run the event loop. Returns how long `until` took to come true."""
    from PySide6.QtCore import QEventLoop, QTimer

    began, loop, timer = time.perf_counter(), QEventLoop(), QTimer()
    timer.timeout.connect(loop.quit)
    timer.start(round(1000 * seconds) if until is bool else 5)
    while not until() and time.perf_counter() - began < seconds * 0.99:
        loop.exec()
    if until is not bool and not until():
        raise TimeoutError(f"Still waiting after {seconds} s")
    return time.perf_counter() - began


def open_window() -> Any:
    import studio.cli.app  # noqa: F401  (as the command does)
    from studio.cli.window import obstacle

    if cause := obstacle():
        sys.exit(cause)
    from studio.lab.warmup import start_compiling

    start_compiling()
    from studio.gui.app import show_window

    window = show_window([])
    wait(30, window.windowHandle().isExposed)
    return window


def watch_frames(window: Any) -> list[float]:
    """A list that grows by the time of each paint of the viewport."""
    from PySide6.QtCore import QEvent, QObject

    times: list[float] = []

    class Watcher(QObject):
        def eventFilter(self, _: QObject, event: QEvent) -> bool:
            if event.type() == QEvent.Type.Paint:
                times.append(time.perf_counter())
            return False

    window.workspace.player.viewport.installEventFilter(Watcher(window))
    return times


def endless(preset: str, engine: str = "fast") -> Any:
    from studio.lab.config import make_config

    return make_config({"preset": preset, "engine": engine, "iterations": 10**8})


def launch() -> dict[str, float]:
    """Start is pressed as soon as the window shows."""
    window, launched = open_window(), float(os.environ["LAUNCHED"])
    from PySide6.QtCore import QTimer

    workspace = window.workspace
    figures, ticks, timer = {"window": time.time() - launched}, [time.perf_counter()], QTimer()
    timer.timeout.connect(lambda: ticks.append(time.perf_counter()))
    timer.start(10)
    workspace.controls.button.click()
    milestones = {
        "flight": lambda: workspace.player.playlist.recording,
        "generation": lambda: workspace.training.progress.iteration,
    }
    while waiting := [name for name in milestones if name not in figures]:
        wait(0.05)
        figures |= {name: time.time() - launched for name in waiting if milestones[name]()}
    window.close()
    return figures | {"stall": max(b - a for a, b in pairwise(ticks))}


def train_headless(preset: str, engine: str, iterations: int) -> dict[str, float]:
    from studio.lab import session
    from studio.lab.events import Iterated, Started
    from studio.lab.setup import create_run

    run = create_run(endless(preset, engine).changed({"iterations": iterations}))
    for event in session.train(run):
        if isinstance(event, Started):
            began = time.perf_counter()
        elif isinstance(event, Iterated):
            ended = time.perf_counter()
    return {"seconds": ended - began}


def train_in_window(
    preset: str, engine: str, seconds: float, explained: bool = False
) -> dict[str, float]:
    window = open_window()
    import numpy as np

    from studio.gui.training.state import State

    workspace, training = window.workspace, window.workspace.training
    wait(60, lambda: workspace.selection.score)
    if explained:
        _explaining(window)
    frames, reports = watch_frames(window), []
    training.advanced.connect(lambda: reports.append((time.perf_counter(), training.progress)))
    workspace.form.fill(endless(preset, engine))
    workspace.controls.button.click()
    wait(60, lambda: training.state is State.RUNNING)
    began = time.perf_counter()
    wait(seconds)
    wait(120, lambda: reports)
    (reported, progress), ended = reports[-1], time.perf_counter()
    gaps = np.diff([began, *(moment for moment in frames if moment > began), ended])
    workspace.controls.button.click()
    pause = wait(30, lambda: training.state is State.PAUSED)
    workspace.controls.button.click()
    wait(60, lambda: training.state is State.RUNNING)
    wait(0.3)
    closing = time.perf_counter()
    window.close()
    return {
        "fps": len(gaps) / (ended - began),
        "p99": float(np.percentile(gaps, 99)),
        "iterations": progress.iteration,
        "seconds": reported - began,
        "pause": pause,
        "close": time.perf_counter() - closing,
    }


def made_up_runs(count: int, rows: int, preset: str = "ga") -> list[Any]:
    """Copies of one tiny run, each with its own settings and `rows` rows of noisy history."""
    import numpy as np

    from studio.gui.figures.curves import SHARES
    from studio.lab import session
    from studio.lab.run import Run, stored_settings
    from studio.lab.run_writer import RunWriter
    from studio.lab.setup import create_run
    from studio.lab.tables import Log

    config = endless(preset).changed({"iterations": 1, "validation_episodes": 8})
    runs, rng = [first := create_run(config)], np.random.default_rng(0)
    list(session.train(first))
    for number in range(1, count):
        runs.append(Run(shutil.copytree(first.folder, first.folder.with_name(f"copy-{number}"))))
    saved, x = first.checkpoint(), np.arange(1.0, rows + 1)

    def noisy(log: Log) -> Log:
        columns = {
            key: 280 - 500 * np.exp(-5 * x / rows) + rng.normal(0, 40, rows) for key in log.names
        }
        columns |= {
            key: x for key in log.names if key in ("iteration", "episode", "episodes", "steps")
        }
        columns |= {key: rng.random(rows) / 4 for key in log.names if key in SHARES}
        return Log.of(columns) if columns else log

    for number, run in enumerate(runs):
        own = config.changed({"validate_every": 1 + number})
        run.save_config(own)
        RunWriter(run, saved).save(
            replace(
                saved,
                progress=saved.progress.changed(iteration=rows),
                settings=stored_settings(own),
                history=noisy(saved.history),
                episode_log=noisy(saved.episode_log),
            )
        )
    return runs


def slowest_redraw(redraw: Callable[[], None], widget: Any) -> float:
    """From the data to the pixels, for every plot on show."""
    from studio.gui.plots.plot import Plot

    times = []
    for _ in range(11):
        wait(0.05)
        began = time.perf_counter()
        redraw()
        for plot in widget.findChildren(Plot):
            plot.viewport().repaint()
        times.append(time.perf_counter() - began)
    return max(times[1:])


def redraw_curves(preset: str, rows: int) -> dict[str, float]:
    (run,), window = made_up_runs(1, rows, preset), open_window()
    window.workspace.files.open([run.folder])
    wait(60, lambda: window.workspace.training.record and window.workspace.selection.tested)
    seconds = slowest_redraw(window.workspace.curves.redraw, window.workspace.curves)
    window.close()
    return {"seconds": seconds}


def redraw_overlay(count: int, rows: int) -> dict[str, float]:
    runs, window = made_up_runs(count, rows), open_window()
    results = window.workspace.experiments.results
    wait(
        60, lambda: len(window.workspace.runs.entries) == count and window.workspace.selection.score
    )
    window.workspace.runs.tick(runs, True)
    wait(120, lambda: len(results.plot.figure.series) == count and results.settled)
    seconds = slowest_redraw(lambda: results.plot.show_figure(results.plot.figure), results)
    window.close()
    return {"seconds": seconds}


def list_runs(count: int) -> dict[str, float]:
    made_up_runs(count, 1)
    window = open_window()
    seconds = wait(60, lambda: window.workspace.runs.rowCount() == count)
    window.close()
    return {"seconds": seconds}


def hold_memory(minutes: float) -> dict[str, list[float]]:
    window = open_window()
    import psutil

    window.workspace.form.fill(endless("ga"))
    window.workspace.controls.button.click()
    process, figures = psutil.Process(), {"window": [], "workers": [], "history": []}
    for _ in range(10):
        wait(6 * minutes)
        history = window.workspace.training.record.history
        figures["window"].append(process.memory_info().rss / 1e6)
        figures["workers"].append(sum(c.memory_info().rss for c in process.children()) / 1e6)
        figures["history"].append(sum(column.nbytes for column in history.values()) / 1e6)
    window.close()
    return figures


def launches() -> None:
    """Seconds from the command to each milestone, and the longest stall of the event loop."""
    warm = [call(launch).result for _ in range(5)]
    with scratch() as cache:
        first = call(launch, LANDER_STUDIO_CACHE=str(cache)).result
    row("Launch", *first)
    row("First", *(f"{seconds:.2f}" for seconds in first.values()))
    row("Later", *(f"{median(run[key] for run in warm):.2f}" for key in first))


def frames() -> None:
    """The viewport while each trainer runs flat out, and training beside its headless speed."""
    from studio.trainers import TRAINERS

    row("Preset", "Engine", "Frames/s", "99% gap, ms", "Speed", "Pause, s", "Close, s")
    on_gymnasium = [(preset, "gymnasium") for preset in ("ga", "dqn")]
    for preset, engine in [*((name, "fast") for name in TRAINERS), *on_gymnasium]:
        seen = call(train_in_window, preset, engine, TRAINING_SECONDS).result
        alone = call(train_headless, preset, engine, seen["iterations"]).result
        row(
            *(preset, engine, f"{seen['fps']:.0f}", f"{1000 * seen['p99']:.0f}"),
            f"{alone['seconds'] / seen['seconds']:.0%}",
            *(f"{seen['pause']:.2f}", f"{seen['close']:.2f}"),
        )


def redraws() -> None:
    """The slowest of ten redraws, and the run list, at usual sizes and ten times them."""
    for what, arguments in {
        "ga curves, 10,000 rows": (redraw_curves, "ga", 10_000),
        "ga curves, 100,000 rows": (redraw_curves, "ga", 100_000),
        "Q-learner's curves, 100,000 rows": (redraw_curves, "q-table", 100_000),
        "20 runs of 500 rows overlaid": (redraw_overlay, 20, 500),
        "20 runs of 5,000 rows overlaid": (redraw_overlay, 20, 5000),
        "List of 50 runs": (list_runs, 50),
        "List of 500 runs": (list_runs, 500),
    }.items():
        measured = call(*arguments)
        row(what, f"{1000 * measured.result['seconds']:.0f} ms", f"{measured.megabytes:.0f} MB")


def memory() -> None:
    """MB at each tenth of 20 minutes of training and replay."""
    for name, sizes in call(hold_memory, MEMORY_MINUTES).result.items():
        row(name, *(f"{size:.1f}" for size in sizes))


def _explaining(window: Any) -> None:
    window.docks.show_tab(window.workspace.explain)
    wait(120, lambda: window.workspace.explain.map.found)


def scrub(name: str) -> dict[str, float]:
    """Moves the scrubber as fast as the window can follow, with telemetry and a map on show."""
    window = open_window()
    from PySide6.QtWidgets import QApplication

    from studio.lab.pilots import open_pilot

    workspace, pilot = window.workspace, open_pilot(name)
    player, view = workspace.player, workspace.explain.map
    wait(60, lambda: workspace.selection.score)
    player.replay(pilot, 0)
    _explaining(window)
    wait(60, lambda: view.found.pilot is pilot)
    player.pause_at(0)
    frames, maps, step, began = watch_frames(window), set(), 0, time.perf_counter()
    while (seconds := time.perf_counter() - began) < 3:
        player.bar.scrubber.setValue((step := step + 1) % player.moment.flight.steps)
        QApplication.processEvents()
        maps.add(view.found)
    window.close()
    return {"fps": min(len(frames), step) / seconds, "maps": len(maps) / seconds}


def explaining() -> None:
    """With the Explain tab on show: scrubbing, and training beside its headless speed."""
    row("Pilot", "Frames/s", "Maps/s")
    for name in "ga", "ga-classic", "q-rbf":
        row(name, *(f"{rate:.0f}" for rate in call(scrub, name).result.values()))
    row("Preset", "Frames/s", "Speed")
    for preset in "ga", "dqn":
        seen = call(train_in_window, preset, "fast", 8, True).result
        alone = call(train_headless, preset, "fast", seen["iterations"]).result
        row(preset, f"{seen['fps']:.0f}", f"{alone['seconds'] / seen['seconds']:.0%}")
