import numba
import numpy as np
import pytest

from studio.errors import InputError, StudioError
from studio.lab import session
from studio.lab.config import make_config
from studio.lab.pilots import open_pilot
from studio.lab.setup import create_run, make_trainer
from studio.sim.simulator import Simulator
from studio.task import Outcome
from studio.trainers import replay
from studio.trainers.qlearning import GREEDY, Turn


@pytest.mark.parametrize(("preset", "target"), [("q-rbf", 200), ("dqn", 200), ("q-table", -20)])
def test_it_learns(preset, target):
    *_, last = session.train(
        create_run(make_config({"preset": preset, "seed": 50, "until": target}))
    )
    assert last.progress.ended == "target"


@pytest.mark.parametrize("preset", ["q-rbf", "q-table"])
@pytest.mark.parametrize("ending", [Outcome.TIMED_OUT, Outcome.CRASHED, Outcome.LANDED])
def test_only_a_time_out_bootstraps(tiny, fast, preset, ending):
    from_zero = {"optimism": 0} if preset == "q-rbf" else {}
    trainer = make_trainer(tiny(preset, landers=1, discount=0.5, **from_zero))
    turn = Turn(
        np.zeros((1, 8), np.float32),
        np.array([10.0]),
        np.zeros(1, np.int8),
        np.full((1001, 1), GREEDY, np.int8),
        np.zeros((1, 1), np.float32),
    )
    _, respond = trainer.learner(trainer.start(Simulator(fast, trainer.task)), turn, 0)
    rows = np.arange(1)
    respond(rows, 0)
    turn.outcomes[0] = Outcome.CRASHED
    assert respond(rows, 1) == 10  # The one action taken is now worth something: call it v.
    turn.outcomes[0], turn.rewards[0] = ending, 0
    again, respond_again = trainer.learner(
        trainer.start(Simulator(fast, trainer.task)), turn._replace(rewards=np.array([10.0])), 0
    )
    respond_again(rows, 0)
    respond_again(rows, 1)
    (policy,) = trainer.policies({**again, "average": again["weights"]})
    values = (
        policy.action_values(turn.observations)
        if preset == "q-table"
        else policy.trace(turn.observations)[-1]
    )
    share = 0.5 if ending == Outcome.TIMED_OUT else 1.0
    assert respond(rows, 2) == pytest.approx(share * values.max(), rel=1e-4)


@pytest.mark.parametrize(
    ("ending", "fades"), [(Outcome.CRASHED, [0, 0]), (Outcome.TIMED_OUT, [0.25, 0.5])]
)
def test_replay_holds_n_step_returns(ending, fades):
    remember = numba.njit(lambda *arguments: replay.remember(*arguments))
    episode, buffer, stored = replay.new_diary(1)[0], np.zeros((9, replay.COLUMNS), np.float32), 0
    episode[:4, :8], episode[:3, replay.ACTION] = np.arange(4)[:, None], [3, 1, 2]
    episode[:3, replay.RETURN] = [1, 10, 100]
    for t in range(4):
        stored = remember(buffer, stored, episode, t, int(ending) * (t == 3), 2, 0.5)
    columns = [0, replay.ACTION, replay.RETURN, replay.FADE, replay.LATER]
    expected = [[0, 3, 6, 0.25, 2], [1, 1, 60, fades[0], 3], [2, 2, 100, fades[1], 3]]
    assert buffer[:stored, columns].tolist() == expected


def test_sparse_reward_pays_the_whole_return_at_the_end(tiny, fast, first_step):
    config = tiny("dqn", landers=1, n_step=1, sparse_reward=True, buffer_size=1000)
    trainer = make_trainer(config)
    step = first_step(trainer)
    paid = step.state["buffer"][: step.episodes.lengths[0], replay.RETURN]
    assert not paid[:-1].any()
    assert paid[-1] == pytest.approx(step.episodes.returns[0])


def test_epsilon_decays_by_episode_down_to_its_floor(tiny):
    run = create_run(
        tiny("q-rbf", epsilon=0.8, epsilon_decay=0.5, epsilon_floor=0.06, iterations=2)
    )
    list(session.train(run))
    log = run.episode_log()
    assert log["epsilon"].tolist() == [0.8, 0.4, 0.2, 0.1, 0.06, 0.06]
    assert log["episode"].tolist() == [1, 2, 3, 4, 5, 6]
    assert (log["seconds"] > 0).all()


def test_rbf_features_approximate_their_kernel(fast):
    trainer = make_trainer(make_config({"preset": "q-rbf", "kernel_gammas": 0.3, "features": 8000}))
    (policy,) = trainer.policies(trainer.start(Simulator(fast, trainer.task)))
    observations = np.zeros((2, 8))
    observations[1, 6] = 1  # The flags are not scaled, so these lie 1 apart.
    a, b = policy.trace(observations)[0]
    assert 2 * (a * b).mean() == pytest.approx(np.exp(-0.3), abs=0.03)


@pytest.mark.parametrize(("preset", "rate"), [("q-rbf", 5), ("q-table", 50), ("dqn", 1000)])
def test_divergence_stops_the_run_and_names_the_option(tiny, preset, rate):
    changes = {"hidden": [32] * 4} if preset == "dqn" else {}
    with pytest.raises(StudioError, match="Lower learning_rate"):
        list(session.train(create_run(tiny(preset, learning_rate=rate, iterations=60, **changes))))


def test_divergence_keeps_the_last_good_champion(tiny):
    run = create_run(tiny("q-rbf", iterations=3))
    list(session.train(run))
    champion = (run.folder / "champion.genome").read_bytes()
    run.save_config(run.config().changed({"learning_rate": 50, "iterations": 9}))
    with pytest.raises(StudioError, match="diverged in block 4"):
        list(session.train(run))
    assert (run.folder / "champion.genome").read_bytes() == champion
    assert open_pilot(run.folder).policy(np.zeros(8)) in range(4)


def test_a_table_shows_its_size_and_refuses_one_that_cannot_fit():
    assert (
        "16,000,000 entries" in make_trainer(make_config({"preset": "q-table", "bins": 10})).summary
    )
    with pytest.raises(InputError, match=r"1,024,000,000 entries.*limit"):
        make_trainer(make_config({"preset": "q-table", "bins": 20}))


@pytest.mark.parametrize("bins", range(2, 9))
def test_rounding_at_rest_does_not_change_a_tables_cell(fast, bins):
    trainer = make_trainer(make_config({"preset": "q-table", "bins": bins}))
    (policy,) = trainer.policies(trainer.start(Simulator(fast, trainer.task)))
    assert abs(policy.edges).min() > 1e-3
