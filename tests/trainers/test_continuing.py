"""Any trainer that can use a network continues from one, whichever trainer made it."""

import numpy as np
import pytest

from studio.lab import session
from studio.lab.config import make_config
from studio.lab.pilots import open_pilot
from studio.lab.setup import create_run, make_trainer
from studio.trainers import TRAINERS

PILOTS = {"continuous": ["es", "ppo", "sac"], "discrete": ["es-discrete", "dqn"]}
PAIRS = [
    (name, lander, pilot)
    for name, trainer in TRAINERS.items()
    if trainer.takes_ancestor
    for lander in trainer.landers
    for pilot in PILOTS[lander]
    if name != "neat" or pilot.startswith("es")  # The others have more nodes than a graph may.
]


@pytest.mark.parametrize(("preset", "actions", "pilot"), PAIRS)
def test_the_first_champion_is_the_ancestor(tiny, preset, actions, pilot):
    run = create_run(tiny(preset, actions=actions, start_from=pilot, iterations=1))
    first, *_, last = session.train(run)
    seen = np.random.default_rng(0).normal(0, 0.3, (200, 8))
    assert np.array_equal(first.champion.policy(seen), open_pilot(pilot).policy(seen))
    assert last.progress.validation >= first.progress.validation > 200


@pytest.mark.parametrize(
    ("preset", "actions", "pilot"), [pair for pair in PAIRS if pair[0] in ("ppo", "sac", "dqn")]
)
def test_a_learner_does_not_wreck_its_ancestor(tiny, fast, first_step, preset, actions, pilot):
    trainer = make_trainer(tiny(preset, actions=actions, start_from=pilot))
    (policy,) = first_step(trainer).candidates
    assert fast.score(trainer.task, policy, 2**32 + np.arange(64)).returns.mean() > 200


def test_ppo_keeps_its_ancestors_critic(first_step):
    trainer = make_trainer(make_config({"preset": "ppo", "start_from": "ppo", "batch_size": 2048}))
    assert first_step(trainer).metrics["explained_variance"] > 0.9  # A fresh one gives about 0.1.
