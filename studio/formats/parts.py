"""Named arrays, sorted into dense layers, normalisation layers and the rest."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise

from studio.formats.names import BIAS, WEIGHT
from studio.formats.stack import Stack
from studio.task import Array

_NORM_ROLES = {
    "weight": "scale", "gamma": "scale", "bias": "shift", "beta": "shift",
    "running_mean": "mean", "moving_mean": "mean",
    "running_var": "variance", "moving_variance": "variance",
}  # fmt: skip


@dataclass(frozen=True, eq=False)
class Dense:
    name: str
    matrix: Array
    """As stored, whichever way round that is."""
    bias: Array | None


@dataclass(frozen=True, eq=False)
class Norm:
    """Batch normalisation if it has running statistics, and otherwise layer normalisation."""

    name: str
    arrays: Mapping[str, Array]
    epsilon: float

    @property
    def width(self) -> int:
        return len(next(iter(self.arrays.values())))

    def after(self, stack: Stack) -> Stack:
        arrays = self.arrays
        if {"mean", "variance"} <= arrays.keys():
            stack = stack.standardised(arrays["mean"], arrays["variance"], self.epsilon)
        else:
            stack = stack.layer_normed(self.epsilon)
        return stack.scaled(arrays.get("scale", 1.0), arrays.get("shift", 0.0))


@dataclass(frozen=True, eq=False)
class Parts:
    layers: list[Dense]
    norms: list[Norm]
    vectors: dict[str, Array]
    """Those that belong to no layer."""


def _owner(name: str) -> str:
    return name.rpartition(".")[0]


def _is_vector(name: str, array: Array) -> bool:
    """A single row or column counts, unless it is called a weight."""
    leaf = name.rpartition(".")[2]
    return array.ndim == 1 or (array.ndim == 2 and 1 in array.shape and not WEIGHT.search(leaf))


def _pair(matrices: list[str], vectors: list[str], following: dict[str, str]) -> dict[str, str]:
    """Each matrix's bias: by name, or else by position among the arrays stored with it."""
    by_name = {BIAS.sub("*", name): name for name in vectors if BIAS.search(name)}
    pairs = {m: by_name[key] for m in matrices if (key := WEIGHT.sub("*", m)) in by_name}
    groups: dict[str, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    paired = {*pairs, *pairs.values()}
    for side, names in enumerate((matrices, vectors)):
        for name in names:
            if name not in paired:
                groups[_owner(name)][side].append(name)
    for group in groups.values():
        if len(group[0]) == len(group[1]):
            pairs.update(zip(*group, strict=True))
    if not pairs and len(matrices) == len(vectors):
        return dict(zip(matrices, vectors, strict=True))
    for loose_matrices, loose_vectors in groups.values():
        spare = set(loose_vectors) - set(pairs.values())
        pairs |= {m: following[m] for m in loose_matrices if following.get(m) in spare}
    return pairs


def sort_out(arrays: Mapping[str, Array]) -> Parts:
    vectors = {name: a.reshape(-1) for name, a in arrays.items() if _is_vector(name, a)}
    matrices = {name: a for name, a in arrays.items() if a.ndim == 2 and name not in vectors}
    pairs = _pair(list(matrices), list(vectors), dict(pairwise(arrays)))
    layers = []
    for name, matrix in matrices.items():
        bias = vectors.get(pairs.get(name, "*"))
        if bias is not None and len(bias) in matrix.shape:
            del vectors[pairs[name]]
        else:
            bias = None
        short = name.removesuffix(".weight").removesuffix(".kernel").removesuffix(".weight_mu")
        layers.append(Dense(short, matrix, bias))
    roles: dict[str, dict[str, Array]] = defaultdict(dict)
    epsilons = {}
    for name in list(vectors):
        owner, _, leaf = name.rpartition(".")
        if owner and leaf in _NORM_ROLES and layers:
            roles[owner][_NORM_ROLES[leaf]] = vectors.pop(name)
            # Each library has its own default, and its own words.
            epsilons[owner] = 1e-3 if leaf.startswith(("gamma", "beta", "moving")) else 1e-5
    return Parts(layers, [Norm(name, roles[name], epsilons[name]) for name in roles], vectors)
