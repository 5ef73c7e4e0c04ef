"""Round numbers to label an axis with."""

from math import ceil, floor, log10

from studio.gui.plots.thinning import Range


def round_step(least: float) -> float:
    """The first of 1, 2 or 5 times a power of ten that is no less."""
    unit = 10.0 ** floor(log10(least))
    return next(unit * step for step in (1, 2, 5, 10) if unit * step >= least)


def round_ticks(span: Range, most: float) -> list[float]:
    low, high = span
    step = round_step((high - low) / max(most, 2.5))
    return [step * index for index in range(ceil(low / step), floor(high / step) + 1)]
