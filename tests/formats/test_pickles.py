"""Pickles are read as data, in every container that can hold one."""

import io
import pickle
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from studio.errors import InputError
from studio.formats import pickles
from studio.formats.pickled_arrays import Finder
from studio.formats.pickles import unpickle
from tests.formats import samples
from tests.formats.samples import Made, assert_acts_like, outputs, random_layers, state_dict

LAYERS = random_layers(8, 16, 4)
CONTAINERS = {
    "pickle": samples.dumps,
    "torch_zip": samples.torch_zip,
    "torch_old": samples.torch_old,
    "npy": lambda value: samples.npy(np.array(None))[:128] + samples.dumps(value),
    "npz": lambda value: samples.zipped({"a.npy": CONTAINERS["npy"](value)}),
    "sb3": lambda value: samples.zipped(
        samples.sb3_members({}) | {"policy.pth": samples.torch_zip(value)}
    ),
}


def payloads(marker):
    return [
        Made("os.system", f'echo > "{marker}"'),
        Made("builtins.exec", f"open({str(marker)!r}, 'w')"),
        Made("io.open", str(marker), "w"),
        Made("numpy.savetxt", str(marker), [1]),
    ]


@pytest.mark.parametrize("container", CONTAINERS)
def test_a_pickle_that_names_any_other_callable_runs_nothing(opened, tmp_path, container):
    marker, pack = tmp_path / "marker", CONTAINERS[container]
    for payload in payloads(marker):
        pickle.loads(samples.dumps(payload))  # The payload is live.
        marker.unlink()
        with pytest.raises(InputError, match="never runs code"):
            opened(pack(payload))
        pilot = opened(pack({"extra": payload, **state_dict(LAYERS)}), activation="relu")
        assert_acts_like(pilot.policy, outputs(LAYERS, "relu"))
        assert not marker.exists()


def test_nothing_runs_from_a_models_description_or_statistics(opened, tmp_path):
    marker, state = tmp_path / "marker", samples.ppo_state(LAYERS)
    for payload in payloads(marker):
        (tmp_path / "vecnormalize.pkl").write_bytes(samples.dumps(payload))
        for content in samples.sb3(state), samples.sb3(state, seen=payload):
            with pytest.raises(InputError):
                opened(content)
        assert not marker.exists()


@pytest.mark.parametrize(
    "program",
    [b"cplanted\nf\n.", b"(iplanted\nf\n.", b"(cplanted\nf\no.", b"Vplanted\nVf\n\x93)\x81."],
)
def test_a_module_that_a_pickle_names_is_not_imported(opened, tmp_path, monkeypatch, program):
    (tmp_path / "planted.py").write_text("class f: pass")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(InputError, match=r"planted\.f"):
        opened(b"\x80\x04" + program)
    assert "planted" not in sys.modules


PLAIN = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
    lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(st.text(), inner),
    max_leaves=12,
)


@given(PLAIN, st.integers(0, 5))
def test_plain_data_reads_as_pickle_reads_it(value, protocol):
    assert unpickle(io.BytesIO(pickle.dumps(value, protocol))).root == value


@pytest.mark.parametrize("protocol", range(6))
@pytest.mark.parametrize("dtype", ["<f2", "<f4", ">f8"])
def test_arrays_read_as_pickle_reads_them(protocol, dtype):
    array = np.arange(6).astype(dtype).reshape(2, 3)
    for variant in array, array.T, array[:, ::2]:
        root = unpickle(io.BytesIO(pickle.dumps(variant, protocol))).root
        np.testing.assert_array_equal(Finder().array(root), variant)


@pytest.mark.parametrize(
    "program",
    [
        b"]r\xff\xff\xff\x7f.",  # a memo index that makes pickle allocate gigabytes
        b"\x8e" + (2**40).to_bytes(8, "little"),  # a terabyte of bytes
        b"})" + b"2\x86" * 200 + b"Ns.",  # a key whose hash takes 2^200 steps
        b")" + b"\x85" * 200_000 + b".",  # deep nesting
        b"]2a.",  # a list that holds itself
    ],
    ids=range(5),
)
def test_costly_pickles_are_refused_cheaply(opened, program):
    with pytest.raises(InputError):
        opened(b"\x80\x04" + program)


def test_a_long_pickle_is_refused(opened, monkeypatch):
    monkeypatch.setattr(pickles, "MAX_INSTRUCTIONS", 100)
    with pytest.raises(InputError, match="100 instructions"):
        opened(pickle.dumps(list(range(200))))


@pytest.mark.parametrize("pack", [samples.torch_zip, samples.torch_old])
def test_tensors_of_each_precision_and_stride(opened, pack):
    rounded = {key: (a.view("u4") >> 16).astype("u2") for key, a in state_dict(LAYERS).items()}
    exact = {key: (a.astype("u4") << 16).view("f4") for key, a in rounded.items()}
    layers = [(exact[f"fc{n}.weight"].T, exact[f"fc{n}.bias"]) for n in (1, 2)]
    for state in [
        rounded,  # bfloat16
        {key: a.astype("f2") for key, a in exact.items()},
        {key: np.asfortranarray(a, "f8") for key, a in exact.items()},
    ]:
        assert_acts_like(opened(pack(state), activation="relu").policy, outputs(layers, "relu"))


@pytest.mark.parametrize(
    ("shape", "strides", "cause"), [((4, 8), (99, 1), "damaged"), ((2**20,) * 2, (0, 0), "limit")]
)
def test_a_tensor_cannot_reach_beyond_its_storage(opened, shape, strides, cause):
    stored = samples.Stored(np.zeros(32, "f4"))
    tensor = Made("torch._utils._rebuild_tensor_v2", stored, 0, shape, strides, False, {})
    with pytest.raises(InputError, match=cause):
        opened(samples.torch_zip({"fc.weight": tensor}))
