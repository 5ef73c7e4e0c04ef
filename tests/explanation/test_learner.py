import numpy as np
import pytest

from studio.explanation.values import discount_of
from studio.lab import session
from studio.lab.setup import create_run, make_trainer
from studio.lab.variety import variety
from studio.network import Shape
from studio.policy import Population
from studio.trainers.base import Generation


def generation(actions):
    """Each genome always takes its own action."""
    genes = np.hstack([np.zeros((len(actions), 32)), np.eye(4)[actions]]).astype(np.float32)
    return Generation(Population(Shape((8, 4), ("linear",)), genes), np.arange(len(actions)) ** 2.0)


@pytest.mark.parametrize(
    ("actions", "expected"), [([2] * 50, 0), ([0, 1, 2, 3], 1), ([0, 0, 1], 2 / 3), ([1], 0)]
)
def test_diversity_is_the_chance_that_two_genomes_disagree(actions, expected):
    row = variety(made := generation(actions))
    assert row["diversity"] == pytest.approx(expected)
    assert [row["p10"], row["median"]] == pytest.approx(np.percentile(made.fitness, [10, 50]))


@pytest.mark.parametrize("sparse", [False, True])
def test_a_q_learner_logs_its_values_beside_the_returns_that_followed(tiny, first_step, sparse):
    settings = {"optimism": 50, "learning_rate": 1e-4, "sparse_reward": sparse}
    step = first_step(make_trainer(tiny("q-table", discount=1, **settings)))
    assert step.metrics["followed"] == pytest.approx(step.episodes.returns.mean())
    assert step.metrics["predicted"] == pytest.approx(50, abs=0.1)
    assert 0 < step.metrics["visited"] == (step.state["weights"] != 50).mean()
    if sparse:
        step = first_step(make_trainer(tiny("q-table", discount=0.99, **settings)))
        worth = step.episodes.returns * 0.99 ** (step.episodes.lengths - 1)
        assert step.metrics["followed"] == pytest.approx(worth.mean())


def test_a_champion_keeps_the_discount_that_it_learned_under(tiny):
    list(session.train(run := create_run(tiny("q-table", discount=0.9, iterations=1))))
    assert discount_of(run.champion()) == 0.9
