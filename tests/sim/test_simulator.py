import numpy as np
import pytest

import studio
from studio.errors import InputError
from studio.policy import Population
from studio.sim.simulator import Simulator
from studio.task import Task


def test_it_counts_scored_and_stepped_flights(fast):
    simulator = Simulator(fast, Task())
    episodes = simulator.score(studio.load_policy("ga"), np.arange(5))
    simulator.launch(np.arange(3)).step(np.zeros((3, 2)))
    assert simulator.steps == episodes.lengths.sum() + 3


def test_it_recalls_only_the_seeds_that_it_is_asked_for(fast):
    policy, other = studio.load_policy("ga"), studio.load_policy("es")
    known = fast.score(Task(), other, np.arange(3))
    recalled = Simulator(fast, Task(), known=known).score(policy, np.arange(5))
    assert recalled.returns[:3].tolist() == known.returns.tolist()
    seeds = np.arange(10, 15)
    fresh = Simulator(fast, Task(), known=known).score(policy, seeds)
    assert fresh.seeds.tolist() == seeds.tolist()
    assert fresh.returns.tolist() == fast.score(Task(), policy, seeds).returns.tolist()


@pytest.mark.parametrize("members", [[0, 2], [0, -1], [0], [0.0, 1.0], [0, 10**9]])
def test_members_outside_the_population_are_refused(fast, members):
    alone = studio.load_policy("ga").alone
    pair = Population(alone.shape, alone.genes.repeat(2, axis=0))
    with pytest.raises(InputError, match="Expected 2 members from 0 to 1"):
        fast.score(Task(), pair, np.arange(2), np.array(members))
