"""Other people's files, from the folder that LANDER_STUDIO_POLICIES names."""

import os
from pathlib import Path

import numpy as np
import pytest

from studio.errors import InputError
from studio.formats.reading import Unclear
from studio.lab.evaluation import evaluate
from studio.lab.pilots import is_companion, open_pilot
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


AWKWARD = sorted(Path(FOLDER, "awkward").glob("*/")) if FOLDER else []
REFUSED = {
    "sb3-statistics-missing": "vecnormalize.pkl",
    "sb2-normalised": "Stable-Baselines 2",
    "sb2-dueling-pkl": "Stable-Baselines 2",
    "torch-prelu": "PReLU",
    "torch-rmsnorm": "RMSNorm",
    "torch-spectral-norm": "spectral norm",
}


@pytest.mark.parametrize("folder", AWKWARD, ids=lambda folder: folder.name)
def test_an_awkward_file_is_right_asked_about_or_refused(folder):
    files = [p for p in folder.glob("*.*") if p.stem not in ("expected", "other")]
    (path,) = (file for file in files if not is_companion(file))
    if folder.name in REFUSED:
        with pytest.raises(InputError, match=REFUSED[folder.name]):
            open_pilot(path)
        return
    try:
        pilots = [open_pilot(path)]
    except Unclear as question:
        assert not folder.name.startswith("sb3")
        pilots = [open_pilot(path, answer) for answer in question.answers]
    with np.load(folder / "expected.npz") as expected:
        seen, actions = expected["observations"], expected["actions"]
    ours = [p.policy(seen) for p in pilots if p.policy.continuous == (actions.ndim == 2)]
    gaps = [abs(each - actions).reshape(len(seen), -1).max(1) for each in ours]
    assert max((gap < 1e-3).mean() for gap in gaps) >= 0.99
