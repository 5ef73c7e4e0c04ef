"""Flat genomes: every weight in one vector, with nothing to say where the layers begin."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise, product

import numpy as np

from studio.formats.chains import LAYOUTS
from studio.formats.contents import Draft, listed
from studio.formats.reading import Biases, Hidden, Layout, Reading
from studio.formats.stack import Stack
from studio.policy import INPUTS
from studio.task import Array

SMALLEST = INPUTS * 2
MAX_SHAPES = 4
UNUSUAL = 5.0  # doubt for each unusual thing about an arrangement

_POWERS = (4, 8, 16, 32, 64, 128, 256, 512, 1024)
_ROUND = (5, 6, 10, 12, 20, 24, 30, 36, 40, 48, 50, 60, 80, 96, 100, 120, 150, 200, 300, 400, 500)
_BIASES: dict[Biases, str] = {
    "after": "each followed by its biases",
    "before": "each preceded by its biases",
    "last": "and then all the biases",
    "none": "without biases",
}
# The genetic algorithm study's package writes these, with tanh on every layer.
_STUDY = {((INPUTS, 256, 256, outputs), "inputs-by-outputs", "after") for outputs in (2, 4)}


def _count(sizes: tuple[int, ...], biases: Biases) -> int:
    return sum((inputs + (biases != "none")) * outputs for inputs, outputs in pairwise(sizes))


def _oddness(sizes: tuple[int, ...]) -> int:
    hidden = set(sizes[1:-1])
    return sum((size not in _POWERS) + (size not in _POWERS + _ROUND) for size in hidden) + (
        len(hidden) > 1
    )


def _shapes(given: tuple[int, ...]) -> list[tuple[int, ...]]:
    hidden: list[tuple[int, ...]] = [given]
    if not given:
        hidden += [(size,) * depth for depth in (1, 2, 3, 4) for size in range(2, 1025)]
        hidden += [*product(_POWERS + _ROUND, repeat=2), *product(_POWERS, repeat=3)]
    shapes = [(INPUTS, *sizes, outputs) for sizes in dict.fromkeys(hidden) for outputs in (4, 2)]
    whole = len(given) > 1 and given[0] == INPUTS and given[-1] in (2, 4)
    return [given, *shapes] if whole else shapes


def _build(
    genes: Array,
    sizes: tuple[int, ...],
    layout: Layout,
    biases: Biases,
    stack: Stack,
    activation: Hidden,
) -> Stack:
    assert activation != "auto"
    matrices = [inputs * outputs for inputs, outputs in pairwise(sizes)]
    vectors = [outputs * (biases != "none") for outputs in sizes[1:]]
    count = len(matrices)
    if biases == "last":
        pieces = np.split(genes, np.cumsum(matrices + vectors)[:-1])
        pairs = zip(pieces[:count], pieces[count:], strict=True)
    else:
        step = -1 if biases == "before" else 1
        lengths = np.column_stack([matrices, vectors][::step])
        pieces = np.split(genes, np.cumsum(lengths)[:-1])
        pairs = zip(*[pieces[::2], pieces[1::2]][::step], strict=True)
    for index, (matrix, bias) in enumerate(pairs):
        inputs, outputs = sizes[index : index + 2]
        upright = layout == "inputs-by-outputs"
        matrix = matrix.reshape(inputs, outputs) if upright else matrix.reshape(outputs, inputs).T
        stack = stack.activated(activation) if index else stack
        stack = stack.dense(matrix, bias if bias.size else None)
    return stack


def flat_drafts(name: str, genes: Array, reading: Reading) -> Iterator[Draft]:
    """Arrangements of the usual layer sizes, or the given ones, that use up every value."""
    shapes = _shapes(reading.layers)
    study = any(_count(sizes, "after") == len(genes) for sizes, _, _ in _STUDY)
    fitting = {
        biased: [s for s in shapes if _count(s, "after" if biased else "none") == len(genes)]
        for biased in (True, False)
    }
    for biases, layout in product(_BIASES, LAYOUTS):
        if not reading.admits(biases=biases, layout=layout):
            continue
        for sizes in sorted(fitting[biases != "none"], key=_oddness)[:MAX_SHAPES]:
            if biases == "last" and len(sizes) == 2 and reading.biases == "auto":
                continue  # With one layer it is the same as "after".
            theirs = (sizes, layout, biases) in _STUDY
            yield Draft(
                partial(_build, genes, sizes, layout, biases),
                Reading(layers=sizes, layout=layout, biases=biases, network=name[:200]),
                f"The {len(genes):,} values{f' of {listed([name])}' if name else ''} are read as "
                f"{'-'.join(map(str, sizes))}, in {layout} matrices, {_BIASES[biases]}.",
                UNUSUAL * (_oddness(sizes) + (biases != "after") + (study and not theirs)),
                *(("tanh", "tanh") if theirs else ()),
            )
