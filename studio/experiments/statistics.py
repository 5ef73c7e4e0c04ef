"""Intervals and tests, from SciPy, which is imported on first use.

The unit is a training run, and people make few. So intervals are Student's and pairs are Welch's:
on small samples the bootstrap calls too many differences real.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from studio.task import Array

ALPHA = 0.05
POWER = 0.8
MOST_SEEDS = 1000


def half_width(deviation: Array | float, count: Array | int) -> Array:
    """Of the 95% interval of a mean. NaN for a single value."""
    from scipy.special import stdtrit

    return stdtrit(np.asarray(count) - 1, 1 - ALPHA / 2) * deviation / np.sqrt(count)


def interquartile_mean(values: Sequence[float]) -> float:
    """The mean without the lowest and the highest quarter, so that one failure cannot drag it."""
    if len(values) < 4:  # Nothing would be cut.
        return sum(values) / len(values)
    from scipy.stats import trim_mean

    return float(trim_mean(values, 0.25))


def holm(p: Array) -> Array:
    """P-values corrected for how many there are. A NaN is no test, and does not count."""
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    corrected = np.full(len(p), np.nan)
    corrected[order] = np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return corrected


@dataclass(frozen=True, eq=False)
class Samples:
    """Each array has an entry for each sample."""

    mean: Array
    deviation: Array
    count: Array

    def __getitem__(self, which: Array) -> Samples:
        return Samples(self.mean[which], self.deviation[which], self.count[which])


def welch(a: Samples, b: Samples) -> tuple[Array, Array]:
    """The half-width of each difference's interval, and its p. NaN with one run on a side."""
    from scipy.special import stdtr, stdtrit

    ours, theirs = a.deviation**2 / a.count, b.deviation**2 / b.count
    error, gap = np.sqrt(ours + theirs), abs(a.mean - b.mean)
    with np.errstate(divide="ignore", invalid="ignore"):
        freedom = error**4 / (ours**2 / (a.count - 1) + theirs**2 / (b.count - 1))
        width, p = stdtrit(freedom, 1 - ALPHA / 2) * error, 2 * stdtr(freedom, -gap / error)
    return np.where(error == 0, 0.0, width), np.where(error == 0, gap == 0, p)


def paired(returns: Array, first: Array, second: Array) -> Array:
    """The p of each pair of rows, which hold pilots' returns on the same episodes."""
    from scipy.special import stdtr

    count, covariance = returns.shape[1], np.atleast_2d(np.cov(returns))
    variance = covariance[first, first] + covariance[second, second] - 2 * covariance[first, second]
    error = np.sqrt(variance.clip(min=0) / count)
    gap = abs(returns.mean(axis=1)[first] - returns.mean(axis=1)[second])
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(gap == 0, 1.0, 2 * stdtr(count - 1, -gap / error))


def seeds_needed(a: Samples, b: Samples, tests: int) -> Array:
    """The runs a side that would show each difference four times in five, if it is as it seems.

    This is the power formula of Colas, Sigaud and Oudeyer (2018). Past MOST_SEEDS, it gives more.
    """
    from scipy.special import stdtrit

    counts = np.arange(2, MOST_SEEDS + 1)
    quantiles = stdtrit(2 * counts - 2, 1 - ALPHA / 2 / tests) + stdtrit(2 * counts - 2, POWER)
    with np.errstate(divide="ignore", invalid="ignore"):
        effect = abs(a.mean - b.mean) / np.hypot(a.deviation, b.deviation)
    return 2 + np.searchsorted(-quantiles / np.sqrt(counts), -effect)
