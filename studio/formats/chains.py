"""Finding the pilot among a file's layers: chains that lead from observations to actions."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby, islice, pairwise, takewhile

from studio.formats.contents import Draft, listed
from studio.formats.names import COPY, CRITIC, SPREAD, family, natural
from studio.formats.parts import Dense, Norm, Parts
from studio.formats.reading import Hidden, Layout, Output, Reading
from studio.formats.stack import Stack
from studio.policy import INPUTS, MAX_LAYERS
from studio.task import Array

MAX_SEARCH = 500  # partial chains looked at in one group of layers
MAX_CHAINS = 8
ODDITY = 20.0  # doubt for a layer left out, or for layers taken in a strange order
LAYOUTS: tuple[Layout, ...] = ("outputs-by-inputs", "inputs-by-outputs")


@dataclass(frozen=True, eq=False)
class _Chain:
    layers: tuple[Dense, ...]
    layout: Layout
    scope: str
    doubt: float


def _matrix(layer: Dense, layout: Layout) -> Array:
    return layer.matrix if layout == "inputs-by-outputs" else layer.matrix.T


def _sizes(layers: Sequence[Dense], layout: Layout) -> tuple[int, ...]:
    return INPUTS, *(_matrix(layer, layout).shape[1] for layer in layers)


def _paths(layers: Sequence[Dense], layout: Layout) -> Iterator[tuple[Dense, ...]]:
    """Every run of layers that fit each other, in which numbered layers keep their order."""
    takers, families = defaultdict(list), {layer: family(layer.name) for layer in layers}
    ranks = {layer: i for i, layer in enumerate(sorted(layers, key=lambda x: natural(x.name)))}
    for layer in layers:
        inputs, outputs = _matrix(layer, layout).shape
        if layer.bias is None or len(layer.bias) == outputs:
            takers[inputs].append(layer)

    def extend(path: tuple[Dense, ...], width: int) -> Iterator[tuple[Dense, ...]]:
        reached = {families[layer]: ranks[layer] for layer in path}
        for layer in takers[width] if len(path) <= MAX_LAYERS else ():
            if ranks[layer] > reached.get(families[layer], -1):
                yield (*path, layer)
                yield from extend((*path, layer), _matrix(layer, layout).shape[1])

    return extend((), INPUTS)


def _doubt(path: tuple[Dense, ...], places: dict[Dense, int]) -> float:
    runs = [name for name, _ in groupby(family(layer.name) for layer in path)]
    backward = sum(
        places[a] > places[b] and family(a.name) != family(b.name) for a, b in pairwise(path)
    )
    return ODDITY * (len(runs) - len(set(runs)) - len(path) + backward / 4)


def _chains(layers: Sequence[Dense], reading: Reading, scope: str = "") -> list[_Chain]:
    """Where groups such as `actor.` and `best.` each hold a network, no chain mixes them."""
    groups = defaultdict(list)
    for layer in layers:
        head, dot, _ = layer.name[len(scope) :].partition(".")
        if dot and scope.count(".") < 8:
            groups[f"{scope}{head}."].append(layer)
    inner = [
        chain
        for name, group in groups.items()
        if len(group) > 1 or len(layers) == 1
        for chain in _chains(group, reading, name)
    ]
    if inner:
        return inner
    places = {layer: place for place, layer in enumerate(layers)}
    found = [
        (_doubt(path, places), path, layout)
        for layout in LAYOUTS
        if reading.admits(layout=layout)
        for path in islice(_paths(layers, layout), MAX_SEARCH)
        if (sizes := _sizes(path, layout))[-1] in (2, 4) and reading.admits_sizes(sizes)
    ]
    found.sort(key=lambda item: item[0])
    return [
        _Chain(path, layout, scope, doubt - found[0][0])
        for doubt, path, layout in found[:MAX_CHAINS]
    ]


def _place_norms(chain: _Chain, norms: Sequence[Norm]) -> dict[int, Norm]:
    """The normalisation, if any, between each layer and the one before it."""
    left = [norm for norm in norms if norm.name.startswith(chain.scope)]
    placed = {}
    for index, width in enumerate(_sizes(chain.layers, chain.layout)[:-1]):
        upcoming = chain.layers[index].name
        for norm in left:
            # Numbers tell where it stands only in a sequence that it shares with the layer.
            later = family(norm.name) == family(upcoming) and natural(norm.name) > natural(upcoming)
            if norm.width == width and not later:
                placed[index] = norm
                left.remove(norm)
                break
    return placed


def _statistics(vectors: dict[str, Array]) -> dict[str, Array]:
    """The mean and variance of the observations, where they were saved with the weights."""
    found: dict[str, Array] = {}
    for name, vector in vectors.items():
        word = re.search(r"(?<![a-z])(mean|var|std)(iance)?(?![a-z])", name.lower())
        if word and len(vector) == INPUTS:
            key = "mean" if word[1] == "mean" else "variance"
            found.setdefault(key, vector.astype(float) ** (2 if word[1] == "std" else 1))
    return found if len(found) == 2 else {}


def _build(
    chain: _Chain,
    norms: dict[int, Norm],
    norm_first: bool,
    statistics: dict[str, Array],
    stack: Stack,
    activation: Hidden,
) -> Stack:
    assert activation != "auto"
    if statistics:
        stack = stack.standardised(**statistics, epsilon=1e-8)
    for index, layer in enumerate(chain.layers):
        if index and not norm_first:
            stack = stack.activated(activation)
        if index in norms:
            stack = norms[index].after(stack)
        if index and norm_first:
            stack = stack.activated(activation)
        stack = stack.dense(_matrix(layer, chain.layout), layer.bias)
    return stack


def _squashing(parts: Parts) -> Output:
    """A spread that depends on the state is SAC's mark, and a fixed one is PPO's."""
    if any(SPREAD.search(layer.name) for layer in parts.layers):
        return "tanh"
    fixed = any(SPREAD.search(name) and len(v) == 2 for name, v in parts.vectors.items())
    return "clip" if fixed else "auto"


def _customary(parts: Parts) -> Hidden:
    """A critic that takes the bare observation marks PPO and its kin, which mostly use tanh."""
    critic = any(CRITIC.search(x.name) and INPUTS in x.matrix.shape for x in parts.layers)
    return "tanh" if critic else "auto"


def _drafts(chain: _Chain, parts: Parts, norms: Sequence[Norm]) -> Iterator[Draft]:
    placed = _place_norms(chain, norms)
    statistics = {} if 0 in placed else _statistics(parts.vectors)
    sizes = _sizes(chain.layers, chain.layout)
    reading = Reading.parse({"layers": sizes, "layout": chain.layout, "network": chain.scope[:200]})
    note = f"The pilot is {listed((layer.name or 'the matrix' for layer in chain.layers), 8)}"
    if all(layer.bias is None for layer in chain.layers):
        note += ", without biases"
    if unused := [layer.name for layer in parts.layers if layer not in chain.layers]:
        note += f", leaving out {listed(unused)}"
    if statistics:
        note += ", on observations scaled by the mean and spread saved with it"
    for norm_first in (True, False) if placed.keys() - {0} else (True,):
        where = "before" if norm_first else "after"
        names = listed(norm.name for norm in placed.values())
        yield Draft(
            partial(_build, chain, placed, norm_first, statistics),
            reading,
            f"{note}, normalised by {names} {where} each activation." if placed else f"{note}.",
            chain.doubt + (0 if norm_first else ODDITY / 4),
            output=_squashing(parts),
            customary=_customary(parts),
        )


def chain_drafts(parts: Parts, reading: Reading) -> list[Draft]:
    """Critics, target networks and spreads are left out, unless nothing flies without them."""
    chosen = [layer for layer in parts.layers if f"{layer.name}.".startswith(reading.network)]
    steps = zip(*(layer.name.split(".") for layer in chosen), strict=False)
    common = sum(len(step[0]) + 1 for step in takewhile(lambda step: len(set(step)) == 1, steps))
    shared = max(common, len(reading.network))  # What all the names begin with tells nothing.
    for unwanted in (SPREAD, COPY, CRITIC), (SPREAD, COPY), (SPREAD,):

        def wanted(name: str, patterns: Sequence[re.Pattern[str]] = unwanted) -> bool:
            return not any(pattern.search(name[shared:]) for pattern in patterns)

        if chains := _chains([layer for layer in chosen if wanted(layer.name)], reading):
            norms = [norm for norm in parts.norms if wanted(norm.name)]
            chains.sort(key=lambda chain: chain.doubt)
            return [d for chain in chains[: 2 * MAX_CHAINS] for d in _drafts(chain, parts, norms)]
    return []
