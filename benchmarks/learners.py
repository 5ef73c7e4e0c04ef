"""The gradient learners beside their peers, taking turns. It needs the `peers` extra."""

import os
import sys
from collections.abc import Callable
from statistics import median

from benchmarks import sb3, sbx
from benchmarks.measure import STUDIO, call, measure, row, spread

SEEDS = range(5)


def _until_200(preset: str, actions: str, seed: int, *program: str) -> float:
    flags = f"--preset={preset}", f"--actions={actions}", f"--seed={seed}", "--until=200", "--json"
    run = measure(*(program or STUDIO), "train", *flags)
    assert run.result["ended"] == "target" and run.result["score"] >= 200, f"{flags} did not solve"
    return run.seconds


def _race(preset: str, actions: str, peer: str, time_peer: Callable[[int], float]) -> None:
    turns = [(_until_200(preset, actions, seed), time_peer(seed)) for seed in SEEDS]
    ours, theirs = (list(times) for times in zip(*turns, strict=True))
    row(preset, spread(ours), peer, spread(theirs), f"{median(theirs) / median(ours):.2f}×")


def libraries() -> None:
    """Seconds to solve: `ppo` beside SB3's PPO, and `sac` beside SBX's SAC, both on EnvPool."""
    _race("ppo", "discrete", "SB3", lambda s: call(sb3.solve, "EnvPool", s).result["seconds"])
    _race("sac", "continuous", "SBX", lambda s: call(sbx.solve, s).result["seconds"])


def release() -> None:
    """Seconds to solve, beside version 0.1.0, whose `lander-studio` RELEASED must name."""
    program = os.environ.get("RELEASED") or sys.exit("Set RELEASED to 0.1.0's lander-studio.")
    for preset in "dqn", "q-rbf":
        _until_200(preset, "discrete", 100, program)  # It compiles on its first run.
        _race(
            preset, "discrete", "0.1.0", lambda s, p=preset: _until_200(p, "discrete", s, program)
        )
