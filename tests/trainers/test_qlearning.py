import numpy as np
import pytest

from studio.errors import InputError, StudioError
from studio.kernels.numba_internals import dispatcher
from studio.lab import session
from studio.lab.config import make_config
from studio.lab.pilots import open_pilot
from studio.lab.setup import create_run, make_trainer
from studio.sim.simulator import Simulator
from studio.task import Outcome
from studio.trainers import replay
from studio.trainers.qlearning import GREEDY, Feedback, QLearner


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
    feedback = Feedback(
        np.zeros((1, 8), np.float32),
        np.array([10.0]),
        np.zeros(1, np.int8),
        np.full((1001, 1), GREEDY, np.int8),
        np.zeros((1, 1), np.float32),
    )
    _, respond = trainer.learner(trainer.start(Simulator(fast, trainer.task)), feedback, 0)
    rows = np.arange(1)
    respond(rows, 0)
    feedback.outcomes[0] = Outcome.CRASHED
    assert respond(rows, 1) == 10  # The one action taken is now worth something: call it v.
    feedback.outcomes[0], feedback.rewards[0] = ending, 0
    again, respond_again = trainer.learner(
        trainer.start(Simulator(fast, trainer.task)), feedback._replace(rewards=np.array([10.0])), 0
    )
    respond_again(rows, 0)
    respond_again(rows, 1)
    (policy,) = trainer.policies({**again, "average": again["weights"]})
    values = (
        policy.action_values(feedback.observations)
        if preset == "q-table"
        else policy.network.trace(feedback.observations)[-1]
    )
    share = 0.5 if ending == Outcome.TIMED_OUT else 1.0
    assert respond(rows, 2) == pytest.approx(share * values.max(), rel=1e-4)


@pytest.mark.parametrize(
    ("ending", "discounts"), [(Outcome.CRASHED, [0, 0]), (Outcome.TIMED_OUT, [0.25, 0.5])]
)
def test_replay_holds_n_step_returns(ending, discounts):
    remember = dispatcher(replay.remember.py_func)
    state, buffer = replay.open_replay({}, 9, 1, 2, 0.5, np.random.default_rng(0))
    for t, (action, reward) in enumerate([(0, 0), (3, 1), (1, 10), (2, 100)]):
        remember(buffer, 0, t, np.full(8, t), np.array([action]), reward, int(ending) * (t == 3))
    columns = [0, replay.ACTION, replay.RETURN, replay.DISCOUNT, replay.NEXT]
    expected = [[0, 3, 6, 0.25, 2], [1, 1, 60, discounts[0], 3], [2, 2, 100, discounts[1], 3]]
    assert state["replay.0"][: state["stored"][0], columns].tolist() == expected


def test_a_block_copies_only_the_segments_that_it_can_reach():
    capacity, rng = 5 * replay.SEGMENT, np.random.default_rng(0)
    full = replay.segments_of(np.zeros((capacity, replay.COLUMNS), np.float32))
    state, _ = replay.open_replay(full | {"stored": [2 * capacity - 9]}, capacity, 1, 1, 1.0, rng)
    assert [key for key in full if state[key] is not full[key]] == ["replay.0", "replay.4"]
    assert list(replay.open_replay({}, capacity, 1, 1, 1.0, rng)[0]) == ["replay.0", "stored"]


def test_sparse_reward_pays_the_whole_return_at_the_end_and_only_once(tiny, first_step):
    # With next to no gravity and no thrust, a lander that stays on the screen runs out of time.
    config = tiny("dqn", landers=200, n_step=1, sparse_reward=True, gravity=-0.001, epsilon=0)
    trainer = make_trainer(config.changed({"buffer_size": 200_000, "warm_up": 10**6}))
    trainer.start = lambda _, start=trainer.start: {k: 0 * v for k, v in start(None).items()}
    step = first_step(trainer)
    assert (step.episodes.outcomes == Outcome.TIMED_OUT).any()
    rows = np.concatenate([step.state[f"replay.{i}"] for i in range(4)])[: step.state["stored"][0]]
    last = rows[:, replay.DISCOUNT] == 0
    assert not rows[~last, replay.RETURN].any()
    assert np.sort(rows[last, replay.RETURN]) == pytest.approx(np.sort(step.episodes.returns))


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
    a, b = policy.network.trace(observations)[0]
    assert 2 * (a * b).mean() == pytest.approx(np.exp(-0.3), abs=0.03)


@pytest.mark.parametrize(("preset", "rate"), [("q-rbf", 5), ("q-table", 50), ("dqn", 1000)])
def test_divergence_stops_the_run_and_names_the_option(tiny, preset, rate):
    changes = {"hidden": [32] * 4} if preset == "dqn" else {}
    with pytest.raises(StudioError, match="Lower learning_rate"):
        list(session.train(create_run(tiny(preset, learning_rate=rate, iterations=60, **changes))))


def test_divergence_keeps_the_last_good_champion(tiny, monkeypatch):
    run = create_run(tiny("q-rbf", iterations=3))
    list(session.train(run))
    champion = (run.folder / "champion.genome").read_bytes()
    monkeypatch.setattr(QLearner, "rate", lambda *_: 50.0)
    with pytest.raises(StudioError, match="diverged in block 4"):
        list(session.train(run, {"iterations": 9}))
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
