"""Every score rests on Box2D, so a build of it that flies differently must not pass unnoticed."""

import sysconfig
import tomllib
from pathlib import Path

import numpy as np
import pytest

from studio.policy import Heuristic
from studio.sim.recording import record
from studio.task import Task

FLIGHTS = tomllib.loads(Path(__file__).with_name("referee.toml").read_text())["flights"]
RECORDED_HERE = sysconfig.get_platform() == "linux-x86_64"  # Other builds round differently.


@pytest.mark.parametrize("known", FLIGHTS, ids=lambda f: f"{f['actions']}-{f['wind']}-{f['seed']}")
def test_box2d_repeats_a_recorded_flight(real, known):
    task = Task(actions=known["actions"], wind=known["wind"])
    (flight,) = record(real, task, Heuristic(task.continuous), np.array([known["seed"]]))
    assert flight.steps == known["steps"]
    if RECORDED_HERE:
        assert flight.score == pytest.approx(known["return"], abs=1e-9)
        assert flight.observations[-1] == pytest.approx(known["last_observation"], rel=1e-6)
    else:
        assert flight.score == pytest.approx(known["return"], abs=0.01)
        assert flight.observations[-1] == pytest.approx(known["last_observation"], abs=1e-4)
