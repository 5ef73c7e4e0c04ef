"""CMA-ES, NEAT and MAP-Elites beside their home libraries on Gymnasium, as whole processes."""

import sys
from statistics import median

import numpy as np

from benchmarks.measure import Measured, command, measure, row, scratch, spread
from studio.lab.run import Run
from studio.seeds import training_seeds

SEEDS = range(5)


def _peer(*arguments: object) -> Measured:
    program = sys.executable, "-m", "benchmarks.evolution_peers"
    return measure(*program, *arguments, OPENBLAS_NUM_THREADS="1")


def _compare(name: str, ours: list[float], theirs: list[float]) -> None:
    row(name, spread(ours), spread(theirs), f"{median(theirs) / median(ours):.0f}×")


def libraries() -> None:
    """Seconds to solve: `train --until 200`, and the same library on Gymnasium."""
    for preset, library in ("cma-es", "cmaes"), ("neat", "neat-python"):
        ours, theirs = [], []
        for seed in SEEDS:
            run = command("train", f"--preset={preset}", "--until=200", f"--seed={seed}", "--json")
            assert run.result["ended"] == "target" and run.result["score"] >= 200
            ours.append(run.seconds)
            theirs.append(_peer(library, seed).seconds)
        _compare(preset, ours, theirs)


def archive() -> None:
    """Seconds for pyribs' tutorial, and for `map-elites` to match its coverage and QD score."""
    ours, theirs = [], []
    for seed in SEEDS:
        peer = _peer("pyribs", seed, training_seeds(seed, 0, 1)[0])  # the archive's episode
        flags = "--preset=map-elites", "--actions=discrete", f"--seed={seed}"
        with scratch() as folder:
            command("train", *flags, f"--out={folder / 'run'}")
            history = Run(folder / "run").history()
        matched = np.all([history[key] >= value for key, value in peer.result.items()], axis=0)
        assert matched.any(), f"It never reached {peer.result}"
        ours.append(command("train", *flags, f"--iterations={matched.argmax() + 1}").seconds)
        theirs.append(peer.seconds)
    _compare("map-elites", ours, theirs)
