"""An episode's random numbers beyond Gymnasium's own: its world, its sensor noise, its misfires.

Each is a hash of the episode's seed and a counter, so none disturbs Gymnasium's stream. NumPy runs
these functions on uint64 arrays for Gymnasium, and the fast engine compiles them for one lander.
"""

from typing import Any

import numpy as np

NOISY = 6  # The observations that sensor noise reaches: all but the legs' flags.
# Each step has a counter for each pair of noisy observations, and one for its engines.
PER_STEP, ENGINES = 4, 3
WORLD = 2**62  # The counters for the world's values begin here.

_GOLDEN, _FIRST, _SECOND = np.array(
    [0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB], np.uint64
)
_27, _30, _31, _32 = np.array([27, 30, 31, 32], np.uint64)


def uniform_pair(seed: Any, counter: Any) -> tuple[Any, Any]:
    """Two numbers strictly between 0 and 1, by two rounds of SplitMix64's mixing."""
    word = seed
    for addend in _GOLDEN, counter * _GOLDEN:
        word = word + addend
        word = (word ^ (word >> _30)) * _FIRST
        word = (word ^ (word >> _27)) * _SECOND
        word = word ^ (word >> _31)
    return ((word >> _32) + 0.5) * 2.0**-32, ((word << _32 >> _32) + 0.5) * 2.0**-32


def normal_pair(first: Any, second: Any) -> tuple[Any, Any]:
    """Two standard normal numbers from two uniform ones, by Box and Muller's method."""
    radius, angle = np.sqrt(-2 * np.log(first)), 2 * np.pi * second
    return radius * np.cos(angle), radius * np.sin(angle)
