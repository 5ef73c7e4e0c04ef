from math import erf

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from studio.kernels import backprop, dense
from studio.kernels.adam import adam_step
from studio.network import Shape


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


FUNCTIONS = {
    "linear": lambda x: x,
    "relu": lambda x: np.maximum(x, 0),
    "tanh": np.tanh,
    "cos": np.cos,
    "clip": lambda x: np.clip(x, -1, 1),
    "sigmoid": sigmoid,
    "elu": lambda x: np.where(x > 0, x, np.expm1(x)),
    "leaky_relu": lambda x: np.maximum(x, 0.01 * x),
    "silu": lambda x: x * sigmoid(x),
    "selu": lambda x: 1.0507010 * np.where(x > 0, x, 1.6732632 * np.expm1(x)),
    "gelu": lambda x: x * (1 + np.vectorize(erf)(x / 2**0.5)) / 2,
    "gelu_tanh": lambda x: x * (1 + np.tanh((2 / np.pi) ** 0.5 * (x + 0.044715 * x**3))) / 2,
    "softplus": lambda x: np.logaddexp(x, 0),
    "mish": lambda x: x * np.tanh(np.logaddexp(x, 0)),
    "norm": lambda x: (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-5),
}


def check_gradients(shape, examples):
    rng = np.random.default_rng(1)
    genes, inputs = rng.normal(0, 0.3, shape.genes), rng.normal(size=(examples, shape.sizes[0]))
    by_outputs = rng.normal(size=(examples, shape.sizes[-1]))

    def loss(genes, values):
        for (matrix, bias), name in zip(shape.split(genes), shape.activations, strict=True):
            values = FUNCTIONS[name](values @ matrix + bias)
        return (by_outputs * values).sum()

    def slopes(function, point):
        nudges = (1e-6 * nudge.reshape(point.shape) for nudge in np.eye(point.size))
        return [(function(point + nudge) - function(point - nudge)) / 2e-6 for nudge in nudges]

    found = shape.network(genes).gradients(inputs, by_outputs)
    close = {"rtol": 1e-4, "atol": 2e-4}
    np.testing.assert_allclose(found.genes, slopes(lambda g: loss(g, inputs), genes), **close)
    np.testing.assert_allclose(found.inputs.flat, slopes(lambda x: loss(genes, x), inputs), **close)
    assert np.abs(found.genes).max() > 0.3


@pytest.mark.parametrize("name", dense.ACTIVATIONS)
def test_every_activations_gradients_match_finite_differences(name):
    check_gradients(Shape((3, 7, 5, 3), (name,) * 3), 6)


@pytest.mark.parametrize(
    "sizes", [(8, 4), (10, 5, 1), (8, 70, 19, 4), (35, 20, 48, 18), (1, 3, 115, 2)], ids=str
)
@pytest.mark.parametrize("examples", [1, 7])
def test_gradients_match_finite_differences_at_any_shape(sizes, examples):
    check_gradients(Shape(sizes, ("relu",) * (len(sizes) - 2) + ("linear",)), examples)


@given(
    st.lists(st.integers(1, 130), min_size=2, max_size=4),
    st.sampled_from(dense.ACTIVATIONS),
    st.integers(1, 9),
)
def test_a_batch_gives_the_very_outputs_that_a_pilot_acts_on(sizes, name, examples):
    rng, shape = np.random.default_rng(0), Shape(tuple(sizes), (name,) * (len(sizes) - 1))
    network, plan = shape.network(rng.normal(0, 0.3, shape.genes)), shape.plan
    inputs, tape = rng.normal(size=(examples, sizes[0])), backprop.new_tape(plan, examples)
    tape[backprop.VALUES, :, : sizes[0]] = inputs
    tape[backprop.DELTAS, :, plan["target"][-1]] = 1
    gradient, transposed = dense.new_weights(plan, 1), backprop.new_transposed(plan)
    backprop.differentiate(plan, network.packed, transposed, tape, np.arange(examples), gradient)
    outputs = tape[backprop.VALUES, :, plan["target"][-1] :][:, : sizes[-1]]
    assert np.array_equal(outputs, network(inputs))
    # Padding must gather no gradient, or it would learn weights that no genome keeps.
    assert np.array_equal(shape.unpack(gradient).packed, gradient)


def test_adam_follows_its_formula():
    rng = np.random.default_rng(0)
    weights, momentum, scale = np.zeros((3, 1, 32), np.float32)
    expected, first, second = np.zeros((3, 1, 32))
    for count in range(1, 6):
        gradient = rng.normal(size=(1, 32)).astype(np.float32)
        adam_step(weights, gradient, momentum, scale, 0.1, count)
        first, second = 0.9 * first + 0.1 * gradient, 0.999 * second + 0.001 * gradient**2
        expected -= 0.1 * first / (1 - 0.9**count) / np.sqrt(second / (1 - 0.999**count))
    np.testing.assert_allclose(weights, expected, atol=1e-4)
