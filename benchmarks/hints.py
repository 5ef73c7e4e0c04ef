"""Do hints speak when they should, and only then? Trains real runs, and asks at every iteration.

python -m benchmarks.hints [SEEDS]
"""

import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from studio.explanation.hints import hint_for
from studio.lab import session
from studio.lab.config import make_config, presets
from studio.lab.run import Run
from studio.lab.setup import create_run

TROUBLED: dict[str, dict[str, Any]] = {
    "collapsed": {
        "preset": "ga", "mutation_size": 0.005, "mutation_floor": 0.005, "population": 32,
        "iterations": 60,
    },
    "diverging": {"preset": "q-rbf", "learning_rate": 0.3, "episodes": 300},
    "short_discount": {"preset": "q-table", "discount": 0.8, "episodes": 4000},
    "no_exploration": {
        "preset": "q-table", "epsilon_decay": 0.9, "epsilon_floor": 0, "optimism": -200,
        "episodes": 5000,
    },
    "hovering": {
        "preset": "ga", "crash_weight": 20, "rest_weight": 0, "fuel_weight": 0,
        "touchdown_cost": 1000, "population": 48, "iterations": 60, "validation_episodes": 32,
    },
}  # fmt: skip


def trained(settings: dict[str, Any], folder: Path | None = None) -> Run:
    list(session.train(run := create_run(make_config(settings), folder), threads=1))
    return run


def troubles_along(run: Run) -> list[str]:
    """What the hint was after each iteration. Blank for none."""
    config, history = run.config(), run.history()
    hints = (
        hint_for(config, {key: column[:end] for key, column in history.items()})
        for end in range(1, len(history["iteration"]) + 1)
    )
    return [hint.trouble if hint else "" for hint in hints]


def main(seeds: int) -> None:
    """A preset trains only until it has solved, since no hint speaks after that."""
    cases = TROUBLED | {name: {"preset": name, "until": 200} for name in presets()}
    for name, settings in cases.items():
        for seed in range(seeds):
            with TemporaryDirectory() as folder:
                run = trained(settings | {"seed": seed}, Path(folder, "run"))
                said = dict(Counter(filter(None, troubles_along(run))))
                print(f"{name}, seed {seed}: {run.progress().validation:.0f}, {said or 'silent'}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 3)
