"""Lander Studio: train Lunar Lander pilots by evolution or Q-learning.

The names below are the public Python interface. Each imports its code on first use, so that worker
processes and `lander-studio --help` start quickly.
"""

import os
from typing import TYPE_CHECKING

from studio.registry import register

if TYPE_CHECKING:
    from studio.api.evaluation import Result as Result
    from studio.api.evaluation import evaluate as evaluate
    from studio.api.populations import genome_size as genome_size
    from studio.api.populations import policy_from_genes as policy_from_genes
    from studio.api.populations import score_population as score_population
    from studio.api.sb3 import make_sb3_vec as make_sb3_vec
    from studio.api.training import TrainedRun as TrainedRun
    from studio.api.training import open_run as open_run
    from studio.api.training import resume as resume
    from studio.api.training import train as train
    from studio.errors import InputError as InputError
    from studio.errors import StudioError as StudioError
    from studio.experiments.api import experiment as experiment
    from studio.lab.pilots import load_policy as load_policy
    from studio.options import option as option
    from studio.policy import Policy as Policy
    from studio.sim.vector_env import make_vec as make_vec
    from studio.trainers.base import Curve as Curve
    from studio.trainers.base import Step as Step
    from studio.trainers.base import Trainer as Trainer
    from studio.trainers.base import TrainerOptions as TrainerOptions
    from studio.trainers.evolution import Evolution as Evolution
    from studio.trainers.evolution import EvolutionOptions as EvolutionOptions

__version__ = "0.2.0"

_NAMES = {
    "api.evaluation": ["Result", "evaluate"],
    "api.populations": ["genome_size", "policy_from_genes", "score_population"],
    "api.sb3": ["make_sb3_vec"],
    "api.training": ["TrainedRun", "open_run", "resume", "train"],
    "errors": ["InputError", "StudioError"],
    "experiments.api": ["experiment"],
    "lab.pilots": ["load_policy"],
    "options": ["option"],
    "policy": ["Policy"],
    "sim.vector_env": ["make_vec"],
    "trainers.base": ["Curve", "Step", "Trainer", "TrainerOptions"],
    "trainers.evolution": ["Evolution", "EvolutionOptions"],
}
_HOMES = {name: f"studio.{module}" for module, names in _NAMES.items() for name in names}
__all__ = [*_HOMES]

# Gymnasium imports pygame, whose banner would land in `--json` output.
os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
register()


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'studio' has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
