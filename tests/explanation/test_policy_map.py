import numpy as np
import pytest

from studio import consent
from studio.explanation.policy_map import CELLS, Mapper
from studio.lab.pilots import bundled_pilots, open_pilot
from studio.sim.recording import record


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
                values = pilot.policy.action_values(observation[None])
                critic = pilot.policy.stochastic  # A discrete actor's action values are logits.
                best = (pilot.policy.state_values(observation[None]) if critic else values).max()
                assert found.values[row, column] == pytest.approx(best, abs=1e-3)


def test_only_states_that_flights_come_near_count_as_visited(fast):
    pilot = open_pilot("ga")
    found = Mapper(fast, pilot).map(flight := flown(fast, pilot), 0, (0, 1))
    for x, y in flight.seen[:, :2]:
        assert found.visited[abs(found.up - y).argmin(), abs(found.across - x).argmin()]
    assert not found.visited[:, [0, -1]].any()


def test_a_slow_python_pilot_gets_a_coarser_map_of_its_own_actions(fast, tmp_path):
    (path := tmp_path / "pilot.py").write_text(
        "import time\ncontinuous = False\n"
        "def act(observation):\n    time.sleep(0.003)\n    return 2 * int(observation[3] < -0.5)\n"
    )
    consent.allow(path)
    pilot = open_pilot(path)
    found = Mapper(fast, pilot).map(flown(fast, open_pilot("dqn")), 0, (3, 1))
    assert len(found.up) < CELLS / 4
    assert (found.actions == 2 * (found.across < -0.5)).all()
