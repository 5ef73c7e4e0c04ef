"""Other people's files, from the folder that LANDER_STUDIO_POLICIES names."""

import os
from pathlib import Path

import pytest

from studio.errors import InputError
from studio.lab.evaluation import evaluate
from studio.lab.pilots import open_pilot
from studio.sim.gym_engine import GymEngine

FOLDER = os.environ.get("LANDER_STUDIO_POLICIES", "")
pytestmark = pytest.mark.skipif(not FOLDER, reason="LANDER_STUDIO_POLICIES is not set")


@pytest.fixture(scope="module")
def gymnasium():
    with GymEngine() as engine:
        yield engine


@pytest.mark.parametrize(
    ("name", "activations", "mean"),
    [
        ("sb3_ppo_discrete.zip", "tanh tanh linear", 245.0),
        ("sb3_dqn_discrete.zip", "relu relu linear", 166.5),
        ("sb3_trpo_continuous_vecnorm", "clip tanh tanh linear", 263.9),
        ("udacity_dqn_checkpoint.pth", "relu relu linear", 228.6),
        ("ppo_pytorch_actor_critic.pth", "tanh tanh linear", 201.9),
        ("flat36_linear_pso.npy", "linear", 274.0),
    ],
)
def test_it_scores_as_in_its_own_library(gymnasium, name, activations, mean):
    pilot = open_pilot(Path(FOLDER, name))
    assert pilot.policy.shape.activations == tuple(activations.split())
    returns = evaluate(gymnasium, pilot.policy, pilot.task).returns
    assert returns.mean() == pytest.approx(mean, abs=10)


def test_an_evaluation_log_is_refused():
    with pytest.raises(InputError, match="not a pilot"):
        open_pilot(Path(FOLDER, "evaluations.npz"))
