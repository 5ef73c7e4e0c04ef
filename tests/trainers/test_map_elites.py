import json

import numpy as np
import pytest

from studio.lab.config import make_config
from studio.lab.setup import make_trainer
from studio.sim.simulator import Simulator
from studio.task import WIDTH, Episodes


def trainer_of(**settings):
    usual = {"preset": "map-elites", "population": 200, "cells": 8}
    return make_trainer(make_config(usual | settings))


def test_each_cell_holds_the_fittest_that_ever_touched_down_there(fast):
    trainer, flown = trainer_of(), []
    state = trainer.start(None)
    for iteration in range(5):
        step = trainer.step(state, iteration, Simulator(fast, trainer.task))
        state, flown = step.state, [*flown, step.episodes]
    archive, episodes = trainer.overview(state), Episodes.joined(flown)
    episodes = episodes[np.isfinite(episodes.touchdown_x)]
    rows = np.digitize(-episodes.touchdown_vy, archive.speeds[1:-1])
    columns = np.digitize(episodes.touchdown_x - WIDTH / 2, archive.places[1:-1])
    expected = np.full((8, 8), np.nan)
    np.fmax.at(expected, (rows, columns), episodes.returns)
    assert np.array_equal(archive.fitness, expected, equal_nan=True)
    assert 0.3 < step.metrics["coverage"] == np.isfinite(expected).mean()
    assert step.metrics["qd_score"] == pytest.approx(np.nansum(expected + 600))

    for row, column in np.ndindex(8, 8):
        if policy := archive.policy(row, column):
            again = fast.score(trainer.task, policy, np.array([archive.seed]))
            assert again.returns[0] == pytest.approx(expected[row, column], abs=1e-3)
        else:
            assert np.isnan(expected[row, column])


def test_a_generation_that_never_touches_down_still_has_candidates():
    class Sky:
        def score(self, population, seeds, members):
            return Episodes.blank(seeds)

    trainer = trainer_of()
    step = trainer.step(trainer.start(None), 0, Sky())
    assert json.dumps(step.metrics) == '{"coverage": 0.0, "qd_score": 0.0}'
    assert trainer.step(step.state, 1, Sky()).candidates


def test_it_continues_from_a_network(first_step):
    step = first_step(trainer_of(start_from="es"))
    assert np.nanmax(step.state["fitness"]) > 250
