import numpy as np
import pytest

from studio.kernels import dense
from studio.kernels.backprop import adam_step, backward
from studio.policy import Shape


@pytest.fixture(scope="module")
def gradient_of():
    import numba

    compiled = numba.njit(lambda *arguments: backward(*arguments))

    def gradient(shape, genes, observations, units, errors):
        weights, trace = shape.pack(genes[None]), dense.new_trace(shape.plan, len(units))
        trace[:, :8] = observations
        dense.think(shape.plan, weights, np.zeros_like(units), trace, np.arange(len(units)))
        result, scratch = np.full_like(weights, 0), np.zeros(128 * 128, np.float32)
        compiled(shape.plan, weights, trace, units, errors, np.zeros_like(trace), scratch, result)
        return shape.unpack(result).alone.genes[0]

    return gradient


@pytest.mark.parametrize("hidden", [(), (5,), (70, 19), (20, 64, 7)])
def test_gradients_match_finite_differences(gradient_of, hidden):
    rng = np.random.default_rng(1)
    shape = Shape((8, *hidden, 4), (*["relu"] * len(hidden), "linear"))
    genes, observations = rng.normal(0, 0.3, shape.genes), rng.normal(size=(7, 8))
    units, errors = rng.integers(4, size=7), rng.normal(size=7).astype(np.float32)

    def objective(genes):
        values = observations
        for index, (matrix, bias) in enumerate(shape.split(genes)):
            values = (np.maximum(values, 0) if index else values) @ matrix + bias
        return errors @ values[np.arange(7), units]

    nudges = 1e-6 * np.eye(shape.genes)
    numeric = [(objective(genes + nudge) - objective(genes - nudge)) / 2e-6 for nudge in nudges]
    found = gradient_of(shape, genes, observations, units, errors)
    np.testing.assert_allclose(found, numeric, atol=1e-4)
    assert np.abs(found).max() > 0.5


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
