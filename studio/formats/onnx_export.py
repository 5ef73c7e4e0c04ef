"""A network pilot as an ONNX graph."""

from typing import Any

import numpy as np

from studio.errors import InputError
from studio.kernels.dense import LEAK, NORM_EPSILON, Activation
from studio.pilot import Pilot
from studio.policy import INPUTS, GraphPolicy, Layered

SUFFIX = ".onnx"
DATA_SUFFIX = ".data"  # added to a graph's name, for the file in which torch keeps its weights
TASK_KEY = "lander_studio.task"
OPERATORS: dict[Activation, tuple[str, dict[str, Any]]] = {
    "linear": ("Identity", {}),
    "relu": ("Relu", {}),
    "tanh": ("Tanh", {}),
    "cos": ("Cos", {}),
    "sigmoid": ("Sigmoid", {}),
    "elu": ("Elu", {"alpha": 1.0}),
    "leaky_relu": ("LeakyRelu", {"alpha": LEAK}),
    "selu": ("Selu", {"alpha": 1.67326324, "gamma": 1.05070099}),
    "gelu": ("Gelu", {"approximate": "none"}),
    "gelu_tanh": ("Gelu", {"approximate": "tanh"}),
    "softplus": ("Softplus", {}),
    "mish": ("Mish", {}),
}
"""The activations that are one operator each, with the attributes that make it so."""


def dump_onnx(pilot: Pilot) -> bytes:
    """Takes `observation`, (batch, 8). Gives `action`, after `values` for a discrete pilot."""
    from onnx import TensorProto, helper, numpy_helper

    network = pilot.policy
    if not isinstance(network, Layered):
        raise InputError(f"Only a network can be written as ONNX, and this is: {network.summary}.")
    nodes: list[Any] = []
    constants: list[Any] = []

    def add(operator: str, *inputs: Any, output: str = "", **attributes: Any) -> str:
        names = []
        for value in inputs:
            if not isinstance(value, str):
                array = np.asarray(value, np.float32)
                constants.append(numpy_helper.from_array(array, f"constant{len(constants)}"))
            names.append(value if isinstance(value, str) else constants[-1].name)
        output = output or f"{operator.lower()}{len(nodes)}"
        nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    value = earlier = "observation"
    for layer in network.layers:
        if isinstance(network, GraphPolicy) and value != earlier:
            value = earlier = add("Concat", earlier, value, axis=1)
        value = add("Gemm", value, layer.weights, layer.bias)
        if layer.activation == "clip":
            value = add("Clip", value, -1, 1)
        elif layer.activation == "silu":
            value = add("Mul", value, add("Sigmoid", value))
        elif layer.activation == "norm":
            value = add("LayerNormalization", value, np.ones_like(layer.bias), epsilon=NORM_EPSILON)
        elif layer.activation != "linear":
            operator, attributes = OPERATORS[layer.activation]
            value = add(operator, value, **attributes)

    def floats(name: str, width: int) -> Any:
        return helper.make_tensor_value_info(name, TensorProto.FLOAT, ["batch", width])

    if network.continuous:
        bounded = network.layers[-1].activation in ("tanh", "clip")
        last = ("Identity", value) if bounded else ("Clip", value, -1, 1)
        outputs = [floats(add(*last, output="action"), 2)]
    else:
        values = add("Identity", value, output="values")
        action = add("ArgMax", values, output="action", axis=1, keepdims=0)
        outputs = [
            floats(values, 4),
            helper.make_tensor_value_info(action, TensorProto.INT64, ["batch"]),
        ]
    graph = helper.make_graph(nodes, "pilot", [floats("observation", INPUTS)], outputs, constants)
    # The oldest versions that will do, so that old runtimes load it too.
    recent = any(node.op_type in ("Gelu", "Mish") for node in nodes)
    model = helper.make_model(
        graph,
        opset_imports=[helper.make_opsetid("", 20 if recent else 17)],
        ir_version=9 if recent else 8,
        producer_name="Lander Studio",
    )
    helper.set_model_props(model, {TASK_KEY: pilot.task.model_dump_json()})
    return model.SerializeToString()
