"""What both engines promise, and that they agree."""

import threading

import gymnasium
import numpy as np
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

import studio
from studio.errors import Halted, StudioError
from studio.halt import Halt
from studio.objective import Objective
from studio.policy import Heuristic, Population
from studio.sim.engine import chooser
from studio.sim.fast.engine import FastEngine
from studio.sim.gym_engine import GymEngine, gymnasium_settings
from studio.sim.recording import record
from studio.task import MAX_STEPS, Outcome, Task

WORLDS = [
    Task(actions=actions, gravity=gravity, wind=wind)
    for actions in ("discrete", "continuous")
    for gravity, wind in [(-10, False), (-10, True), (-3, True), (-11.9, False)]
]


def random_actions(task, rng, count):
    if task.continuous:
        return rng.uniform(-1.2, 1.2, (count, 2)).astype(np.float32)
    return rng.integers(4, size=count)


def mutants(count):
    champion = studio.load_policy("ga").alone
    noise = np.random.default_rng(0).normal(0, 0.2, (count, champion.shape.genes))
    return Population(champion.shape, (champion.genes + noise).astype(np.float32))


@pytest.mark.parametrize("task", WORLDS[1::4], ids=str)
def test_the_gymnasium_engine_is_a_plain_gymnasium_loop(real, task):
    policy, seeds = Heuristic(task.continuous), np.array([0, 1, 2**40])
    episodes = real.score(task, policy, seeds)
    env = gymnasium.make("LunarLander-v3", **gymnasium_settings(task))
    for row, seed in enumerate(seeds.tolist()):
        (observation, _), rewards, over = env.reset(seed=seed), [], False
        while not over:
            observation, reward, ended, timed_out, _ = env.step(policy(observation))
            rewards.append(reward)
            over = ended or timed_out
        assert episodes.returns[row] == pytest.approx(sum(rewards), abs=1e-9)
        assert episodes.lengths[row] == len(rewards)


@pytest.mark.parametrize("task", WORLDS, ids=str)
def test_observations_agree_until_first_contact(real, fast, task):
    seeds, rng = 2**33 + np.arange(12), np.random.default_rng(0)
    truth, ours = real.launch(task, seeds), fast.launch(task, seeds)
    np.testing.assert_allclose(ours.terrain(), truth.terrain(), atol=1e-5)
    airborne, steps = np.ones(len(seeds), bool), 0
    while airborne.any():
        assert np.abs(ours.observations - truth.observations)[airborne].max() < 1e-3
        assert np.abs(ours.rewards - truth.rewards)[airborne].max() < 1e-2
        assert np.abs(ours.poses() - truth.poses())[airborne].max() < 1e-2
        actions, steps = random_actions(task, rng, len(seeds)), steps + 1
        truth.step(actions)
        ours.step(actions)
        airborne &= (truth.outcomes == 0) & ~truth.observations[:, 6:].any(axis=1)
    assert steps > 60


@pytest.mark.parametrize("name", ["heuristic", "ga", "es-discrete", "dqn"])
def test_whole_episodes_agree(real, fast, name):
    from studio.lab.pilots import open_pilot

    pilot, seeds = open_pilot(name), 2**33 + np.arange(60)
    truth, ours = (engine.score(pilot.task, pilot.policy, seeds) for engine in (real, fast))
    assert np.median(np.abs(ours.returns - truth.returns)) < 0.3
    assert np.median(np.abs(ours.fuel - truth.fuel)) < 0.1
    assert (ours.outcomes == truth.outcomes).mean() >= 0.96


@given(st.integers(1, 5), st.lists(st.integers(0, 69), min_size=1, max_size=70))
def test_a_result_depends_on_neither_threads_nor_company(threads, picks):
    population, members, picks = mutants(70), np.arange(70), np.array(picks)
    task = Task(wind=True)
    with FastEngine(1) as one, FastEngine(threads) as many:
        whole = one.score(task, population, members * 3, members)
        part = many.score(task, population, picks * 3, picks)
    assert part.returns.tobytes() == whole.returns[picks].tobytes()
    assert np.array_equal(part.lengths, whole.lengths[picks])


def test_landers_that_fly_several_episodes_give_the_same_results(fast):
    population, members = mutants(50), np.arange(2500) % 50
    episodes = fast.score(Task(), population, members, members)
    assert len({tuple(row) for row in episodes.returns.reshape(50, 50)}) == 1


def test_stepping_and_scoring_fly_the_same_episodes(fast):
    population, members = mutants(40), np.arange(40)
    episodes = fast.score(Task(), population, members, members)
    flights = record(fast, Task(), population, members, members)
    assert [flight.steps for flight in flights] == episodes.lengths.tolist()
    assert [flight.outcome for flight in flights] == episodes.outcomes.tolist()
    assert [flight.on_pad for flight in flights] == episodes.on_pad.tolist()
    np.testing.assert_allclose([flight.score for flight in flights], episodes.returns, atol=0.01)


def test_every_ending_is_told_apart(real, fast):
    for engine in real, fast:
        fleet = engine.launch(Task(gravity=-0.01), np.array([0, 0]))
        while len(fleet.flying):
            fleet.step(np.array([[1, 0], [0, 0]], np.float32))
        assert Outcome.OUT_OF_BOUNDS in fleet.outcomes
        hover = engine.launch(Task(), np.array([0, 0]))
        while len(hover.flying):
            actions = Heuristic(True).act(hover.observations - [0, 0.7, 0, 0, 0, 0, 0, 0])
            hover.step(actions * [[1], [0]])
        assert hover.outcomes.tolist() == [Outcome.TIMED_OUT, Outcome.CRASHED]
        assert hover.episodes.lengths[0] == MAX_STEPS


@pytest.mark.parametrize("kind", [FastEngine, GymEngine])
def test_a_halted_engine_stops_and_can_be_used_again(kind):
    policy, seeds = studio.load_policy("ga"), np.arange(3)
    with kind(1) as engine:
        (halt := Halt()).set()
        with pytest.raises(Halted):
            engine.score(Task(), policy, seeds, halt=halt)
        assert engine.score(Task(), policy, seeds).returns.min() > 200


@pytest.mark.parametrize("name", ["es", "dqn", "neat", "q-table", "heuristic"])
def test_gymnasium_scores_alike_whoever_steers(name, real):
    policy, seeds = studio.load_policy(name), np.arange(3)
    actions = "continuous" if policy.continuous else "discrete"
    task = Task(actions=actions, wind=True, sensor_noise=0.01, engine_failure=0.1)
    given = {"objective": Objective(fuel_weight=2)}
    fleet = real.launch(task, seeds, **given)
    steered = fleet.fly_out(chooser(task, policy, np.zeros(3, int)))
    with GymEngine(1, local=True) as local:
        for engine in real, local:
            flown = engine.score(task, policy, seeds, **given)
            assert np.array_equal(flown.returns, steered.returns)
            assert np.array_equal(flown.objective, steered.objective)


@pytest.mark.parametrize("local", [False, True])
def test_gymnasium_halted_in_mid_flight_gives_no_stale_answer(local):
    policy, seeds = studio.load_policy("ga"), np.arange(4)
    with GymEngine(2, local=local) as engine:
        expected = engine.score(Task(), policy, seeds).returns
        threading.Timer(0.05, (halt := Halt()).set).start()
        with pytest.raises(Halted):
            engine.score(Task(), policy, np.arange(100, 2000), halt=halt)
        assert np.array_equal(engine.score(Task(), policy, seeds).returns, expected)


def test_a_users_changes_to_gymnasium_do_not_reach_a_score(monkeypatch):
    expected = studio.evaluate("ga", 2, threads=1).returns
    monkeypatch.setattr("gymnasium.envs.box2d.lunar_lander.MAIN_ENGINE_POWER", 1.0)
    assert np.array_equal(studio.evaluate("ga", 2, threads=1).returns, expected)


def test_a_dead_worker_is_explained_and_replaced():
    others = set(psutil.Process().children())
    with GymEngine(1) as engine:
        fleet = engine.launch(Task(), np.arange(2))
        (worker,) = set(psutil.Process().children()) - others
        worker.kill()
        with pytest.raises(StudioError, match="worker process died"):
            fleet.step(np.zeros((2, 2)))
        assert engine.score(Task(), Heuristic(True), np.arange(1)).returns[0] > 200


def test_a_worker_that_dies_in_mapped_work_is_explained_and_replaced():
    def fly(engine, seed):
        return engine.score(Task(), Heuristic(True), np.array([seed])).returns[0]

    others = set(psutil.Process().children())
    with GymEngine(2) as engine:
        expected = list(engine.map(fly, range(4)))
        (set(psutil.Process().children()) - others).pop().kill()
        with pytest.raises(StudioError, match="worker process died"):
            list(engine.map(fly, range(4)))
        assert list(engine.map(fly, range(4))) == expected
    assert set(psutil.Process().children()) <= others


def test_a_worker_that_is_dead_at_birth_is_explained(stillborn_worker):
    with GymEngine(1) as engine:
        with pytest.raises(StudioError, match="worker process died"):
            engine.warm_up()
        assert engine.score(Task(), Heuristic(True), np.arange(1)).returns[0] > 200


def test_mapped_work_keeps_its_order_and_leaves_the_engine_usable(real):
    def fly(engine, gravity):
        return engine.score(Task(gravity=gravity), Heuristic(True), np.arange(3)).returns.tolist()

    gravities = [-3, -11, -10, -7]
    expected = [fly(real, gravity) for gravity in gravities]
    assert list(real.map(fly, gravities)) == expected

    abandoned = real.map(fly, gravities)
    next(abandoned)
    abandoned.close()
    assert fly(real, -3) == expected[0]
