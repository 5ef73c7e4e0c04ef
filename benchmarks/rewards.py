"""What a reward of one's own costs in speed, and what a touchdown cost buys."""

from statistics import median

import numpy as np

from benchmarks.measure import command, row, scratch
from benchmarks.peers import ROUNDS, envpool_steps, training_steps
from studio.lab.evaluation import Estimate, evaluate
from studio.lab.pilots import open_pilot
from studio.sim.engine import all_cores
from studio.sim.gym_engine import GymEngine

UPRIGHT = "def reward(step):\n    return step.reward - 0.5 * abs(step.next_observation[:, 4])\n"


def reward() -> None:
    """Steps a second of `ga` under each kind of reward, beside EnvPool with as many threads."""
    threads, budget = all_cores(), "--steps=20000000"
    with scratch() as folder:
        (file := folder / "reward.py").write_text(UPRIGHT)
        rewards = {
            "Gymnasium's": [],
            "With a touchdown cost": ["--set=touchdown_cost=10"],
            "A Python function": [f"--reward={file}", "--run-code"],
        }
        rounds = [
            {"EnvPool": envpool_steps(threads)}
            | {name: training_steps(threads, budget, *flags) for name, flags in rewards.items()}
            for _ in range(ROUNDS)
        ]
    rates = {name: median(each[name] for each in rounds) for name in rounds[0]}
    row("Reward", "Steps/s", "× EnvPool")
    for name, rate in rates.items():
        row(name, f"{rate:,.0f}", f"{rate / rates['EnvPool']:.1f}")


def touchdown() -> None:
    """`ga` for 60 generations on seeds 0 to 4, then 100 Gymnasium episodes. Intervals span runs."""
    row("touchdown_cost", "Touchdown, m/s", "Gymnasium score")
    with scratch() as folder, GymEngine() as engine:
        for cost in 0, 30:
            speeds, scores = [], []
            for seed in range(5):
                flags = f"--set=touchdown_cost={cost}", f"--seed={seed}", "--iterations=60"
                command("train", *flags, f"--out={(out := folder / f'{cost}-{seed}')}")
                pilot = open_pilot(out)
                episodes = evaluate(engine, pilot.policy, pilot.task)
                speeds.append(-np.nanmean(episodes.touchdown_vy))
                scores.append(episodes.returns.mean())
            speed = Estimate.of(np.array(speeds))
            row(cost, f"{speed.mean:.2f} ± {speed.ci95:.2f}", Estimate.of(np.array(scores)))
