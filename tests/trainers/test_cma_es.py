import subprocess
import sys

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from studio.errors import InputError
from studio.genome_file import checksum
from studio.lab.config import make_config
from studio.lab.pilots import open_pilot
from studio.lab.setup import make_trainer
from studio.task import Episodes
from studio.trainers.cma_es import _from_cmaes


class Bowl:
    """Stands in for the lander: fitness falls away from weights of 1, along uneven axes."""

    def score(self, population, seeds, members):
        episodes, genes = Episodes.blank(seeds), population.genes[members]
        episodes.objective[:] = -((genes - 1) ** 2 @ np.geomspace(1, 100, genes.shape[1]))
        return episodes


def steps(count, **settings):
    usual = {
        "preset": "cma-es",
        "hidden": [],
        "population": 24,
        "weight_decay": 0,
        "group_size": 24,
    }
    trainer = make_trainer(make_config(usual | settings))
    state = trainer.start(None)
    for iteration in range(count):
        step = trainer.step(state, iteration, Bowl())
        yield state, step
        state = step.state


@pytest.mark.parametrize("covariance", ["full", "diagonal"])
def test_it_finds_the_bottom_of_a_bowl_and_learns_its_shape(covariance):
    *_, (_, last) = steps(150, covariance=covariance)
    assert abs(last.candidates[0].network.genes - 1).max() < 0.01
    assert last.metrics["step_size"] < 0.01
    assert 4 < last.metrics["axis_ratio"] < 30  # The bowl's is 10.


@pytest.mark.parametrize(
    ("covariance", "module", "name"), [("full", "_cma", "CMA"), ("diagonal", "_sepcma", "SepCMA")]
)
def test_its_state_is_all_that_an_unbroken_optimiser_keeps(covariance, module, name):
    unbroken = None
    for before, step in steps(20, covariance=covariance):
        unbroken = unbroken or getattr(_from_cmaes(module), name)(
            before["mean"].copy(), before["step_size"].item(), population_size=24
        )
        samples = step.generation.population.genes.astype(float)
        unbroken.tell(list(zip(samples, -step.generation.fitness, strict=True)))
    assert step.state["mean"] == pytest.approx(unbroken.mean, abs=1e-5)
    assert step.state["step_size"].item() == pytest.approx(unbroken._sigma, rel=1e-4)
    assert step.state["covariance"] == pytest.approx(unbroken._C, abs=1e-4)


@pytest.mark.parametrize("covariance", ["full", "diagonal"])
@pytest.mark.parametrize("population", [4, 600])
def test_extreme_populations_keep_their_variances(covariance, population):
    for _, step in steps(30, covariance=covariance, population=population):
        variances = step.state["covariance"]
        assert (np.diag(variances) if covariance == "full" else variances).min() > 0


def test_the_threads_of_linear_algebra_change_nothing():
    def result(threads):
        with threadpool_limits(threads):
            *_, (_, last) = steps(3, hidden=[20])
        return checksum(last.state)

    assert result(1) == result(3)


def test_a_large_network_gets_the_diagonal_form():
    def summary(**settings):
        return make_trainer(make_config({"preset": "cma-es"}, settings)).summary

    assert summary().endswith("full covariance")
    assert summary(hidden=[256, 256]).endswith("diagonal covariance")
    with pytest.raises(InputError, match=r"full covariance.*GB of memory"):
        summary(hidden=[256, 256], covariance="full")


def test_it_continues_from_a_network(first_step):
    step = first_step(make_trainer(make_config({"preset": "cma-es", "start_from": "es"})))
    assert step.candidates[0].shape == open_pilot("es").policy.shape
    assert step.generation.fitness.mean() > 250


def test_no_other_trainer_waits_for_these_libraries():
    program = (
        "import sys; from studio.lab import session, config, setup\n"
        "for name in config.presets(): setup.make_trainer(config.make_config({'preset': name}))\n"
        "assert not {'cmaes', 'neat', 'threadpoolctl', 'scipy.stats'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
