import csv

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt, QUrl
from PySide6.QtGui import QAction, QDesktopServices
from PySide6.QtWidgets import QLineEdit

from studio.gui.training.state import State
from studio.lab.config import make_config
from studio.lab.run import list_runs
from studio.lab.setup import create_run

ODD_NAME = "=1+1 <b>é</b>"


def names(user):
    return [user.workspace.runs.item(row).text() for row in range(user.workspace.runs.rowCount())]


def test_the_list_sorts_opens_duplicates_and_reveals(launch, trained, monkeypatch):
    first, second = trained(), trained(population=14)
    first.rename("run 10")
    second.rename("run 9")
    user = launch()
    user.wait(lambda: names(user) == ["run 9", "run 10"])
    header = user.workspace.run_list.view.header()
    orders = []
    for _ in range(2):
        user.click(header.viewport(), QPoint(30, 8))
        orders.append(names(user))
    assert orders == [["run 9", "run 10"], ["run 10", "run 9"]]

    user.click_run(second)
    assert (user.training.run, user.form.config) == (second, second.config())
    user.press("Ctrl+D", user.workspace.run_list.view)
    assert (user.training.state, user.form.config) == (State.IDLE, second.config())
    monkeypatch.setattr(QDesktopServices, "openUrl", (opened := []).append)
    user.workspace.run_list.reveal.trigger()
    assert opened == [QUrl.fromLocalFile(second.folder)]


def test_deleting_goes_to_the_trash_but_spares_a_run_in_training(user, trash):
    user.start_slowly()
    user.press("Del", user.workspace.run_list.view)
    user.wait(lambda: user.complaint)
    assert user.complaint.startswith("Pause ga-1") and list_runs()
    user.go("Pause")
    user.reach(State.PAUSED)
    user.press("Del", user.workspace.run_list.view)
    user.reach(State.IDLE)
    assert not list_runs()
    assert user.workspace.run_list.empty.isVisible()
    assert (trash / "ga-1" / "champion.genome").exists()


def test_a_run_that_the_trash_refuses_stays_with_a_true_reason(launch, trained, monkeypatch):
    monkeypatch.setattr("studio.gui.runs.trash.move_to_trash", lambda path: False)
    run, user = trained(iterations=1), launch()
    user.click_run(run)
    user.press("Del", user.workspace.run_list.view)
    user.wait(lambda: user.complaint)
    assert "no trash that you may use" in user.complaint and names(user) == ["ga-1"]


def test_many_runs_are_selected_ticked_and_deleted_in_one_step(launch):
    for _ in range(40):
        create_run(make_config())
    user = launch()
    runs, view, signals = user.workspace.runs, user.workspace.run_list.view, []
    user.wait(lambda: runs.rowCount() == 40)
    runs.ticked.connect(lambda: signals.append("ticked"))
    runs.listed.connect(lambda: signals.append("listed"))
    user.press("Ctrl+A", view)
    user.press("Space", view)
    assert signals == ["ticked"] and sorted(runs.ticks.values()) == [*range(40)]
    user.press("Del", view)
    user.wait(lambda: not runs.rowCount())
    assert signals == ["ticked", "ticked", "listed"] and not list_runs()


def test_a_run_that_opens_while_ctrl_is_held_is_selected_alone(launch, trained):
    runs, user = [trained(), trained()], launch()
    user.wait(lambda: len(names(user)) == 2)
    user.qtbot.keyPress(user.window, Qt.Key.Key_Control, Qt.KeyboardModifier.ControlModifier)
    for run in runs:
        user.workspace.files.open([run.folder])
        user.wait(lambda run=run: getattr(user.workspace.training.record, "run", None) == run)
    user.qtbot.keyRelease(user.window, Qt.Key.Key_Control)
    assert len(user.workspace.run_list.view.selectionModel().selectedRows()) == 1


def test_a_damaged_run_is_listed_as_such(launch, trained):
    run = trained()
    for path in (
        *run.folder.glob("checkpoint*"),
        *run.folder.glob("*.json"),
        run.folder / "config.toml",
    ):
        path.write_text("[")
    user = launch()
    user.click_run(run)
    assert user.workspace.runs.item(0, 2).text() == "damaged"
    assert "config.toml" in user.complaint


def test_ticked_runs_are_compared_stay_put_and_are_kept(launch, trained):
    runs = [trained(seed=0), trained(seed=1), trained(population=14)]
    user = launch()
    tab = user.workspace.experiments
    results, chooser = tab.results, tab.chooser

    def pick(text):
        chooser.menu.aboutToShow.emit()
        next(each for each in chooser.menu.findChildren(QAction) if each.text() == text).trigger()

    user.wait(lambda: len(names(user)) == 3)
    user.workspace.run_list.view.sortByColumn(1, Qt.SortOrder.DescendingOrder)
    order = names(user)
    for run in runs:
        user.click_run(run, tick=True)
    entries = user.workspace.runs.entries.values()
    user.qtbot.waitUntil(lambda: all(entry.score for entry in entries), timeout=120_000)
    pick("Iteration")
    user.wait(lambda: results.settled)
    assert tab.isVisible() and user.training.run is None and names(user) == order
    folded, alone = results.plot.figure.series
    seeds = [run.history()["champion"] for run in runs[:2]]
    np.testing.assert_allclose(folded.y, np.mean(seeds, axis=0))
    np.testing.assert_allclose(folded.spread, 12.706205 * np.std(seeds, axis=0), rtol=1e-6)
    assert (folded.label, alone.label) == ("population 12", "population 14")
    assert alone.colour != folded.colour

    user.click(tab.fold, QPoint(6, 10))
    pick("Mean training reward")
    pick("Environment steps")
    pick("Mean of 2")
    user.wait(lambda: results.settled)
    lines, history = results.plot.figure.series, runs[1].history()
    assert [line.label for line in lines] == ["ga-1", "ga-2", "ga-3"]
    np.testing.assert_array_equal(lines[1].x, history["steps"])
    assert lines[1].y[-1] == pytest.approx(history["mean"][-2:].mean())

    user.window.close()
    user = launch()
    user.window.docks.show_tab(tab := user.workspace.experiments)
    user.wait(lambda: len(tab.results.table.table.rows) == 2)
    assert list(user.workspace.runs.ticks) == [run.folder for run in runs]


def test_a_name_shows_as_typed_and_is_no_formula(launch, trained, tmp_path):
    run, user = trained(), launch()
    user.click_run(run)
    user.press("F2", user.workspace.run_list.view)
    editor = user.workspace.run_list.view.findChild(QLineEdit)
    editor.setText(ODD_NAME)
    user.qtbot.keyClick(editor, Qt.Key.Key_Return)
    user.wait(lambda: run.name == ODD_NAME)
    assert names(user) == [ODD_NAME] == [user.workspace.card.name.text()]
    assert "&lt;b&gt;" in user.workspace.runs.item(0).toolTip()

    user.press("Space", user.workspace.run_list.view)
    user.wait(lambda: user.workspace.experiments.results.plot.figure.series)
    for kind, suffix in ("SVG drawing", "svg"), ("CSV table", "csv"):
        user.answer(
            lambda d, kind=kind: (user.choose(d.format, kind), d.save.click()), tmp_path / "out"
        )
        user.press("Ctrl+E")
        assert (tmp_path / f"out.{suffix}").exists()
    assert ">=1+1 &lt;b&gt;é&lt;/b&gt;</text>" in (tmp_path / "out.svg").read_text("utf-8")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as file:
        assert next(csv.reader(file)) == ["Environment steps", f"'{ODD_NAME}"]
