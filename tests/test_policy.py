import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from studio.errors import InputError
from studio.policy import Layer, Network, Population, Shape, Table

FUNCTIONS = {
    "linear": lambda x: x,
    "relu": lambda x: np.maximum(x, 0),
    "tanh": np.tanh,
    "cos": np.cos,
    "clip": lambda x: np.clip(x, -1, 1),
    "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
}
layers = st.tuples(st.integers(1, 150), st.sampled_from(list(FUNCTIONS)))


@given(st.lists(layers, max_size=3), st.sampled_from([2, 4]), st.integers(0, 99))
def test_forward_pass_matches_plain_numpy(hidden, outputs, seed):
    rng = np.random.default_rng(seed)
    shape = Shape((8, *(size for size, _ in hidden), outputs), (*(f for _, f in hidden), "tanh"))
    network = shape.network(rng.normal(0, 0.2, shape.genes))
    values = observations = rng.normal(size=(5, 8)).astype(np.float32)
    for layer, traced in zip(network.layers, network.trace(observations), strict=True):
        values = FUNCTIONS[layer.activation](values @ layer.weights.astype(float) + layer.bias)
        np.testing.assert_allclose(traced, values, atol=5e-5)


def test_an_action_is_the_same_alone_in_a_batch_and_in_a_population():
    rng, shape = np.random.default_rng(0), Shape((8, 70, 2), ("tanh", "linear"))
    population = Population(shape, rng.normal(0, 0.2, (3, shape.genes)).astype(np.float32))
    observations = rng.normal(size=(9, 8)).astype(np.float32)
    together = population.act(observations, np.arange(9) % 3)
    for row, observation in enumerate(observations):
        assert population[row % 3](observation).tobytes() == together[row].tobytes()
    assert population[1](observations)[1].tobytes() == together[1].tobytes()


def test_packing_loses_nothing():
    shape = Shape((8, 17, 33, 4), ("relu", "relu", "linear"))
    genes = np.random.default_rng(0).normal(size=(1, shape.genes)).astype(np.float32)
    assert np.array_equal(shape.unpack(shape.pack(genes)).alone.genes, genes)


@pytest.mark.parametrize(
    ("shapes", "cause"),
    [
        ([(4, 2)], "4 inputs"),
        ([(8, 3)], "3 outputs"),
        ([(8, 5), (6, 2)], "feeds"),
        ([], "no layers"),
    ],
)
def test_networks_that_are_not_pilots_are_refused(shapes, cause):
    with pytest.raises(InputError, match=cause):
        Network([Layer(np.zeros(shape), np.zeros(shape[1]), "relu") for shape in shapes])


@pytest.mark.parametrize("weight", [np.nan, np.inf, 1e300])
def test_weights_must_be_finite(weight):
    with pytest.raises(InputError, match="finite"):
        Layer(np.full((8, 2), weight), np.zeros(2), "relu")


@pytest.mark.parametrize("observation", [np.zeros(7), np.full(8, np.nan), np.zeros((1, 1, 8))])
def test_bad_observations_are_refused(observation):
    with pytest.raises(InputError, match="Expected"):
        Network([Layer(np.zeros((8, 2)), np.zeros(2), "relu")])(observation)


def test_a_table_takes_observations_beyond_its_edges():
    values = np.zeros(Table.shape_for(3))
    values[0, 1] = values[-1, 2] = 1
    table = Table(np.tile([-1, 1], (6, 1)), values)
    assert table([-1e9] * 6 + [0, 0]) == 1
    assert table([1e9] * 6 + [1, 1]) == 2
