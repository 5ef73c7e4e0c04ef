import os
import subprocess
import sys

import pytest

SCRIPT = """
import sys
from pathlib import Path
from PySide6.QtCore import QStandardPaths as Paths
from studio.gui.runs.trash import move_to_trash

home = Path(sys.argv[1])
assert Path(Paths.writableLocation(Paths.StandardLocation.GenericDataLocation)).is_relative_to(home)
assert move_to_trash(home / "run")
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only there can a test have its own trash")
def test_an_account_that_has_no_trash_yet_gets_one(tmp_path):
    """The run lies on the same drive as this made-up home, so Qt looks for no other trash."""
    (tmp_path / "run").mkdir()
    own = {"HOME": str(tmp_path), "XDG_DATA_HOME": str(data := tmp_path / "not" / "made yet")}
    subprocess.run([sys.executable, "-c", SCRIPT, tmp_path], env=os.environ | own, check=True)
    assert (data / "Trash" / "files" / "run").is_dir()
