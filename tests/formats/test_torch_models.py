"""Whole pickled torch models, read by their class names."""

import numpy as np
import pytest

from studio.errors import InputError
from studio.formats.reading import Unclear
from tests.formats import samples
from tests.formats.samples import OBSERVATIONS, Made, assert_acts_like, outputs, random_layers

LAYERS = random_layers(8, 16, 12, 4)
PACKS = pytest.mark.parametrize("pack", [samples.torch_zip, samples.torch_old])


def module(kind, parameters=(), children=(), **settings):
    dotted = kind if "." in kind else f"torch.nn.modules.any.{kind}"
    state = {"_parameters": dict(parameters), "_modules": dict(children), **settings}
    return Made(dotted, state=state)


def linear(layer):
    return module("Linear", {"weight": layer[0].T, "bias": layer[1]}, in_features=len(layer[0]))


def sequential(*modules):
    return module("Sequential", children={str(i): each for i, each in enumerate(modules)})


def own_class(**children):
    layers = {f"fc{index}": linear(layer) for index, layer in enumerate(LAYERS)}
    return module("their_code.Net", children=layers | children)


@PACKS
def test_a_sequential_states_all_that_it_does(opened, pack):
    first, second, last = map(linear, LAYERS)
    prelu = module("PReLU", {"weight": np.array([0.3], "f4")})
    pilot = opened(pack(sequential(first, module("Tanh"), module("Dropout"), second, prelu, last)))
    hidden = outputs(LAYERS[:2], "tanh", OBSERVATIONS)
    assert_acts_like(pilot.policy, outputs(LAYERS[2:], "", np.maximum(hidden, 0.3 * hidden)))
    assert not pilot.assumed


@PACKS
def test_an_activation_that_a_class_holds_is_assumed(opened, pack):
    pilot = opened(pack(own_class(act=module("Tanh"))))
    assert_acts_like(pilot.policy, outputs(LAYERS, "tanh"))
    assert pilot.assumed


def test_an_activation_in_forward_is_asked_about(opened):
    with pytest.raises(Unclear) as unclear:
        opened(samples.torch_zip(own_class()))
    assert unclear.value.needed == ("activation",)


@pytest.mark.parametrize(
    ("children", "cause"),
    [
        ({"a": module("Tanh"), "b": module("ReLU")}, "mixes tanh and relu"),
        ({"a": module("LeakyReLU", negative_slope=0.2)}, "LeakyReLU"),
        ({"a": module("their_code.Gate")}, "Gate"),
    ],
)
def test_modules_that_cannot_be_placed_are_refused_by_name(opened, children, cause):
    with pytest.raises(InputError, match=cause):
        opened(samples.torch_zip(own_class(**children)), activation="relu")
