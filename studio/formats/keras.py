"""Keras 2 and 3 models, as .h5 or .keras, and their weights-only files."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from math import inf
from typing import Any

import numpy as np

from studio.errors import InputError
from studio.formats.contents import Contents, described
from studio.formats.hdf5 import read_hdf5
from studio.formats.limits import Archive, check_arrays
from studio.formats.names import FUNCTIONS, SPREAD, kind_of
from studio.formats.reading import Reading
from studio.formats.refusals import listed, wrong_outputs
from studio.formats.stack import Stack
from studio.kernels.dense import Activation
from studio.task import Array

WEIGHTS = "model.weights.h5"

_ACTIVATIONS: dict[str, Activation] = {
    "linear": "linear", "relu": "relu", "tanh": "tanh", "sigmoid": "sigmoid", "elu": "elu",
    "selu": "selu", "gelu": "gelu", "silu": "silu", "swish": "silu", "mish": "mish",
    "softplus": "softplus", "hard_tanh": "clip",
}  # fmt: skip
_IDLE = {
    "InputLayer", "Flatten", "Reshape", "Identity", "Dropout", "AlphaDropout", "GaussianDropout",
    "GaussianNoise", "ActivityRegularization",
}  # fmt: skip
_MODELS = {"Sequential", "Functional", "Model"}
_MERGES = {"add", "subtract", "multiply", "concatenate", "average", "maximum", "minimum", "dot"}
_OPAQUE = {"lambda", "rescaling"}  # What they do is in no file of weights.

type Config = Mapping[str, Any]


class _Unsupported(Exception):
    """The description names something whose workings are not known here."""


@dataclass(frozen=True, eq=False)
class _Layer:
    kind: str
    config: Config
    names: tuple[str, ...]
    """Of the models around it, then its own. An .h5 model keeps weights under these."""
    slot: str
    """Where a .keras model keeps them: by class, numbered in order."""


type Weights = Callable[[_Layer], Mapping[str, Array]]


def _roles(kind: str, config: Config) -> list[str]:
    """What a layer's numbered variables are."""
    learnt = [
        role for role, flag in (("gamma", "scale"), ("beta", "center")) if config.get(flag, True)
    ]
    return {
        "BatchNormalization": [*learnt, "moving_mean", "moving_variance"],
        "LayerNormalization": learnt,
        "Normalization": ["mean", "variance"],
        "PReLU": ["alpha"],
    }.get(kind, ["kernel", "bias"])


def _snake(kind: str) -> str:
    words = re.sub("(.)([A-Z][a-z]+)", r"\1_\2", kind)
    return re.sub("([a-z])([A-Z])", r"\1_\2", words).lower()


def _sources(node: Any, known: Mapping[str, Any]) -> Iterator[tuple[str, int]]:
    """The layers named in a node, and which call of each. Keras writes [name, call, tensor]."""
    if isinstance(node, list) and len(node) >= 3 and isinstance(node[0], str) and node[0] in known:
        yield node[0], node[1]
    elif isinstance(node, list | dict):
        for child in node.values() if isinstance(node, dict) else node:
            yield from _sources(child, known)


def _routes(model: _Layer) -> list[list[_Layer]]:
    """For each of a model's outputs, the layers that lead to it, or the one that blocks the way."""
    entries, layers, counts, order = {}, dict[str, _Layer](), Counter[str](), []
    # Before Keras 2.2.3, a Sequential's whole description was its list of layers.
    listing = model.config if isinstance(model.config, list) else model.config["layers"]
    check_arrays(len(listing))
    for index, entry in enumerate(listing):
        kind, config = entry["class_name"], entry["config"]
        order.append(name := entry.get("name") or config.get("name") or str(index))
        if name not in layers:
            slot = f"{_snake(kind)}_{counts[kind]}".removesuffix("_0")
            counts[kind] += 1
            entries[name] = entry
            layers[name] = _Layer(kind, config, (*model.names, name), f"{model.slot}/layers/{slot}")
    if model.kind == "Sequential":
        return [[layers[name] for name in order]]

    def feeding(name: str, call: int) -> list[tuple[str, int]]:
        calls = entries[name]["inbound_nodes"]
        if layers[name].kind in _MODELS and calls[1:]:  # Versions number these calls differently.
            raise InputError("it uses a nested model more than once. Export it as ONNX")
        return list(_sources(calls[call] if calls[1:] else calls, layers))

    routes = []
    for output in list(_sources(model.config["output_layers"], layers))[:8]:
        route = [output]
        while len(sources := feeding(*route[0])) == 1:
            check_arrays(len(route))
            route.insert(0, sources[0])
        routes.append([layers[name] for name, _ in route])
    return routes


def _activated(stack: Stack, name: Any) -> Stack:
    name = name.get("config") if isinstance(name, dict) else name
    if name in ("softmax", "log_softmax"):
        return stack.softmax()
    if name == "leaky_relu":
        return stack.leaky(0.2)
    if name == "relu6":
        return stack.clipped(0, 6)
    if not isinstance(name, str) or name not in _ACTIVATIONS:
        raise _Unsupported(f"the activation {listed([str(name)])}")
    return stack.activated(_ACTIVATIONS[name])


def _apply(stack: Stack, layer: _Layer, weights: Weights) -> Stack:
    config, own = layer.config, weights(layer)
    match layer.kind:
        case kind if kind in _IDLE:
            return stack
        case kind if kind in _MODELS and len(routes := _routes(layer)) == 1:
            return _follow(stack, routes[0], weights)
        case "Dense" if "kernel" in own and not config.get("lora_rank"):
            bias = own["bias"] if config.get("use_bias", True) else None
            return _activated(stack.dense(own["kernel"], bias), config.get("activation", "linear"))
        case "Activation":
            return _activated(stack, config["activation"])
        case "Softmax":
            return stack.softmax()
        case "ReLU" if not config.get("threshold") and not config.get("negative_slope"):
            return stack.clipped(0, config.get("max_value") or inf)
        case "ReLU" | "LeakyReLU" if not config.get("threshold") and not config.get("max_value"):
            return stack.leaky(config.get("negative_slope", config.get("alpha")))
        case "PReLU":
            return stack.leaky(own["alpha"])
        case "ELU" if config.get("alpha", 1) == 1:
            return stack.activated("elu")
        case "Rescaling":
            return stack.scaled(config["scale"], config["offset"])
        case "Normalization" if not config.get("invert"):
            given = own if config.get("mean") is None else config
            return stack.standardised(given["mean"], np.maximum(given["variance"], 1e-14), 0)
        case "BatchNormalization":
            stack = stack.standardised(
                own["moving_mean"], own["moving_variance"], config["epsilon"]
            )
        case "LayerNormalization" if not config.get("rms_scaling"):
            stack = stack.layer_normed(config["epsilon"])
        case _:
            raise _Unsupported(f"a {listed([layer.kind])} layer")
    return stack.scaled(own.get("gamma", 1.0), own.get("beta", 0.0))


def _chooses(layer: _Layer) -> bool:
    return layer.kind == "Softmax" or "softmax" in str(layer.config.get("activation"))


def _follow(stack: Stack, route: list[_Layer], weights: Weights) -> Stack:
    working = [layer for layer in route if layer.kind not in _IDLE]
    for layer in working:
        if _chooses(layer) and layer is not working[-1]:
            raise InputError("it has a softmax before its last layer, which cannot fly here")
        stack = _apply(stack, layer, weights)
    return stack


def _actor(description: Config, weights: Weights) -> Contents:
    """The first output that could be an action. A critic's has one unit, and a spread's follows."""
    if description["class_name"] not in _MODELS:
        raise _Unsupported(f"a subclass of Model, {listed([description['class_name']])}")
    model = _Layer(description["class_name"], description["config"], (), "")
    routes, problems = _routes(model), list[Exception]()
    for route in sorted(routes, key=lambda route: bool(SPREAD.search(route[-1].names[-1]))):
        try:
            stack = _follow(Stack(), route, weights)
            if stack.width in (2, 4):
                ends = [[x for x in each if x.kind == "Dense"][-1:] for each in routes]
                spread = sum(x.config.get("units") == 2 for end in ends for x in end) > 1
                return described("Keras model", stack, chooses=_chooses(route[-1]), spread=spread)
            problems.append(wrong_outputs(stack.width))
        except (_Unsupported, InputError) as problem:
            problems.insert(0, problem)
    raise problems[0]


def _by_owner(arrays: Mapping[str, Array]) -> dict[str, dict[str, Array]]:
    owners: dict[str, dict[str, Array]] = defaultdict(dict)
    for name, array in arrays.items():
        owner, _, leaf = name.replace("_layer_checkpoint_dependencies", "layers").rpartition("/")
        owners[owner][leaf.removesuffix(":0")] = array
    return owners


def _named(arrays: Mapping[str, Array]) -> dict[str, Array]:
    """Without a description, the number and shape of a layer's variables tell what they are."""
    named: dict[str, Array] = {}
    for owner, own in _by_owner(arrays).items():
        if owner.endswith("/vars"):
            kind = {1: "PReLU", 2: "LayerNormalization"}.get(len(own), "BatchNormalization")
            if any(array.ndim > 1 for array in own.values()):
                kind = "Dense"
            elif re.search(r"/normalization(_\d+)?/vars", owner):
                kind = "Normalization"
            roles = _roles(kind, {})
            own = dict(zip(roles, own.values(), strict=False)) if len(own) <= len(roles) else own
        named |= {f"{_short(owner)}.{leaf}".lstrip("."): array for leaf, array in own.items()}
    return named


def _short(group: str) -> str:
    """Keras 2 repeats a layer's name, as in model_weights/dense/model/dense."""
    steps = [step for step in group.split("/") if step not in ("model_weights", "layers", "vars")]
    return ".".join(reversed(dict.fromkeys(reversed(steps))))


def _bare(format: str, arrays: Mapping[str, Array], groups: list[str], unknown: str) -> Contents:
    """A layer without weights still leaves a group, which by default has the name of its class."""
    names = tuple(map(_short, groups))
    kinds = set(map(kind_of, names))
    dueling = any(array.shape[1:] == (1,) for array in arrays.values())
    if (merges := kinds & _MERGES) and not dueling:
        raise InputError(
            f"its branches are joined by a layer ({listed(sorted(merges))}) that is no dueling "
            "head's, and only a plain chain of layers can fly here"
        )
    if opaque := kinds & _OPAQUE:
        unknown = unknown or f"a layer ({listed(sorted(opaque))}) whose workings it does not record"
    if "leakyrelu" in kinds:
        raise InputError(
            'its LeakyReLU layers need their slope. Save it with model.save("x.keras")'
        )
    # An activation gets a layer of its own so that a norm can come first.
    hints = Reading(norm="before" if kinds & {"activation", *FUNCTIONS} else "auto")
    return Contents(format, arrays=_named(arrays), names=names, hints=hints, unknown=unknown)


def _contents(
    description: Config, arrays: Mapping[str, Array], groups: list[str], weights: Weights
) -> Contents:
    try:
        return _actor(description, weights)
    except _Unsupported as part:
        dense = re.findall(r'"units": (\d+), "activation": "(\w+)"', json.dumps(description))
        hidden = sorted({name for units, name in dense if int(units) > 4})
        return _bare("Keras model", arrays, [*groups, *hidden], str(part))


def _description(content: bytes) -> Config | None:
    """The `model_config` attribute, which lies in the file as it is. See `read_hdf5` for why."""
    for text in islice(re.finditer(rb'\0(\{"[ -~]{20,})', content), 16):
        with suppress(ValueError):
            found, _ = json.JSONDecoder().raw_decode(text[1].decode())
            if {"class_name", "config"} <= found.keys():
                return found
    return None


def read_h5(content: bytes) -> Contents:
    arrays, groups = read_hdf5(content)
    if (description := _description(content)) is None:
        return _bare("Keras weights file", arrays, groups, "")
    owners = _by_owner(arrays)

    def weights(layer: _Layer) -> Mapping[str, Array]:
        inside = [o for o in owners if f"{o}/".startswith(f"model_weights/{layer.names[0]}/")]
        if len(layer.names) > 1:
            inside = [o for o in inside if o.endswith(f"/{layer.names[-1]}")]
        return owners[inside[0]] if inside else {}

    return _contents(description, arrays, groups, weights)


def read_keras(archive: Archive) -> Contents:
    folder = archive.folder_of(WEIGHTS)
    arrays, groups = read_hdf5(archive.read(f"{folder}{WEIGHTS}"))
    owners = _by_owner(arrays)

    def weights(layer: _Layer) -> Mapping[str, Array]:
        own = owners.get(f"{layer.slot[1:]}/vars", {})
        roles = enumerate(_roles(layer.kind, layer.config))
        return {role: own[str(index)] for index, role in roles if str(index) in own}

    return _contents(json.loads(archive.read(f"{folder}config.json")), arrays, groups, weights)
