"""Runs the named parts one after another, or with no names all but the slow ones.

`budgets` and `kills` can be narrowed to some presets, as in `budgets:ppo:sac`.
"""

import argparse
from time import perf_counter

from benchmarks import (
    evolution,
    experiments,
    features,
    kills,
    learners,
    parity,
    peers,
    populations,
    rewards,
    sb3,
    studies,
    trainers,
    vectors,
    window,
    worlds,
)
from studio.halt import Halt
from studio.lab.warmup import compile_everything

USUAL = {
    "steps": peers.steps,
    "solve": peers.solve,
    "vectors": vectors.instructions,
    "flight": parity.flight,
    "parity": parity.parity,
    "population": populations.population,
    "reward": rewards.reward,
    "ranges": worlds.ranges,
    "agreement": worlds.agreement,
    "features": features.features,
    "launch": window.launches,
    "frames": window.frames,
    "explaining": window.explaining,
    "redraw": window.redraws,
    "large": experiments.large,
    "marking": experiments.marking,
}
SLOW = {
    "targets": trainers.targets,
    "budgets": trainers.budgets,
    "grid": studies.grid,
    "curves": studies.curves,
    "ablation": studies.ablation,
    "sparse": studies.sparse,
    "touchdown": rewards.touchdown,
    "weather": worlds.weather,
    "faults": worlds.faults,
    "sb3": sb3.sb3,
    "libraries": learners.libraries,
    "evolution": evolution.libraries,
    "archive": evolution.archive,
    "release": learners.release,
    "cores": experiments.cores,
    "kills": kills.kills,
    "memory": window.memory,
}
BY_PRESET = {"budgets", "kills"}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"{', '.join(USUAL)}; slow: {', '.join(SLOW)}")
    parts, chosen = USUAL | SLOW, parser.parse_args().parts or USUAL
    if unknown := {name.partition(":")[0] for name in chosen} - parts.keys():
        parser.error(f"no part is named {unknown.pop()}")
    if narrowed := {name.partition(":")[0] for name in chosen if ":" in name} - BY_PRESET:
        parser.error(f"{narrowed.pop()} cannot be narrowed to some presets")
    compile_everything(Halt())
    for name, *only in (each.split(":") for each in chosen):
        print(f"\n== {name}: {parts[name].__doc__}", flush=True)
        began = perf_counter()
        parts[name](*only)
        print(f"({perf_counter() - began:.0f} s)", flush=True)


if __name__ == "__main__":
    main()
