import json

import numpy as np
import pytest

import studio
from studio.cli.app import run
from studio.network import Layer, Network
from studio.policy import GaussianPolicy, SoftmaxPolicy


def noisy(name, log_std=-1.0):
    network = studio.load_policy(name).network
    spread = Network([Layer(np.zeros((8, 2)), np.full(2, log_std), "linear")])
    return (
        GaussianPolicy(network, spread, squashed=False) if name == "es" else SoftmaxPolicy(network)
    )


def returns(policy, episodes=6, first_seed=0, **options):
    return studio.evaluate(policy, episodes, first_seed, engine="fast", **options).returns


@pytest.mark.parametrize("name", ["es", "dqn"])
def test_an_episodes_seed_fixes_its_draws(name):
    sampled = returns(noisy(name), sample=True)
    assert (sampled != returns(noisy(name))).all()
    assert np.array_equal(sampled[4:], returns(noisy(name), 2, 4, sample=True))


def test_with_next_to_no_noise_sampling_is_greedy():
    policy = noisy("es", -10.0)
    assert returns(policy, sample=True) == pytest.approx(returns(policy), abs=2)


def test_the_score_says_that_it_was_sampled(tmp_path, capsys):
    noisy("dqn").save(path := tmp_path / "a.genome")
    for flags in [], ["--json"]:
        with pytest.raises(SystemExit):
            run(["evaluate", str(path), "--sample", "--episodes=2", "--threads=1", *flags])
    text, _, fields = capsys.readouterr().out.partition("{")
    assert "Gymnasium score with sampled actions" in text
    assert json.loads("{" + fields)["sampled"]
    assert "with sampled actions" in repr(studio.evaluate(path, 2, sample=True, engine="fast"))


def test_a_pilot_that_never_drew_its_actions_is_refused():
    with pytest.raises(studio.InputError, match="always acts greedily"):
        returns("es", sample=True)
