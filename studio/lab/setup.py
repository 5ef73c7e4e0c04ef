"""From a config to what trains it: the trainer, the engine and a new run folder."""

import re
from pathlib import Path
from typing import Any, cast

from studio.errors import InputError
from studio.formats.genome import save_genome
from studio.lab.config import Config
from studio.lab.folders import claim_folder, locked, refuse_if_used
from studio.lab.own_code import NO_LIVE_CODE, LiveCode, as_now_written, keep_copies
from studio.lab.pilots import open_pilot
from studio.lab.run import ANCESTOR, Run, runs_folder
from studio.pilot import Pilot
from studio.policy import GraphPolicy, Layered, NetworkPolicy
from studio.sim.engine import Engine
from studio.sim.fast.engine import FastEngine
from studio.sim.gym_engine import GymEngine
from studio.trainers.base import Trainer


def make_engine(name: str, threads: int | None = None, *, local: bool = False) -> Engine:
    return FastEngine(threads) if name == "fast" else GymEngine(threads, local=local)


def _ancestor(config: Config, pilot: Pilot | None) -> NetworkPolicy | None:
    if not config.start_from:
        return None
    pilot = pilot or open_pilot(config.start_from)
    if isinstance(pilot.policy, GraphPolicy) and not config.kind.takes_graph:
        raise InputError(
            f"Only the preset neat can continue from {pilot.name}, a {pilot.policy.summary}.",
            key="start_from",
        )
    if not isinstance(pilot.policy, Layered):
        raise InputError(
            f"Only a network can be trained further, and {pilot.name} is {pilot.policy.summary}."
        )
    if pilot.task.actions != config.task.actions:
        raise InputError(
            f"Option actions must be {pilot.task.actions} to continue from {pilot.name}.",
            key="actions",
        )
    return cast(NetworkPolicy, pilot.policy)  # Of a graph, NEAT reads only what both have.


def make_trainer(config: Config, start_from: Pilot | None = None) -> Trainer[Any]:
    """Raises an InputError for settings that cannot be trained, before anything is allocated.

    `start_from` is the pilot that the config names, where the caller has already opened it.
    """
    ancestor = _ancestor(config, start_from)
    return config.kind(config.options, config.task, config.run.seed, ancestor)


def create_run(config: Config, folder: Path | None = None, live: LiveCode = NO_LIVE_CODE) -> Run:
    """A new run, under the user's data folder unless one is given. Nothing is overwritten."""
    config = as_now_written(config, live)
    ancestor = make_trainer(config).ancestor
    run = Run(claim_folder(folder, runs_folder(), re.sub(r"\.py$|[^\w-]", "", config.preset)))
    refuse_if_used(run.folder)
    with locked(run.folder):
        refuse_if_used(run.folder)  # Another process may have been quicker.
        if ancestor:
            save_genome(Pilot(ancestor, config.task), run.folder / ANCESTOR)
        keep_copies(config, live, run.folder)
        run.save_config(config)
    return run
