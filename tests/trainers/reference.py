"""Networks and slopes in plain float64 NumPy, to check the learners' kernels against."""

import numpy as np
import pytest

from studio.network import Shape
from studio.trainers.gradient import fresh_model, open_model


class Net:
    """A small random network, both as the kernels hold it and as plain numbers."""

    def __init__(self, rng, inputs, outputs, batch):
        self.shape = Shape((inputs, 7, 5, outputs), ("tanh", "tanh", "linear"))
        genes = rng.normal(0, 0.5, (1, self.shape.genes)).astype(np.float32)
        self.genes = genes[0].astype(float)
        _, self.model = open_model(fresh_model("n", self.shape.pack(genes)), "n", self.shape, batch)

    def __call__(self, x, genes=None):
        *hidden, (matrix, bias) = self.shape.split((self.genes if genes is None else genes)[None])
        for weights, offset in hidden:
            x = np.tanh(x @ weights[0] + offset)
        return x @ matrix[0] + bias

    @property
    def gradient(self):
        """After one update, Adam's first moment is a tenth of it."""
        layers = self.shape.unpack(10 * self.model.moments[0]).layers
        genes = np.zeros((1, self.shape.genes))
        for (matrix, bias), layer in zip(self.shape.split(genes), layers, strict=True):
            matrix[0], bias[0] = layer.weights, layer.bias
        return genes[0]


def finite_differences(loss, point):
    steps = 1e-6 * np.eye(len(point))
    slopes = [(loss(point + step) - loss(point - step)) / 2e-6 for step in steps]
    assert np.abs(slopes).max() > 0.01
    return pytest.approx(slopes, rel=1e-3, abs=2e-5)
