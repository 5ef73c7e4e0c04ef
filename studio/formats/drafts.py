"""The ways in which a file's bare arrays might make a pilot."""

import re
from collections.abc import Mapping

from studio.errors import InputError
from studio.formats.chains import chain_drafts
from studio.formats.contents import Draft, listed
from studio.formats.flat import SMALLEST, flat_drafts
from studio.formats.limits import check_network
from studio.formats.names import RECURRENT, TRAINING, WEIGHT
from studio.formats.parts import Parts, sort_out
from studio.formats.reading import Reading, Unclear
from studio.formats.stack import another_environment
from studio.policy import INPUTS
from studio.task import Array

MAX_VECTORS = 8


def _tidy(arrays: Mapping[str, Array]) -> dict[str, Array]:
    """The arrays that could be weights, under dotted names."""
    return {
        re.sub(r"[/\\]", ".", name[-300:].removesuffix(":0")): array
        for name, array in arrays.items()
        if array.dtype.kind == "f" and array.size and not TRAINING.search(name)
    }


def _shown(arrays: Mapping[str, Array]) -> str:
    return listed(f"{name} ({'×'.join(map(str, a.shape))})".lstrip() for name, a in arrays.items())


def _genomes(parts: Parts) -> dict[str, Array]:
    """The vectors that might each hold a whole network."""
    if len(parts.layers) == 1 and (only := parts.layers[0]).bias is None:
        for matrix in only.matrix, only.matrix.T:  # one layer, with its biases as a ninth row
            if matrix.shape in ((1, matrix.size), (INPUTS + 1, 2), (INPUTS + 1, 4)):
                return {only.name: matrix.ravel()}
    if any(layer.bias is not None for layer in parts.layers):
        return {}
    return {name: vector for name, vector in parts.vectors.items() if len(vector) >= SMALLEST}


def _drafts(parts: Parts, reading: Reading) -> list[Draft]:
    if drafts := chain_drafts(parts, reading):
        return drafts
    chosen = [item for item in _genomes(parts).items() if item[0].startswith(reading.network)]
    for name, genes in chosen[:MAX_VECTORS]:
        check_network(len(genes))
        drafts += flat_drafts(name, genes, reading)
    return drafts


def find_drafts(stored: Mapping[str, Array], reading: Reading) -> list[Draft]:
    """At least one draft that fits the user's reading, or an InputError that says why not."""
    everything = _tidy(stored)
    arrays = {name: a for name, a in everything.items() if name.startswith(reading.network)}
    if everything and not arrays:
        raise Unclear(
            f"none of its arrays has a name that begins with {reading.network!r}: they are "
            f"{listed(everything)}",
            ("network",),
            reading,
        )
    for name, array in arrays.items():
        if RECURRENT.search(name) or (array.ndim > 2 and WEIGHT.search(name)):
            raise InputError(
                f"its layer {listed([name])} is recurrent or convolutional, and only dense "
                "networks can fly here"
            )
    parts = sort_out(everything)
    if drafts := _drafts(parts, reading):
        return drafts
    if genomes := _genomes(parts):
        fits = "the layer sizes given" if reading.layers else "any usual layer sizes"
        count = max(map(len, genomes.values()))
        raise Unclear(
            f"it may be a flat genome, but its {count:,} values do not fit {fits}",
            ("layers",),
            reading,
        )
    if reading != Reading() and (usual := _drafts(parts, Reading())):
        fitting = usual[0].reading
        raise Unclear(
            f"its layers do not fit the reading given: they are "
            f"{'-'.join(map(str, fitting.layers))}, stored {fitting.layout}",
            ("layers", "layout", "network"),
            fitting,
        )
    if any(layer.bias is not None for layer in parts.layers):
        check_network(0, len(parts.layers))
        layers = _shown({layer.name: layer.matrix for layer in parts.layers})
        raise another_environment(f"its layers are {layers}")
    held = f"only {_shown(stored)}" if stored else "no arrays at all"
    raise InputError(f"it holds no network that could fly the lander, {held}")
