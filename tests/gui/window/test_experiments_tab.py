import shutil

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt

from studio.experiments.design import Design
from studio.experiments.experiment import Experiment, list_experiments
from studio.experiments.grouping import compare_experiment
from studio.files import resource
from studio.gui.experiments.findings import View
from studio.gui.training.state import State
from studio.lab.pilots import bundled_pilots
from studio.lab.run import list_runs

QUICK = {"iterations": 2, "validation_episodes": 8, "episodes_per_genome": 1}


def open_tab(user):
    user.window.docks.show_tab(tab := user.workspace.experiments)
    user.wait(tab.isVisible)
    return tab


def press(user, text):
    button = user.workspace.experiments.button
    user.wait(lambda: button.text() == text and button.isEnabled())
    user.click(button)


def finish(user):
    tab = user.workspace.experiments
    user.qtbot.waitUntil(
        lambda: tab.button.text() == "Finished" and tab.results.settled, timeout=120_000
    )


def look(user, view):
    tab = user.workspace.experiments
    user.click(tab.chooser.chips[view])
    user.wait(lambda: tab.results.settled)
    return tab.results.plot.figure


def name(text):
    return lambda dialog: (dialog.setTextValue(text), dialog.accept())


def test_a_question_becomes_a_figure_and_a_table_and_then_grows(user, tmp_path, trash):
    user.set(**QUICK)
    tab = open_tab(user)
    results, (axis, *_) = tab.results, tab.editor.axes
    user.type(axis.values, "4, 1")
    user.wait(lambda: "population cannot be 1" in tab.status.text())
    assert not tab.button.isEnabled()
    user.type(axis.values, "4, 6")
    user.type(tab.editor.seeds, 2)
    press(user, "Start experiment")
    finish(user)
    assert [line.label for line in results.plot.figure.series] == ["population 4", "population 6"]
    comparison = compare_experiment(Experiment.open(*list_experiments()))
    assert results.headline.text() == comparison.headline

    def edit(dialog):
        user.type(dialog.edits.y_range, "3, 1")
        user.click(dialog.save)
        assert "the lower first" in dialog.problem.text()
        user.type(dialog.edits.title, "Sizes <&>")
        user.type(dialog.edits.y_range, "-900, 300")
        dialog.edits.names.setPlainText("few\nmany")
        user.choose(dialog.format, "SVG drawing")
        user.click(dialog.save)

    user.answer(edit, tmp_path / "curves")
    user.press("Ctrl+E")
    drawing = (tmp_path / "curves.svg").read_text("utf-8")
    assert all(f">{text}<" in drawing for text in ("Sizes &lt;&amp;&gt;", "few", "many"))
    user.answer(tmp_path / "table")
    tab.exports.formats[".tex"].trigger()
    user.wait((tmp_path / "table.tex").exists)
    assert f"population 4 & 2 & $-${-comparison.listed[0].mean:.1f}" in (
        (tmp_path / "table.tex").read_text("utf-8")
    )

    dots = look(user, View.SCORES).series[1]
    np.testing.assert_array_equal(dots.x, comparison.listed[0].scores)
    grid = look(user, View.HEATMAP)
    assert grid.values[0, 0].tolist() == [group.mean for group in comparison.listed]
    look(user, View.VERDICTS)
    assert results.verdicts.table.rows[0][-1] == comparison.pairs[0].verdict
    user.click(results.winner)
    user.wait(lambda: user.training.run == comparison.winner.run)

    user.type(axis.values, "6, 8")
    user.wait(lambda: tab.button.text() == "Start as new")
    user.type(axis.values, "4, 6, 8")
    first = (tab.experiment.folder / "cell-001" / "champion.genome").stat().st_mtime_ns
    press(user, "Train 2 more")
    finish(user)
    assert len(results.table.table.rows) == 3
    assert (tab.experiment.folder / "cell-001" / "champion.genome").stat().st_mtime_ns == first

    user.answer(name("Sizes"))
    tab.rename.trigger()
    assert tab.sources.currentText() == "Sizes"
    user.wait(lambda: tab.button.text() == "Finished")
    tab.delete.trigger()
    user.wait(lambda: tab.experiment is None)
    assert not list_experiments() and user.training.run is None


def test_the_queue_gives_way_pauses_and_survives_a_restart(launch):
    user = launch()
    queue = user.workspace.queue
    user.start_slowly()
    user.set(**QUICK, population=4)
    user.commands.enqueue.trigger()
    user.click(user.form.many_seeds)
    user.wait(lambda: len(queue.folders) == 2 and user.workspace.experiments.experiment)
    run, experiment = queue.folders
    assert len(user.workspace.experiments.experiment.cells) == 10
    assert queue.current is None and "waiting for the run" in queue.state_of(run)
    press(user, "Pause")
    user.window.close()

    user = launch()
    tab, queue = open_tab(user), user.workspace.queue
    user.wait(lambda: tab.source == experiment and tab.button.text() == "Resume")
    assert (queue.folders, queue.current) == ([run, experiment], None)
    look(user, View.QUEUE)
    listing = tab.results.queue
    assert [row[2] for row in listing.list.table.rows] == ["paused", "paused"]
    user.click(listing.list.viewport(), QPoint(20, 8))
    user.click(listing.first)
    assert user.workspace.controls.status.text() == run.name
    user.qtbot.waitUntil(lambda: queue.folders == [experiment], timeout=120_000)
    assert queue.current is None and user.workspace.runs.entries[run].score.estimate.count == 100
    assert len(list_runs()) == 2 and user.training.state is State.PAUSED


@pytest.mark.parametrize("typed", ["gamma", "DISCOUNT "])
def test_an_option_is_found_by_any_of_its_names(user, typed):
    user.choose(user.form.preset, "dqn")
    tab = open_tab(user)
    axis = tab.editor.axes[0]
    user.choose(axis.option, "Gravity")
    user.type(axis.typed, "gama")
    user.qtbot.keyClick(axis.typed, Qt.Key.Key_Return)
    assert "no option named 'gama'" in tab.status.text()
    user.type(axis.typed, typed)
    user.qtbot.keyClick(axis.typed, Qt.Key.Key_Return)
    values = tab.editor.design().axes["discount"]
    assert axis.typed.text() == "Discount" and len(values) == 3 and min(values) > 0.9


def test_variants_are_named_from_the_form(user):
    tab = open_tab(user)
    for preset, text in ("es", "evolution"), ("dqn", "deep"):
        user.choose(user.form.preset, preset)
        user.set(hidden=7)
        tab.editor.menu.aboutToShow.emit()
        user.answer(name(text))
        tab.editor.menu.actions()[0].trigger()
    user.wait(lambda: tab.status.text().startswith("2 variants × 5 seeds"))
    made = [(v.name, v.config.trainer, v.settings["hidden"]) for v in tab.editor.design().variants]
    assert made == [("evolution", "es", [7]), ("deep", "dqn", [7])]

    saved = Experiment.create(Design({"preset": "ga", "population": 8}))
    user.drop(saved.folder)
    tab.editor.menu.aboutToShow.emit()
    user.answer(name("deep"))
    tab.editor.menu.actions()[0].trigger()
    user.wait(lambda: tab.button.text() == "Train 2 more")
    configs = [variant.config for variant in tab.editor.design().variants]
    assert configs == [saved.variants[0].config, user.form.config]


def test_the_ready_experiments_are_on_offer(user):
    tab = open_tab(user)
    for ready, runs in ("evolution-vs-q-learning", 20), ("sparse-vs-dense", 20), ("q-study", 48):
        user.choose(tab.sources, f"New: {ready}")
        user.wait(lambda runs=runs: f": {runs} runs" in tab.status.text())
        assert tab.button.isEnabled() and tab.sources.currentText() == f"New: {ready}"
    assert tab.results.plot.figure.values.shape == (3, 4, 4)


def test_a_dropped_class_is_ranked_and_exported_without_its_secret(user, tmp_path):
    (folder := tmp_path / "class").mkdir()
    for student, pilot in ("ada", "ga"), ("bo", "heuristic"):
        shutil.copy(bundled_pilots()[pilot], folder / f"{student}.genome")
    (folder / "cy.genome").write_text("sorry")
    shutil.copy(resource("templates", "pilot.py"), folder / "di.py")
    user.drop(folder)
    tab, page = user.workspace.evaluation, user.workspace.evaluation.leaderboard
    assert page.isVisible() and not tab.job.busy
    submissions = page.submissions
    for entrants in (), submissions:
        tab.take_class(entrants)
        user.qtbot.wait(20)
        assert user.window.minimumSizeHint().width() <= 1280
    user.type(page.secret, "blue heron")
    tab.count.setValue(4)
    user.answer(lambda box: next(b for b in box.buttons() if b.text() == "Run it").click())
    user.click(tab.go)
    user.qtbot.waitUntil(page.export.isVisible, timeout=120_000)
    *flown, broken = page.table.table.rows
    assert {row[1] for row in flown} == {"ada", "bo", "di"} and all("±" in row[2] for row in flown)
    assert broken[1] == "cy" and "cy.genome" in broken[-1]
    user.answer(tmp_path / "marks.html")
    user.click(page.export)
    text = (tmp_path / "marks.html").read_text("utf-8")
    assert "secret seeds" in text and "heron" not in text and flown[0][2] in text
    user.click(page.table.viewport(), QPoint(80, 8))
    user.wait(lambda: user.flying == [flown[0][1]])
