"""Finding the pilot among bare arrays. The networks are untrained, so only structure decides."""

import numpy as np
import pytest
import safetensors.numpy

from studio.errors import InputError
from studio.formats.reading import Unclear
from tests.formats import samples
from tests.formats.samples import (
    OBSERVATIONS,
    assert_acts_like,
    outputs,
    random_layers,
    sequence,
    state_dict,
)

ACTOR = random_layers(8, 16, 16, 16, 4)
OTHER = random_layers(8, 16, 16, 16, 4, seed=1)
CRITIC = random_layers(8, 16, 16, 16, 1, seed=2)


def prefixed(prefix, state):
    return {f"{prefix}.{key}": value for key, value in state.items()}


STATES = {
    "parallel": prefixed("module", state_dict(ACTOR)),
    "critic first": sequence("critic", CRITIC) | sequence("actor", ACTOR),
    "target first": sequence("q_target", OTHER) | sequence("q", ACTOR),
    "called a critic": sequence("critic", ACTOR) | sequence("target_critic", OTHER),
    "shared trunk": prefixed(
        "actor_critic",
        sequence("trunk", ACTOR[:2]) | sequence("critic", CRITIC[2:]) | sequence("pi", ACTOR[2:]),
    ),
    "dueling": state_dict(
        [*ACTOR[:2], *CRITIC[2:], *ACTOR[2:]], ["fc1", "fc2", "v1", "v2", "adv1", "adv2"]
    ),
    "past nine": state_dict(ACTOR, ["fc8", "fc9", "fc10", "fc11"]),
    "by letter": {f"{'Wb'[i]}{n}": pair[i] for i in (0, 1) for n, pair in enumerate(ACTOR)},
}


@pytest.mark.parametrize("pack", [samples.torch_zip, safetensors.numpy.save])
@pytest.mark.parametrize("name", STATES)
def test_the_actor_is_found(opened, name, pack):
    pilot = opened(pack(STATES[name]), activation="tanh")
    assert_acts_like(pilot.policy, outputs(ACTOR, "tanh"))


@pytest.mark.parametrize(
    "saved",
    [
        ACTOR,
        {"weights": samples.listed(ACTOR)},
        [[w for w, _ in ACTOR], [b[None] for _, b in ACTOR]],
        [(w.T.tolist(), b.tolist()) for w, b in ACTOR],
        {"optimizer": {"state": state_dict(OTHER)}, "log": [0.5] * 36, "net": state_dict(ACTOR)},
    ],
    ids=["pairs", "list", "two lists", "plain lists", "checkpoint"],
)
def test_layers_are_found_in_any_container(opened, saved):
    assert_acts_like(opened(samples.dumps(saved), activation="relu").policy, outputs(ACTOR, "relu"))


def test_other_arrays_saved_with_the_layers_do_not_cost_them_their_biases(opened):
    content = samples.npz(*samples.listed(ACTOR), scores=np.ones(16))
    assert_acts_like(opened(content, activation="relu").policy, outputs(ACTOR, "relu"))


def test_two_whole_networks_are_never_mixed_and_either_can_be_chosen(opened):
    content = samples.torch_zip({"first": state_dict(ACTOR), "second": state_dict(OTHER)})
    with pytest.raises(Unclear) as unclear:
        opened(content, activation="relu")
    assert unclear.value.needed == ("network",)
    pilot = opened(content, activation="relu", network="second")
    assert_acts_like(pilot.policy, outputs(OTHER, "relu"))
    with pytest.raises(Unclear, match="begins with 'third'"):
        opened(content, network="third")


def test_a_layer_that_may_be_the_critics_is_asked_about(opened):
    content = samples.torch_zip(state_dict([*ACTOR, CRITIC[-1]]))
    with pytest.raises(Unclear) as unclear:
        opened(content, activation="tanh")
    networks = [answer.network for answer in unclear.value.answers]
    assert networks == ["fc1,fc2,fc3,fc4", "fc1,fc3,fc4", "fc1,fc2,fc4"]
    pilot = opened(content, **unclear.value.answers[2].said)
    assert_acts_like(pilot.policy, outputs([*ACTOR[:2], ACTOR[3]], "tanh"))


def test_a_spread_is_left_out_and_hints_at_the_squashing(opened):
    layers, head = random_layers(8, 16, 2), random_layers(16, 2, seed=3)
    sac = state_dict([layers[0], *head, layers[1]], ["fc", "log_std", "mu"])
    ppo = state_dict(layers) | {"actor_logstd": np.zeros((1, 2), "f4")}
    for state, squash in (sac, np.tanh), (ppo, np.array):
        pilot = opened(samples.torch_zip(state), activation="relu")
        assert_acts_like(pilot.policy, squash(outputs(layers, "relu")))


@pytest.mark.parametrize("kind", ["batch", "layer"])
def test_normalisation_layers_are_applied(opened, kind):
    first, last = random_layers(8, 16, 2)
    scale, shift, mean, variance = np.random.default_rng(0).uniform(0.2, 1, (4, 16))
    state = state_dict([first, last]) | {"n.weight": scale, "n.bias": -shift}
    hidden = outputs([first], "relu")
    if kind == "batch":
        state |= {"n.running_mean": mean, "n.running_var": variance}
    else:
        mean, variance = hidden.mean(1, keepdims=True), hidden.var(1, keepdims=True)
    hidden = np.maximum((hidden - mean) / np.sqrt(variance + 1e-5) * scale - shift, 0)
    with pytest.raises(Unclear) as unclear:
        opened(samples.torch_zip(state), activation="relu", output="clip")
    assert [answer.norm for answer in unclear.value.answers] == ["before", "after"]
    pilot = opened(samples.torch_zip(state), activation="relu", output="clip", norm="before")
    assert_acts_like(pilot.policy, outputs([last], "relu", hidden))


def test_norms_in_a_list_of_their_own_are_the_pilots_and_a_critics_are_not(opened):
    first, last = random_layers(8, 16, 4)
    norm = {"weight": np.full(16, 2.0), "bias": np.full(16, -1.0)}
    state = sequence("layers", [first, last]) | prefixed("norms.0", norm)
    state |= sequence("q1", CRITIC[2:]) | prefixed("q1.1", norm)
    hidden = outputs([first], "")
    hidden = (hidden - hidden.mean(1, keepdims=True)) / hidden.std(1, keepdims=True) * 2 - 1
    pilot = opened(samples.torch_zip(state), activation="relu", norm="before")
    assert_acts_like(pilot.policy, outputs([last], "", hidden.clip(0)))


def test_saved_observation_statistics_are_applied(opened):
    mean, spread = np.random.default_rng(0).uniform(0.2, 1, (2, 8))
    saved = {"policy": state_dict(ACTOR), "obs_mean": mean, "obs_std": spread}
    pilot = opened(samples.torch_zip(saved), activation="relu", network="policy")
    assert_acts_like(pilot.policy, outputs(ACTOR, "relu", (OBSERVATIONS - mean) / spread))


def test_a_recurrent_network_is_refused(opened):
    state = state_dict(ACTOR) | {"memory.weight_ih_l0": np.ones((64, 16), "f4")}
    with pytest.raises(InputError, match="recurrent"):
        opened(samples.torch_zip(state), activation="relu")


def test_a_reading_that_contradicts_the_layers_is_questioned(opened):
    with pytest.raises(Unclear, match="8-16-16-16-4 units and outputs-by-inputs"):
        opened(samples.torch_zip(state_dict(ACTOR)), layers="32,32")


@pytest.mark.parametrize("layout", ["inputs-by-outputs", "outputs-by-inputs"])
@pytest.mark.parametrize("biases", ["after", "before", "last", "none"])
def test_a_flat_genome_is_read_in_each_arrangement(opened, layout, biases):
    layers = [(w, b * (biases != "none")) for w, b in samples.flying_layers("tanh", True)]
    matrices = [(w if layout == "inputs-by-outputs" else w.T).ravel() for w, _ in layers]
    vectors = [b for _, b in layers]
    pieces = {
        "after": samples.listed(zip(matrices, vectors, strict=True)),
        "before": samples.listed(zip(vectors, matrices, strict=True)),
        "last": matrices + vectors,
        "none": matrices,
    }[biases]
    content = samples.npy(np.concatenate(pieces))
    pilot = opened(content, layout=layout, biases=biases, activation="tanh", output="clip")
    assert_acts_like(pilot.policy, outputs(layers, "tanh"))


@pytest.mark.parametrize("count", [2, 4])
def test_the_studys_genomes_are_known_by_their_size(opened, count):
    layers = random_layers(8, 256, 256, count)
    pilot = opened(samples.npy(samples.flat(layers).astype("f8")))
    assert_acts_like(pilot.policy, np.tanh(outputs(layers, "tanh")))
    assert pilot.assumed


def test_unusual_sizes_are_asked_for(opened):
    layers = random_layers(8, 37, 23, 11, 4)
    content = samples.npy(samples.flat(layers))
    for wrong in (), (5, 5):
        with pytest.raises(Unclear, match="layer sizes") as unclear:
            opened(content, layers=wrong)
        assert "layers" in unclear.value.needed
    for sizes in "37,23,11", "8x37x23x11x4":
        pilot = opened(
            content, layers=sizes, activation="relu", layout="inputs-by-outputs", biases="after"
        )
        assert_acts_like(pilot.policy, outputs(layers, "relu"))
