"""Finding the pilot among a file's layers: a chain from observations to actions, using them all."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise, permutations, product

from studio.errors import InputError
from studio.formats.contents import Candidate, Contents
from studio.formats.layers import Dense, Layers, Norm
from studio.formats.names import SPREAD, family, hinted, natural
from studio.formats.reading import LAYOUTS, Hidden, Layout, Order, Output, Reading
from studio.formats.refusals import EXPORT, listed
from studio.formats.stack import Stack
from studio.network import MAX_LAYERS
from studio.policy import INPUTS

MAX_FAMILIES = 5  # With more, only the file's order is tried.
# PPO-PyTorch's modules, which use tanh. Its actor ends in one without weights, unlike CleanRL's.
_PPO_PYTORCH = {"", "actor", "critic", "actor.5"}
_PPO_PYTORCH |= {f"{part}.{n}" for part in ("actor", "critic") for n in range(5)}

type Chain = tuple[Dense, ...]
type Place = tuple[Norm, int, Order]


def _sizes(chain: Chain, layout: Layout) -> tuple[int, ...]:
    """Empty unless each layer feeds the next, from observations to actions."""
    sizes = INPUTS, *(layer.upright(layout).shape[1] for layer in chain)
    fits = all(
        layer.upright(layout).shape == shape and (layer.bias is None or len(layer.bias) == shape[1])
        for layer, shape in zip(chain, pairwise(sizes), strict=True)
    )
    return sizes if fits and sizes[-1] in (2, 4) else ()


def _orders(layers: Sequence[Dense]) -> Iterator[Chain]:
    """A head of one unit is a critic's. One of two twins may be its hidden layer, or a spread."""
    acting = [layer for layer in layers if 1 not in layer.matrix.shape][: MAX_LAYERS + 1]
    shapes, critic = [layer.matrix.shape for layer in acting], len(acting) < len(layers)
    twins = [x for x in acting if shapes.count(x.matrix.shape) > 1]
    yield tuple(acting)
    for left_out in None, *(x for x in twins if critic or 2 in x.matrix.shape):
        kept = sorted((x for x in acting if x is not left_out), key=lambda x: natural(x.name))
        names = {layer: family(layer.name) for layer in kept}
        families = [*dict.fromkeys(names[x] for x in acting if x is not left_out)]
        for turn in permutations(families) if len(families) <= MAX_FAMILIES else [families]:
            yield tuple(layer for name in turn for layer in kept if names[layer] == name)


def find_chains(layers: Sequence[Dense], scope: str = "") -> list[tuple[str, Chain]]:
    """Groups such as `actor.` and `best.` may each hold one, if the rest can only be critics."""
    heads = dict.fromkeys(x.name[: x.name.find(".", len(scope)) + 1] for x in layers)
    groups = {head: [x for x in layers if x.name.startswith(head)] for head in heads if head}
    inner = [pair for head, group in groups.items() for pair in find_chains(group, head)]
    rest = [x.matrix.shape for x in layers if not any(x in chain for _, chain in inner)]
    critics = not rest or any(1 in shape for shape in rest)
    if inner and critics and not any(set(shape) <= {2, 4, INPUTS} for shape in rest):
        return inner
    found = [c for c in dict.fromkeys(_orders(layers)) if any(_sizes(c, way) for way in LAYOUTS)]
    return [(",".join(x.name for x in c) if found[1:] else scope, c) for c in found]


def _number(name: str) -> int | None:
    """Keras counts each class apart, so its numbers say nothing about neighbours."""
    return int(found[0]) if (found := re.search(r"(?<!normalization_)[0-9]{1,9}$", name)) else None


def _place(norm: Norm, chain: Chain, sizes: Sequence[int], norms: Sequence[Norm]) -> Place:
    """How many layers come before a norm, and where it stands to the activation if numbers tell."""
    names = ["", *(layer.name for layer in chain)]
    fitting = [gap for gap in range(len(chain)) if sizes[gap] == norm.width]
    alike = [other for other in norms if other.width == norm.width]
    inline = [gap for gap in fitting if family(names[gap]) == family(norm.name)]
    for gaps in (
        [gap for gap in inline if natural(names[gap]) < natural(norm.name)][-1:],
        [fitting[alike.index(norm)]] if len(fitting) == len(alike) else [],
        [gap for gap in fitting if _number(names[gap]) == _number(norm.name) is not None],
    ):
        if len(gaps) == 1:
            before, own, after = map(_number, (names[gap := gaps[0]], norm.name, names[gap + 1]))
            if gap and (gap not in inline or not own or (own - 1 == before) == (own + 1 == after)):
                return norm, gap, "auto"
            return norm, gap, "after" if gap and own != (before or 0) + 1 else "before"
    raise InputError(f"it does not say where {listed([norm.name])} stands in it. {EXPORT}")


def build(
    chain: Chain, reading: Reading, places: Sequence[Place], stack: Stack, activation: Hidden
) -> Stack:
    for index, layer in enumerate(chain):
        for side in "before", "after":
            if index and side == "after" and activation != "auto":
                stack = stack.activated(activation)
            for norm, gap, order in places:
                if gap == index and side == (reading.norm if order == "auto" else order):
                    stack = norm.after(stack)
        stack = stack.dense(layer.upright(reading.layout), layer.bias)
    return stack


def chain_candidates(chain: Chain, name: str, own: Layers, file: Contents) -> Iterator[Candidate]:
    notes = [f"The pilot is {listed((layer.name or 'the matrix' for layer in chain), 8)}."]
    if unused := [layer.name for layer in own.dense if layer not in chain]:
        notes.append(f"Left out: {listed(unused)}.")
    if guessed := [norm.name for norm in own.norms if "mean" not in norm.arrays]:
        notes.append(f"Assumed layer normalisation in {listed(guessed)}.")
    spreads = [key for key in own.arrays if SPREAD.search(key)]
    squashing: tuple[Output, ...] = ("clip", "tanh") if spreads else ("tanh", "clip")
    shapes = {size for layer in own.dense for size in layer.matrix.shape}
    sac = 1 not in shapes or INPUTS + 2 in shapes  # Its critics take the action too.
    ppo = not sac and any(re.search("critic|mlp_extractor", key) for key in own.arrays)
    if sac and any("log" in x.name and SPREAD.search(x.name) for x in own.dense):
        squashing = ("tanh",)
    elif "actor_logstd" in spreads and not own.statistics:
        squashing = ("clip",)
        notes.append("Assumed raw observations, but CleanRL's PPO normalises them unsaved.")
    recognised = set(file.names) == _PPO_PYTORCH and 64 in chain[0].matrix.shape
    for layout, order in product(LAYOUTS, ("before", "after")):
        if sizes := _sizes(chain, layout):
            places = [_place(norm, chain, sizes, own.norms) for norm in own.norms]
            side = order if any(side == "auto" for *_, side in places) else "auto"
            reading = Reading(layers=sizes, layout=layout, norm=side, network=name)
            activations = hinted(file.names, sizes[-1] == 2, ppo) if chain[1:] else ()
            outputs = squashing if sizes[-1] == 2 else ("argmax",)
            usual = side == "auto" or file.hints.admits(norm=side)
            if side != "auto" or order == "before":
                made = partial(build, chain, reading, places, file.front)
                yield Candidate(made, reading, activations, outputs, (*notes,), usual, recognised)
