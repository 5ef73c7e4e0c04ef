"""What cannot fly is refused by its real name."""

import pickle
import zlib

import numpy as np
import pytest

from studio.errors import InputError
from studio.formats.reading import Unclear
from tests.formats import samples
from tests.formats.samples import Made, random_layers, state_dict, torch_zip

STATE = state_dict(random_layers(8, 16, 16, 4))
LISTED = samples.sequence("layers", random_layers(8, 16, 4))
VECTOR = np.full(16, 0.25, "f4")
JOBLIB = samples.dumps(Made("joblib.numpy_pickle.NumpyArrayWrapper"))
GAUSSIAN = random_layers(8, 16, 2)

CASES = [
    ("Stable-Baselines 2", samples.zipped({"data": "{}", "parameter_list": "[]"})),
    ("Stable-Baselines 2", pickle.dumps(({"policy": 0, "n_envs": 1}, [VECTOR]))),
    ("TensorFlow checkpoint", b'model_checkpoint_path: "model.ckpt"'),
    ("TensorFlow checkpoint", b"\0" * 40 + bytes.fromhex("57fb808b247547db")),
    ("joblib", JOBLIB),
    ("joblib", zlib.compress(JOBLIB)),
    ("web page", b"\n<!DOCTYPE html>"),
    ("C51", torch_zip(state_dict(random_layers(8, 16, 204)))),
    ("4 stacked frames", torch_zip(state_dict(random_layers(32, 16, 4)))),
    ("4 stacked frames", samples.sb3(STATE, seen=samples.box(32))),
    ("critic", torch_zip(state_dict(random_layers(8, 16, 1)))),
    ("swarm", samples.npz(positions=np.ones((30, 36)))),
    ("PReLU", torch_zip(STATE | {"act.weight": VECTOR[:1]})),
    ("RMSNorm", torch_zip(STATE | {"norm.weight": VECTOR})),
    ("how it acts with gain", torch_zip(STATE | {"gain": VECTOR})),
    ("how it acts with offset", torch_zip({"net": STATE, "offset": VECTOR[:8]})),
    ("PReLU", torch_zip(LISTED | {"acts.0.weight": VECTOR})),
    ("one chain", torch_zip(LISTED | {"extra.weight": np.ones((16, 9))})),
    ("spectral norm", torch_zip(STATE | {"fc2.weight_u": VECTOR})),
    ("where n stands", torch_zip(STATE | {"n.weight": VECTOR, "n.bias": VECTOR})),
    ("Beta", torch_zip(state_dict([*GAUSSIAN, GAUSSIAN[1]], ["fc", "alpha_head", "beta_head"]))),
]


@pytest.mark.parametrize(("cause", "content"), CASES, ids=[cause for cause, _ in CASES])
def test_the_reason_is_the_true_one(opened, cause, content):
    with pytest.raises(InputError, match=cause) as refusal:
        opened(content, activation="relu")
    assert not isinstance(refusal.value, Unclear)
