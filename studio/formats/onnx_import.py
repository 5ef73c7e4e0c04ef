"""ONNX graphs of dense layers. The graph is traced from its output, and never run."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from math import inf, isclose, sqrt
from pathlib import Path
from typing import Any

import numpy as np

from studio.errors import InputError
from studio.formats.contents import Contents, described
from studio.formats.limits import check_arrays, check_network, check_unpacked, read_file
from studio.formats.names import SPREAD
from studio.formats.onnx_export import DATA_SUFFIX, OPERATORS, TASK_KEY
from studio.formats.refusals import listed, wrong_inputs
from studio.formats.stack import Stack
from studio.policy import INPUTS
from studio.task import Array, Task

_SAME = {"Identity", "Flatten", "Reshape", "Squeeze", "Unsqueeze", "Expand", "Dropout", "CastLike"}
_ARITHMETIC = {"Add": np.add, "Sub": np.subtract, "Mul": np.multiply, "Div": np.divide}
_FUNCTIONS = {"Sqrt": np.sqrt, "Neg": np.negative, "Reciprocal": np.reciprocal}
_FLOAT_TYPES = {1, 10, 11, 16}


@dataclass(frozen=True, eq=False)
class _Ranked:
    """Four values in the same order as the stack's, which is all that a greedy choice needs."""

    stack: Stack


@dataclass(frozen=True, eq=False)
class _Level:
    """One number for each observation, such as a mean over the actions."""


@dataclass(frozen=True, eq=False)
class _Gate:
    """A function of the stack that makes an activation once it is multiplied by the stack."""

    stack: Stack
    shift: float = 0.0
    factor: float = 1.0
    """The gate is factor * (erf(stack) + shift)."""


type Value = Stack | _Ranked | _Level | _Gate | Array


def _attributes(node: Any) -> dict[str, Any]:
    from onnx.helper import get_attribute_value

    values = {item.name: get_attribute_value(item) for item in node.attribute}
    return {key: v.decode() if isinstance(v, bytes) else v for key, v in values.items()}


def _bring_in(tensors: Iterable[Any], model: Path) -> None:
    """Torch keeps weights in <model>.data. No other file is read, whatever the graph names."""
    sibling, data, size = model.with_name(model.name + DATA_SUFFIX), None, 0
    for tensor in tensors:
        if tensor.data_location != tensor.EXTERNAL:
            continue
        place = {entry.key: entry.value for entry in tensor.external_data}
        if place["location"] != sibling.name or not sibling.exists():
            raise InputError(
                f"its weights are kept in {listed([place['location']])}, and are read only from "
                f"{sibling.name} beside it. Keep the two files together under their first names, "
                "or export one file with torch.onnx.export(..., external_data=False)"
            )
        data = data or memoryview(read_file(sibling))
        piece = data[int(place.get("offset", 0)) :][: int(place.get("length", len(data)))]
        check_unpacked(size := size + len(piece))
        tensor.raw_data, tensor.data_location = bytes(piece), tensor.DEFAULT


def _constant(tensor: Any) -> Array:
    from onnx.numpy_helper import to_array

    if tensor.data_location == tensor.EXTERNAL:  # which to_array would follow
        raise InputError("a constant in its graph is kept in another file; export it as one file")
    array = to_array(tensor)
    check_network(array.size)
    return array.astype(np.int64 if array.dtype.kind == "i" else np.float64)


def _ratio(a: Stack, b: Stack) -> float | None:
    """The number by which b must be multiplied to give a, if there is one."""
    if a.layers != b.layers or a.weights.shape != b.weights.shape:
        return None
    ratio = float((a.weights * b.weights).sum() / (b.weights**2).sum())
    same = np.allclose(a.weights, ratio * b.weights) and np.allclose(a.bias, ratio * b.bias)
    return ratio if same else None


def _gated(x: Stack, gate: Stack | _Gate) -> Stack | None:
    """SiLU, Mish and GELU, as exporters spell them out."""
    if isinstance(gate, _Gate):
        ratio = _ratio(x, gate.stack)
        if ratio is None or gate.shift != 1:
            return None
        gelu = gate.stack.scaled(sqrt(2)).activated("gelu")
        return gelu.scaled(sqrt(2) * ratio * gate.factor)
    added = gate.layers[len(x.layers) :]
    name = {("sigmoid",): "silu", ("softplus", "tanh"): "mish"}.get(
        tuple(layer.activation for layer in added)
    )
    rebuilt = x
    for layer in added[:2]:
        rebuilt = rebuilt.activated(layer.activation)
    plain = gate.layers[: len(x.layers)] == x.layers and np.array_equal(
        gate.weights, rebuilt.weights
    )
    same = all(
        np.array_equal(a.weights, b.weights) and np.array_equal(a.bias, b.bias)
        for a, b in zip(added, rebuilt.layers[len(x.layers) :], strict=False)
    )
    if name and plain and same and not gate.bias.any():
        return x.activated("silu" if name == "silu" else "mish")
    return None


def _arithmetic(operator: str, a: Value, b: Value) -> Value | None:
    sign = -1 if operator == "Sub" else 1
    adds = operator in ("Add", "Sub")
    match a, b:
        case np.ndarray(), np.ndarray():
            check_network(int(np.prod(np.broadcast_shapes(a.shape, b.shape), dtype=float)))
            result = np.asarray(_ARITHMETIC[operator](a, b))
            return result.astype(np.result_type(a, b))  # Sizes divide to whole numbers.
        case Stack(), np.ndarray():
            return a.scaled(1, sign * b) if adds else a.scaled(b if operator == "Mul" else 1 / b)
        case np.ndarray(), Stack() if operator == "Sub":
            return b.scaled(-1, a)
        case _Gate(), np.ndarray() if operator == "Add":
            return _Gate(a.stack, a.shift + b.item() / a.factor, a.factor)
        case _Gate(), np.ndarray() if operator == "Mul":
            return _Gate(a.stack, a.shift, a.factor * b.item())
        case Stack(), Stack() | _Gate() if operator == "Mul":
            return _gated(a, b)
        # A dueling head's value and mean, or a softmax's normaliser, move all actions alike.
        case Stack(width=4), _Level() | Stack(width=1) if adds:
            return _Ranked(a)
        case _Ranked(), _Level() | Stack(width=1) if adds:
            return a
    return None


def _is_usual(attributes: Mapping[str, Any], usual: Mapping[str, Any], first: bool) -> bool:
    """Attributes that are left out take the values of the operator's first entry."""
    given = [(attributes.get(key, value if first else None), value) for key, value in usual.items()]
    return all(a == b or (isinstance(a, float) and isclose(a, b, rel_tol=1e-5)) for a, b in given)


class _Tracer:
    """Works out what a tensor is, as a constant or in terms of the observation."""

    def __init__(self, graph: Any) -> None:
        check_arrays(len(graph.node))
        self._constants = {tensor.name: tensor for tensor in graph.initializer}
        self._makers = {name: node for node in graph.node for name in node.output}
        inputs = [item for item in graph.input if item.name not in self._constants]
        width = inputs[0].type.tensor_type.shape.dim[-1:]
        if width and width[0].dim_value not in (0, 1, INPUTS):
            raise wrong_inputs(width[0].dim_value)
        self._known: dict[str, Value] = {inputs[0].name: Stack()}
        self._results = {item.name for item in graph.output}
        self._others = {item.name for item in inputs[1:]}
        self._size = 0
        self.joined = False
        """Whether it passed over a spread that is joined to the means."""

    def value(self, name: str) -> Value:
        if name in self._others:
            raise InputError(f"its graph needs a second input, {listed([name])}")
        if name not in self._known:
            if name in self._constants:
                found: Value | None = _constant(self._constants[name])
            else:
                found = self._apply(self._makers[name], name)
            if found is None:
                raise InputError(
                    f"its graph uses {listed([self._makers[name].op_type])} in a way that a "
                    "plain dense network does not"
                )
            self._size += getattr(getattr(found, "weights", found), "nbytes", 0) // 4
            check_unpacked(self._size)
            self._known[name] = found
        return self._known[name]

    def _fixed(self, node: Any, index: int, default: Any = None) -> Any:
        """An input that must be a constant."""
        if index >= len(node.input) or not node.input[index]:
            return default
        if not isinstance(value := self.value(node.input[index]), np.ndarray):
            raise InputError(f"its graph feeds {listed([node.op_type])} from two branches")
        return value

    def _apply(self, node: Any, output: str) -> Value | None:
        operator, attributes = node.op_type, _attributes(node)
        if operator == "Constant":
            (value,) = attributes.values()
            return _constant(value) if "value" in attributes else np.array(value, np.float64)
        if operator == "ConstantOfShape":  # As a single number it broadcasts to any shape.
            return _constant(attributes["value"]) if attributes else np.zeros(1)
        if operator == "Where":  # Torch guards its softplus against overflow.
            test, other = (self._makers.get(name) for name in node.input[::2])
            guard = test and other and (test.op_type, other.op_type) == ("Greater", "Softplus")
            return self.value(node.input[2]) if guard else None
        x = self.value(node.input[0]) if node.input else None
        if operator in _ARITHMETIC and x is not None:
            y = self.value(node.input[1])
            found = _arithmetic(operator, x, y)
            return (
                _arithmetic(operator, y, x)
                if found is None and operator in ("Add", "Mul")
                else found
            )
        if isinstance(x, np.ndarray):
            return self._folded(node, x, attributes)
        if operator in _SAME or (operator == "Cast" and attributes["to"] in _FLOAT_TYPES):
            return x
        means = operator == "Concat" and isinstance(x, Stack) and x.width == 2
        if means and len(node.input) == 2 and output in self._results:
            self.joined = True
            return x
        if operator.startswith("Reduce"):
            return _Level()
        if isinstance(x, _Ranked):
            rising = ("Softmax", "LogSoftmax", "Log", "Exp", "ArgMax", "Cast")
            return x if operator in rising else None
        return self._layer(node, x, attributes, output) if isinstance(x, Stack) else None

    def _folded(self, node: Any, x: Array, attributes: Mapping[str, Any]) -> Array | None:
        if node.op_type == "Transpose":
            return x.transpose(attributes.get("perm"))
        if node.op_type == "Reshape":
            return x.reshape(self._fixed(node, 1).astype(int))
        if node.op_type == "Gather" and x.ndim == 1:
            return np.asarray(x[self._fixed(node, 1).astype(int)])
        if node.op_type in _FUNCTIONS:
            return np.asarray(_FUNCTIONS[node.op_type](x))
        if node.op_type == "Cast":
            return x.astype(np.float64 if attributes["to"] in _FLOAT_TYPES else np.int64)
        return x if node.op_type in _SAME else None

    def _layer(self, node: Any, x: Stack, given: Mapping[str, Any], output: str) -> Value | None:
        def fixed(index: int, default: Any = None) -> Any:
            return self._fixed(node, index, default)

        match node.op_type:
            case "MatMul":
                return x.dense(fixed(1))
            case "Gemm" if not given.get("transA"):
                matrix = fixed(1).T if given.get("transB") else fixed(1)
                bias = fixed(2, 0.0) * given.get("beta", 1.0)
                return x.dense(matrix).scaled(given.get("alpha", 1.0), bias)
            case "Clip":
                ends = fixed(1, given.get("min", -inf)), fixed(2, given.get("max", inf))
                return x.clipped(*(np.asarray(end).item() for end in ends))
            case "Max" | "Min" if len(limit := np.unique(fixed(1))) == 1:
                ends = (limit[0], inf) if node.op_type == "Max" else (-inf, limit[0])
                return x.clipped(*ends)
            case "Shape":
                return np.array([1, x.width])[given.get("start") : given.get("end")]
            case "Neg":
                return x.scaled(-1)
            case "Erf":
                return _Gate(x)
            case "Swish" if given.get("alpha", 1.0) == 1:
                return x.activated("silu")
            case "LeakyRelu" | "PRelu":
                return x.leaky(fixed(1, given.get("alpha", 0.01)))
            case "BatchNormalization":
                scaled = x.standardised(fixed(3), fixed(4), given.get("epsilon", 1e-5))
                return scaled.scaled(fixed(1), fixed(2))
            case "LayerNormalization":
                return x.layer_normed(given.get("epsilon", 1e-5)).scaled(fixed(1), fixed(2, 0.0))
            case "Softmax" | "LogSoftmax" | "ArgMax":
                return _Ranked(x.softmax())
            case "Slice" if (fixed(4, np.ones(1)) == 1).all():
                span = (fixed(i, given.get(key)) for i, key in ((1, "starts"), (2, "ends")))
                return x.columns(*(int(np.clip(end[-1], -x.width, x.width)) for end in span))
            case "Split":
                even = [x.width // len(node.output)] * len(node.output)
                edges = np.cumsum([0, *fixed(1, given.get("split", even))]).astype(int)
                place = list(node.output).index(output)
                return x.columns(*edges[place : place + 2])
        entries = [item for item in OPERATORS.items() if item[1][0] == node.op_type]
        for index, (activation, (_, usual)) in enumerate(entries):
            if _is_usual(given, usual, first=not index):
                return x.activated(activation)
        return None


def read_onnx(content: bytes, path: Path) -> Contents:
    """The pilot is the first output that could be an action. A critic's has one unit."""
    from onnx import ModelProto

    model = ModelProto.FromString(content)
    _bring_in(model.graph.initializer, path)
    tracer, problems = _Tracer(model.graph), []
    outputs = sorted(model.graph.output[:8], key=lambda item: bool(SPREAD.search(item.name)))
    widths = [dim.dim_value for item in outputs for dim in item.type.tensor_type.shape.dim[-1:]]
    for output in outputs:
        try:
            value = tracer.value(output.name)
            stack = value.stack if isinstance(value, _Ranked) else value
            if not isinstance(stack, Stack):
                raise InputError("its graph's output is not that of a plain dense network")
            saved = {entry.key: entry.value for entry in model.metadata_props}.get(TASK_KEY)
            spread = tracer.joined or widths.count(2) > 1 or bool(SPREAD.search(outputs[-1].name))
            chooses = isinstance(value, _Ranked) or bool(saved)
            contents = described("ONNX graph", stack, chooses=chooses, spread=spread)
        except InputError as problem:
            problems.append(problem)
            continue
        task = Task.model_validate_json(saved) if saved else None
        return replace(contents, lander=3 if task else None, task=task)
    raise problems[0]
