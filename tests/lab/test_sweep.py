from pathlib import Path

import numpy as np
import psutil
import pytest

from studio.errors import InputError
from studio.lab import session
from studio.lab.setup import create_run, make_trainer
from studio.lab.sweep import Grid, Sweep, read_grid
from studio.lab.sweeping import train_sweep, with_stop
from studio.sim.engine import Halt
from studio.sim.simulator import Simulator


def test_cells_are_ordinary_runs_and_a_failed_one_ends_nothing(tiny, fingerprint):
    base = tiny("q-rbf", iterations=2).settings()
    sweep = Sweep.create(Grid(base, {"learning_rate": ["90", "0.01"]}, seeds=2))
    list(train_sweep(sweep))
    reopened = Sweep.open(sweep.folder)
    points = [(cell.point["learning_rate"], cell.config.run.seed) for cell in reopened.cells]
    assert points == [(90, 0), (90, 1), (0.01, 0), (0.01, 1)]
    results = [cell.result() for cell in reopened.cells]
    assert ["diverged" in (result.error or "") for result in results] == [True, True, False, False]
    cell = reopened.cells[3]
    list(session.train(alone := create_run(cell.config)))
    assert fingerprint(alone) == fingerprint(cell.run)
    assert results[3].metrics["last100"] == alone.episode_log()["return"].mean()
    assert results[3].metrics["score"] == cell.run.score().estimate.mean
    best = max(results[2:], key=lambda result: result.metrics["validation"])
    list(session.train(reopened.winner().run, {"iterations": 4}))
    assert reopened.winner().result() == best


def test_a_sweep_resumes_where_it_stopped_and_takes_a_larger_budget(tiny):
    sweep, halt = Sweep.create(Grid(tiny(iterations=2).settings(), {}, seeds=3)), Halt()
    for event in train_sweep(sweep, 1, halt):
        if event.result:
            halt.set()
    assert [event.index for event in train_sweep(sweep, 1) if event.result] == [1, 2]
    list(train_sweep(larger := with_stop(sweep, {"iterations": 3})))
    assert [cell.run.progress().iteration for cell in larger.cells] == [3, 3, 3]


def test_a_dead_worker_fails_only_its_cell_which_a_resume_tries_again(tiny):
    sweep = Sweep.create(Grid(tiny(iterations=1).settings(), {}, seeds=2))
    others = set(psutil.Process().children())
    for event in train_sweep(sweep, 1):
        if (event.index, event.result) == (0, None):
            (worker,) = set(psutil.Process().children()) - others
            worker.kill()
    assert [bool(cell.result().error) for cell in sweep.cells] == [True, False]
    list(train_sweep(sweep, 1))
    assert not any(cell.result().error for cell in sweep.cells)


def test_the_studys_grid_has_48_cells_on_the_same_features(fast):
    configs = [config for _, config in read_grid(Path("q-study")).points()]
    assert len(set(configs)) == 48
    simulator = Simulator(fast, configs[0].task)
    first, last = (make_trainer(config).start(simulator)["weights"] for config in configs[::47])
    assert np.array_equal(first, last)


@pytest.mark.parametrize(
    ("grid", "cause"),
    [
        (Grid({}, {"population": [8, 1]}), "population cannot be 1"),
        (Grid({}, {"populace": [8]}), "Did you mean population"),
        (Grid({}, {"population": []}), "needs a list"),
        (Grid({}, {"population": [8, 9]}, seeds=9000), "limit is 10,000"),
        (Grid({"preset": "dqn", "actions": "continuous"}, {}), "discrete lander"),
    ],
)
def test_a_bad_grid_is_refused_before_anything_is_written(tmp_path, grid, cause):
    with pytest.raises(InputError, match=cause):
        Sweep.create(grid, tmp_path / "sweep")
    assert not list(tmp_path.iterdir())
