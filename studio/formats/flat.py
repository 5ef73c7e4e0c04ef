"""Flat genomes: every weight in one vector, with nothing to say where the layers begin."""

from functools import partial
from itertools import pairwise, product
from typing import Any

from studio.errors import InputError
from studio.formats.chains import Chain, build
from studio.formats.contents import Candidate, Contents
from studio.formats.layers import Dense, Layers
from studio.formats.limits import check_network
from studio.formats.reading import LAYOUTS, Reading, Unclear
from studio.policy import INPUTS
from studio.task import Array

MAX_SHAPES = 4
MAX_VECTORS = 3  # More of one length are a population.

_POWERS = (4, 8, 16, 32, 64, 128, 256, 512, 1024)
_ROUND = (5, 6, 10, 12, 20, 24, 30, 36, 40, 48, 50, 60, 80, 96, 100, 120, 150, 200, 300, 400, 500)
# The genetic algorithm study's package writes these, with tanh on every layer.
_STUDY = {((INPUTS, 256, 256, outputs), "inputs-by-outputs", "after") for outputs in (2, 4)}


def _count(sizes: tuple[int, ...], biased: bool) -> int:
    return sum((inputs + biased) * outputs for inputs, outputs in pairwise(sizes))


def _oddness(sizes: tuple[int, ...]) -> int:
    hidden = set(sizes[1:-1])
    return len(hidden - {*_POWERS}) + len(hidden - {*_POWERS, *_ROUND}) + (len(hidden) > 1)


def _split(genes: Array, reading: Reading) -> Chain:
    chain, start, last, biases = [], 0, _count(reading.layers, False), reading.biases
    for inputs, outputs in pairwise(reading.layers):
        size, extra = inputs * outputs, outputs * (biases in ("before", "after"))
        matrix = genes[start + extra * (biases == "before") :][:size]
        bias = genes[{"before": start, "after": start + size}.get(biases, last) :][:outputs]
        start, last = start + size + extra, last + outputs
        rows = inputs if reading.layout == "inputs-by-outputs" else outputs
        chain.append(Dense("", matrix.reshape(rows, -1), bias if bias.size else None))
    return tuple(chain)


def _arrangements(count: int, given: Reading) -> list[Reading]:
    """Those of the usual layer sizes, or the given ones, that use up every value."""
    hidden = [given.layers, given.layers[1:-1]]
    if not given.layers:
        hidden += [(size,) * depth for depth in (1, 2, 3, 4) for size in range(2, 1025)]
        hidden += [*product(_POWERS + _ROUND, repeat=2), *product(_POWERS, repeat=3)]
    shapes = [(INPUTS, *sizes, outputs) for sizes in dict.fromkeys(hidden) for outputs in (4, 2)]
    fitting = [[s for s in shapes if _count(s, b) == count] for b in (False, True)]
    return [
        Reading.parse({"layers": sizes, "layout": layout, "biases": biases})
        for biases, layout in product(("after", "before", "last", "none"), LAYOUTS[::-1])
        if given.admits(biases=biases, layout=layout)
        for sizes in sorted(filter(given.admits, fitting[biases != "none"]), key=_oddness)[
            :MAX_SHAPES
        ]
    ]


def _genomes(layers: Layers, network: str) -> dict[str, Array]:
    """The vectors that might each hold a whole network."""
    dense = [layer for layer in layers.dense if layer.name.startswith(network)]
    for matrix in (dense[0].matrix, dense[0].matrix.T) if len(dense) == 1 else ():
        if matrix.shape in ((1, matrix.size), (9, 2), (9, 4)):  # A ninth row holds the biases.
            return {dense[0].name: matrix.ravel()}
    found = {n: v for n, v in layers.vectors.items() if n.startswith(network) and len(v) >= 16}
    size, *others = {x.matrix.shape[1] for x in dense} or {*map(len, found.values())} or {0}
    if (dense or len(found) > MAX_VECTORS) and not others and _arrangements(size, Reading()):
        raise InputError(
            f"it holds a whole population or swarm, of {size:,} values each, and not one pilot. "
            "Save the best member alone, or if that is there too, name it with --network"
        )
    return {} if dense else dict(list(found.items())[: 2 * MAX_VECTORS])


def flat_candidates(layers: Layers, given: Reading, file: Contents) -> list[Candidate]:
    """The plainest sizes that fit are the usual ones, unless they are the study's."""
    candidates = []
    for name, genes in (genomes := _genomes(layers, given.network)).items():
        check_network(len(genes))
        found = _arrangements(len(genes), given)
        hinted = [r for r in found if file.hints.admits(layout=r.layout, biases=r.biases)]
        study = [r for r in hinted if (r.layers, r.layout, r.biases) in _STUDY]
        plainest = min((_oddness(reading.layers) for reading in hinted), default=0)
        usual = study or [r for r in hinted if _oddness(r.layers) == plainest]
        for each in found:
            tanh: tuple[Any, ...] = ("tanh",) * (each in study)
            hidden = (tanh or ("tanh", "relu")) if each.layers[2:] else ()
            outputs = (tanh or ("tanh", "clip")) if each.layers[-1] == 2 else ("argmax",)
            made = partial(build, _split(genes, each), each, (), file.front)
            named = each.model_copy(update={"network": name})
            candidates.append(Candidate(made, named, hidden, outputs, usual=each in usual))
    if genomes and not candidates:
        fits = "the layer sizes given" if given.layers else "any usual layer sizes"
        raise Unclear(f"as a flat genome, its {len(genes):,} values do not fit {fits}", ("layers",))
    return candidates
