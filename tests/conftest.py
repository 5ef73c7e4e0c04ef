import os

import pytest
from hypothesis import settings

os.environ["QT_QPA_PLATFORM"] = "offscreen"

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def data_folder(tmp_path_factory, monkeypatch):
    """Keep every test's runs and settings away from the user's own."""
    folder = tmp_path_factory.mktemp("data")
    monkeypatch.setenv("LANDER_STUDIO_DATA", str(folder))
    return folder


@pytest.fixture(scope="session", autouse=True)
def compiled():
    """Compile before any test starts waiting on a clock."""
    from studio.lab.warmup import ensure_compiled
    from studio.sim.engine import Halt

    for stage in "flying", "training":
        ensure_compiled(stage, Halt())
