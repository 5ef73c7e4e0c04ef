import numpy as np
import pytest

from studio.errors import InputError
from studio.formats.reading import Unclear
from studio.lab.pilots import GuessedPilot, open_pilot
from tests.formats import samples
from tests.formats.samples import (
    assert_acts_like,
    box,
    outputs,
    ppo_state,
    random_layers,
    sb3,
    sequence,
    state_dict,
)

DISCRETE = random_layers(8, 16, 12, 4)
THROTTLES = [(3 * w, b) for w, b in random_layers(8, 16, 12, 2)]


def test_an_old_ppo_with_a_shared_net(opened):
    names = ["mlp_extractor.shared_net.0", "mlp_extractor.policy_net.0", "action_net"]
    pilot = opened(sb3(state_dict(DISCRETE, names), seen=box(8, np.inf, "gym")))
    assert_acts_like(pilot.policy, outputs(DISCRETE, "tanh"))
    assert "LunarLander-v2" in pilot.notes[-1]
    assert not isinstance(pilot, GuessedPilot)


def test_a_current_model_has_no_note_on_versions(opened):
    assert "v2" not in " ".join(opened(sb3(ppo_state(DISCRETE))).notes)


def test_dqn_flies_its_online_network(opened):
    state = sequence("q_net_target.q_net", random_layers(8, 16, 12, 4, seed=5))
    pilot = opened(sb3(state | sequence("q_net.q_net", DISCRETE), "dqn.policies"))
    assert_acts_like(pilot.policy, outputs(DISCRETE, "relu"))


def test_qr_dqn_averages_its_quantiles(opened):
    layers = random_layers(8, 16, 5 * 4)
    state = sequence("quantile_net.quantile_net", layers)
    pilot = opened(sb3(state, "sb3_contrib.qrdqn.policies"))
    assert_acts_like(pilot.policy, outputs(layers, "relu").reshape(-1, 5, 4).mean(1))


def sac_state(head):
    return sequence("actor.latent_pi", THROTTLES[:-1]) | state_dict(THROTTLES[-1:], [head])


@pytest.mark.parametrize(
    ("module", "state", "settings", "activation", "squash"),
    [
        ("common", ppo_state(THROTTLES), {}, "tanh", np.array),
        ("common", ppo_state(THROTTLES), {"squash_output": True}, "tanh", np.tanh),
        ("sac", sac_state("actor.mu"), {}, "relu", np.tanh),
        ("sac", sac_state("actor.mu.0"), {}, "relu", lambda x: np.tanh(x.clip(-2, 2))),
        ("td3", sequence("actor.mu", THROTTLES), {}, "relu", np.tanh),
    ],
)
def test_each_algorithm_squashes_as_it_does(opened, module, state, settings, activation, squash):
    pilot = opened(sb3(state, f"{module}.policies", box(2), **settings))
    assert_acts_like(pilot.policy, squash(outputs(THROTTLES, activation)))


@pytest.mark.parametrize("part", ["activation_fn", "features_extractor_class"])
def test_a_model_with_custom_code_is_asked_about(opened, part):
    layers = samples.flying_layers("relu")
    relu = {"activation_fn": "<class 'torch.nn.modules.activation.ReLU'>"}
    content = sb3(ppo_state(layers), **relu | {part: "<class '__main__.Mine'>"})
    with pytest.raises(Unclear, match="a custom") as unclear:
        opened(content)
    pilot = opened(content, **unclear.value.answers[0].said)
    assert_acts_like(pilot.policy, outputs(layers, "relu"))
    assert pilot.assumed


@pytest.mark.parametrize(
    "spaces",
    [
        {"seen": box(4)},
        {"actions": samples.discrete(2)},
        {"actions": box(4)},
        {"actions": box(2, 5)},
    ],
)
def test_another_environments_model_is_refused(opened, spaces):
    with pytest.raises(InputError, match="another environment"):
        opened(sb3(ppo_state(THROTTLES), **spaces))


def test_a_model_opens_from_its_folder_zipped_or_not(tmp_path):
    members = samples.sb3_members(ppo_state(DISCRETE))
    for name, files in {"zipped": {"m.zip": samples.zipped(members)}, "loose": members}.items():
        (folder := tmp_path / name).mkdir()
        for file, content in files.items():
            (folder / file).write_bytes(content)
        pilot = open_pilot(folder)
        assert_acts_like(pilot.policy, outputs(DISCRETE, "tanh"))
        assert pilot.name == name


def test_crossq_renormalises_between_its_layers(opened):
    mean, variance, scale, bias = np.random.default_rng(0).uniform(0.2, 1, (4, 8)).astype("f4")
    norm = {"ra_mean": mean, "ra_var": variance, "scale": scale, "bias": bias}
    state = state_dict(THROTTLES, ["actor.latent_pi.1", "actor.latent_pi.3", "actor.mu"])
    state |= {f"actor.latent_pi.0.{key}": array for key, array in norm.items()}
    pilot = opened(sb3(state, "sb3_contrib.crossq.policies", box(2)))
    seen = (samples.OBSERVATIONS - mean) / np.sqrt(variance + 1e-3) * scale + bias
    assert_acts_like(pilot.policy, np.tanh(outputs(THROTTLES, "relu", seen)))
