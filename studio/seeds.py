"""Three disjoint sets of episode seeds, and the randomness of each training step.

Test seeds lie below 2^32 and choose nothing. Validation seeds make every choice. Training seeds
teach.
"""

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

type Seeds = NDArray[np.int64]

TEST_EPISODES = 100
FIRST_VALIDATION = 2**32
FIRST_TRAINING = 2**33


class Purpose(IntEnum):
    START = 0
    EPISODES = 1
    VARIATION = 2
    FEATURES = 3
    REPLAY = 4
    ACTIONS = 5


def generator(seed: int, purpose: Purpose, iteration: int = 0) -> np.random.Generator:
    """The same stream whenever it is asked for, so checkpoints hold no generator state."""
    # NumPy splits these into 32-bit words and pads them to four with zeros. So the first stream of
    # a two-word seed would be a stream of some one-word seed, but for a fifth word.
    apart = [1] if seed >= 2**32 and iteration == 0 else []
    return np.random.default_rng([seed, purpose, iteration, *apart])


def training_seeds(seed: int, iteration: int, count: int) -> Seeds:
    return generator(seed, Purpose.EPISODES, iteration).integers(FIRST_TRAINING, 2**62, count)


def validation_seeds(count: int) -> Seeds:
    return FIRST_VALIDATION + np.arange(count)
