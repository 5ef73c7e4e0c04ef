"""Ranges of worlds, sensor noise and engine failure, on both engines."""

import gymnasium
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import studio
from studio.errors import InputError
from studio.formats.genome import dump_genome, parse_genome
from studio.lab.pilots import open_pilot
from studio.lab.robustness import Grid
from studio.objective import flight_terms
from studio.pilot import Pilot
from studio.policy import Heuristic
from studio.ranges import Range
from studio.seeds import Purpose, generator
from studio.sim.gym_engine import gymnasium_settings
from studio.sim.recording import record
from studio.task import Task

MIX = Task(gravity="-11.9..-4", wind_power="0..20", turbulence="0..2")
FAULTY = MIX.changed(sensor_noise=0.05, engine_failure=0.2)


@pytest.mark.parametrize(
    "typed",
    [
        "-11.9..-4",
        "-4..-11.9",
        "-11,9 .. -4",
        "−11.9 to −4",
        "-11.9:-4",
        "[-11.9, -4]",
        "-11.9 - -4",
        [-11.9, -4],
        Range(-11.9, -4.0),
    ],
)
def test_a_range_reads_as_it_was_meant(typed):
    task = Task.parse({"gravity": typed})
    assert task.gravity == Range(-11.9, -4)
    assert task.world_label == "gravity -11.9 to -4"
    assert Task.model_validate_json(task.model_dump_json()) == task


def test_a_range_of_one_value_is_that_value_and_a_range_of_wind_means_wind():
    assert Task.parse({"gravity": "-10..-10"}) == Task()
    assert Task.parse({"wind_power": "0-20"}).world_label == "wind 0 to 20, turbulence 1.5"


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("-12..-4", "above -12"),
        ("-4..0", "below 0"),
        ("-inf..-4", "above -12"),
        ("-4..", "LOW..HIGH"),
        ("-9..-8..-7", "LOW..HIGH"),
        ("nan", "LOW..HIGH"),
        ("", "LOW..HIGH"),
        ({}, "LOW..HIGH"),
        (True, "a number"),
    ],
)
def test_a_bad_range_is_refused(typed, cause):
    with pytest.raises(InputError, match=f"gravity cannot be.*{cause}"):
        Task.parse({"gravity": typed})


def test_draws_are_uniform_independent_and_follow_the_seed_alone():
    seeds = np.arange(20_000)
    shares = (MIX.draw(seeds)[:, :3] - (-11.9, 0, 0)) / (7.9, 20, 2)
    assert shares.min() >= 0 and shares.max() <= 1 + 1e-12
    quantiles = np.linspace(0.1, 0.9, 9)
    assert np.abs(np.quantile(shares, quantiles, axis=0).T - quantiles).max() < 0.015
    neighbours = np.corrcoef(np.hstack([shares[1:], shares[:-1]]).T)
    assert np.abs(neighbours - np.eye(6)).max() < 0.03
    assert np.array_equal(MIX.draw(seeds[::-7]), MIX.draw(seeds)[::-7])


def test_an_episode_of_a_mix_is_plain_gymnasium_in_the_world_it_drew(real):
    policy, seeds = Heuristic(True), np.array([0, 1, 2, 2**40])
    for flight in record(real, MIX, policy, seeds):
        env = gymnasium.make("LunarLander-v3", **gymnasium_settings(flight.task))
        observation, _ = env.reset(seed=flight.seed)
        for step in range(1, flight.steps + 1):
            observation, reward, *_ = env.step(policy(observation))
            assert reward == flight.rewards[step]


@pytest.mark.parametrize("actions", ["continuous", "discrete"])
def test_the_engines_agree_step_by_step_under_faults_in_a_mix(real, fast, actions):
    task = MIX.changed(actions=actions, sensor_noise="0..0.1", engine_failure="0..0.5")
    seeds, rng = np.arange(12), np.random.default_rng(0)
    truth, ours = real.launch(task, seeds), fast.launch(task, seeds)
    for step in range(45):
        for name in "observations", "states", "power", "lost_power":
            np.testing.assert_allclose(getattr(ours, name), getattr(truth, name), atol=1e-3)
        taken = rng.uniform(-1, 1, (12, 2)) if task.continuous else rng.integers(4, size=12)
        for fleet in truth, ours:
            fleet.step(taken)
            if step == 20:
                fleet.restart(np.array([3, 4]), np.array([2**61, 99]))


def test_whole_episodes_agree_under_faults_in_a_mix(real, fast):
    policy, seeds = studio.load_policy("es"), 2**33 + np.arange(40)
    task = MIX.changed(sensor_noise=0.01, engine_failure=0.05)
    truth, ours = (engine.score(task, policy, seeds) for engine in (real, fast))
    assert np.median(np.abs(ours.returns - truth.returns)) < 1
    stepped = record(fast, task, policy, seeds)
    np.testing.assert_allclose([flight.score for flight in stepped], ours.returns, atol=0.02)


def test_the_faults_are_as_large_as_they_say_and_leave_the_reward_true(real):
    flights = record(real, FAULTY, Heuristic(True), np.arange(12))
    noise = np.concatenate([flight.seen - flight.observations for flight in flights])
    assert not noise[:, 6:].any()
    assert np.abs(np.cov(noise[:, :6].T) / 0.05**2 - np.eye(6)).max() < 0.08
    assert np.abs(noise.mean(axis=0)).max() < 0.003
    fired = np.concatenate([flight.power.any(axis=1) for flight in flights])
    lost = np.concatenate([flight.lost_power.any(axis=1) for flight in flights])
    assert not (fired & lost).any()
    assert lost.sum() / (lost | fired).sum() == pytest.approx(0.2, abs=0.025)
    for flight in flights:
        nearer = -100 * np.diff(np.hypot(*flight.observations[:-1, :2].T.astype(float)))
        np.testing.assert_allclose(flight_terms(flight)["distance"][1:-1], nearer, atol=1e-4)


@given(st.integers(0, 2**32 - 1), st.sampled_from(Purpose), st.sampled_from(Purpose))
def test_a_large_seed_shares_no_stream_with_a_small_one(seed, first, second):
    small = generator(seed, first, int(second)).random()
    assert small == np.random.default_rng([seed, first, second]).random()
    if first:
        assert generator(seed + (first << 32), second).random() != small


@pytest.mark.parametrize(("task", "version"), [(Task(wind=True), 1), (MIX, 2), (FAULTY, 2)])
def test_a_genome_keeps_its_world_in_the_oldest_format_that_holds_it(task, version):
    content = dump_genome(Pilot(Heuristic(True), task))
    assert parse_genome(content).task == task
    assert f'version\\":{version}'.encode() in content
    assert (b"sensor_noise" in content) == (task is FAULTY)


def test_a_grids_mix_spans_its_cells():
    assert Grid().mix("continuous") == MIX


@pytest.mark.parametrize(
    ("name", "fair", "bar"),
    [("all-weather", "es", 200), ("all-weather-discrete", "es-discrete", 50)],
)
def test_the_bundled_all_weather_pilots_lead_in_the_worst_world(fast, name, fair, bar):
    pilot, seeds = open_pilot(name), np.arange(200)
    assert pilot.task == MIX.changed(actions=pilot.task.actions)
    worst = pilot.task.changed(gravity=-11.9, wind_power=20, turbulence=2)
    ours, theirs = (
        fast.score(worst, open_pilot(n).policy, seeds).returns.mean() for n in (name, fair)
    )
    assert ours > bar > theirs
