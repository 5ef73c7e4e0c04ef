import io

import h5py
import numpy as np
import pytest

from studio.errors import InputError
from studio.formats.reading import Unclear
from tests.formats import samples
from tests.formats.samples import assert_acts_like, keras_config, outputs, random_layers

LAYERS = random_layers(8, 16, 4)
PACKS = pytest.mark.parametrize("pack", [samples.keras_h5, samples.keras_zip])


def with_layer(layers, kind, **settings):
    config = keras_config(layers, "linear")
    config["config"]["layers"].insert(2, {"class_name": kind, "config": {"name": "x", **settings}})
    return config


@PACKS
@pytest.mark.parametrize(
    ("kind", "settings", "function"),
    [
        ("Activation", {"activation": "tanh"}, np.tanh),
        ("Dropout", {"rate": 0.5}, np.array),
        ("LeakyReLU", {"alpha": 0.3}, lambda x: np.maximum(x, 0.3 * x)),
        ("ReLU", {"max_value": 0.5}, lambda x: x.clip(0, 0.5)),
        ("Rescaling", {"scale": 2, "offset": 0.1}, lambda x: 2 * x + 0.1),
    ],
)
def test_layers_between_dense_ones(opened, pack, kind, settings, function):
    layers = random_layers(8, 16, 2)
    pilot = opened(pack(layers, with_layer(layers, kind, **settings)))
    assert_acts_like(pilot.policy, outputs(layers[1:], "", function(outputs(layers[:1], ""))))


@PACKS
def test_a_functional_models_critic_is_left_out(opened, pack):
    layers = [LAYERS[0], *random_layers(16, 1), LAYERS[1]]
    config = keras_config(layers, "relu", "softmax") | {"class_name": "Functional"}
    sources = [[], [[["input", 0, 0, {}]]], [[["dense", 0, 0, {}]]]]
    sources.append([{"args": [{"config": {"keras_history": ["dense", 0, 0]}}]}])  # as Keras 3 does
    for entry, nodes in zip(config["config"]["layers"], sources, strict=True):
        entry["inbound_nodes"] = nodes
    config["config"]["output_layers"] = [["dense_1", 0, 0], ["dense_2", 0, 0]]
    assert_acts_like(opened(pack(layers, config)).policy, outputs(LAYERS, "relu"))


@PACKS
def test_a_lambda_is_not_run_and_is_asked_about(opened, pack):
    layers = samples.flying_layers("tanh")
    content = pack(layers, with_layer(layers, "Lambda", function="their code"))
    with pytest.raises(Unclear, match="Lambda") as unclear:
        opened(content)
    pilot = opened(content, **unclear.value.answers[0].said)
    assert_acts_like(pilot.policy, outputs(layers, "tanh"))
    assert pilot.assumed
    assert "Lambda" in " ".join(pilot.notes)


def test_an_early_sequential_is_described_by_a_bare_list(opened):
    config = keras_config(LAYERS, "tanh")
    config["config"] = config["config"]["layers"]
    assert_acts_like(opened(samples.keras_h5(LAYERS, config)).policy, outputs(LAYERS, "tanh"))


def test_a_choice_of_two_is_not_taken_for_throttles(opened):
    layers = random_layers(8, 16, 2)
    with pytest.raises(InputError, match="among 2 discrete actions"):
        opened(samples.keras_zip(layers, keras_config(layers, "relu", "softmax")))


@pytest.mark.parametrize("way", ["link", "storage", "virtual"])
def test_other_files_are_never_read(opened, tmp_path, way):
    genes = samples.flat(samples.flying_layers("relu"))
    (other := tmp_path / "other.h5").write_bytes(samples.hdf5({"genes": genes}))
    (raw := tmp_path / "raw").write_bytes(genes.tobytes())
    with h5py.File(stream := io.BytesIO(), "w") as file:
        if way == "link":
            file["genes"] = h5py.ExternalLink(other, "genes")
        elif way == "storage":
            file.create_dataset("genes", genes.shape, "f4", external=[(raw, 0, genes.nbytes)])
        else:
            layout = h5py.VirtualLayout(genes.shape, "f4")
            layout[:] = h5py.VirtualSource(other, "genes", genes.shape)
            file.create_virtual_dataset("genes", layout)
    assert opened(other.read_bytes()).policy.shape.sizes == (8, 16, 4)
    with pytest.raises(InputError, match="no arrays" if way == "link" else "other files"):
        opened(stream.getvalue())


@pytest.mark.parametrize(("landmark", "offset"), [(b"model_config", 17), (b"GCOL", 24)])
def test_damage_that_crashes_or_hangs_the_library_is_never_shown_to_it(opened, landmark, offset):
    content = bytearray(samples.keras_h5(LAYERS, keras_config(LAYERS, "relu")))
    content[content.index(landmark) + offset] = 255
    assert_acts_like(opened(content).policy, outputs(LAYERS, "relu"))


def test_a_huge_empty_dataset_is_not_allocated(opened):
    with h5py.File(stream := io.BytesIO(), "w") as file:
        file.create_dataset("kernel", (2**20, 2**20), "f4")
    with pytest.raises(InputError, match="unpacks to more"):
        opened(stream.getvalue())
