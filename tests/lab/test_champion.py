"""The champion is the best pilot that the run has found, by the reward that it was asked for."""

import numpy as np
import pytest

from studio.halt import Halt
from studio.lab import session
from studio.lab.pilots import open_pilot
from studio.lab.run import CHAMPIONS, EARLIER
from studio.lab.setup import create_run, make_trainer
from studio.seeds import validation_seeds
from studio.sim.simulator import Simulator
from studio.trainers import TRAINERS


def finish(run, stop=None):
    return list(session.train(run, stop))[-1]


def candidates_by_iteration(config, engine, iterations):
    trainer, simulator = (
        make_trainer(config),
        Simulator(engine, config.task, objective=config.objective),
    )
    state = trainer.start(simulator)
    for iteration in range(iterations):
        step = trainer.step(state, iteration, simulator)
        state = step.state
        yield step.candidates


@pytest.mark.parametrize("trainer", TRAINERS)
@pytest.mark.parametrize("budget", [{"iterations": 5}, {"episodes": 20}, {"max_seconds": 0.02}])
def test_however_a_budget_ends_the_last_candidates_have_their_challenge(
    tiny, fast, trainer, budget
):
    config = tiny(trainer, validate_every=1000, validation_episodes=48, **budget)
    stopped = finish(run := create_run(config))
    *_, last = candidates_by_iteration(config, fast, stopped.progress.iteration)
    champion, *rivals = (
        fast.score(config.task, policy, validation_seeds(48)).returns.mean()
        for policy in (open_pilot(run.folder).policy, *last)
    )
    assert champion == stopped.progress.validation == run.history()["champion"][-1] >= max(rivals)


@pytest.fixture
def closed(tiny):
    """A finished run whose champion comes from its closing challenge."""
    config = tiny(population=64, validate_every=10, iterations=8)
    run = create_run(config)
    assert finish(run).progress.champion_iteration == 8
    return run


def test_training_further_undoes_the_closing_challenge_and_keeps_its_winner(closed, fingerprint):
    winner = (closed.folder / "champion.genome").read_bytes()
    finish(unbroken := create_run(closed.config().changed({"iterations": 13})))
    finish(closed, {"iterations": 13})
    assert fingerprint(closed) == fingerprint(unbroken)
    assert closed.genome_path(EARLIER, 8).read_bytes() == winner
    assert [path.name for path in closed.folder.glob("*.csv")] == ["history.csv"]


def test_a_paused_run_that_is_told_to_end_where_it_is_has_its_closing_challenge(
    closed, fingerprint
):
    paused, halt = create_run(closed.config().changed({"iterations": 99})), Halt()
    for event in session.train(paused, halt=halt):
        if event.progress.iteration == 8:
            halt.set()
    assert paused.progress().champion_iteration == 1
    finish(paused, {"iterations": 8})
    finish(closed)  # Resuming a finished run changes nothing.
    assert fingerprint(paused) == fingerprint(closed)


@pytest.mark.parametrize("trainer", ["ga", "q-table"])
def test_the_users_reward_picks_and_gymnasiums_is_reported(tiny, fast, trainer):
    config = tiny(trainer, fuel_weight=40, crash_weight=0, iterations=12)
    stopped = finish(run := create_run(config))
    seeds, history = validation_seeds(8), run.history()

    def flown(policy):
        return fast.score(config.task, policy, seeds, objective=config.objective)

    everyone = [flown(p) for some in candidates_by_iteration(config, fast, 12) for p in some]
    champion = flown(stopped.champion.policy)
    assert champion.objective.mean() == max(each.objective.mean() for each in everyone)
    assert history["objective_champion"][-1] == champion.objective.mean()
    assert history["champion"][-1] == stopped.progress.validation == champion.returns.mean()
    assert (history["objective_mean"] != history["mean"]).all()


def test_a_generations_mean_is_under_gymnasiums_reward(tiny):
    plain, weighted = (create_run(tiny(iterations=1, fuel_weight=w)) for w in (1, 40))
    finish(plain), finish(weighted)
    for column in "best", "mean", "std":
        assert weighted.history()[column] == pytest.approx(plain.history()[column])


def test_patience_ends_a_run_after_that_many_validations_without_a_new_champion(tiny):
    run = create_run(tiny(validate_every=2, patience=3, iterations=500))
    progress = finish(run).progress
    promoted = np.array([when // 2 for when in run.genomes(CHAMPIONS) if when < progress.iteration])
    assert progress.ended == "patience"
    assert (np.diff(promoted) <= 3).all()
    assert progress.iteration // 2 - promoted[-1] == 3
    assert finish(run).progress == progress
    assert finish(run, {"iterations": progress.iteration + 9}).progress.ended == "budget"
