from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def trash(tmp_path_factory, monkeypatch):
    """A folder that stands in for the system's trash, so that no test can reach the real one."""
    folder = tmp_path_factory.mktemp("trash")
    monkeypatch.setattr(
        "studio.gui.runs.trash.move_to_trash", lambda path: Path(path).move_into(folder)
    )
    return folder
