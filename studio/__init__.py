"""Lander Studio: train Lunar Lander pilots by evolution or Q-learning.

The names in `__all__` are the public Python interface. Each imports its code on first use, so that
worker processes and `lander-studio --help` start quickly.
"""

import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from studio.experiments.api import experiment
    from studio.lab.pilots import load_policy
    from studio.sim.vector_env import make_vec

__all__ = ["experiment", "load_policy", "make_vec"]
__version__ = "0.1.0"

_HOMES = {
    "experiment": "studio.experiments.api",
    "load_policy": "studio.lab.pilots",
    "make_vec": "studio.sim.vector_env",
}

# Gymnasium imports pygame, whose banner would land in `--json` output.
os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'studio' has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(_HOMES[name]), name)
