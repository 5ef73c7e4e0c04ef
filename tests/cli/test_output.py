"""What the commands print, on any terminal."""

import os
import subprocess
import sys
import tomllib

import pytest

from studio.lab.config import make_config


def printed(encoding, *arguments):
    command = [sys.executable, "-m", "studio", *map(str, arguments)]
    done = subprocess.run(
        command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": encoding}
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.decode(encoding)


def test_a_score_in_an_ascii_locale():
    assert " +/- " in printed("ascii", "evaluate", "ga", "--episodes", 3, "--threads", 1)


@pytest.mark.parametrize("encoding", ["cp1252", "cp1251"])
def test_a_preset_redirected_in_a_windows_code_page_is_a_config(encoding):
    content = printed(encoding, "presets", "q-table").encode(encoding)
    assert make_config(tomllib.loads(content.decode())) == make_config({"preset": "q-table"})


def test_a_name_that_the_code_page_lacks(tmp_path):
    assert "Wrote" in printed("cp437", "convert", "ga", "--out", tmp_path / "пилот.genome")


def test_help_says_where_a_seed_repeats_a_run():
    for arguments in ("train", "--help"), ("presets", "ga"):
        text = " ".join(printed("utf-8", *arguments).split())
        assert "same run, on one kind of processor" in text
