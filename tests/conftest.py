import os

import pytest
from hypothesis import settings

from studio import workers
from studio.cli.window import missing_libraries

os.environ["QT_QPA_PLATFORM"] = "offscreen"

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")

# A bare server may lack what Qt draws with, and its user the right to install it.
NO_QT = missing_libraries()
collect_ignore = ["gui", "cli/test_plot.py", "test_docs.py"] if NO_QT else []


def pytest_addoption(pluginmanager):
    if NO_QT:
        pluginmanager.set_blocked("pytest-qt")


def pytest_terminal_summary(terminalreporter):
    if NO_QT:
        terminalreporter.write_line(f"The tests that draw were left out: {NO_QT}", yellow=True)


@pytest.fixture(autouse=True)
def data_folder(tmp_path_factory, monkeypatch):
    """Keep every test's runs and settings away from the user's own."""
    folder = tmp_path_factory.mktemp("data")
    monkeypatch.setenv("LANDER_STUDIO_DATA", str(folder))
    return folder


@pytest.fixture(scope="session", autouse=True)
def compiled():
    """Compile before any test starts waiting on a clock."""
    from studio.halt import Halt
    from studio.lab.warmup import compile_everything

    compile_everything(Halt())


@pytest.fixture(scope="module")
def real():
    from studio.sim.gym_engine import GymEngine

    with GymEngine(2) as engine:
        yield engine


@pytest.fixture
def fast():
    from studio.sim.fast.engine import FastEngine

    with FastEngine(2) as engine:
        yield engine


@pytest.fixture
def first_step(fast):
    """Starts a trainer, and takes its first step."""
    from studio.sim.simulator import Simulator

    def take(trainer, **rewards):
        simulator = Simulator(fast, trainer.task, **rewards)
        return trainer.step(trainer.start(simulator), 0, simulator)

    return take


@pytest.fixture
def tiny():
    """Makes a preset's config, shrunk so that an iteration takes a moment on either engine."""
    from studio.lab.config import make_config

    smaller = {
        "population": 8,
        "pairs": 4,
        "cells": 6,
        "scouting": 1,
        "episodes_per_genome": 2,
        "hidden": [12],
        "landers": 3,
        "features": 10,
        "scaler_episodes": 4,
        "buffer_size": 400,
        "warm_up": 50,
        "validation_episodes": 8,
        "validate_every": 1,
        "snapshot_every": 2,
        "iterations": 6,
    }

    def make(preset="ga", **changes):
        known = make_config({"preset": preset}).settings().keys() | {"iterations"}
        return make_config(
            {"preset": preset}, {k: smaller[k] for k in smaller.keys() & known}, changes
        )

    return make


@pytest.fixture
def fingerprint():
    """Everything in a run that must be the same however it was interrupted: all but timings."""
    from studio.genome_file import checksum

    def take(run):
        genomes = {
            str(path.relative_to(run.folder)): path.read_bytes()
            for path in run.folder.rglob("*.genome")
            if path.parent.name != "earlier"
        }
        logs = [
            {name: column.tobytes() for name, column in log.items() if name != "seconds"}
            for log in (run.history(), run.episode_log())
        ]
        return genomes, logs, checksum(dict(run.checkpoint().state))

    return take


@pytest.fixture
def stillborn_worker(monkeypatch):
    """The next worker dies before it is told anything, as Ctrl-C between fork and exec does it."""
    start = workers._start

    def start_and_kill(handle):
        monkeypatch.setattr(workers, "_start", start)
        process = start(handle)
        process.kill()
        process.wait()
        return process

    monkeypatch.setattr(workers, "_start", start_and_kill)
