"""Times experiments and leaderboards, and counts how often a verdict is a false alarm."""

import shutil
import subprocess
import time
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from benchmarks.measure import STUDIO, assignments, call, command, row, scratch
from benchmarks.window import open_window, wait

CELLS, TRIALS, SIDE = 200, 1000, 5
TINY = {"population": 4, "episodes_per_genome": 1, "validation_episodes": 8, "iterations": 20}


def cores(cells: int = CELLS) -> None:
    """How busy one-second cells keep the cores, from start to end. Then verdicts on them."""
    command("sweep", *assignments(**TINY))  # which compiles, if need be
    with scratch() as folder:
        flags = "sweep", "--max-seconds=1", f"--seeds={cells}", f"--out={folder / 'cells'}"
        began, main, spent = time.perf_counter(), 0.0, {}
        with psutil.Popen([*STUDIO, *flags], stdout=subprocess.DEVNULL) as process:
            while process.poll() is None:
                try:
                    main = sum(process.cpu_times()[:2])
                    spent |= {c.pid: sum(c.cpu_times()[:2]) for c in process.children(True)}
                except psutil.Error:
                    continue
                time.sleep(0.25)
        seconds = time.perf_counter() - began
        _false_alarms(folder / "cells")
    available = seconds * (psutil.cpu_count() or 1)
    row("Cells", "Seconds", "Workers' share of the cores", "The command's own")
    row(
        cells, f"{seconds:.0f}", f"{sum(spent.values()) / available:.1%}", f"{main / available:.1%}"
    )


def _made_up(folder: Path, axes: dict[str, list[Any]], seeds: int) -> None:
    """One cell is trained, and the others are links to it with scores of their own."""
    from studio.experiments.design import Design
    from studio.experiments.experiment import Experiment
    from studio.experiments.records import save_records, stop_of

    command("sweep", *assignments(**TINY), f"--out={folder.with_name('one')}")
    (real,) = Experiment.open(folder.with_name("one")).cells
    assert real.result
    rng, records = np.random.default_rng(0), []
    for cell in Experiment.create(Design(TINY, axes, seeds), folder).cells:
        cell.run.folder.symlink_to(real.run.folder)
        result = replace(real.result, metrics={k: rng.normal(200, 40) for k in real.result.metrics})
        settings = cell.variant.settings | {"seed": cell.seed}
        stop = stop_of(settings)
        records.append(replace(cell.record, settings=settings, result=result, stop=stop))
    save_records(folder, records)


def open_large(folder: str) -> dict[str, float]:
    window = open_window()
    from PySide6.QtCore import Qt, QTimer

    wait(60, lambda: window.workspace.selection.score)
    wait(1)
    tab, ticks = window.workspace.experiments, [time.perf_counter()]
    timer = QTimer(timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(lambda: ticks.append(time.perf_counter()))
    timer.start(5)
    window.workspace.files.open([Path(folder)])
    seconds, slowest = wait(60, lambda: tab.results.findings), 0.0
    for chip in tab.chooser.chips.values():
        if chip.isVisible():
            chip.click()
            slowest = max(slowest, wait(60, lambda: tab.results.settled))
            wait(0.3)
    stall = max(b - a for a, b in pairwise(ticks))
    window.close()
    return {"seconds": seconds, "view": slowest, "stall": stall}


def large(first: int = 0) -> None:
    """Opening 10,000 finished cells in the window, and then showing every view of them."""
    row("Variants × seeds", "Opens in, s", "Slowest view, s", "Longest stall, ms", "compare, s")
    for across, down, seeds in [(10, 1, 1000), (10, 10, 100), (100, 100, 1)][first:]:
        axes: dict[str, list[Any]] = {"population": [*range(4, 4 + across)]}
        axes |= {"hidden": [[n] for n in range(1, down + 1)]} if down > 1 else {}
        with scratch() as folder:
            _made_up(folder / "large", axes, seeds)
            seen = call(open_large, str(folder / "large")).result
            printed = command("compare", folder / "large", "--json").seconds
        figures = f"{seen['seconds']:.2f}", f"{seen['view']:.2f}", f"{1000 * seen['stall']:.0f}"
        row(f"{across * down:,} × {seeds:,}", *figures, f"{printed:.2f}")


def _false_alarms(folder: Path) -> None:
    """How often a setting is called better than itself, with these runs as the pool."""
    from studio.experiments.comparison import Comparison
    from studio.experiments.experiment import Experiment
    from studio.experiments.grouping import groups_of

    (group,), rng, alarms = groups_of(Experiment.open(folder)), np.random.default_rng(0), 0
    for _ in range(TRIALS):
        sides = rng.permutation(len(group.members))[: 2 * SIDE].reshape(2, SIDE)
        halves = [replace(group, members=[group.members[n] for n in side]) for side in sides]
        alarms += Comparison(halves).pairs[0].significant
    row("Scores", f"Significant, of {TRIALS:,} trials")
    row(f"{min(group.scores):.0f} to {max(group.scores):.0f}", f"{alarms / TRIALS:.1%}")


def fly_alone(paths: list[str]) -> dict[str, float]:
    """A plain loop over Gymnasium. It counts the CPU time within `reset` and `step` alone."""
    import gymnasium

    import studio

    inside = 0.0
    for path in paths:
        policy = studio.load_policy(path)
        env = gymnasium.make("LunarLander-v3", continuous=policy.continuous)
        for seed in range(100):
            began = time.perf_counter()
            (observation, _), ended = env.reset(seed=seed), False
            inside += time.perf_counter() - began
            while not ended:
                action = policy(observation)
                began = time.perf_counter()
                observation, _, *ends, _ = env.step(action)
                inside, ended = inside + time.perf_counter() - began, any(ends)
    return {"seconds": inside}


def marking() -> None:
    """30 submissions, five of them bad, beside the time that Gymnasium needs for the episodes."""
    from studio.lab.pilots import bundled_pilots

    kinds = [str(bundled_pilots()[name]) for name in ("ga", "es", "dqn", "q-rbf", "heuristic")]
    with scratch() as folder:
        for number in range(25):
            shutil.copy(kinds[number % 5], folder / f"student-{number}.genome")
        (folder / "empty.genome").touch()
        (folder / "cut.genome").write_bytes(Path(kinds[0]).read_bytes()[:300])
        (folder / "essay.txt").write_text("My lander works.")
        (folder / "broken.zip").write_bytes(b"PK\x03\x04 and nothing more")
        np.save(folder / "odd.npy", np.random.default_rng(0).normal(size=101))
        ranked = command("rank", folder, "--json")
    bare = 5 * call(fly_alone, kinds).result["seconds"] / (psutil.cpu_count() or 1)
    bad = sum(pilot["error"] is not None for pilot in ranked.result["pilots"])
    row("rank, s", "Rows with a reason", "Gymnasium's steps alone, over all cores, s", "Ratio")
    row(f"{ranked.seconds:.1f}", bad, f"{bare:.1f}", f"{ranked.seconds / bare:.2f}")
