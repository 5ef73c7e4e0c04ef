"""Named arrays, grouped into dense layers, normalisation layers and observation statistics."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import inf

from studio.formats.names import BIAS, TRAINING, WEIGHT, natural, owner
from studio.formats.reading import Layout
from studio.formats.stack import Stack
from studio.policy import INPUTS
from studio.task import Array

_ROLES = {
    "weight": "scale", "gamma": "scale", "bias": "shift", "beta": "shift",
    "running_mean": "mean", "moving_mean": "mean", "running_var": "var", "moving_variance": "var",
}  # fmt: skip
_OTHER_NORM = re.compile(r"(?<![a-z])(gn|rms)|group|instance|film", re.IGNORECASE)
_STATISTIC = re.compile(
    r"(?i)(?<![a-z])(?:(?P<mean>mean|mu)|(?P<var>var|variance)|(?P<std>std))_?$"
)


@dataclass(frozen=True, eq=False)
class Dense:
    key: str
    matrix: Array
    """As stored, whichever way round that is."""
    bias: Array | None

    @property
    def name(self) -> str:
        return re.sub(r"\.(weight|kernel|weight_mu)$", "", self.key)

    def upright(self, layout: Layout) -> Array:
        return self.matrix if layout == "inputs-by-outputs" else self.matrix.T


@dataclass(frozen=True, eq=False)
class Norm:
    """Batch normalisation if it has running statistics, and otherwise layer normalisation."""

    name: str
    width: int
    arrays: Mapping[str, Array]
    epsilon: float

    def after(self, stack: Stack) -> Stack:
        if "mean" in (own := self.arrays):
            stack = stack.standardised(own["mean"], own["var"], self.epsilon)
        else:
            stack = stack.layer_normed(self.epsilon)
        return stack.scaled(own.get("scale", 1.0), own.get("shift", 0.0))


@dataclass(frozen=True, eq=False)
class Layers:
    arrays: dict[str, Array]
    """All that may play a part in acting."""
    dense: list[Dense]
    norms: list[Norm]
    statistics: dict[str, str]
    """The names of the observations' mean and their var or std, if they are there."""
    vectors: dict[str, Array]
    """Those that belong to none of these."""

    def normalised(self, stack: Stack) -> Stack:
        found = {role: self.arrays[name].astype(float) for role, name in self.statistics.items()}
        limit = float(self.arrays.get(f"{owner(self.statistics['mean'])}.clip".lstrip("."), inf))
        variance = found["var"] if "var" in found else found["std"] ** 2
        return stack.standardised(found["mean"], variance, 1e-8).clipped(-limit, limit)


def _may_act(name: str, array: Array) -> bool:
    """A module's own weights may, whatever the module is called."""
    own = name.endswith((".weight", ".bias")) and "optim" not in name.lower()
    own |= "buffer" in name and array.size == INPUTS and bool(_STATISTIC.search(name))
    idle = {"action_scale": 1, "max_action": 1, "action_bias": 0}.get(name.rpartition(".")[2])
    real = array.dtype.kind == "f" and not (array.size < 3 and (array == idle).all())
    return bool(real and array.size and (own or not TRAINING.search(name)))


def _biases(matrices: Sequence[str], vectors: Sequence[str]) -> dict[str, str]:
    """Each matrix's bias: by name, or else by position among the arrays stored with it."""
    by_name = {BIAS.sub("*", name): name for name in vectors if BIAS.search(name)}
    pairs = {m: by_name[key] for m in matrices if (key := WEIGHT.sub("*", m)) in by_name}
    groups, paired = defaultdict[str, list[list[str]]](lambda: [[], []]), {*pairs.values(), *pairs}
    for side, names in enumerate((matrices, vectors)):
        for name in (name for name in names if name not in paired):
            groups[owner(name)][side].append(name)
    for own in groups.values():
        pairs |= zip(*own, strict=True) if len(own[0]) == len(own[1]) else ()
    return pairs or dict(
        zip(matrices, vectors, strict=False) if len(matrices) == len(vectors) else ()
    )


def _take_norms(vectors: dict[str, Array]) -> list[Norm]:
    """Takes out the vectors that can only be a batch norm's, or are most likely a layer norm's."""
    norms, owned = [], defaultdict[str, dict[str, str]](dict)
    for name in vectors:
        if (role := _ROLES.get(name.rpartition(".")[2])) and owner(name):
            owned[owner(name)][role] = name
    for module, names in sorted(owned.items(), key=lambda item: natural(item[0])):
        paired = names.keys() == {"scale", "shift"} and not _OTHER_NORM.search(module)
        if paired or {"mean", "var"} <= names.keys():
            keras = any(name.endswith(("gamma", "moving_mean")) for name in names.values())
            own = {role: vectors.pop(name) for role, name in names.items()}
            norms.append(Norm(module, max(map(len, own.values())), own, 1e-3 if keras else 1e-5))
    return norms


def group_layers(stored: Mapping[str, Array]) -> Layers:
    tidy = {re.sub(r"[/\\]", ".", n[-300:].removesuffix(":0")): a for n, a in stored.items()}
    arrays = {name: array for name, array in tidy.items() if _may_act(name, array)}
    # A single row or column is a vector, unless it is called a weight.
    rows = [n for n, a in arrays.items() if 1 in a.shape and not WEIGHT.search(n.split(".")[-1])]
    vectors = {
        n: a.ravel() for n, a in arrays.items() if a.ndim == 1 or (a.ndim == 2 and n in rows)
    }
    matrices = {name: a for name, a in arrays.items() if a.ndim == 2 and name not in vectors}
    norms = _take_norms(vectors)
    words = (_STATISTIC.search(name) for name in vectors if len(vectors[name]) == INPUTS)
    statistics = {str(word.lastgroup): word.string for word in words if word}
    statistics = statistics if "mean" in statistics and len(statistics) > 1 else {}
    vectors = {name: v for name, v in vectors.items() if name not in statistics.values()}
    dense, biases = [], _biases(list(matrices), list(vectors))
    for key, matrix in matrices.items():
        fits = len(vectors.get(biases.get(key, "*"), ())) in matrix.shape
        dense.append(Dense(key, matrix, vectors.pop(biases[key]) if fits else None))
    return Layers(arrays, dense, norms, statistics, vectors)
