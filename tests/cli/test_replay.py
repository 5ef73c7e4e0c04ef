import os
import subprocess
import sys

import pytest
from PIL import Image


def replay(folder, *arguments):
    no_display = {key: value for key, value in os.environ.items() if "DISPLAY" not in key}
    command = [sys.executable, "-m", "studio", "replay", *arguments]
    return subprocess.run(command, cwd=folder, env=no_display, capture_output=True, text=True)


def test_it_films_a_flight_with_no_display(tmp_path):
    done = replay(
        tmp_path,
        "heuristic",
        "--seed",
        "3",
        "--gravity",
        "-9",
        "--size",
        "320x180",
        "--out",
        "a b.gif",
    )
    assert done.returncode == 0, done.stderr
    assert "on seed 3 (gravity -9)" in done.stdout
    with Image.open(tmp_path / "a b.gif") as gif:
        assert gif.size == (320, 180)
        assert gif.n_frames > 50


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("heuristic --out a.avi", ".gif or .mp4"),
        ("heuristic --out a.gif --size huge", "1280x720"),
        ("heuristic --out a.gif --size 9000x9000", "1920x1080"),
        ("heuristic --out gone/a.gif", "Cannot write"),
        ("nobody.genome --out a.gif", "nobody.genome"),
    ],
)
def test_bad_input_gets_one_message_and_no_file(tmp_path, arguments, cause):
    done = replay(tmp_path, *arguments.split())
    assert (done.returncode, done.stdout, list(tmp_path.iterdir())) == (2, "", [])
    [message] = done.stderr.splitlines()
    assert cause in message
