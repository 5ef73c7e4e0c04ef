"""Both engines fly the same 1,000 seeds, with pilots that were just trained on the fast one."""

from collections import deque
from collections.abc import Iterator

import numpy as np

from benchmarks.measure import row, scratch
from studio.lab import session
from studio.lab.config import make_config
from studio.lab.evaluation import Estimate, evaluate
from studio.lab.pilots import open_pilot
from studio.lab.setup import create_run
from studio.pilot import Pilot
from studio.sim.fast.engine import FastEngine
from studio.sim.gym_engine import GymEngine
from studio.task import Task

EPISODES = 1000
TRAININGS = [
    {"preset": "ga"},
    {"preset": "ga", "actions": "discrete"},
    {"preset": "ga", "wind": True},
    {"preset": "ga", "actions": "discrete", "wind": True},
    {"preset": "ga", "gravity": -5.0},
    {"preset": "ga", "gravity": -11.9},
    {"preset": "ga-classic"},
    {"preset": "es", "iterations": 600},
    {"preset": "es", "iterations": 600, "actions": "discrete"},
    {"preset": "es", "iterations": 600, "wind": True},
    {"preset": "q-rbf", "episodes": 4000},
    {"preset": "q-table"},
    {"preset": "dqn", "episodes": 2000},
]


def _pilots() -> Iterator[tuple[str, Pilot]]:
    for name in "heuristic", "heuristic-discrete":
        yield "heuristic", open_pilot(name)
    for seed, settings in enumerate(TRAININGS):
        with scratch() as folder:
            run = create_run(make_config(settings, {"seed": seed}), folder)
            yield settings["preset"], deque(session.train(run), 1)[0].champion


def _gap_in_flight(real: GymEngine, fast: FastEngine, task: Task) -> float:
    seeds, rng = np.arange(50), np.random.default_rng(0)
    truth, ours = real.launch(task, seeds), fast.launch(task, seeds)
    airborne, gap = np.ones(len(seeds), bool), 0.0
    while airborne.any():
        gap = max(gap, np.abs(ours.observations - truth.observations)[airborne].max())
        actions = rng.uniform(-1, 1, (50, 2)) if task.continuous else rng.integers(4, size=50)
        truth.step(actions)
        ours.step(actions)
        airborne &= (truth.outcomes == 0) & ~truth.observations[:, 6:].any(axis=1)
    return gap


def parity() -> None:
    """Fast engine minus Gymnasium. The allowance is 2 points or two standard errors."""
    with GymEngine() as real, FastEngine() as fast:
        gaps = [
            _gap_in_flight(real, fast, Task(actions=actions, wind=wind, gravity=gravity))
            for actions in ("discrete", "continuous")
            for wind in (False, True)
            for gravity in (-2, -6, -10, -11.9)
        ]
        print(f"Largest gap in observations before first contact: {max(gaps):.1e}")
        row("Pilot", "World", "Gymnasium", "Difference", "Allowance", "Landed", "Same outcome")
        for name, pilot in _pilots():
            truth, ours = (evaluate(e, pilot.policy, pilot.task, EPISODES) for e in (real, fast))
            gap = Estimate.of(ours.returns - truth.returns)
            row(
                *(f"{name}, {pilot.task.actions}", pilot.task.world_label or "standard"),
                *(f"{truth.returns.mean():.1f}", f"{gap.mean:+.2f}"),
                f"{max(2, 2 * gap.std / EPISODES**0.5):.1f}",
                f"{truth.shares()['landed']:.1%}",
                f"{(ours.outcomes == truth.outcomes).mean():.1%}",
            )
