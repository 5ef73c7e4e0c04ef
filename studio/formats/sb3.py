"""Stable-Baselines3 and sb3-contrib models: a JSON description beside a state_dict."""

import base64
import io
import json
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from studio.errors import InputError
from studio.formats.contents import Contents, listed
from studio.formats.limits import read_file
from studio.formats.names import natural
from studio.formats.pickled_arrays import Finder
from studio.formats.pickles import unpickle
from studio.formats.pytorch import read_torch
from studio.formats.stack import Stack, another_environment
from studio.kernels.dense import Activation
from studio.policy import INPUTS
from studio.task import Array

FORMAT = "Stable-Baselines3 model"
WEIGHTS = "policy.pth"
_STATISTICS = re.compile(r"[_.-]?vec_?norm[a-z]*", re.IGNORECASE)

_ACTIVATIONS: dict[str, Activation] = {
    "ReLU": "relu", "Tanh": "tanh", "ELU": "elu", "LeakyReLU": "leaky_relu", "SiLU": "silu",
    "SELU": "selu", "GELU": "gelu", "Mish": "mish", "Sigmoid": "sigmoid", "Softplus": "softplus",
    "Hardtanh": "clip", "Identity": "linear", "CELU": "elu",
}  # fmt: skip
_POLICY_MODULE = re.compile(r"(?:stable_baselines3|sb3_contrib)\.(?:common\.)?(\w+)")
# By the module of the policy's class: the modules that an observation passes through, in order.
_ACTOR_CRITIC = ("mlp_extractor.shared_net", "mlp_extractor.policy_net", "action_net")
_ROUTES = {
    **dict.fromkeys(("policies", "maskable", "ppo", "a2c"), _ACTOR_CRITIC),
    **dict.fromkeys(("sac", "tqc", "td3"), ("actor.latent_pi", "actor.mu")),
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


def _array(value: Any) -> Array:
    array = Finder().array(value)
    return np.array(float(value)) if array is None else array


def _number(value: Any) -> float:
    return float(_array(value).flat[0])


def _check_spaces(data: Mapping[str, Any]) -> None:
    _, seen = _space(data["observation_space"])
    kind, done = _space(data["action_space"])
    shape, action_shape = (space.get("_shape", space.get("shape")) for space in (seen, done))
    if shape not in ((INPUTS,), [INPUTS]):
        sizes = [str(size) for size in shape or () if type(size) is int]
        raise another_environment(f"it observes {'×'.join(sizes[:4]) or 'another kind of'} values")
    if kind.endswith(".Discrete"):
        if (count := _number(done["n"])) != 4:
            raise another_environment(f"it chooses among {count:g} discrete actions")
    elif not kind.endswith(".Box") or action_shape not in ((2,), [2]):
        raise another_environment("its actions are of another kind or number")
    elif (np.abs([_array(done[end]) for end in ("low", "high")]) != 1).any():
        raise another_environment("its actions do not run from -1 to 1")
    elif (high := _array(seen["high"])).dtype == np.float64 and np.isinf(high).all():
        raise another_environment("its spaces are those of MuJoCo's Swimmer")


def _lander(data: Mapping[str, Any]) -> int | None:
    """Gym never had v3, and Gymnasium widened the bound on x from 1.5 to 2.5 when it came."""
    name, space = _space(data["observation_space"])
    return 2 if name.startswith("gym.") else {1.5: 2, 2.5: 3}.get(_number(space["high"]))


def is_statistics(path: Path) -> bool:
    """Whether a file is a saved VecNormalize, or is named as one."""
    if path.suffix not in (".pkl", ".pickle", "") or not path.is_file():
        return False
    with suppress(OSError), path.open("rb") as file:
        return bool(_STATISTICS.search(path.stem)) or b"VecNormalize" in file.read(100)
    return False


def _statistics_file(model: Path) -> Path | None:
    """Beside the model, or in a folder with its name, as the RL Zoo leaves it."""
    folders = [folder for folder in (model.with_suffix(""), model.parent) if folder.is_dir()]
    for folder in dict.fromkeys(folders):
        found = [path for path in sorted(folder.glob("[!.]*")) if is_statistics(path)]
        for path in found:  # A checkpoint's own comes first, then one that names no model.
            if _STATISTICS.sub("", path.stem).strip("_.-") == model.stem:
                return path
        found.sort(key=lambda path: len(path.name))
        if len(found) == 1 or (found and _STATISTICS.fullmatch(found[0].stem)):
            return found[0]
    return None


def _normaliser(path: Path) -> Stack | None:
    """What a saved VecNormalize does to observations, or None if it scales only rewards."""
    content = read_file(path)
    try:
        saved = unpickle(io.BytesIO(content)).root.state
        if not saved["norm_obs"]:
            return None
        mean, variance = (_array(saved["obs_rms"].state[key]) for key in ("mean", "var"))
        limit = _number(saved["clip_obs"])
        scaled = Stack().standardised(mean, variance, _number(saved["epsilon"]))
        return scaled.clipped(-limit, limit)
    except (ValueError, LookupError, AttributeError, TypeError, ArithmeticError) as error:
        raise InputError(
            f"{path.name} beside it is damaged, or is not a VecNormalize for the lander"
        ) from error


def _front(data: Mapping[str, Any], model: Path) -> tuple[Stack, tuple[str, ...]]:
    """The last observation saved with a model shows whether it was trained on scaled ones."""
    last = Finder().array(_serialized(data.get("_last_obs")))
    scaled = last is not None and not np.isin(last[..., -2:], (0, 1)).all()  # the leg flags
    path = _statistics_file(model)
    if path is None and scaled:
        raise InputError(
            "it was trained on normalised observations, and cannot fly without their statistics. "
            "Put its vecnormalize.pkl beside it"
        )
    if path is None:
        return Stack(), ()
    unused = Stack(), (f"{path.name} beside it is not used: the model saw raw observations.",)
    wrapped = data.get("_last_original_obs", True) is not None
    if last is not None and not scaled and not wrapped:
        return unused
    front = _normaliser(path)
    if front is None:
        return unused
    shifts = front.layers[0].bias if front.layers else front.bias
    if last is not None and not scaled and shifts[-2:].all():
        return unused
    return front, (f"Observations are normalised as {path.name} says.",)


def _activation(kind: str, settings: Mapping[str, Any]) -> Activation | None:
    if "activation_fn" not in settings:
        return "tanh" if _ROUTES[kind] is _ACTOR_CRITIC else "relu"
    named = re.fullmatch(r"<class 'torch\.nn\.[\w.]*\.(\w+)'>", str(settings["activation_fn"]))
    return _ACTIVATIONS.get(named[1]) if named else None


def _actor(kind: str, data: Mapping[str, Any], contents: Contents) -> Stack | None:
    """The policy's greedy action, or None where custom code decides what it is."""
    settings, arrays = data.get("policy_kwargs") or {}, contents.arrays
    activation = _activation(kind, settings)
    route = [
        name.removesuffix(".weight")
        for module in _ROUTES[kind]
        for name in sorted(arrays, key=natural)
        if re.fullmatch(rf"{re.escape(module)}(\.\d+)?\.weight", name)
    ]
    extractor = str(settings.get("features_extractor_class", "FlattenExtractor"))
    custom = "FlattenExtractor" not in extractor or any(".features_" in f".{n}" for n in arrays)
    if not route or custom or not activation or any(arrays[f"{n}.weight"].ndim != 2 for n in route):
        return None
    stack = contents.front
    for index, name in enumerate(route):
        stack = stack.activated(activation) if index else stack
        stack = stack.dense(arrays[f"{name}.weight"].T, arrays.get(f"{name}.bias"))
    if kind == "qrdqn":  # An action's value is the mean of its quantiles.
        quantiles = stack.width // 4
        return stack.dense(np.tile(np.eye(4), (quantiles, 1)) / quantiles)
    if kind in ("sac", "tqc") and route[-1] == "actor.mu.0":  # gSDE limits the mean
        limit = float(settings.get("clip_mean", 2.0))
        stack = stack.clipped(-limit, limit)
    squashes = kind in ("sac", "tqc", "td3") or (kind == "ars" and len(route) > 1)
    squashes = settings.get("squash_output", squashes)
    return stack.activated("tanh") if squashes and stack.width == 2 else stack


def _actor_arrays(arrays: Mapping[str, Array]) -> dict[str, Array]:
    """A shared feature extractor is stored three times, and the actor needs one copy."""
    own = any(name.startswith("pi_features_extractor.") for name in arrays)
    return {n: a for n, a in arrays.items() if not (own and n.startswith("features_extractor."))}


def read_sb3(member: Callable[[str], bytes], model: Path) -> Contents:
    """`member` gives the model's files by name, from its zip or from the folder it unpacks to."""
    data = json.loads(member("data"))
    _check_spaces(data)
    front, notes = _front(data, model)
    arrays = _actor_arrays(read_torch(member(WEIGHTS)).arrays)
    contents = Contents(FORMAT, None, arrays, front, notes, _lander(data))
    module = str(data["policy_class"].get("__module__"))
    known = _POLICY_MODULE.match(module)
    if known and known[1] in _ROUTES and (actor := _actor(known[1], data, contents)):
        return replace(contents, network=actor.network())
    note = f"Its policy ({listed([module])}) has custom parts, so only its weights could be read."
    return replace(contents, notes=(*notes, note))
