"""The activations that only imported networks use, against their definitions."""

from math import erf

import numpy as np
import pytest

from studio.network import Layer, Network

DEFINITIONS = {
    "selu": lambda x: 1.0507009873554805 * np.where(x > 0, x, 1.6732632423543772 * np.expm1(x)),
    "gelu": lambda x: x * (1 + np.vectorize(erf)(x / 2**0.5)) / 2,
    "gelu_tanh": lambda x: x * (1 + np.tanh((2 / np.pi) ** 0.5 * (x + 0.044715 * x**3))) / 2,
    "softplus": lambda x: np.logaddexp(x, 0),
    "mish": lambda x: x * np.tanh(np.logaddexp(x, 0)),
    "norm": lambda x: (x - x.mean(1)[:, None]) / np.sqrt(x.var(1)[:, None] + 1e-5),
}


@pytest.mark.parametrize("name", DEFINITIONS)
def test_activation_matches_its_definition(name):
    rng = np.random.default_rng(0)
    inputs = (rng.normal(size=(600, 8)) * np.geomspace(0.01, 30, 600)[:, None]).astype("f4")
    last = Layer(np.zeros((8, 4)), np.zeros(4), "linear")
    outputs = Network([Layer(np.eye(8), np.zeros(8), name), last]).trace(inputs)[0]
    np.testing.assert_allclose(outputs, DEFINITIONS[name](inputs.astype("f8")), 1e-5, 2e-6)
