import numpy as np
import pytest

from studio.explanation.values import discount_of, state_values
from studio.formats.genome import dump_genome, parse_genome
from studio.lab import session
from studio.lab.setup import create_run, make_trainer
from studio.lab.variety import variety
from studio.network import Shape
from studio.pilot import Pilot
from studio.policy import Population
from studio.sim.simulator import Simulator
from studio.trainers.base import Generation
from studio.trainers.pedigree import FITNESS, GENERATION, Pedigree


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


@pytest.mark.parametrize(
    ("preset", "actions"), [("ppo", "discrete"), ("ppo", "continuous"), ("sac", "continuous")]
)
def test_an_actor_keeps_its_critic_in_points_of_reward(tiny, first_step, preset, actions):
    trainer = make_trainer(tiny(preset, actions=actions))
    step, seen = first_step(trainer), np.random.default_rng(0).random((5, 8), np.float32)
    pilot = Pilot(step.candidates[0], trainer.task, origin={"preset": preset})
    given = np.hstack([seen, pilot.policy(seen)]) if preset == "sac" else seen
    critic = trainer.critic.unpack(step.state["critic_1" if preset == "sac" else "critic"])
    np.testing.assert_allclose(
        state_values(parse_genome(dump_genome(pilot)), seen),
        critic(given)[:, 0] / trainer.options.reward_scale,
        atol=1e-3,
    )


@pytest.mark.parametrize("crossover_probability", [0, 0.5])
def test_every_gene_of_a_challenger_comes_from_its_ancestors(tiny, fast, crossover_probability):
    """With no mutation, each gene can be traced to the founder that it came from."""
    settings = {"mutation_size": 0, "mutation_floor": 0, "selection": "tournament", "blend": False}
    settings |= {"population": 24, "tournament_size": 2}
    trainer = make_trainer(tiny("ga", crossover_probability=crossover_probability, **settings))
    simulator, steps = Simulator(fast, trainer.task), []
    state = trainer.start(simulator)
    for iteration in range(4):
        steps.append(trainer.step(state, iteration, simulator))
        state = steps[-1].state
    genes, founders = steps[-1].candidates[0].network.genes, steps[0].generation
    ancestors, line = Pedigree(state["pedigree"]).ancestry(4, genes)
    assert line[:, GENERATION].tolist() == [1, 2, 3, 4]
    assert line[-1, FITNESS] == np.float32(steps[-1].generation.fitness.max())
    gave = ((founders.population.genes == genes) & (genes != 0)).any(axis=1)
    named = ancestors[ancestors[:, GENERATION] == 1, FITNESS]
    assert sorted(named) == sorted(founders.fitness[gave].astype(np.float32))
