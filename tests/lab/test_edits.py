"""People edit, delete and re-save a run's files. Nothing is lost, and nothing is misreported."""

import re
import shutil
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from studio.errors import InputError
from studio.lab import session, tensor_file
from studio.lab.pilots import open_pilot
from studio.lab.run import Run, list_runs
from studio.lab.setup import create_run

RELEASED = Path(__file__).parents[1] / "released" / "0.1.0"


def finish(run, **stop):
    return list(session.train(run, stop))[-1].progress


def trained(config):
    finish(run := create_run(config))
    return run


def edit(run, key, value):
    path = run.folder / "config.toml"
    text, count = re.subn(rf"(?m)^{key} = (\[[^]]*]|.*)", f"{key} = {value}", path.read_text())
    assert count == 1
    path.write_text(text)


def contents(run):
    return {path: path.read_bytes() for path in run.folder.rglob("[!.]*") if path.is_file()}


EDITS = [
    ("q-table", "bins", "3"),
    ("q-rbf", "features", "77"),
    ("dqn", "hidden", "[5, 5, 5]"),
    ("dqn", "buffer_size", "777"),
    ("ga", "hidden", "[5]"),
    ("ga", "population", "77"),
    ("ga", "gravity", "-3.0"),
    ("es", "wind", "true"),
    ("ga", "actions", '"discrete"'),
    ("ga", "trainer", '"es"'),
    ("ga", "seed", "77"),
]


def assert_refused(run, key, value):
    before = run.config()
    edit(run, key, value)
    files = contents(run)
    with pytest.raises(InputError, match=f"(?s){key}.*(train a new run|delete it)") as raised:
        finish(run, iterations=99)
    assert (raised.value.key, contents(run), run.config()) == (key, files, before)


@pytest.mark.parametrize(("preset", "key", "value"), [*EDITS, ("dqn", "discount", "0.5")])
def test_an_edited_setting_is_refused_by_name_and_never_shown(tiny, preset, key, value):
    assert_refused(trained(tiny(preset, iterations=1)), key, value)


@pytest.mark.parametrize(("preset", "key", "value"), EDITS)
def test_so_is_one_in_a_released_run(tmp_path, preset, key, value):
    assert_refused(Run(shutil.copytree(RELEASED / preset, tmp_path / "run")), key, value)


def test_an_edited_budget_is_welcome_and_comments_stay(tiny, fingerprint):
    run, path = (run := trained(tiny(iterations=2))), run.folder / "config.toml"
    edit(run, "iterations", "6  # mine")
    assert run.config().stop.iterations == finish(run).iteration == 6
    assert fingerprint(run) == fingerprint(trained(tiny()))
    assert "# mine" in path.read_text()


@pytest.mark.parametrize(
    "name",
    ["config.toml", "history.csv", "episodes.csv", "champion.genome", "checkpoint.safetensors"],
)
def test_any_one_deleted_file_is_made_again(tiny, fingerprint, name):
    run = trained(tiny("q-table", iterations=3))
    (run.folder / name).unlink()
    assert list_runs() == [Run.open(run.folder)]
    assert open_pilot(run.folder).origin["iteration"] == run.progress().champion_iteration
    finish(run, iterations=6)
    assert (run.folder / name).exists()
    assert fingerprint(run) == fingerprint(trained(tiny("q-table")))


def test_a_deleted_ancestor_is_made_again_and_a_swapped_one_is_refused(tiny):
    run = trained(tiny(start_from="ga", iterations=1))
    content = (path := run.folder / "start.genome").read_bytes()
    shutil.copy(run.folder / "champion.genome", path)
    with pytest.raises(InputError, match=r"start.genome is not the one"):
        finish(run, iterations=2)
    path.unlink()
    assert (finish(run, iterations=2).iteration, path.read_bytes()) == (2, content)


@pytest.mark.parametrize("released", [False, True])
def test_without_its_checkpoints_a_run_opens_and_is_left_alone(tiny, tmp_path, released):
    source = RELEASED / "ga" if released else trained(tiny()).folder
    run = Run(shutil.copytree(source, tmp_path / "run"))
    config, history, progress = run.config(), run.history(), run.progress()
    for path in run.folder.glob("checkpoint*"):
        path.unlink()
    edit(run, "wind", "true")
    files = contents(run)
    with pytest.raises(InputError, match=r"checkpoints are gone.*start_from"):
        finish(run, iterations=99)
    assert (contents(run), run.config()) == (files, config)
    assert run.progress().changed(seconds=0) == progress.changed(seconds=0)
    np.testing.assert_equal(run.history(), history)


def rounded(text):
    return re.sub(r"-?\d+\.\d+", lambda number: f"{float(number[0]):.3f}", text)


SPREADSHEETS = {
    "rounded": rounded,
    "semicolons": lambda text: "\ufeff" + text.replace(",", ";").replace(".", ","),
    "quoted": lambda text: re.sub(r"[^,\n]+", lambda cell: f'"{cell[0]}"', text),
    "titled": lambda text: "My run\n\n" + text.replace(",", "\t") + "\nAverage\t5\n",
    "sorted": lambda text: "".join([(rows := text.splitlines(True))[0], *rows[:0:-1]]),
}


@pytest.mark.parametrize("how", SPREADSHEETS)
@pytest.mark.parametrize("released", [False, True])
def test_logs_saved_by_a_spreadsheet_plot_and_resume_and_are_kept(tiny, tmp_path, how, released):
    source = RELEASED / "q-table" if released else trained(tiny("q-table", iterations=2)).folder
    run, untouched = (Run(shutil.copytree(source, tmp_path / name)) for name in "ab")
    theirs = {}
    for name in "history", "episodes":
        path = run.folder / f"{name}.csv"
        path.write_text(SPREADSHEETS[how](path.read_text()), "utf-8", newline="\r\n")
        theirs[run.folder / f"{name}.edited.csv"] = path.read_bytes()
    error = 1e-3 if released and how == "rounded" else 0
    for _ in range(2):
        for read in Run.history, Run.episode_log:
            for name in read(untouched).keys() - {"seconds"}:
                np.testing.assert_allclose(read(run)[name], read(untouched)[name], 0, error)
        finish(run, iterations=5), finish(untouched, iterations=5)
    assert {path: path.read_bytes() for path in theirs} == theirs
    shown = np.loadtxt(run.folder / "history.csv", delimiter=",", skiprows=1)
    np.testing.assert_equal(shown.T, [*run.history().values()])


def test_a_log_that_a_spreadsheet_has_locked_catches_up_later(tiny, monkeypatch):
    run, real = trained(tiny(iterations=2)), Path.open

    def locked(path, mode="r", *rest, **options):
        if path.suffix == ".csv" and mode != "r":
            raise PermissionError(13, "The process cannot access the file")
        return real(path, mode, *rest, **options)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "open", locked)
        assert finish(run, iterations=4).iteration == len(run.history()["mean"]) == 4
    finish(run)
    assert [len(path.read_text().splitlines()) for path in run.folder.glob("*.csv")] == [5]


def test_a_checkpoint_writes_only_the_changed_pages_of_a_buffer(tiny, fingerprint, monkeypatch):
    config = tiny("dqn", buffer_size=20_000)
    expected, written = fingerprint(trained(config)), []
    monkeypatch.setattr(tensor_file, "PAGE_BYTES", 2**14)
    run = trained(config.changed({"iterations": 5}))
    earlier, write = {*(run.folder / "pages").iterdir()}, tensor_file.write_file
    monkeypatch.setattr(tensor_file, "write_file", lambda *a: (written.append(a[0]), write(*a)))
    with closing(session.train(run, {"iterations": 6})) as events:
        next(event for event in events if event.progress.iteration == 6)
    assert 0 < len(written) < len(earlier)
    assert not earlier & {*written}
    written[0].write_bytes(b"damaged")
    assert next(iter([*session.train(run)])).progress.iteration == 5
    assert fingerprint(run) == expected
