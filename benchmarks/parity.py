"""Both engines fly the same 1,000 seeds, with pilots that were just trained on the fast one."""

from collections import deque
from collections.abc import Iterator

import Box2D
import gymnasium
import numpy as np

import studio
from benchmarks.measure import row, scratch
from studio.lab import session
from studio.lab.config import make_config
from studio.lab.evaluation import Estimate, evaluate
from studio.lab.pilots import open_pilot
from studio.lab.setup import create_run
from studio.pilot import Pilot
from studio.sim.fast.engine import FastEngine
from studio.sim.gym_engine import GymEngine, gymnasium_settings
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
    {"preset": "ppo", "iterations": 120},
    {"preset": "ppo", "iterations": 120, "actions": "discrete"},
    {"preset": "sac", "episodes": 1000},
]


def _pilots() -> Iterator[tuple[str, Pilot, int]]:
    for name in "heuristic", "heuristic-discrete":
        yield "heuristic", open_pilot(name), EPISODES
    yield "heuristic on 10,000 seeds", open_pilot("heuristic-discrete"), 10 * EPISODES
    for seed, settings in enumerate(TRAININGS):
        with scratch() as folder:
            run = create_run(make_config(settings, {"seed": seed}), folder)
            yield settings["preset"], deque(session.train(run), 1)[0].champion, EPISODES


def _gap_in_flight(task: Task, seed: int) -> float:
    """Up to Box2D's first contact, which may be too brief for the legs' flags to show."""
    settings, touches = gymnasium_settings(task), []
    truth, ours = gymnasium.make("LunarLander-v3", **settings), studio.make_vec(1, **settings)

    class Listener(Box2D.b2ContactListener):
        def BeginContact(self, contact: object) -> None:
            touches.append(True)

    expected, found = truth.reset(seed=seed)[0], ours.reset(seed=seed)[0]
    world = truth.unwrapped.world
    world.contactListener = world.contactListener_keepref = Listener()
    truth.action_space.seed(seed)
    gap, over = 0.0, False
    while not (over or touches):
        gap, action = max(gap, np.abs(found - expected).max()), truth.action_space.sample()
        expected, _, ended, timed_out, _ = truth.step(action)
        found, over = ours.step(np.array([action]))[0], ended or timed_out
    return gap


def flight() -> None:
    """The largest gap in any observation before first contact, under random actions."""
    gaps = np.array(
        [
            _gap_in_flight(Task(actions=actions, wind=wind, gravity=gravity), seed)
            for actions in ("discrete", "continuous")
            for wind in (False, True)
            for gravity in (-2, -6, -10, -11.9)
            for seed in range(100)
        ]
    )
    print(f"{(gaps <= 1e-3).sum():,} of {len(gaps):,} episodes stay within 1e-3.")
    print(f"The median is {np.median(gaps):.0e}, and the largest {np.sort(gaps)[-5:]}.")


def parity() -> None:
    """Fast engine minus Gymnasium. The allowance is 2 points or two standard errors."""
    with GymEngine() as real, FastEngine() as fast:
        row("Pilot", "World", "Gymnasium", "Difference", "Allowance", "Landed", "Same outcome")
        for name, pilot, count in _pilots():
            truth, ours = (evaluate(e, pilot.policy, pilot.task, count) for e in (real, fast))
            gap = Estimate.of(ours.returns - truth.returns)
            row(
                *(f"{name}, {pilot.task.actions}", pilot.task.world_label or "standard"),
                *(f"{truth.returns.mean():.1f}", f"{gap.mean:+.2f}"),
                f"{max(2, 2 * gap.std / count**0.5):.1f}",
                f"{truth.shares()['landed']:.1%}",
                f"{(ours.outcomes == truth.outcomes).mean():.1%}",
            )
