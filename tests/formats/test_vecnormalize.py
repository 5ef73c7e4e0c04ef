"""Observation statistics are applied to the model that they belong to, and to no other."""

import numpy as np
import pytest

from studio.errors import InputError
from studio.formats.reading import Unclear
from studio.lab.pilots import is_companion
from tests.formats import samples
from tests.formats.samples import OBSERVATIONS, assert_acts_like, outputs, vecnormalize

LAYERS = samples.random_layers(8, 16, 4)
MEAN, VARIANCE = np.random.default_rng(1).uniform(0.1, 1, (2, 8))
RAW = np.array([[0.1, 1.4, 0.2, -0.1, 0, 0.1, 0, 0]])
OWN, STRANGER = vecnormalize(MEAN, VARIANCE, count=5000.0), vecnormalize(-MEAN, VARIANCE)


def seen(raw, clip=10):
    return ((raw - MEAN) / np.sqrt(VARIANCE)).clip(-clip, clip)


def model(last, original=RAW):
    data = {"num_timesteps": 5000, "_last_obs": last, "_last_original_obs": original}
    return samples.sb3(samples.ppo_state(LAYERS), data=data)


def assert_sees(pilot, observations):
    assert_acts_like(pilot.policy, outputs(LAYERS, "tanh", observations))


@pytest.mark.parametrize("clip", [0.8, 10.0, np.inf])
@pytest.mark.parametrize(
    "name", ["vecnormalize.pkl", "env.pkl", "m_9/vecnormalize.pkl", "m_vecnormalize_9.pkl"]
)
def test_a_models_own_are_found_among_others(opened, tmp_path, name, clip):
    (tmp_path / "m_vecnormalize_1.pkl").write_bytes(STRANGER)
    (tmp_path / "replay.pkl").write_bytes(samples.dumps([1, 2]))
    (path := tmp_path / name).parent.mkdir(exist_ok=True)
    path.write_bytes(vecnormalize(MEAN, VARIANCE, clip))
    pilot = opened(model(seen(RAW, clip)), "m_9.zip")
    assert_sees(pilot, seen(OBSERVATIONS, clip))
    assert is_companion(path) and not pilot.assumed


def test_a_model_that_saw_raw_observations_ignores_them(opened, tmp_path):
    (tmp_path / "vecnormalize.pkl").write_bytes(STRANGER)
    pilot = opened(model(RAW, None))
    assert_sees(pilot, OBSERVATIONS)
    assert "not used" in " ".join(pilot.notes)


def test_ones_that_do_not_match_are_asked_about(opened, tmp_path):
    (tmp_path / "vecnormalize.pkl").write_bytes(STRANGER)
    with pytest.raises(Unclear) as unclear:
        opened(model(seen(RAW)))
    assert [answer.statistics for answer in unclear.value.answers] == ["vecnormalize.pkl"]


@pytest.mark.parametrize("last", [seen(RAW), None], ids=["as trained", "saved again"])
def test_missing_or_damaged_ones_are_never_flown_without(opened, tmp_path, last):
    (tmp_path / "other.zip").touch()
    (tmp_path / "other_vecnormalize.pkl").write_bytes(STRANGER)
    with pytest.raises(InputError, match=r"Put its vecnormalize\.pkl beside it"):
        opened(model(last))
    (tmp_path / "vecnormalize.pkl").write_bytes(OWN[:200])
    with pytest.raises(InputError, match=r"vecnormalize\.pkl beside it is damaged"):
        opened(model(last))


def test_ones_as_old_as_a_model_that_was_saved_again_are_assumed(opened, tmp_path):
    (tmp_path / "vec_normalize.pkl").write_bytes(OWN)
    pilot = opened(model(None))
    assert_sees(pilot, seen(OBSERVATIONS))
    assert pilot.assumed
    assert_sees(opened(model(None), statistics="none"), OBSERVATIONS)


def test_ones_that_scale_only_rewards_change_nothing(opened, tmp_path):
    (tmp_path / "m_vecnormalize.pkl").write_bytes(vecnormalize(MEAN, VARIANCE, norm_obs=False))
    assert_sees(opened(model(None), "m.zip"), OBSERVATIONS)


def test_a_model_that_forgot_its_normalisation_flies_raw_only_if_it_lands(opened):
    def dqn(layers):
        data = {"num_timesteps": 5000, "buffer_size": 9, "_last_original_obs": RAW}
        return samples.sb3(samples.sequence("q_net.q_net", layers), "dqn.policies", data=data)

    assert opened(dqn(samples.flying_layers("relu"))).assumed
    with pytest.raises(Unclear, match="erased") as unclear:
        opened(dqn(LAYERS))
    assert not opened(dqn(LAYERS), **unclear.value.answers[0].said).assumed
