"""Each fault is survived or explained, and saved work stays whole."""

import errno
import os
import re
import shutil
from contextlib import closing
from pathlib import Path

import pytest

from studio.errors import InputError, StudioError
from studio.files import write_file
from studio.lab import checkpoint, session
from studio.lab.run import Run
from studio.lab.setup import create_run


@pytest.fixture
def expected(tiny, fingerprint):
    list(session.train(run := create_run(tiny())))
    return fingerprint(run)


@pytest.fixture
def halfway(tiny):
    """A run at iteration 4 of 6, whose previous checkpoint is at iteration 2."""
    run = create_run(tiny(iterations=2))
    list(session.train(run))
    with closing(session.train(run, {"iterations": 6})) as events:
        next(event for event in events if event.progress.iteration == 4)
    return run


def failing(code, after=0):
    calls = iter(range(after))

    def fail(*_, **__):
        if next(calls, None) is None:
            raise OSError(code, os.strerror(code))

    return fail


@pytest.mark.parametrize("writes", range(5))
def test_a_full_disk(halfway, expected, fingerprint, monkeypatch, writes):
    with monkeypatch.context() as patch, pytest.raises(StudioError, match="No space left"):
        patch.setattr(os, "fsync", failing(errno.ENOSPC, writes))
        list(session.train(halfway))
    assert halfway.progress().iteration == len(halfway.history()["mean"]) == 4
    list(session.train(halfway))
    assert fingerprint(halfway) == expected


def test_a_read_only_folder(halfway, expected, fingerprint, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(StudioError, match="Read-only file system"):
        patch.setattr(os, "open", failing(errno.EROFS))  # Permissions alone would not stop root.
        list(session.train(halfway))
    list(session.train(halfway))
    assert fingerprint(halfway) == expected


def test_a_folder_that_is_emptied_but_for_its_lock(halfway, expected, fingerprint):
    """That is as far as Windows lets a deletion go."""
    events = session.train(halfway)
    next(events)
    for path in halfway.folder.glob("[!.]*"):
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    list(events)
    assert fingerprint(Run.open(halfway.folder))[1:] == expected[1:]


@pytest.mark.skipif(os.name == "nt", reason="Windows keeps a folder whose lock is held")
def test_a_folder_that_vanishes(halfway):
    events = session.train(halfway)
    next(events)
    shutil.rmtree(halfway.folder)
    with pytest.raises(StudioError, match=f"{halfway.folder.name}.*No such file"):
        list(events)
    assert not halfway.folder.exists()


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[:-9],
        lambda data: data[:-9] + bytes([data[-9] ^ 1]) + data[-8:],
        lambda data: re.sub(rb'(iteration\\+":)4', rb"\g<1>5", data),
    ],
    ids=["empty", "cut", "weights", "progress"],
)
def test_a_damaged_checkpoint_falls_back_to_the_previous(halfway, expected, fingerprint, damage):
    path = halfway.folder / "checkpoint.safetensors"
    path.write_bytes(damage(path.read_bytes()))
    assert next(iter(list(session.train(halfway)))).progress.iteration == 2
    assert fingerprint(halfway) == expected


def test_what_cannot_be_recovered_is_explained_and_left_alone(halfway):
    for path in halfway.folder.glob("checkpoint*"):
        path.write_bytes(b"junk")
    genomes = sorted(halfway.folder.rglob("*.genome"))
    with pytest.raises(InputError, match="are damaged"):
        list(session.train(halfway))
    assert sorted(halfway.folder.rglob("*.genome")) == genomes


def test_a_history_saved_again_by_windows_is_read_and_resumed(halfway, expected, fingerprint):
    path, means = halfway.folder / "history.csv", halfway.history()["mean"].tolist()
    path.write_text(path.read_text(), "utf-8-sig", newline="\r\n")
    assert halfway.history()["mean"].tolist() == means
    list(session.train(halfway))
    assert fingerprint(halfway) == expected


def test_a_run_from_a_newer_version(halfway, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(checkpoint, "VERSION", 3)
        list(session.train(halfway))
    with pytest.raises(InputError, match=r"run format 3.*upgrade"):
        list(session.train(halfway))


def test_two_trainers_on_one_run(halfway, expected, fingerprint):
    first = session.train(halfway)
    next(first)
    with pytest.raises(InputError, match="another window or terminal"):
        list(session.train(halfway, {"iterations": 99}))
    list(first)
    assert fingerprint(halfway) == expected


def test_a_failed_write_leaves_the_earlier_file(tmp_path, monkeypatch):
    write_file(path := tmp_path / "kept.genome", b"earlier")
    monkeypatch.setattr(Path, "write_bytes", failing(errno.ENOSPC))
    with pytest.raises(StudioError, match=r"kept.genome: No space left"):
        write_file(path, b"later")
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"earlier"]
