"""The objective, reward functions and restarts, on both engines."""

import time

import numpy as np
import pytest

import studio
from studio.errors import InputError, RewardError
from studio.objective import Objective, flight_terms
from studio.policy import Population
from studio.sim.fast.engine import FastEngine
from studio.sim.recording import record
from studio.task import Outcome, Task

TASK = Task()
WEIGHTS = {
    "distance": 2,
    "speed": 0.5,
    "tilt": 3,
    "legs": 0,
    "main_engine": 4,
    "side_engines": 9,
    "crash": 1.5,
    "rest": 0.25,
}


@pytest.fixture(params=["fast", "real"])
def engine(request):
    return request.getfixturevalue(request.param)


def mixed(count=16, name="ga"):
    """Pilots from a champion to a wreck, with their seeds and members."""
    champion = studio.load_policy(name).alone
    noise = np.random.default_rng(0).normal(size=(count, champion.shape.genes))
    genes = champion.genes + noise * np.linspace(0, 1.5, count)[:, None]
    return Population(champion.shape, genes.astype(np.float32)), np.arange(count), np.arange(count)


def test_the_terms_sum_to_gymnasiums_reward_at_every_step(real):
    flights = record(real, TASK, *mixed())
    assert {Outcome.LANDED, Outcome.CRASHED} <= {flight.outcome for flight in flights}
    for flight in flights:
        terms = flight_terms(flight)
        assert sum(terms.values()).sum() == pytest.approx(flight.score, abs=1e-6)
        # Distance takes up the rounding, so it is right only if every other term is.
        nearer = -100 * np.diff(np.hypot(*flight.observations[:, :2].T.astype(float)))
        nearer[-1] *= flight.outcome == Outcome.TIMED_OUT
        np.testing.assert_allclose(terms["distance"][1:], nearer, atol=1e-4)


def test_by_default_the_objective_is_gymnasiums_reward(engine):
    population, seeds, members = mixed()
    fleet = engine.launch(TASK, seeds)
    while len(fleet.flying):
        fleet.step(population.act(fleet.observations, members))
        assert np.array_equal(fleet.objective, fleet.rewards)
    assert {-100, 100} <= set(fleet.objective)
    episodes = engine.score(TASK, population, seeds, members)
    assert np.array_equal(episodes.objective, episodes.returns)


def test_weights_and_costs_follow_their_definitions(engine):
    settings = {f"{name}_weight": weight for name, weight in WEIGHTS.items()}
    objective = Objective(**settings, fuel_weight=2, time_cost=3, touchdown_cost=7, miss_cost=11)
    episodes = engine.score(TASK, *mixed(), objective=objective)
    assert np.array_equal(episodes.returns, engine.score(TASK, *mixed()).returns)
    for row, flight in enumerate(record(engine, TASK, *mixed())):
        terms, seen = flight_terms(flight), flight.observations
        weighted = sum(w * (1 + ("engine" in k)) * terms[k].sum() for k, w in WEIGHTS.items())
        down = seen[:, 6:].any(axis=1)
        contacts = down[1:] & ~down[:-1]
        contacts[-1] |= flight.outcome == Outcome.CRASHED
        approaches = seen[:-1][contacts, 2:4] * (5, 7.5)
        costs = 3 * flight.steps / 50 + 7 * np.hypot(*approaches.T).sum() + 11 * (not flight.on_pad)
        assert episodes.objective[row] == pytest.approx(weighted - costs, abs=0.02)
        first = np.nan, np.nan
        if contacts.any():
            first = flight.poses[contacts.argmax() + 1, 0, 0], approaches[0, 1]
        found = episodes.touchdown_x[row], episodes.touchdown_vy[row]
        np.testing.assert_allclose(found, first, atol=1e-4)


@pytest.mark.parametrize("name", ["ga", "es-discrete"])
def test_a_reward_function_sees_every_step_and_the_weights_add_to_it(engine, name):
    task = Task(actions="continuous" if name == "ga" else "discrete")
    population, seeds, members = mixed(8, name)

    def reward(step):
        action = step.action @ (1, 2) if task.continuous else step.action
        moved = step.next_observation[:, 1] - 2 * step.observation[:, 0]
        step.observation[:] = step.next_observation[:] = 9  # Its arrays are its own.
        return 2 * step.reward + moved + action + 5 * step.terminated + 7 * step.truncated

    found = engine.score(
        task, population, seeds, members, objective=Objective(time_cost=50), reward=reward
    )
    for row, flight in enumerate(record(engine, task, population, seeds, members)):
        seen = flight.observations
        actions = population[row].act(seen[:-1])
        expected = 2 * flight.score + seen[1:, 1].sum() - 2 * seen[:-1, 0].sum() - flight.steps
        expected += (actions.clip(-1, 1) @ (1, 2) if task.continuous else actions).sum()
        expected += 7 if flight.outcome == Outcome.TIMED_OUT else 5
        assert found.objective[row] == pytest.approx(expected, abs=0.02)
        assert found.returns[row] == pytest.approx(flight.score, abs=0.01)


def test_a_reward_function_gets_few_calls_one_at_a_time_and_threads_change_nothing():
    calls, inside = [], []

    def reward(step):
        inside.append(step)
        time.sleep(0.002)
        calls.append(len(inside))
        return inside.pop().reward / 3

    with FastEngine(1) as one, FastEngine(3) as many:
        alone, shared = (e.score(TASK, *mixed(1200), reward=reward) for e in (one, many))
    assert alone.objective.tobytes() == shared.objective.tobytes()
    assert set(calls) == {1}
    assert 6 < len(calls) < 2 * alone.lengths.sum() / 10_000


@pytest.mark.parametrize(
    ("reward", "message"),
    [
        (lambda step: None, "returned None"),
        (lambda step: 1.0, r"shape \(\)"),
        (lambda step: step.reward[:, None], r"shape \(\d+, 1\)"),
        (lambda step: [step.reward, 1], "ragged"),
        (lambda step: np.where(step.terminated, np.nan, 0), "NaN where next_observation"),
        (lambda step: step.reward - np.inf, "-inf"),
    ],
)
def test_a_bad_reward_is_explained_and_the_engine_goes_on(engine, reward, message):
    with pytest.raises(RewardError, match=message):
        engine.score(TASK, *mixed(8), reward=reward)
    assert engine.score(TASK, *mixed(1)).returns[0] > 200


def test_restarted_landers_fly_the_episodes_that_fresh_ones_would(engine):
    task, objective = Task(wind=True), Objective(tilt_weight=2, touchdown_cost=5)
    policy, seeds = mixed()[0][4], np.arange(3)
    fleet, waiting, ended = engine.launch(task, seeds, objective=objective), np.arange(3, 9), []
    while len(fleet.flying):
        fleet.step(policy.act(fleet.observations))
        rows = np.flatnonzero(fleet.outcomes)[: len(waiting)]
        ended.append(fleet.restart(rows, waiting[: len(rows)]))
        waiting = waiting[len(rows) :]
    flown = fleet.episodes.joined([*ended, fleet.episodes])
    assert seeds.tolist() == [0, 1, 2]
    assert sorted(flown.seeds) == list(range(9))
    assert fleet.steps == flown.lengths.sum()
    with pytest.raises(InputError, match="a seed for each"):
        fleet.restart(np.arange(2), np.arange(1))
    fresh = engine.launch(task, flown.seeds, objective=objective)
    expected = fresh.fly_out(lambda fleet: policy.act(fleet.observations))
    for name in vars(expected).keys() - {"seconds"}:
        np.testing.assert_array_equal(getattr(flown, name), getattr(expected, name))
