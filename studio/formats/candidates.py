"""The ways in which a file's bare arrays might make a pilot, with every array accounted for."""

# ruff: noqa: RUF071 (commonprefix compares names here, not paths)
from collections.abc import Container, Mapping, Sequence
from dataclasses import replace
from functools import partial
from os.path import commonprefix

from studio.errors import InputError
from studio.formats.chains import chain_candidates, find_chains
from studio.formats.contents import Candidate, Contents
from studio.formats.flat import flat_candidates
from studio.formats.layers import Dense, group_layers
from studio.formats.names import BETA, FACTORED, IDLE, RECURRENT, SPREAD, SPREAD_OR_COPY
from studio.formats.reading import Reading, Unclear
from studio.formats.refusals import EXPORT, listed, shown, wrong_inputs, wrong_outputs
from studio.policy import INPUTS
from studio.task import Array

MAX_CHAINS = 12


def _check_readable(name: str, array: Array) -> None:
    for found, kind in (
        (FACTORED.search(name), f"a layer under spectral norm, weight norm or pruning. {EXPORT}"),
        (RECURRENT.search(name), "a recurrent layer, and only dense ones can fly here"),
        (array.ndim == 2 and BETA.search(name), "a Beta distribution's head, which is not read"),
        (array.ndim > 2, "a convolution, a table or a whole population, not one dense network"),
    ):
        if found:
            raise InputError(f"its {shown({name: array}).strip()} belongs to {kind}")


def _may_be_its(name: str, layers: Sequence[Dense], scope: str) -> bool:
    """Unless it lies outside the pilot's scope, in a group that has dense layers of its own."""
    group = name[: name.find(".", len(commonprefix([name, scope]))) + 1] or f"{name}."
    return name.startswith(scope) or not any(layer.key.startswith(group) for layer in layers)


def _check_unused(vectors: Mapping[str, Array], sizes: Container[int]) -> None:
    """Refuse what the pilot may have acted with, and no layer of it uses."""
    slopes = [name for name in vectors if name.endswith(("weight", "alpha", "scale"))]
    if rest := {name: v for name, v in vectors.items() if len(v) in sizes or name in slopes}:
        maybe = ", which may be PReLU slopes or RMSNorm scales" if slopes else ""
        raise InputError(f"it does not say how it acts with {shown(rest)}{maybe}. {EXPORT}")


def _no_network(contents: Contents, layers: Sequence[Dense]) -> InputError:
    biased = [(x.matrix.shape, len(x.bias)) for x in layers if x.bias is not None]
    if not biased[1:]:
        held = f"only {shown(contents.arrays)}" if contents.arrays else "no arrays at all"
        return InputError(f"it holds no network that could fly the lander, {held}")
    inputs, outputs = [sum(shape) - size for shape, size in biased], [size for _, size in biased]
    if INPUTS not in inputs:
        return wrong_inputs(next((size for size in inputs if size not in outputs), inputs[0]))
    if not {2, 4} & set(outputs):
        return wrong_outputs(max(set(outputs) - set(inputs), default=outputs[-1]))
    return InputError(
        f"its layers, {shown({x.name: x.matrix for x in layers})}, do not make one chain. If some "
        "play no part in acting, list the others in order with --network"
    )


def find_candidates(contents: Contents, given: Reading) -> list[Candidate]:
    """At least one that fits the user's reading, or an InputError that says why not."""
    layers, starts = group_layers(contents.arrays), [s.strip() for s in given.network.split(",")]
    names = [name for name in layers.arrays if name.startswith(tuple(starts))]
    if layers.arrays and not names:
        held = f"{given.network!r}: they are {listed(layers.arrays)}"
        raise Unclear(f"none of its arrays has a name that begins with {held}", ("network",))
    notes: tuple[str, ...] = ()
    if layers.statistics and given.statistics != "none":
        contents = replace(contents, front=layers.normalised(contents.front))
        notes = (f"Assumed observations normalised by {listed(layers.statistics.values())}.",)
    # What all the names begin with tells nothing.
    shared = max(commonprefix(names).rfind(".") + 1, 0 if starts[1:] else len(starts[0]))
    told = tuple(x for s in starts for x in layers.dense if f"{x.name}.".startswith(f"{s}."))
    # Critics, target networks and spreads are left out, unless nothing flies without them.
    for unwanted in IDLE, SPREAD_OR_COPY, SPREAD:
        idle = {n for n in layers.arrays if unwanted.search(n[shared:])}
        for name in sorted(acting := set(names) - idle):
            _check_readable(name, layers.arrays[name])
        dense = [layer for layer in layers.dense if layer.key in acting]
        if chains := [(given.network, told)] if starts[1:] else find_chains(dense):
            break
    found = [] if chains else flat_candidates(layers, given, contents)
    for scope, chain in chains[:MAX_CHAINS]:
        mine = partial(_may_be_its, layers=layers.dense, scope="" if "," in scope else scope)
        norms = [x for x in layers.norms if mine(x.name) and not unwanted.search(x.name[shared:])]
        own = replace(layers, norms=norms)
        found += chain_candidates(chain, scope or given.network, own, contents)
        vectors = {n: v for n, v in layers.vectors.items() if n not in idle or len(v) == INPUTS}
        sizes = {size for layer in chain for size in layer.matrix.shape}
        _check_unused({name: v for name, v in vectors.items() if mine(name)}, sizes)
    if not found:
        raise _no_network(contents, dense)
    if not chains:
        _check_unused({n: v for n, v in layers.vectors.items() if len(v) == INPUTS}, [INPUTS])
    fitting = [
        replace(each, notes=(*each.notes, *notes))
        for each in found
        if given.admits(each.reading.layers, layout=each.reading.layout)
        if each.reading.norm == "auto" or given.admits(norm=each.reading.norm)
    ]
    if not fitting:
        has = found[0].reading.words(keys := ("layers", "layout"))
        raise Unclear(f"it does not fit the reading given: it has {has}", keys)
    return fitting
