"""Time to solve beside other libraries, which need the `peers` extra, and beside version 0.1.0."""

import os
import sys
from collections.abc import Callable
from functools import partial
from statistics import median

from benchmarks import sb3, sbx
from benchmarks.measure import STUDIO, call, measure, row, scratch, spread

SEEDS = range(5)


def _until_200(preset: str, actions: str, seed: int, *program: str, **variables: str) -> float:
    flags = f"--preset={preset}", f"--actions={actions}", f"--seed={seed}", "--until=200", "--json"
    run = measure(*(program or STUDIO), "train", *flags, **variables)
    assert run.result["ended"] == "target" and run.result["score"] >= 200, f"{flags} did not solve"
    return run.seconds


def _race(
    preset: str, actions: str, peer: str, time_peer: Callable[[int], float], seeds: range = SEEDS
) -> None:
    turns = [(_until_200(preset, actions, seed), time_peer(seed)) for seed in seeds]
    _report(preset, peer, turns)


def _report(name: str, peer: str, turns: list[tuple[float, float]]) -> None:
    ours, theirs = (list(times) for times in zip(*turns, strict=True))
    row(name, spread(ours), peer, spread(theirs), f"{median(theirs) / median(ours):.2f}×")


def libraries() -> None:
    """Seconds to solve: `ppo` beside SB3's PPO, and `sac` beside SBX's SAC, both on EnvPool."""
    _race("ppo", "discrete", "SB3", lambda s: call(sb3.solve, "EnvPool", s).result["seconds"])
    _race("sac", "continuous", "SBX", lambda s: call(sbx.solve, s).result["seconds"])


def _cold(seed: int, *program: str) -> float:
    with scratch() as cache:
        return _until_200("ga", "continuous", seed, *program, LANDER_STUDIO_CACHE=str(cache))


def release() -> None:
    """Seconds to solve, beside version 0.1.0, whose `lander-studio` RELEASED must name."""
    program = os.environ.get("RELEASED") or sys.exit("Set RELEASED to 0.1.0's lander-studio.")
    for preset, actions, seeds in (
        ("ga", "continuous", range(15)),
        ("dqn", "discrete", SEEDS),
        ("q-rbf", "discrete", SEEDS),
    ):
        _until_200(preset, actions, 100, program)  # It compiles on its first run.
        _race(preset, actions, "0.1.0", partial(_released, program, preset, actions), seeds)
    _report("ga, with an empty cache", "0.1.0", [(_cold(s), _cold(s, program)) for s in range(3)])


def _released(program: str, preset: str, actions: str, seed: int) -> float:
    return _until_200(preset, actions, seed, program)
