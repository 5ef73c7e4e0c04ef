"""Kills each trainer at random moments, and compares the result with an unbroken run's."""

import subprocess
import time
from pathlib import Path

import numpy as np

from benchmarks.measure import STUDIO, command, row, scratch
from studio.genome_file import checksum
from studio.lab.run import CHAMPIONS, EARLIER, Run
from studio.trainers import TRAINERS

KILLS = 20


def _contents(run: Run) -> object:
    genomes = {p.relative_to(run.folder): p.read_bytes() for p in run.folder.rglob("*.genome")}
    logs = [
        {name: column.tobytes() for name, column in log.items() if name != "seconds"}
        for log in (run.history(), run.episode_log())
    ]
    return genomes, logs, checksum(dict(run.checkpoint().state))


def _kill_while_training(folder: Path, threads: int, seconds: float) -> None:
    resume = [*STUDIO, "resume", folder, "--iterations=100000000", f"--threads={threads}"]
    with subprocess.Popen(resume, stderr=subprocess.PIPE) as process:
        process.stderr.readline()  # which it prints as training starts
        time.sleep(seconds)
        assert process.poll() is None
        process.kill()


def kills(*only: str) -> None:
    """20 SIGKILLs, each up to 2.5 s into training, on changing numbers of threads."""
    rng = np.random.default_rng(0)
    for preset in only or TRAINERS:
        with scratch() as folder:
            broken, unbroken = Run(folder / "broken"), Run(folder / "unbroken")
            command("train", f"--preset={preset}", "--iterations=1", f"--out={broken.folder}")
            for kill in range(KILLS):
                _kill_while_training(broken.folder, 1 + kill % 3, rng.uniform(0, 2.5))
            # A champion that outran its checkpoint is kept, so training must pass it again.
            crowned = [*broken.genomes(CHAMPIONS), *broken.genomes(EARLIER)]
            budget = f"--iterations={max(broken.progress().iteration, *crowned) + 5}"
            command("resume", broken.folder, budget)
            command("train", f"--preset={preset}", budget, f"--out={unbroken.folder}")
            assert _contents(broken) == _contents(unbroken), f"{preset} differs"
            row(preset, f"{unbroken.progress().iteration:,} iterations", "identical")
