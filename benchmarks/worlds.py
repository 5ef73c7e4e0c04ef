"""Pilots for mixes of worlds and for faults: their scores, the engines' agreement, and the cost."""

from itertools import product
from statistics import median
from typing import Any

import numpy as np

from benchmarks.measure import command, row, scratch, spread
from studio.lab import session
from studio.lab.config import make_config
from studio.lab.evaluation import Estimate, evaluate
from studio.lab.pilots import open_pilot
from studio.lab.robustness import Grid
from studio.lab.setup import create_run
from studio.sim.fast.engine import FastEngine
from studio.sim.gym_engine import GymEngine
from studio.task import Task

FAULTS = {"sensor_noise": 0.05, "engine_failure": 0.2}
RECIPES = {
    "sensor_noise": "--preset=es --set=start_from=es --set=rate_floor=0.04 --iterations=500",
    "engine_failure": "--preset=all-weather --gravity=-10 --no-wind",
}


def grid_figures(path: object) -> tuple[float, float, float]:
    """The mean over the grid, its worst cell and its standard world."""
    result = command("evaluate", path, "--grid", "--json").result
    cells = {(cell["gravity"], cell["wind_power"]): cell["mean"] for cell in result["cells"]}
    return result["mean"], min(cells.values()), cells[-10, 0]


def weather() -> None:
    """Default `all-weather` runs on seeds 0 to 4, then bundled pilots, on Gymnasium's grid."""
    row("Pilot", "Mean", "Worst world", "Standard world", "Seconds")
    with scratch() as folder:
        outs = [folder / str(seed) for seed in range(5)]
        runs = [
            command("train", "--preset=all-weather", f"--seed={out.name}", f"--out={out}")
            for out in outs
        ]
        figures = [spread([*each]) for each in zip(*map(grid_figures, outs), strict=True)]
        row("Five runs", *figures, spread([run.seconds for run in runs]))
    for name in "all-weather", "all-weather-discrete":
        row(name, *(f"{figure:.1f}" for figure in grid_figures(name)), "")


def faults() -> None:
    """A recipe under each fault alone, then 1,000 Gymnasium episodes."""
    row("Fault", "Trained for it", "Bundled es", "Seconds")
    for key, value in FAULTS.items():
        fault = f"--{key.replace('_', '-')}={value}"
        with scratch() as folder:
            out = folder / "run"
            run = command("train", *RECIPES[key].split(), fault, f"--out={out}")
            tests = [
                command("evaluate", path, fault, "--episodes=1000", "--json").result
                for path in (out, "es")
            ]
        row(fault, *(f"{t['mean']:.1f} ± {t['ci95']:.1f}" for t in tests), f"{run.seconds:.0f}")


def agreement() -> None:
    """Both engines fly seeds 0 to 999. The difference is the fast engine's less Gymnasium's."""
    row("Pilot", "World", "Gymnasium", "Difference", "Same outcome")
    with GymEngine() as real, FastEngine() as fast:
        for name in "all-weather", "all-weather-discrete":
            pilot = open_pilot(name)
            actions = pilot.task.actions
            faulty = (Task.parse({"actions": actions, k: v}) for k, v in FAULTS.items())
            for task in Grid().mix(actions), *faulty:
                truth, ours = (evaluate(e, pilot.policy, task, 1000) for e in (real, fast))
                gap, same = (
                    Estimate.of(ours.returns - truth.returns),
                    ours.outcomes == truth.outcomes,
                )
                row(
                    name,
                    task.world_label,
                    f"{truth.returns.mean():.1f}",
                    gap,
                    f"{np.mean(same):.1%}",
                )


def ranges() -> None:
    """Steps a second of `ga` in one windy world, on ranges and under faults: medians of three."""
    worlds: dict[str, dict[str, Any]] = {
        "One windy world": {},
        "Ranges": Grid().mix("continuous").model_dump(),
        **{f"Wind and {key.replace('_', ' ')}": {key: value} for key, value in FAULTS.items()},
    }
    rates: dict[str, list[float]] = {name: [] for name in worlds}
    with scratch() as folder:
        for seed, name in product(range(3), worlds):
            config = make_config({"wind": True, "seed": seed, "steps": 10**7}, worlds[name])
            *_, last = session.train(create_run(config, folder / f"{name} {seed}"))
            rates[name].append(last.progress.steps / last.progress.seconds)
    for name, each in rates.items():
        row(name, f"{median(each):,.0f}", f"{median(each) / median(rates['One windy world']):.0%}")
