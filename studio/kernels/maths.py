"""Elementary functions on vectors, to float32 precision."""

from math import log, pi

from studio.kernels.jit import inline
from studio.kernels.vectors import Vector, power_of_two, where

# Each constant is split into a part whose multiples are exact in float32, and the rest.
_PI_HEAD = 3.140625
_LN2_HEAD = 0.693359375


@inline
def clamp(value: Vector, low: Vector, high: Vector) -> Vector:
    return min(max(value, low), high)


@inline
def _half_turns(angle: Vector) -> tuple[Vector, Vector]:
    """Split off whole half turns: the rest, within ±π/2, and the sign that they give."""
    turns = round(angle * (1 / pi))
    rest = angle - turns * _PI_HEAD - turns * (pi - _PI_HEAD)
    return rest, where(round(turns * 0.5) * 2.0 == turns, 1.0, -1.0)


@inline
def sincos(angle: Vector) -> tuple[Vector, Vector]:
    """By Taylor series, grouped in pairs so that the terms do not wait for each other."""
    x, sign = _half_turns(angle)
    x2 = x * x
    x4 = x2 * x2
    odd = (x2 * (1 / 120) - 1 / 6) + x4 * ((x2 * (1 / 362880) - 1 / 5040) - x4 * (1 / 39916800))
    tail = (x2 * (1 / 40320) - 1 / 720) + x4 * (x2 * (1 / 479001600) - 1 / 3628800)
    even = (x2 * (1 / 24) - 1 / 2) + x4 * tail
    x *= sign
    return x + (x * x2) * odd, sign + (sign * x2) * even


@inline
def exp(x: Vector) -> Vector:
    x = clamp(x, -80.0, 80.0)
    doublings = round(x * (1 / log(2)))
    r = x - doublings * _LN2_HEAD - doublings * (log(2) - _LN2_HEAD)
    series = 1 / 6 + r * (1 / 24 + r * (1 / 120 + r * (1 / 720 + r * (1 / 5040))))
    return (1.0 + r * (1.0 + r * (0.5 + r * series))) * power_of_two(doublings)


@inline
def sigmoid(x: Vector) -> Vector:
    return 1.0 / (1.0 + exp(-x))


@inline
def tanh(x: Vector) -> Vector:
    return 1.0 - 2.0 / (1.0 + exp(x + x))


@inline
def softplus(x: Vector) -> Vector:
    """max(x, 0) + log(1 + t) for t = exp(-|x|), where the logarithm is 2 atanh(t / (2 + t))."""
    t = exp(-abs(x))
    z = t / (2.0 + t)
    z2 = z * z
    series = 1 / 5 + z2 * (1 / 7 + z2 * (1 / 9 + z2 * (1 / 11 + z2 * (1 / 13))))
    return max(x, 0.0) + (z + z) * (1.0 + z2 * (1 / 3 + z2 * series))


@inline
def normal_cdf(x: Vector) -> Vector:
    """Abramowitz and Stegun's formula 26.2.17."""
    t = 1.0 / (1.0 + abs(x) * 0.2316419)
    series = 1.781477937 + t * (t * 1.330274429 - 1.821255978)
    tail = exp(x * x * -0.5) * 0.39894228 * t * (0.31938153 + t * (t * series - 0.356563782))
    return where(x > 0.0, 1.0 - tail, tail)
