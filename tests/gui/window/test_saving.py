import base64
import errno
import os
import re
import shutil

import numpy as np
from PySide6.QtWidgets import QApplication

from studio.lab.config import read_config
from studio.lab.pilots import bundled_pilots, open_pilot


def test_the_report_stands_alone_and_tells_the_score(launch, trained, tmp_path):
    run = trained()
    run.rename("=1+1 <b>é</b> $score")
    user, path = launch(run.folder), tmp_path / "report.html"
    user.answer(path)
    user.press("Ctrl+Shift+E")
    user.wait(lambda: path.exists() and run.score())
    page = path.read_text("utf-8")
    assert "<h1>=1+1 &lt;b&gt;é&lt;/b&gt; $score</h1>" in page
    assert str(run.score().estimate) in page and "<dt>Population</dt><dd>12</dd>" in page
    sources = re.findall(r'(?:src|href)="([^"]*)"', page)
    assert all(source.startswith("data:image/") for source in sources)
    assert base64.b64decode(sources[0].partition(",")[2]).startswith(b"GIF")
    assert {
        "Fitness",
        "Outcomes",
        "Returns",
        "Touchdowns",
        "Score against gravity and wind",
    } <= set(re.findall(r'alt="([^"]*)"', page))


def test_the_champion_exports_as_onnx_and_the_settings_as_a_config(user, tmp_path):
    user.answer(tmp_path / "pilot")
    user.commands.export_onnx.trigger()
    observations = np.random.default_rng(0).normal(size=(50, 8))
    ours, theirs = (open_pilot(p).policy(observations) for p in ("ga", tmp_path / "pilot.onnx"))
    np.testing.assert_allclose(ours, theirs, atol=1e-5)
    user.set(population=20)
    user.answer(tmp_path / "mine")
    user.press("Ctrl+Shift+S")
    assert read_config(tmp_path / "mine.toml") == user.form.config


def test_a_failed_export_is_explained_and_leaves_the_earlier_file(
    launch, trained, tmp_path, monkeypatch
):
    user, problems = launch(trained().folder), []
    for name in "old.png", "old.genome":
        (tmp_path / name).write_text("earlier")

    def full_disk(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    def try_to_save(dialog):
        dialog.save.click()
        problems.append(dialog.problem.text())
        dialog.reject()

    monkeypatch.setattr(os, "fsync", full_disk)
    user.answer(try_to_save, tmp_path / "old.png")
    user.press("Ctrl+E")
    user.answer(tmp_path / "old.genome")
    user.press("Ctrl+S")
    assert "No space left" in problems[0] and "No space left" in user.complaint
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"] * 2


def test_a_plot_copies_at_the_chosen_size_in_the_print_style(launch, trained):
    user = launch(trained().folder)

    def copy(dialog):
        user.choose(dialog.figure, "Mutation size")
        dialog.wide.setValue(900)
        dialog.tall.setValue(500)
        dialog.copy.click()

    user.answer(copy)
    user.press("Ctrl+E")
    picture = QApplication.clipboard().image()
    assert picture.size().toTuple() == (900, 500) and picture.pixelColor(1, 1).name() == "#ffffff"
    QApplication.clipboard().clear()


def test_no_export_replaces_a_runs_file_or_the_file_on_show(launch, trained, tmp_path):
    run, refusals = trained(), []
    source = shutil.copy(bundled_pilots()["es"], tmp_path / "mine.genome")
    user = launch(source)
    before = {path: path.stat().st_ino for path in (source, run.folder / "champion.genome")}

    def read(box):
        refusals.append(box.text())
        box.accept()

    user.answer(run.folder / "champion.genome", read, source, read, lambda dialog: dialog.reject())
    user.press("Ctrl+S")
    assert "belongs to the run" in refusals[0] and "being exported from" in refusals[1]
    assert before == {path: path.stat().st_ino for path in before}
