"""Gymnasium and EnvPool beside the fast engine, with equal threads."""

import sys
from statistics import median
from time import perf_counter
from typing import Any

import numpy as np

from benchmarks.measure import command, measure, row, spread

ROUNDS = 3  # Peers and studio take turns, so that a noisy minute falls on both.
LANDERS = 256
ON_GYMNASIUM = "--engine=gymnasium", "--iterations=2"


def _random_steps(envs: Any, seconds: float = 2.0) -> float:
    actions = np.random.default_rng(0).integers(4, size=(100, LANDERS), dtype=np.int32)
    envs.reset()
    envs.step(actions[0])
    began, taken = perf_counter(), 0
    while (elapsed := perf_counter() - began) < seconds:
        for batch in actions:
            envs.step(batch)
        taken += actions.size
    return taken / elapsed


def envpool_steps(threads: int) -> float:
    import envpool

    pool = envpool.make_gymnasium("LunarLander-v3", num_envs=LANDERS, num_threads=threads)
    return _random_steps(pool)


def training_steps(threads: int, *flags: str) -> float:
    result = command("train", "--preset=ga", f"--threads={threads}", "--json", *flags).result
    return result["steps"] / result["train_seconds"]


def steps() -> None:
    """Steps a second: random actions on 256 landers, and whole default runs of `ga`."""
    import gymnasium

    import studio

    contenders = {
        ("Gymnasium", 1): lambda: _random_steps(gymnasium.make_vec("LunarLander-v3", LANDERS)),
        ("EnvPool", 1): lambda: envpool_steps(1),
        ("make_vec(256)", 1): lambda: _random_steps(studio.make_vec(LANDERS)),
        ("Training ga", 1): lambda: training_steps(1),
        ("Training ga on Gymnasium", 1): lambda: training_steps(1, *ON_GYMNASIUM),
        ("EnvPool", 2): lambda: envpool_steps(2),
        ("Training ga", 2): lambda: training_steps(2),
        ("Training ga on Gymnasium", 2): lambda: training_steps(2, *ON_GYMNASIUM),
    }
    rounds = [{key: run() for key, run in contenders.items()} for _ in range(ROUNDS)]
    rates = {key: median(each[key] for each in rounds) for key in contenders}
    row("System", "Threads", "Steps/s", "× EnvPool on 1 thread", "× EnvPool on 2")
    for (name, threads), rate in rates.items():
        row(name, threads, f"{rate:,.0f}", *(f"{rate / rates['EnvPool', n]:.1f}" for n in (1, 2)))
    print(f"Two threads train {rates['Training ga', 2] / rates['Training ga', 1]:.2f}× one.")


def solve() -> None:
    """Whole-process seconds of `train --preset ga --until 200` on each engine, seeds 0 to 2."""
    programs = {
        "Fast engine": ["studio"],
        "EnvPool": ["benchmarks.envpool_engine"],
        "Gymnasium": ["studio", "--engine=gymnasium"],
    }
    times: dict[str, list[float]] = {name: [] for name in programs}
    for seed in range(ROUNDS):
        for name, (module, *flags) in programs.items():
            flags += ["--preset=ga", "--until=200", f"--seed={seed}"]
            times[name].append(measure(sys.executable, "-m", module, "train", *flags).seconds)
    for name, seconds in times.items():
        row(name, spread(seconds), f"{median(seconds) / median(times['Fast engine']):.1f}×")
