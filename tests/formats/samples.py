"""Small files of every foreign kind, written without torch, TensorFlow or Stable-Baselines3."""

import base64
import io
import json
import pickle
import sys
import zipfile
from collections import OrderedDict
from contextlib import contextmanager
from itertools import pairwise
from types import ModuleType
from unittest import mock

import h5py
import numpy as np
import safetensors.numpy
from onnx import TensorProto, helper, numpy_helper

from studio.formats.genome import dump_genome
from studio.formats.onnx_export import dump_onnx
from studio.network import Layer, Network
from studio.pilot import Pilot
from studio.policy import NetworkPolicy
from studio.task import Task

OBSERVATIONS = np.random.default_rng(0).normal(size=(200, 8)).astype(np.float32)
FUNCTIONS = {"relu": lambda x: np.maximum(x, 0), "tanh": np.tanh}


# Networks, as lists of (inputs-by-outputs matrix, bias).


def random_layers(*sizes, seed=0):
    rng = np.random.default_rng(seed)
    return [
        ((rng.normal(size=(a, b)) / a**0.5).astype("f4"), (rng.normal(size=b) / 9).astype("f4"))
        for a, b in pairwise(sizes)
    ]


def flying_layers(activation, continuous=False):
    """A proportional controller, hidden in a network that only this activation reads rightly."""
    turn = np.array([0.25, 0, 0.5, 0, -0.5, -1, 0, 0])
    lift = np.array([0, -0.5, 0, -0.7, 0, 0, -0.1, -0.1])
    matrix = np.column_stack(
        [20 * lift, -20 * turn] if continuous else [0 * turn, turn, lift, -turn]
    )
    bias = np.array([-1.0, 0] if continuous else [0.05, 0, 0, 0])
    same = np.eye(8)
    if activation == "relu":  # The offset saturates tanh.
        layers = [(np.hstack([same, same]), np.full(16, 20.0))]
        layers.append((np.vstack([matrix, matrix]) / 2, bias - 20 * matrix.sum(0)))
    else:  # Near zero tanh is a straight line. The last eight units give 1, which cancels out.
        layers = [(np.hstack([same / 20, 0 * same]), np.repeat([0, 30], 8))]
        ballast = np.eye(8, len(bias)) * np.arange(1, len(bias) + 1)
        layers.append((np.vstack([matrix * 20, ballast]), bias - ballast.sum(0)))
    return [(w.astype("f4"), b.astype("f4")) for w, b in layers]


def outputs(layers, activation, x=OBSERVATIONS):
    for index, (matrix, bias) in enumerate(layers):
        x = (FUNCTIONS[activation](x) if index else x) @ matrix + bias
    return x


def assert_acts_like(policy, values):
    expected = values.argmax(1) if values.shape[1] == 4 else values.clip(-1, 1)
    assert len(np.unique(expected)) > 1
    np.testing.assert_allclose(policy(OBSERVATIONS), expected, atol=1e-4)


def pilot_of(layers, activation, last="linear", **world):
    kinds = [activation] * (len(layers) - 1) + [last]
    pairs = zip(layers, kinds, strict=True)
    network = NetworkPolicy(Network([Layer(*arrays, kind) for arrays, kind in pairs]))
    return Pilot(network, Task(actions="continuous" if network.continuous else "discrete", **world))


def state_dict(layers, names=None):
    names = names or [f"fc{index + 1}" for index in range(len(layers))]
    state = OrderedDict()
    for name, (matrix, bias) in zip(names, layers, strict=True):
        state |= {f"{name}.weight": np.ascontiguousarray(matrix.T), f"{name}.bias": bias}
    return state


def sequence(prefix, layers):
    return state_dict(layers, [f"{prefix}.{2 * index}" for index in range(len(layers))])


# Pickles that name other libraries' classes.


class Made:
    """Pickles as a call of `dotted`, which need not exist."""

    def __init__(self, dotted, *args, state=None):
        self.dotted, self.args, self.state = dotted, args, state


class Stored:
    def __init__(self, flat):
        self.flat = flat


@contextmanager
def _pretending():
    """Yields a function that makes a stand-in class importable under any dotted name."""
    with mock.patch.dict(sys.modules):
        made = {}

        def named(dotted):
            module, _, name = dotted.rpartition(".")
            steps = module.split(".")
            for count in range(1, len(steps) + 1):
                if (parent := ".".join(steps[:count])) not in sys.modules:
                    sys.modules[parent] = ModuleType(parent)
            if dotted not in made:
                made[dotted] = type(name, (), {"__module__": module})
                if not hasattr(sys.modules[module], name):
                    setattr(sys.modules[module], name, made[dotted])
            return getattr(sys.modules[module], name)

        yield named


def dumps(value, storages=None):
    """With a list for `storages`, arrays are pickled as tensors and their data is put there."""
    kinds = {"f2": "Half", "f4": "Float", "f8": "Double", "u2": "BFloat16", "i8": "Long"}

    class Pickler(pickle.Pickler):
        def reducer_override(self, item):
            if isinstance(item, Made):
                return named(item.dotted), item.args, item.state
            if isinstance(item, np.ndarray) and storages is not None:
                strides = tuple(step // item.itemsize for step in item.strides)
                flat = np.concatenate([np.zeros(3, item.dtype), item.ravel("K")])
                args = Stored(flat), 3, item.shape, strides, False, OrderedDict()
                return named("torch._utils._rebuild_tensor_v2"), args
            return NotImplemented

        def persistent_id(self, item):
            if not isinstance(item, Stored):
                return None
            storages.append(item.flat)
            kind = named(f"torch.{kinds[item.flat.dtype.str[1:]]}Storage")
            return "storage", kind, str(len(storages) - 1), "cuda:0", item.flat.size

    with _pretending() as named:
        Pickler(stream := io.BytesIO(), 2).dump(value)
    return stream.getvalue()


# Files.


def zipped(members, method=zipfile.ZIP_STORED):
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return stream.getvalue()


def torch_zip(value):
    members = {"model/data.pkl": dumps(value, storages := []), "model/byteorder": "little"}
    return zipped(members | {f"model/data/{i}": s.tobytes() for i, s in enumerate(storages)})


def torch_old(value):
    body = dumps(value, storages := [])
    head = b"".join(map(dumps, (0x1950A86A20F9469CFC6C, 1001, {"little_endian": True})))
    data = b"".join(s.size.to_bytes(8, "little") + s.tobytes() for s in storages)
    return head + body + dumps([str(index) for index in range(len(storages))]) + data


def _serialized(value):
    return {":serialized:": base64.b64encode(dumps(value)).decode()}


def box(size, high=1.0, library="gymnasium"):
    ends = {"low": np.full(size, -high, "f4"), "high": np.full(size, high, "f4")}
    return Made(f"{library}.spaces.box.Box", state={"_shape": (size,), **ends})


def discrete(count):
    return Made("gymnasium.spaces.discrete.Discrete", state={"n": np.int64(count)})


def sb3_members(state, module="common.policies", actions=None, seen=None, data=(), **settings):
    """`data` adds to the description, where arrays are pickled."""
    extra = {k: _serialized(v) if isinstance(v, np.ndarray) else v for k, v in dict(data).items()}
    data = {
        "policy_class": {"__module__": module if "_" in module else f"stable_baselines3.{module}"},
        "policy_kwargs": settings,
        "observation_space": _serialized(seen or box(8, 2.5)),
        "action_space": _serialized(actions or discrete(4)),
    }
    return {"data": json.dumps(data | extra).encode(), "policy.pth": torch_zip(state)}


def sb3(*args, **settings):
    return zipped(sb3_members(*args, **settings))


def ppo_state(layers):
    critic = sequence("mlp_extractor.value_net", random_layers(8, 16, 16, seed=9))
    hidden = sequence("mlp_extractor.policy_net", layers[:-1])
    return critic | hidden | state_dict(layers[-1:], ["action_net"])


def vecnormalize(mean, variance, clip=10.0, norm_obs=True, count=0.0):
    home = "stable_baselines3.common"
    moments = {"mean": mean, "var": variance, "count": count}
    running = Made(f"{home}.running_mean_std.RunningMeanStd", state=moments)
    state = {"obs_rms": running, "norm_obs": norm_obs, "clip_obs": clip, "epsilon": 1e-8}
    return dumps(Made(f"{home}.vec_env.vec_normalize.VecNormalize", state=state))


def hdf5(arrays, **attributes):
    with h5py.File(stream := io.BytesIO(), "w") as file:
        file.attrs.update(attributes)
        for name, array in arrays.items():
            file[name] = array
    return stream.getvalue()


def keras_names(layers):
    return [f"dense_{index}".removesuffix("_0") for index in range(len(layers))]


def keras_config(layers, activation, last="linear"):
    kinds = [activation] * (len(layers) - 1) + [last]
    entries = [{"class_name": "InputLayer", "config": {"name": "input"}}] + [
        {"class_name": "Dense", "config": {"name": name, "activation": kind}}
        for name, kind in zip(keras_names(layers), kinds, strict=True)
    ]
    return {"class_name": "Sequential", "config": {"layers": entries}}


def keras2_weights(layers, prefix=""):
    return {
        f"{prefix}{name}/{name}/{role}:0": array
        for name, pair in zip(keras_names(layers), layers, strict=True)
        for role, array in zip(("kernel", "bias"), pair, strict=True)
    }


def keras3_weights(layers):
    pairs = zip(keras_names(layers), layers, strict=True)
    return {f"layers/{name}/vars/{i}": pair[i] for name, pair in pairs for i in (0, 1)}


def keras_h5(layers, config):
    return hdf5(keras2_weights(layers, "model_weights/"), model_config=json.dumps(config))


def keras_zip(layers, config):
    weights = hdf5(keras3_weights(layers))
    return zipped({"config.json": json.dumps(config), "model.weights.h5": weights})


def onnx_model(steps, constants, results=("y",), inputs=8):
    """Each step is (operator, input names, output name), and perhaps its attributes."""
    nodes = [
        helper.make_node(operator, names.split(), [output], **dict(*attributes))
        for operator, names, output, *attributes in steps
    ]
    graph = helper.make_graph(
        nodes,
        "sample",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, [None, inputs])],
        [helper.make_empty_tensor_value_info(name) for name in results],
        [numpy_helper.from_array(np.asarray(array), name) for name, array in constants.items()],
    )
    return helper.make_model(graph)


def npy(array):
    np.save(stream := io.BytesIO(), array)
    return stream.getvalue()


def npz(*arrays, **named):
    np.savez_compressed(stream := io.BytesIO(), *arrays, **named)
    return stream.getvalue()


def listed(layers):
    return [array for pair in layers for array in pair]


def flat(layers):
    return np.concatenate([array.ravel() for array in listed(layers)])


def every_kind(layers, activation="relu"):
    """The same network in each kind of file, by a name that does not give the kind away."""
    state, config = state_dict(layers), keras_config(layers, activation)
    named = (
        f"<class 'torch.nn.modules.activation.{ {'relu': 'ReLU', 'tanh': 'Tanh'}[activation] }'>"
    )
    actions = box(2) if len(layers[-1][1]) == 2 else discrete(4)
    return {
        "genome": dump_genome(pilot_of(layers, activation)),
        "sb3": sb3(ppo_state(layers), actions=actions, activation_fn=named),
        "torch_zip": torch_zip({"step": np.int64(3), "model": state}),
        "torch_old": torch_old(state),
        "pickle": pickle.dumps(dict(state), 5),
        "keras_h5": keras_h5(layers, config),
        "keras_zip": keras_zip(layers, config),
        "keras2_weights": hdf5(keras2_weights(layers)),
        "keras3_weights": hdf5(keras3_weights(layers)),
        "onnx": dump_onnx(pilot_of(layers, activation)),
        "safetensors": safetensors.numpy.save(state),
        "npz": npz(*listed(layers)),
        "npy_objects": npy(np.array(listed(layers), object)),
        "npy_flat": npy(flat(layers)),
    }
