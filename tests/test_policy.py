import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import studio
from studio.errors import InputError
from studio.formats.genome import dump_genome, parse_genome
from studio.genome_file import Stored
from studio.network import Layer, Network, Shape
from studio.pilot import Pilot
from studio.policy import NetworkPolicy, Policy, Population, Table, base
from studio.task import Task

FUNCTIONS = {
    "linear": lambda x: x,
    "relu": lambda x: np.maximum(x, 0),
    "tanh": np.tanh,
    "cos": np.cos,
    "clip": lambda x: np.clip(x, -1, 1),
    "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
}
layers = st.tuples(st.integers(1, 150), st.sampled_from(list(FUNCTIONS)))


@given(st.lists(layers, max_size=3), st.integers(1, 40), st.integers(1, 40), st.integers(0, 99))
def test_forward_pass_matches_plain_numpy(hidden, inputs, outputs, seed):
    rng = np.random.default_rng(seed)
    shape = Shape(
        (inputs, *(size for size, _ in hidden), outputs), (*(f for _, f in hidden), "tanh")
    )
    network = shape.network(rng.normal(0, 0.2, shape.genes))
    values = observations = rng.normal(size=(5, inputs)).astype(np.float32)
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
    assert np.array_equal(shape.unpack(shape.pack(genes)).genes, genes[0])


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
        NetworkPolicy(Network([Layer(np.zeros(s), np.zeros(s[1]), "relu") for s in shapes]))


@pytest.mark.parametrize("weight", [np.nan, np.inf, 1e300])
def test_weights_must_be_finite(weight):
    with pytest.raises(InputError, match="finite"):
        Layer(np.full((8, 2), weight), np.zeros(2), "relu")


@pytest.mark.parametrize("observation", [np.zeros(7), np.full(8, np.nan), np.zeros((1, 1, 8))])
def test_bad_observations_are_refused(observation):
    with pytest.raises(InputError, match="Expected"):
        NetworkPolicy.from_genes(Shape((8, 2), ("relu",)), np.zeros(18))(observation)


def test_a_table_takes_observations_beyond_its_edges():
    values = np.zeros(Table.shape_for(3))
    values[0, 1] = values[-1, 2] = 1
    table = Table(np.tile([-1, 1], (6, 1)), values)
    assert table([-1e9] * 6 + [0, 0]) == 1
    assert table([1e9] * 6 + [1, 1]) == 2


def test_a_policy_saves_itself_as_a_genome(tmp_path):
    policy, observation = studio.load_policy("dqn"), np.linspace(-1, 1, 8)
    policy.save(str(tmp_path / "mine.genome"), Task(wind=True))
    pilot = parse_genome((tmp_path / "mine.genome").read_bytes())
    assert pilot.task == Task(actions="discrete", wind=True)
    assert np.array_equal(
        pilot.policy.network(observation[None]), policy.network(observation[None])
    )
    with pytest.raises(InputError, match=r"must end in \.genome"):
        policy.save(tmp_path / "mine.txt")


def test_a_new_kind_of_policy_brings_its_own_storage():
    class Constant(Policy):
        kind, continuous, summary = "constant", False, "always the same"

        def __init__(self, action):
            self.action = action

        def act(self, observations):
            return np.full(len(observations), self.action)

        def stored(self):
            return Stored(details={"action": self.action})

        @classmethod
        def restored(cls, stored, continuous):
            return cls(stored.details["action"])

    content = dump_genome(Pilot(Constant(3), Task(actions="discrete")))
    assert parse_genome(content).policy(np.zeros(8)) == 3
    del base.KINDS["constant"]
    with pytest.raises(InputError, match="'constant', that this Lander Studio does not know"):
        parse_genome(content)
