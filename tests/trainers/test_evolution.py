import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from studio.errors import InputError
from studio.lab import session
from studio.lab.config import make_config
from studio.lab.evaluation import evaluate
from studio.lab.run import CHAMPIONS
from studio.lab.setup import create_run, make_trainer
from studio.sim.simulator import Simulator
from studio.trainers.es import signed_ranks, signed_roots
from studio.trainers.ga import GAOptions, cross, distinct_pairs, mutate, selection_odds

SELECTIONS = ["truncation", "tournament", "boltzmann"]


@pytest.mark.parametrize("actions", ["continuous", "discrete"])
@pytest.mark.parametrize("preset", ["ga", "es"])
def test_evolution_solves_the_task_on_real_gymnasium(real, preset, actions):
    run = create_run(make_config({"preset": preset, "actions": actions, "seed": 50, "until": 200}))
    *_, last = session.train(run)
    assert last.progress.ended == "target"
    assert evaluate(real, last.champion.policy, last.champion.task).returns.mean() >= 200


@given(st.lists(st.floats(-1e3, 1e3), min_size=2, max_size=40), st.sampled_from(SELECTIONS))
def test_fitter_genomes_are_likelier_parents_and_nobody_mates_with_itself(fitness, selection):
    options = GAOptions(population=len(fitness), selection=selection, temperature_floor=0.001)
    odds = selection_odds(np.sort(fitness)[::-1], options, 10_000)
    assert (np.diff(odds) <= 1e-12).all()
    first, second = distinct_pairs(odds, 200, np.random.default_rng(0))
    assert (first != second).all()
    assert (odds[first] > 0).all() and (odds[second] > 0).all()


def test_second_parents_follow_the_odds_of_the_others():
    first, second = distinct_pairs(np.array([5.0, 3, 1, 0]), 40_000, np.random.default_rng(0))
    np.testing.assert_allclose(np.bincount(first) / 40_000, [5 / 9, 3 / 9, 1 / 9], atol=0.01)
    assert (second[first == 1] == 0).mean() == pytest.approx(5 / 6, abs=0.01)


def test_the_temperature_halves_down_to_its_floor():
    options, fitness = GAOptions(selection="boltzmann"), np.array([1.0, -1.0])
    odds = [selection_odds(fitness, options, generation)[1] for generation in (0, 50, 1000)]
    np.testing.assert_allclose(odds, np.exp(-2 / np.array([1, 0.5, 0.1])))


@pytest.mark.parametrize(("kind", "switches"), [("single-point", 1), ("uniform", 50)])
def test_crossover(kind, switches):
    children, options = np.zeros((400, 101)), GAOptions(crossover=kind, crossover_probability=0.5)
    cross(children, np.ones((1, 101)), np.zeros(400, int), options, np.random.default_rng(0))
    crossed = children[children.any(axis=1)]
    assert len(crossed) == pytest.approx(200, abs=30)
    assert np.abs(np.diff(crossed)).sum(axis=1).mean() == pytest.approx(switches, rel=0.05)


@pytest.mark.parametrize("rate", [0.1, 1.0])
def test_mutation_has_its_rate_and_size(rate):
    genes = np.zeros((100, 1000), np.float32)
    mutate(genes, rate, 0.3, np.random.default_rng(0))
    assert (genes != 0).mean() == pytest.approx(rate, abs=0.005)
    assert genes[genes != 0].std() == pytest.approx(0.3, abs=0.01)


def test_elites_pass_on_unchanged_and_are_scored_afresh(tiny, fast, first_step):
    trainer = make_trainer(tiny(elitism=0.25))
    first = first_step(trainer)
    fittest = np.argsort(-first.generation.fitness)[:2]
    assert np.array_equal(first.state["genes"][:2], first.generation.population.genes[fittest])
    second = trainer.step(first.state, 1, Simulator(fast, trainer.task))
    assert (second.generation.fitness[:2] != first.generation.fitness[fittest]).all()


def test_signed_ranks_ignore_how_large_a_fluke_is():
    assert signed_ranks(np.array([1.0, -1e9, 3, 0])).tolist() == [0.5, -1, 0.75, 0]


def test_signed_roots_keep_some_of_a_leads_size():
    np.testing.assert_allclose(signed_roots(np.array([1.0, -9, 0, 6])), [0.5, -1.5, 0, 1.5**0.5])
    assert not signed_roots(np.zeros(3)).any()


def test_the_worst_episodes_are_flown_again_until_they_are_forgotten(tiny, fast, first_step):
    trainer = make_trainer(tiny("all-weather", pairs=40, scouting=0, episodes_per_genome=1))
    step, seen = first_step(trainer), []
    worst = np.argsort(step.generation.fitness.reshape(-1, 2).sum(axis=1))[:10]
    assert step.state["hard"].ravel().tolist() == step.episodes.seeds[::2][worst].tolist()
    for iteration in range(1, 40):
        seen.append(hard := set(step.state["hard"].ravel()))
        step = trainer.step(step.state, iteration, Simulator(fast, trainer.task))
        assert hard < set(step.episodes.seeds) and len(set(step.episodes.seeds)) == 40
    assert seen[0] & seen[1] and not seen[0] & seen[-1]


@pytest.mark.parametrize("preset", ["ga", "es"])
def test_training_from_a_genome_starts_with_it_as_champion(tiny, preset):
    run = create_run(tiny(preset, start_from="dqn", actions="discrete", iterations=2))
    *_, last = session.train(run)
    assert 0 in run.genomes(CHAMPIONS)
    assert last.progress.validation > 200
    assert run.config().start_from == str((run.folder / "start.genome").resolve())


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"start_from": "heuristic"}, "Only a network"),
        ({"start_from": "dqn"}, "actions must be discrete"),
        ({"population": 100_000, "hidden": [512, 512]}, "limit is 4 GB"),
        ({"hidden": [2048] * 8}, "limit is 20,000,000"),
    ],
)
def test_what_cannot_be_trained_is_refused(settings, cause):
    with pytest.raises(InputError, match=cause):
        make_trainer(make_config(settings))
