"""PPO's and SAC's kernels against their losses, written out again here in float64 NumPy."""

import numpy as np
import pytest

from studio.errors import StudioError
from studio.formats.genome import dump_genome, parse_genome
from studio.kernels.vectors import aligned_zeros
from studio.lab import session
from studio.lab.config import make_config
from studio.lab.setup import create_run, make_trainer
from studio.pilot import Pilot
from studio.task import Outcome
from studio.trainers import ppo, replay, sac
from tests.trainers.reference import Net, finite_differences

GO_ON = np.zeros(1, np.uint8)


def log_normal(x, mean, log_std):
    return (-0.5 * ((x - mean) / np.exp(log_std)) ** 2 - log_std - np.log(2 * np.pi) / 2).sum(1)


@pytest.mark.parametrize("continuous", [False, True])
def test_ppos_losses_and_gradients(continuous):
    rng, count = np.random.default_rng(0), 150  # more than two chunks
    actor, critic = Net(rng, 8, 2 if continuous else 4, ppo.CHUNK), Net(rng, 8, 1, ppo.CHUNK)
    samples, log_std = aligned_zeros(count, 16), np.zeros((4, 1, 16), np.float32)
    samples[:], log_std[0, 0, :2] = rng.normal(size=samples.shape), (-0.5, 0.25)
    if not continuous:
        samples[:, ppo.ACTION] = rng.integers(4, size=count)
    seen, actions = samples[:, :8], samples[:, ppo.ACTION : ppo.ACTION + 2]
    first_spread = log_std[0, 0, :2].astype(float)

    def likelihood(genes, spread):
        outputs = actor(seen, genes)
        if continuous:
            return log_normal(actions, outputs, spread), (
                spread + np.log(2 * np.pi * np.e) / 2
            ).sum()
        logs = outputs - np.log(np.exp(outputs).sum(1, keepdims=True))
        return logs[range(count), actions[:, 0].astype(int)], -(np.exp(logs) * logs).sum(1).mean()

    def terms(genes=None, spread=first_spread):
        logs, entropy = likelihood(genes, spread)
        ratio, advantage = np.exp(logs - samples[:, ppo.LOG_PROBABILITY]), samples[:, ppo.ADVANTAGE]
        objective = np.minimum(ratio * advantage, ratio.clip(0.8, 1.2) * advantage).mean()
        return objective, entropy, (ratio - 1 - np.log(ratio)).mean(), (abs(ratio - 1) > 0.2).mean()

    def loss(*point):
        objective, entropy, *_ = terms(*point)
        return -objective - 0.1 * entropy

    samples[:, ppo.LOG_PROBABILITY] = likelihood(None, first_spread)[0] + rng.normal(0, 0.3, count)
    order, rule, sums = rng.permutation(count)[None], ppo.Rule(0.0, count, 0.2, 0.1), np.zeros(5)
    ppo._teach_actor(samples, order, actor.model, log_std, rule, sums, GO_ON)
    ppo._teach_critic(samples, order, critic.model, rule, GO_ON)

    reported = sums[[ppo.OBJECTIVE, ppo.ENTROPY, ppo.KL, ppo.CLIPPED]] / sums[ppo.SAMPLES]
    assert reported == pytest.approx(terms(), rel=1e-4)
    assert 0.3 < reported[-1] < 0.7
    assert actor.gradient == finite_differences(loss, actor.genes)
    assert critic.gradient == finite_differences(
        lambda genes: ((critic(seen, genes)[:, 0] - samples[:, ppo.TARGET]) ** 2).mean() / 2,
        critic.genes,
    )
    if continuous:
        assert 10 * log_std[1, 0, :2] == finite_differences(lambda s: loss(None, s), first_spread)


def test_advantages_are_gae_and_only_a_crash_or_a_landing_ends_the_future():
    rng = np.random.default_rng(1)
    critic, samples = Net(rng, 8, 1, ppo.CHUNK), aligned_zeros(4 * 21, 16)
    samples[:] = rng.normal(size=samples.shape)
    lengths, rows = np.array([20, 7, 20, 1]), samples.reshape(4, 21, 16)
    outcomes = np.int8([Outcome.FLYING, Outcome.TIMED_OUT, Outcome.CRASHED, Outcome.LANDED])
    explained = ppo._estimate(samples, lengths, outcomes, critic.model, 0.5, 0.9, 0.8)

    advantages, targets = [], []
    for row, length, goes_on in zip(rows, lengths, [1, 1, 0, 0], strict=True):
        values = critic(row[: length + 1, :8])[:, 0]
        values[-1] *= goes_on
        errors = 0.5 * row[:length, ppo.REWARD] + 0.9 * values[1:] - values[:-1]
        own = [(errors[t:] * 0.72 ** np.arange(length - t)).sum() for t in range(length)]
        advantages += own
        targets += [*(own + values[:-1])]
    taken = rows[np.arange(21) < lengths[:, None]]
    standardised = (advantages - np.mean(advantages)) / np.std(advantages)
    assert taken[:, ppo.ADVANTAGE] == pytest.approx(standardised, abs=1e-4)
    assert taken[:, ppo.TARGET] == pytest.approx(targets, abs=1e-4)
    assert explained == pytest.approx(1 - np.var(advantages) / np.var(targets), abs=1e-4)


def test_sacs_losses_and_gradients():
    rng, count, temperature = np.random.default_rng(2), 30, 0.3
    actor = Net(rng, 8, 4, count)
    critics, targets = ([Net(rng, 10, 1, count) for _ in range(2)] for _ in range(2))
    state, buffer = replay.open_replay({}, count, 1, 1, 1.0, rng)
    rows = state["replay.0"]
    rows[:] = rng.normal(size=rows.shape)
    rows[:, replay.DISCOUNT] = rng.choice([0, 0.9], count)
    noise = rng.standard_normal((1, count, 2), np.float32)

    def soft_values(seen, judges, genes=None):
        mean, log_std = np.split(actor(seen, genes), 2, axis=1)
        log_std = log_std.clip(-10, 2)
        drawn = mean + np.exp(log_std) * noise[0]
        log_density = log_normal(drawn, mean, log_std) + 2 * np.log(np.cosh(drawn)).sum(1)
        lower = np.minimum(*(judge(np.hstack([seen, np.tanh(drawn)])) for judge in judges))[:, 0]
        return lower - temperature * log_density, -log_density.mean()

    ahead = soft_values(rows[:, replay.NEXT :], targets)[0]
    goals = 0.5 * rows[:, replay.RETURN] + rows[:, replay.DISCOUNT] * ahead

    def critic_loss(critic, genes=None):
        return ((critic(rows[:, :10], genes)[:, 0] - goals) ** 2).mean()

    def actor_loss(genes=None):
        return -soft_values(rows[:, :8], critics, genes)[0].mean()

    rule, sums = sac.Rule(0.0, 0.5, 0.25, -2.0), np.zeros(4)
    given = buffer, np.arange(count)[None], GO_ON, noise, actor.model
    models, weights = tuple(c.model for c in critics), tuple(t.model.weights for t in targets)
    followed = 0.75 * weights[1] + 0.25 * models[1].weights
    log_temperature = np.zeros((4, 1, 16), np.float32)
    log_temperature[0, 0, 0] = np.log(temperature)
    sac._teach_critics(*given, models, weights, temperature, rule, np.zeros(count, "f4"), sums)
    sac._teach_actor(*given, models, log_temperature, rule, sums)

    entropy = soft_values(rows[:, :8], critics)[1]
    expected = [1, np.mean([critic_loss(c) for c in critics]), actor_loss(), entropy]
    assert sums == pytest.approx(expected, rel=1e-4)
    assert actor.gradient == finite_differences(actor_loss, actor.genes)
    for each in critics:
        assert each.gradient == finite_differences(
            lambda g, c=each: critic_loss(c, g) / 2, each.genes
        )
    assert 10 * log_temperature[1, 0, 0] == pytest.approx(entropy + 2, rel=1e-4)
    assert weights[1] == pytest.approx(followed, abs=1e-6)


LEARNERS = [("ppo", "discrete"), ("ppo", "continuous"), ("sac", "continuous")]


@pytest.mark.parametrize(("preset", "actions"), LEARNERS)
def test_it_learns(preset, actions):
    config = make_config({"preset": preset, "actions": actions, "seed": 50, "until": 200})
    *_, last = session.train(create_run(config))
    assert last.progress.ended == "target"


@pytest.mark.parametrize(("preset", "actions"), LEARNERS)
def test_a_genome_keeps_the_sampler(tiny, first_step, preset, actions):
    trainer = make_trainer(tiny(preset, actions=actions))
    (policy,) = first_step(trainer).candidates
    again = parse_genome(dump_genome(Pilot(policy, trainer.task))).policy
    rng = np.random.default_rng(0)
    seen, uniforms = np.zeros((20_000, 8), np.float32), rng.random((20_000, 2))
    drawn, outputs = again.sample(seen, uniforms), policy.network(seen[:1])[0]
    assert np.array_equal(drawn, policy.sample(seen, uniforms))
    if actions == "discrete":
        odds = np.exp(outputs)
        assert np.bincount(drawn) / len(drawn) == pytest.approx(odds / odds.sum(), abs=0.015)
        return
    centre, std = (
        np.arctanh(outputs) if preset == "sac" else outputs,
        np.exp(again.log_std(seen))[0],
    )
    quartiles = centre + np.outer([-0.6745, 0, 0.6745], std)
    expected = np.tanh(quartiles) if preset == "sac" else quartiles.clip(-1, 1)
    assert np.quantile(drawn, [0.25, 0.5, 0.75], axis=0) == pytest.approx(expected, abs=0.04)


@pytest.mark.parametrize("preset", ["ppo", "sac"])
def test_divergence_stops_the_run_and_names_the_option(tiny, preset):
    wild = {"learning_rate": 10, "reward_scale": 1000, "critic_hidden": [32] * 8}
    relu = {"activation": "relu"} if preset == "ppo" else {}
    with pytest.raises(StudioError, match="Lower learning_rate"):
        list(session.train(create_run(tiny(preset, iterations=30, **wild, **relu))))
