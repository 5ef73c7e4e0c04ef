import time

import numpy as np
import pytest

from studio.explanation.policy_map import CELLS, Mapper
from studio.lab.pilots import bundled_pilots, open_pilot
from studio.pilot import Pilot
from studio.policy import Heuristic
from studio.sim.recording import record
from studio.task import Task


def flown(engine, pilot):
    return record(engine, pilot.task, pilot.policy, np.array([1]))[0]


@pytest.mark.parametrize("name", bundled_pilots())
def test_a_map_holds_the_policys_own_actions(fast, name):
    pilot, rng = open_pilot(name), np.random.default_rng(0)
    mapper, flight = Mapper(fast, pilot), flown(fast, pilot)
    for axes in (3, 1), (4, 6), (7, 0):
        found = mapper.map(flight, 20, axes)
        for row, column in rng.integers(found.visited.shape, size=(25, 2)):
            observation = flight.seen[20].copy()
            observation[[*axes]] = found.across[column], found.up[row]
            assert found.actions[row, column] == pytest.approx(pilot.policy(observation), abs=1e-5)
            if found.values is not None:
                best = pilot.policy.action_values(observation[None]).max()
                assert found.values[row, column] == pytest.approx(best, abs=1e-3)


def test_only_states_that_flights_come_near_count_as_visited(fast):
    pilot = open_pilot("ga")
    found = Mapper(fast, pilot).map(flight := flown(fast, pilot), 0, (0, 1))
    for x, y in flight.seen[:, :2]:
        assert found.visited[abs(found.up - y).argmin(), abs(found.across - x).argmin()]
    assert not found.visited[:, [0, -1]].any()


def test_a_slow_pilot_gets_a_coarser_map(fast):
    class Slow(Heuristic):
        def act(self, observations):
            time.sleep(0.006 * len(observations) * (len(observations) == 16))
            return super().act(observations)

    pilot = Pilot(Slow(True), Task())
    assert len(Mapper(fast, pilot).map(flown(fast, pilot), 0, (0, 1)).up) < CELLS / 4
