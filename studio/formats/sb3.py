"""Stable-Baselines3 and sb3-contrib models: a JSON description beside a state_dict."""

import base64
import io
import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from studio.errors import InputError
from studio.formats.contents import Candidate, Contents
from studio.formats.names import natural
from studio.formats.pickled_arrays import Finder, as_array
from studio.formats.pickles import Name, unpickle
from studio.formats.pytorch import read_torch
from studio.formats.reading import Hidden, Reading
from studio.formats.refusals import EXPORT, another_environment, listed, wrong_inputs
from studio.formats.stack import Stack
from studio.formats.torch_models import Module
from studio.formats.vecnormalize import Training, normalisation
from studio.policy import INPUTS
from studio.task import Array

FORMAT = "Stable-Baselines3 model"
WEIGHTS = "policy.pth"

_POLICY_MODULE = re.compile(r"(?:stable_baselines3|sb3_contrib)\.(?:common\.)?(\w+)")
# By the module of the policy's class: the modules that an observation passes through, in order.
_ACTOR_CRITIC = ("mlp_extractor.shared_net", "mlp_extractor.policy_net", "action_net")
_ROUTES = {
    **dict.fromkeys(("policies", "maskable", "ppo", "a2c"), _ACTOR_CRITIC),
    **dict.fromkeys(("sac", "tqc", "crossq", "td3"), ("actor.latent_pi", "actor.mu")),
    "dqn": ("q_net.q_net",),
    "qrdqn": ("quantile_net.quantile_net",),
    "ars": ("action_net",),
}


def _serialized(entry: Any) -> Any:
    """A value that the description keeps as a pickle."""
    return unpickle(io.BytesIO(base64.b64decode(entry[":serialized:"]))).root if entry else None


def _space(entry: Any) -> tuple[str, dict[str, Any]]:
    call = _serialized(entry)
    return call.name, call.state


def _number(value: Any) -> float:
    return float(as_array(value).flat[0])


def _check_spaces(data: Mapping[str, Any]) -> None:
    _, seen = _space(data["observation_space"])
    kind, done = _space(data["action_space"])
    shape, action_shape = (space.get("_shape", space.get("shape")) for space in (seen, done))
    if shape not in ((INPUTS,), [INPUTS]):
        sizes = [str(size) for size in shape or () if type(size) is int]
        if sizes and (count := prod(map(int, sizes[:4]))) in range(2 * INPUTS, 200, INPUTS):
            raise wrong_inputs(count)
        raise another_environment(f"it observes {'×'.join(sizes[:4]) or 'another kind of'} values")
    if kind.endswith(".Discrete"):
        if (actions := _number(done["n"])) != 4:
            raise another_environment(f"it chooses among {actions:g} discrete actions")
    elif not kind.endswith(".Box") or action_shape not in ((2,), [2]):
        raise another_environment("its actions are of another kind or number")
    elif (np.abs([as_array(done[end]) for end in ("low", "high")]) != 1).any():
        raise another_environment("its actions do not run from -1 to 1")
    elif (high := as_array(seen["high"])).dtype == np.float64 and np.isinf(high).all():
        raise another_environment("its spaces are those of MuJoCo's Swimmer")


def _lander(data: Mapping[str, Any]) -> int | None:
    """Gym never had v3, and Gymnasium widened the bound on x from 1.5 to 2.5 when it came."""
    name, space = _space(data["observation_space"])
    return 2 if name.startswith("gym.") else {1.5: 2, 2.5: 3}.get(_number(space["high"]))


def _training(data: Mapping[str, Any], kind: str) -> Training:
    last, original = (
        Finder().array(_serialized(data.get(key))) for key in ("_last_obs", "_last_original_obs")
    )
    algorithm = "ars" if kind == "ars" else "off-policy" if "buffer_size" in data else "on-policy"
    return Training(algorithm, float(data.get("num_timesteps", 0)), last, original)


def _activation(kind: str, settings: Mapping[str, Any]) -> Module | None:
    if "activation_fn" not in settings:
        return Module("Tanh" if _ROUTES[kind] is _ACTOR_CRITIC else "ReLU", {})
    named = re.fullmatch(r"<class '(torch\.nn\.[\w.]*)'>", str(settings["activation_fn"]))
    if not named:
        return None
    ends = {"ReLU6": (0, 6), "Hardtanh": (-1, 1)}.get(named[1].rpartition(".")[2], ())
    return Module(named[1], dict(zip(("min_val", "max_val"), ends, strict=False)))


def _squashes(kind: str, data: Mapping[str, Any]) -> bool:
    if kind != "ars":
        return _ROUTES[kind][-1] == "actor.mu"
    return _serialized(data["policy_class"]) != Name("sb3_contrib.ars.policies.ARSLinearPolicy")


def _route(modules: Sequence[str], arrays: Mapping[str, Array]) -> dict[str, dict[str, Array]]:
    """The layers in these modules, in order, each with its own arrays."""
    route: dict[str, dict[str, Array]] = {}
    for module in modules:
        for name in sorted(arrays, key=natural):
            if name.startswith(f"{module}."):
                owner, _, leaf = name.rpartition(".")
                route.setdefault(owner, {})[leaf] = arrays[name]
    return route


def _dense(stack: Stack, name: str, own: Mapping[str, Array]) -> Stack:
    if own.keys() - {"bias"} != {"weight"} or own["weight"].ndim != 2:
        raise InputError(f"its custom layer {listed([name])} is not a dense one. {EXPORT}")
    return stack.dense(own["weight"].T, own.get("bias"))


def _actor(
    kind: str, data: Mapping[str, Any], arrays: Mapping[str, Array], stack: Stack, guess: Hidden
) -> Stack:
    """The policy's greedy action. `guess` is the activation of any custom part."""
    settings, layers = data.get("policy_kwargs") or {}, _route(_ROUTES[kind], arrays)
    route, custom = list(layers), Module("torch.nn.Identity" if guess == "linear" else guess, {})
    activation = _activation(kind, settings) or custom
    for name, own in _extractor(kind, arrays).items():
        stack = custom.after(_dense(stack, name, own), {})
    for name, own in layers.items():
        if "ra_mean" in own:  # CrossQ's batch renormalisation
            epsilon = float(settings.get("batch_norm_eps", 1e-3))
            stack = stack.standardised(own["ra_mean"], own["ra_var"], epsilon)
            stack = stack.scaled(own["scale"], own["bias"])
        else:
            stack = _dense(stack, name, own)
            stack = stack if name == route[-1] else activation.after(stack, {})
    if kind == "qrdqn":  # An action's value is the mean of its quantiles.
        quantiles = stack.width // 4
        return stack.dense(np.tile(np.eye(4), (quantiles, 1)) / quantiles)
    if kind != "td3" and route[-1] == "actor.mu.0":  # gSDE limits the mean
        limit = float(settings.get("clip_mean", 2.0))
        stack = stack.clipped(-limit, limit)
    squashes = settings.get("squash_output", _squashes(kind, data))
    return stack.activated("tanh") if squashes and stack.width == 2 else stack


def _extractor(kind: str, arrays: Mapping[str, Array]) -> dict[str, dict[str, Array]]:
    """The actor's own, since a shared feature extractor is stored several times."""
    owner = _ROUTES[kind][0].partition(".")[0]
    names = "pi_features_extractor", f"{owner}.features_extractor", "features_extractor"
    return next(filter(None, (_route([name], arrays) for name in names)), {})


def read_sb3(member: Callable[[str], bytes], model: Path, statistics: str) -> Contents:
    """`member` gives the model's files by name, from its zip or from the folder it unpacks to."""
    data = json.loads(member("data"))
    _check_spaces(data)
    module = str(data["policy_class"].get("__module__"))
    kind = known[1] if (known := _POLICY_MODULE.match(module)) else ""
    front, notes = normalisation(_training(data, kind), model, statistics)
    arrays = read_torch(member(WEIGHTS)).arrays
    contents = Contents(FORMAT, arrays=arrays, front=front, notes=notes, lander=_lander(data))
    if kind in ("dqn", "qrdqn") and not notes and isinstance(gamma := data.get("gamma"), float):
        contents = replace(contents, discount=gamma if 0 <= gamma <= 1 else None)
    if kind not in _ROUTES or not _route(_ROUTES[kind][-1:], arrays):
        return replace(contents, unknown=f"a custom policy from {listed([module])}")
    settings, build = data.get("policy_kwargs") or {}, partial(_actor, kind, data, arrays, front)
    network = build("relu").network()
    if "FlattenExtractor" not in str(settings.get("features_extractor_class", "FlattenExtractor")):
        unknown = "a custom feature extractor"
    elif _extractor(kind, arrays) or not _activation(kind, settings):
        unknown = "a custom activation or feature extractor"
    else:
        return replace(contents, network=network)
    candidate = Candidate(build, Reading(layers=network.shape.sizes), ("relu", "tanh"), ())
    return replace(contents, candidate=candidate, unknown=unknown)
