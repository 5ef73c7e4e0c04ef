import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.wrappers import vector

import studio
from studio.policy import Heuristic

# A tumble over the legs is chaotic, and may end a step apart. These landers are lost without one.
KEYWORDS = [
    {"gravity": -1.0},
    {"continuous": True, "enable_wind": True, "gravity": -6.0, "wind_power": 5.0},
]


@pytest.mark.parametrize("keywords", KEYWORDS)
def test_it_follows_gymnasium_through_autoresets(keywords):
    truth, ours = (
        gymnasium.make_vec("LunarLander-v3", 4, **keywords),
        studio.make_vec(4, **keywords),
    )
    assert isinstance(ours, gymnasium.vector.VectorEnv)
    assert (ours.observation_space, ours.action_space) == (
        truth.observation_space,
        truth.action_space,
    )
    assert ours.metadata["autoreset_mode"] == truth.metadata["autoreset_mode"]
    np.testing.assert_allclose(ours.reset(seed=7)[0], truth.reset(seed=7)[0], atol=1e-5)
    truth.action_space.seed(0)
    ended, resets = np.zeros(4, bool), 0
    for _ in range(900):
        actions = truth.action_space.sample()
        expected, found = truth.step(actions), ours.step(actions)
        assert [array.dtype for array in found[:4]] == [array.dtype for array in expected[:4]]
        assert np.array_equal(found[2:4], expected[2:4])
        np.testing.assert_allclose(found[0][ended], expected[0][ended], atol=1e-5)
        assert not found[1][ended].any()
        ended, resets = found[2], resets + ended.sum()
    assert resets >= 8


def test_seed_lists_unseeded_resets_and_masks_follow_gymnasium():
    envs = gymnasium.make_vec("LunarLander-v3", 3), studio.make_vec(3)
    for call in (
        lambda env: env.reset(seed=[5, 9, 2]),
        lambda env: env.step(np.array([1, 2, 3])),
        lambda env: env.reset(),
        lambda env: env.reset(options={"reset_mask": np.array([False, True, False])}),
        lambda env: env.step(np.array([2, 2, 0])),
        lambda env: env.reset(seed=[None, 4, None]),
    ):
        np.testing.assert_allclose(*(call(env)[0] for env in envs), atol=1e-4)


def test_episodes_are_truncated_at_a_thousand_steps_under_wrappers():
    envs = vector.RecordEpisodeStatistics(vector.ClipAction(studio.make_vec(2, continuous=True)))
    observations, _ = envs.reset(seed=0)
    for step in range(1, 1001):
        actions = Heuristic(True).act(observations - [0, 0.7, 0, 0, 0, 0, 0, 0])
        observations, _, terminated, truncated, info = envs.step(actions)
        assert not terminated.any()
        assert truncated.all() == (step == 1000)
    assert info["episode"]["l"].tolist() == [1000, 1000]
    assert not envs.step(actions)[3].any()


def test_results_are_not_overwritten_by_later_steps():
    envs = vector.NormalizeReward(studio.make_vec(2))
    envs.reset(seed=0)
    first = envs.step([0, 1])
    kept = [array.copy() for array in first[:4]]
    envs.step([2, 3])
    assert all(np.array_equal(a, b) for a, b in zip(first, kept, strict=False))


@pytest.mark.parametrize(
    ("continuous", "actions", "cause"),
    [
        (False, [0], "shape"),
        (False, [0, 4], "got 4 for lander 1"),
        (False, [-1, 0], "got -1 for lander 0"),
        (False, [0.5, 1], "integers"),
        (False, [0, np.nan], "lander 1 is NaN"),
        (True, [0.0, 1.0], "shape"),
        (True, [[0, 0], [np.nan, 0]], "lander 1 is NaN"),
    ],
)
def test_bad_actions_are_refused(continuous, actions, cause):
    envs = studio.make_vec(2, continuous=continuous)
    with pytest.raises(gymnasium.error.ResetNeeded):
        envs.step(envs.action_space.sample())
    envs.reset()
    with pytest.raises(ValueError, match=cause):
        envs.step(actions)


def test_the_python_interface_does_not_import_qt():
    program = "import studio, sys; studio.make_vec(2).reset(); studio.load_policy('ga')([0] * 8)"
    subprocess.run(
        [sys.executable, "-c", f"{program}; assert 'PySide6' not in sys.modules"], check=True
    )


@pytest.mark.parametrize("imports", ["gymnasium", "studio, gymnasium", "gymnasium, studio"])
def test_gymnasiums_registry_finds_it_whichever_is_imported_first(imports):
    program = (
        f"import {imports}; name = 'studio:LanderStudio/LunarLander-v3'; "
        "envs = gymnasium.make_vec(name, num_envs=3, continuous=True); "
        "assert type(envs).__name__ == 'LanderVectorEnv' and envs.action_space.shape == (3, 2); "
        "assert gymnasium.make(name).reset(seed=0)[0].shape == (8,)"
    )
    subprocess.run([sys.executable, "-W", "error::UserWarning", "-c", program], check=True)


def test_importing_the_studio_does_not_import_gymnasium():
    program = "import studio, sys; assert 'gymnasium' not in sys.modules"
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.filterwarnings("ignore:.*recommended")
def test_the_time_limit_strong_wind_and_attributes_follow_gymnasium():
    keywords = {"enable_wind": True, "wind_power": 35.0, "turbulence_power": 4.0}
    truth = gymnasium.make_vec("LunarLander-v3", 2, max_episode_steps=20, **keywords)
    ours = gymnasium.make_vec(studio.make_vec(2, max_episode_steps=20, **keywords).spec)
    for envs in truth, ours:
        envs.reset(seed=3)
    for step in range(1, 45):
        expected, found = truth.step(np.array([2, 0])), ours.step(np.array([2, 0]))
        np.testing.assert_allclose(found[0], expected[0], atol=1e-3)
        assert found[3].tolist() == expected[3].tolist() == [step in (20, 41)] * 2
    for name in "continuous", "gravity", "action_space", "render_mode", *keywords:
        assert ours.get_attr(name) == truth.get_attr(name)
    assert ours.spec.reward_threshold == 200
    with pytest.raises(AttributeError, match="no 'moon'"):
        ours.get_attr("moon")


def test_the_wind_blows_on_in_an_episode_of_any_length():
    envs = studio.make_vec(
        continuous=True, enable_wind=True, wind_power=1.0, turbulence_power=0, max_episode_steps=-1
    )
    observations, _ = envs.reset(seed=0)
    gym = gymnasium.make("LunarLander-v3", enable_wind=True).unwrapped
    gym.reset(seed=0)
    ticks, pushes = gym.wind_idx + np.arange(21_000), []
    for _ in ticks:
        actions = Heuristic(True).act(observations - [0, 0.7, 0, 0, 0, 0, 0, 0])
        before, (observations, _, terminated, truncated, _) = observations, envs.step(actions)
        assert not (terminated | truncated).any()
        idle = actions[0, 0] <= 0 and abs(actions[0, 1]) <= 0.5
        pushes.append(observations[0, 2] - before[0, 2] if idle else np.nan)
    gusts, pushes = np.tanh(np.sin(0.02 * ticks) + np.sin(np.pi * 0.01 * ticks)), np.array(pushes)
    late = (ticks > 11_000) & ~np.isnan(pushes)
    assert np.corrcoef(gusts[late], pushes[late])[0, 1] > 0.9


@pytest.mark.parametrize(
    "keywords",
    [
        {"wind_power": 1e9},
        {"wind_power": np.nan},
        {"turbulence_power": -1},
        {"gravity": "-9..-4"},
        {"max_episode_steps": 0},
        {"max_episode_steps": 1.5},
    ],
)
def test_bad_keywords_are_refused(keywords):
    with pytest.raises(ValueError, match=f"{next(iter(keywords))} cannot be"):
        studio.make_vec(2, **keywords)


def test_the_sb3_env_follows_sb3s_own():
    env_util = pytest.importorskip("stable_baselines3.common.env_util")
    keywords = {"gravity": -1.0, "max_episode_steps": 150}
    truth = env_util.make_vec_env(lambda: gymnasium.make("LunarLander-v3", **keywords), 4, seed=7)
    ours, endings = studio.make_sb3_vec(4, seed=7, **keywords), set()
    np.testing.assert_allclose(ours.reset(), truth.reset(), atol=1e-5)
    for actions in np.random.default_rng(0).integers(4, size=(500, 4)):
        expected, found = truth.step(actions), ours.step(actions)
        assert [array.dtype for array in found[:3]] == [array.dtype for array in expected[:3]]
        assert np.array_equal(found[2], expected[2])
        for row in np.flatnonzero(found[2]):
            theirs, info = expected[3][row], found[3][row]
            np.testing.assert_allclose(found[0][row], expected[0][row], atol=1e-5)
            assert info["episode"] | {"t": 0} == pytest.approx(theirs["episode"] | {"t": 0}, abs=1)
            assert info["TimeLimit.truncated"] == theirs["TimeLimit.truncated"]
            np.testing.assert_allclose(
                info["terminal_observation"][:2], theirs["terminal_observation"][:2], atol=0.01
            )
            endings.add(info["TimeLimit.truncated"])
    assert endings == {True, False}
