"""A run that is allowed to start must fit in the memory that was estimated for it."""

import tracemalloc

import pytest

from studio.lab import session
from studio.lab.setup import create_run, make_trainer

WIDE = {"hidden": [512, 512]}
LARGE = [
    ("ga", WIDE | {"population": 4}),
    ("ga", {"hidden": [256, 256], "population": 30}),
    ("es", WIDE | {"pairs": 1}),
    ("q-table", {"bins": 6}),
    ("q-rbf", {"features": 2000, "validation_episodes": 512}),
    ("dqn", WIDE | {"update_every": 200}),
    ("ppo", WIDE | {"epochs": 1, "horizon": 500, "landers": 1}),
    ("ppo", {"epochs": 1, "horizon": 1000, "landers": 300}),
    ("sac", WIDE | {"critic_hidden": [512, 512], "update_every": 200}),
    ("dqn", {"buffer_size": 200_000, "landers": 100, "warm_up": 10**7}),
]


@pytest.mark.parametrize(("preset", "sizes"), LARGE)
def test_the_estimate_covers_training_checkpoints_and_a_resume(tiny, monkeypatch, preset, sizes):
    def train(config):
        run = create_run(config)
        for stop in {}, {"iterations": config.stop.iterations + 1}:
            for _ in session.train(run, stop):
                pass

    monkeypatch.setattr("studio.lab.loop.CHECKPOINT_SECONDS", 0)
    train(tiny(preset, iterations=1))  # Loading its code takes memory too.
    config = tiny(preset, iterations=2, **sizes)
    tracemalloc.start()
    try:
        train(config)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak <= make_trainer(config).memory <= 6 * peak
