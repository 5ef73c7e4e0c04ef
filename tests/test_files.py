from pathlib import Path

import pytest

from studio import files
from studio.errors import InputError


def refuse(monkeypatch, method, times):
    """As Windows does while a virus scanner reads the file."""
    real, refusals = getattr(Path, method), iter(range(times))

    def locked(*arguments):
        if next(refusals, None) is not None:
            raise PermissionError(13, "Access is denied")
        return real(*arguments)

    monkeypatch.setattr(Path, method, locked)
    monkeypatch.setattr("time.sleep", lambda seconds: None)


def test_a_passing_refusal_to_rename_is_waited_out(tmp_path, monkeypatch):
    refuse(monkeypatch, "replace", 3)
    files.write_file(tmp_path / "a.csv", b"new")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"new"]


def test_a_lasting_refusal_keeps_the_old_file_and_leaves_no_other(tmp_path, monkeypatch):
    (tmp_path / "a.csv").write_bytes(b"old")
    refuse(monkeypatch, "replace", 100)
    refuse(monkeypatch, "unlink", 2)
    with pytest.raises(InputError, match=r"a\.csv: Access is denied"):
        files.write_file(tmp_path / "a.csv", b"new")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]
