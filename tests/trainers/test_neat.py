import random

import numpy as np
import pytest
from onnx.reference import ReferenceEvaluator

from studio.errors import InputError
from studio.formats.genome import dump_genome, parse_genome
from studio.formats.onnx_export import dump_onnx
from studio.genome_file import GenomeFile, Stored
from studio.lab.config import make_config
from studio.lab.pilots import open_pilot
from studio.lab.setup import make_trainer
from studio.pilot import Pilot
from studio.seeds import validation_seeds
from studio.task import Episodes, Task
from studio.trainers.neat_genomes import Genomes

OBSERVATIONS = np.random.default_rng(0).normal(size=(20, 8)).astype(np.float32)
WILD = {"add_node": 0.9, "add_link": 1, "delete_node": 0.1, "delete_link": 0.3, "most_nodes": 40}


class Lottery:
    """Stands in for the lander, with fitness at random."""

    def score(self, population, seeds, members):
        episodes = Episodes.blank(seeds)
        episodes.objective[:] = np.random.default_rng(seeds[0]).normal(size=len(seeds))
        return episodes


def evolved(generations, **settings):
    trainer = make_trainer(make_config({"preset": "neat", "population": 12}, settings))
    state = trainer.start(None)
    for iteration in range(generations):
        before, step = state, trainer.step(state, iteration, Lottery())
        state = step.state
    return trainer, before, step


def by_definition(genomes, member, key, activation):
    """A node's values, worked out from its links alone."""
    own = (genomes.link_owners == member) & genomes.enabled
    nodes, known = genomes.node_owners == member, {-1 - i: OBSERVATIONS[:, i] for i in range(8)}
    biases = dict(zip(genomes.node_keys[nodes], genomes.biases[nodes], strict=True))

    def total(node):
        into = own & (genomes.targets == node)
        for source in set(genomes.sources[into]) - known.keys():
            known[source] = activation(total(source))
        pairs = zip(genomes.sources[into], genomes.weights[into], strict=True)
        return sum((weight * known[source] for source, weight in pairs), np.full(20, biases[node]))

    return total(key)


@pytest.fixture(scope="module", params=[("continuous", "tanh"), ("discrete", "relu")], ids=str)
def tangle(request):
    actions, activation = request.param
    _, state, step = evolved(45, actions=actions, activation=activation, **WILD)
    graphs = step.generation.population
    assert len(graphs.shape.sizes) > 5
    function = np.tanh if activation == "tanh" else lambda x: x.clip(0)
    return Genomes.of(state), graphs, function, Task(actions=actions)


def test_a_graph_computes_what_its_genome_says_alone_and_in_a_population(tangle):
    genomes, graphs, activation, task = tangle
    for member in range(len(graphs)):
        keys = range(len(task.action_names))
        expected = np.stack([by_definition(genomes, member, k, activation) for k in keys], axis=1)
        together = graphs.shape.trace(graphs.weights, np.full(20, member), OBSERVATIONS)[-1]
        assert together == pytest.approx(expected, rel=1e-3, abs=1e-3)
        assert graphs[member].trace(OBSERVATIONS)[-1] == pytest.approx(together, rel=1e-3, abs=1e-3)


def test_a_graph_survives_its_genome_and_onnx(tangle):
    _, graphs, _, task = tangle
    pilot = Pilot(graphs[0], task)
    actions = pilot.policy(OBSERVATIONS)
    assert np.array_equal(parse_genome(dump_genome(pilot)).policy(OBSERVATIONS), actions)
    runtime = ReferenceEvaluator(dump_onnx(pilot))
    (exported,) = runtime.run(["action"], {"observation": OBSERVATIONS})
    assert exported == pytest.approx(actions, abs=1e-4)


def test_its_drawing_has_every_link_and_no_other(tangle):
    policy = tangle[1][0]
    drawing = policy.drawing(OBSERVATIONS[0])
    assert len(drawing.wires) == policy.links
    assert sum(map(len, drawing.layers)) == policy.hidden
    for (layer, node), (later, target), _ in drawing.wires:
        assert policy.layers[later - 1].weights[sum(policy.shape.sizes[:layer]) + node, target]


@pytest.mark.parametrize("rows", [7, 9])
def test_a_file_whose_links_miss_its_nodes_is_refused(rows):
    arrays = {"0.weights": np.ones((rows, 2), np.float32), "0.bias": np.ones(2, np.float32)}
    content = GenomeFile("graph", Stored(arrays, {"activations": ["linear"]}), Task()).dump()
    with pytest.raises(InputError, match="links do not match"):
        parse_genome(content)


@pytest.mark.parametrize(
    "settings",
    [
        {"population": 2},
        {"species": 100, "mutation_size": 10, "stagnation": 1, "population": 40},
        {"delete_link": 1, "add_link": 0, "add_node": 0, "wiring": "minimal"},
        {"add_node": 1, "delete_node": 0, "most_nodes": 3},
        {"mutation_size": 0, "mutation_floor": 0, "truncation": 1, "most_nodes": 0},
    ],
    ids=str,
)
def test_extreme_settings_keep_the_population_whole(settings):
    trainer, _, step = evolved(30, **settings)
    census, o = trainer.overview(step.state), trainer.options
    assert np.bincount(census.generations, census.sizes).tolist() == [0] + [o.population] * 30
    assert step.metrics["hidden_nodes"] <= o.most_nodes


def test_it_leaves_the_global_generator_as_it_was():
    before = random.getstate()
    evolved(2)
    assert random.getstate() == before


@pytest.mark.parametrize("name", ["es", "neat"])
def test_it_continues_from_a_small_network_or_a_graph(name):
    _, _, step = evolved(1, start_from=name)
    expected = open_pilot(name).policy(OBSERVATIONS)
    assert step.generation.population[0](OBSERVATIONS) == pytest.approx(expected, abs=1e-4)


def test_what_cannot_be_continued_is_refused():
    with pytest.raises(InputError, match="up to 60 hidden units"):
        make_trainer(make_config({"preset": "neat", "start_from": "ga-classic"}))
    with pytest.raises(InputError, match="preset neat"):
        make_trainer(make_config({"preset": "es", "start_from": "neat"}))


def test_a_graph_flies_alike_on_both_engines(fast, real):
    pilot, seeds = open_pilot("neat"), validation_seeds(24)
    ours, theirs = (engine.score(pilot.task, pilot.policy, seeds) for engine in (fast, real))
    assert not ours.seconds.any()  # It flew within the kernel.
    assert ours.returns.mean() == pytest.approx(theirs.returns.mean(), abs=2)
