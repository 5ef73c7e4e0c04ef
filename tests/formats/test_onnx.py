import numpy as np
import onnx
import pytest
from onnx.reference import ReferenceEvaluator

from studio.errors import InputError
from studio.formats.onnx_export import dump_onnx
from studio.kernels.dense import ACTIVATIONS
from studio.lab.pilots import is_companion, open_pilot
from studio.pilot import Pilot
from studio.policy import Heuristic
from studio.task import Task
from tests.formats.samples import (
    OBSERVATIONS,
    assert_acts_like,
    onnx_model,
    pilot_of,
    random_layers,
)

(W1, B1), (W2, B2) = random_layers(8, 16, 4)
CONSTANTS = {
    "w1": W1, "b1": B1, "w2": W2, "w2t": W2.T, "b2": B2, "pair": W2[:, :2], "one": W2[:, :1],
    "half": np.float32(0.5), "unit": np.float32(1), "root": np.float32(2**0.5),
    "zero": np.array([0]), "two": np.array([2]), "last": np.array([1]),
}  # fmt: skip
HIDDEN = [("Flatten", "x", "f"), ("MatMul", "f w1", "m"), ("Add", "b1 m", "h")]
PAIR = ("MatMul", "a pair", "y")
GRAPHS = {
    "gemm": [
        ("Relu", "h", "a"),
        ("Gemm", "a w2t b2", "y", {"transB": 1, "alpha": 2.0, "beta": 3.0}),
    ],
    "leaky": [("LeakyRelu", "h", "a", {"alpha": 0.2}), PAIR],
    "silu": [("Sigmoid", "h", "s"), ("Mul", "s h", "a"), PAIR],
    "mish": [("Softplus", "h", "s"), ("Tanh", "s", "t"), ("Mul", "h t", "a"), PAIR],
    "gelu": [
        ("Div", "h root", "d"),
        ("Erf", "d", "e"),
        ("Add", "e unit", "g"),
        ("Mul", "h g", "p"),
        ("Mul", "p half", "a"),
        PAIR,
    ],
    "means and spreads": [
        ("MatMul", "h w2", "q"),
        ("Slice", "q zero two last", "s"),
        ("Tanh", "s", "y"),
    ],
    "dueling": [
        ("Tanh", "h", "a"),
        ("MatMul", "a w2", "q"),
        ("MatMul", "a one", "v"),
        ("Add", "v q", "s"),
        ("ReduceMean", "q last", "r"),
        ("Sub", "s r", "d"),
        ("Softmax", "d", "y"),
    ],
}


@pytest.mark.parametrize("name", GRAPHS)
def test_a_graph_acts_as_onnx_says(opened, name):
    model = onnx_model(HIDDEN + GRAPHS[name], CONSTANTS)
    (expected,) = ReferenceEvaluator(model).run(None, {"x": OBSERVATIONS})
    assert_acts_like(opened(model.SerializeToString()).policy, expected)


def test_outputs_other_than_the_action_are_passed_over(opened):
    steps = [*HIDDEN, ("MatMul", "h one", "v"), ("Sin", "h", "odd"), ("MatMul", "h w2", "y")]
    model = onnx_model(steps, CONSTANTS, results=("v", "odd", "y"))
    assert_acts_like(opened(model.SerializeToString()).policy, (OBSERVATIONS @ W1 + B1) @ W2)


@pytest.mark.parametrize(
    ("steps", "cause"),
    [
        ([("Sin", "h", "a"), PAIR], "uses Sin"),
        ([("Elu", "h", "a", {"alpha": 0.5}), PAIR], "uses Elu"),
        ([("Relu", "h", "r"), ("Add", "r h", "a"), PAIR], "uses Add"),
        ([("Neg", "h", "n"), ("Sigmoid", "n", "s"), ("Mul", "s h", "a"), PAIR], "uses Mul"),
        ([("MatMul", "h pair", "q"), ("ArgMax", "q", "y")], "another environment"),
        ([("Relu", "y", "y")], "damaged"),
    ],
)
def test_other_graphs_are_refused_not_misread(opened, steps, cause):
    with pytest.raises(InputError, match=cause):
        opened(onnx_model(HIDDEN + steps, CONSTANTS).SerializeToString())


def save_apart(path, location):
    model = onnx_model(HIDDEN + GRAPHS["gemm"], CONSTANTS)
    (expected,) = ReferenceEvaluator(model).run(None, {"x": OBSERVATIONS})
    onnx.save(model, path, save_as_external_data=True, location=location, size_threshold=0)
    return expected


def test_weights_are_read_from_the_file_named_after_the_graph(tmp_path):
    expected = save_apart(path := tmp_path / "m.onnx", "m.onnx.data")
    assert_acts_like(open_pilot(path).policy, expected)
    data = tmp_path / "m.onnx.data"
    assert is_companion(data)
    data.write_bytes(data.read_bytes()[:600])
    with pytest.raises(InputError, match="cut short"):
        open_pilot(path)
    data.unlink()
    with pytest.raises(InputError, match="Keep the two files together"):
        open_pilot(path)


def test_no_other_file_that_a_graph_names_is_read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_apart(path := tmp_path / "m.onnx", "other.bin")
    (tmp_path / "m.onnx.data").write_bytes((tmp_path / "other.bin").read_bytes())
    with pytest.raises(InputError, match=r"kept in other\.bin"):
        open_pilot(path)


@pytest.mark.parametrize("count", [2, 4])
@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_an_export_is_valid_acts_alike_and_imports_back(opened, activation, count):
    pilot = pilot_of(random_layers(8, 20, 12, count), activation, gravity=-7, wind=True)
    content = dump_onnx(pilot)
    onnx.checker.check_model(content, full_check=True)
    (actions,) = ReferenceEvaluator(content).run(["action"], {"observation": OBSERVATIONS})
    again = opened(content)
    for theirs in actions, again.policy(OBSERVATIONS):
        np.testing.assert_allclose(theirs, pilot.policy(OBSERVATIONS), atol=1e-5)
    assert again.task == pilot.task


def test_the_deepest_network_imports_back(opened):
    pilot = pilot_of(random_layers(8, *[6] * 63, 2), "silu")
    assert opened(dump_onnx(pilot)).policy.shape.sizes == pilot.policy.shape.sizes


def test_only_networks_are_exported():
    with pytest.raises(InputError, match="Only a network"):
        dump_onnx(Pilot(Heuristic(True), Task()))
