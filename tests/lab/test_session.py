import numpy as np
import pytest

from studio.halt import Halt
from studio.lab import session
from studio.lab.evaluation import Estimate
from studio.lab.pilots import open_pilot
from studio.lab.run import CHAMPIONS, SNAPSHOTS, list_runs
from studio.lab.setup import create_run
from studio.seeds import validation_seeds
from studio.sim.fast.engine import FastEngine
from studio.sim.gym_engine import GymEngine


def test_events_and_the_folder_tell_the_same_story(tiny, fast):
    run = create_run(tiny(iterations=7))
    started, *steps, stopped = session.train(run)
    assert (started.progress.iteration, stopped.progress.ended) == (0, "budget")
    history = run.history()
    for name, column in history.items():
        assert column.tolist() == [step.row[name] for step in steps]
    assert (np.diff(history["champion"]) >= 0).all()
    assert list(run.genomes(CHAMPIONS)) == [s.progress.iteration for s in steps if s.promoted]
    assert list(run.genomes(SNAPSHOTS)) == [2, 4, 6]
    last = open_pilot(run.folder / "last.genome").policy
    assert np.array_equal(last.alone.genes, steps[-1].generation.best.alone.genes)
    champion = open_pilot(run.folder)
    validation = fast.score(champion.task, champion.policy, validation_seeds(8)).returns.mean()
    assert validation == history["champion"][-1] == stopped.progress.validation
    assert list_runs() == [run]


@pytest.mark.parametrize(("name", "kind"), [("gymnasium", GymEngine), ("fast", FastEngine)])
def test_a_slow_generation_resumes_from_the_episodes_that_it_had_scored(
    tiny, fingerprint, monkeypatch, name, kind
):
    config = tiny(engine=name, population=40, iterations=1)
    unbroken, broken, halt = create_run(config), create_run(config), Halt()
    list(session.train(unbroken))
    fly, sizes = kind._fly, []

    def counted(engine, task, flyer, seeds, members, *rest):
        if seeds[0]:  # A warm-up has none.
            sizes.append(len(seeds))
        if sizes == [50, 30]:
            halt.set()
        return fly(engine, task, flyer, seeds, members, *rest)

    monkeypatch.setattr(kind, "_fly", counted)
    monkeypatch.setattr(FastEngine, "batch", 50)
    assert list(session.train(broken, threads=1, halt=halt))[-1].progress.iteration == 0
    sizes.clear()
    list(session.train(broken, threads=1))
    assert sizes[0] == 30
    assert fingerprint(broken) == fingerprint(unbroken)


@pytest.mark.parametrize(("count", "t"), [(2, 12.706), (6, 2.571), (10, 2.262), (100, 1.984)])
def test_intervals_use_students_t(count, t):
    values = np.arange(count, dtype=float)
    assert Estimate.of(values).ci95 == pytest.approx(t * values.std(ddof=1) / count**0.5, rel=2e-3)
