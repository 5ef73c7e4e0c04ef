import csv

import numpy as np
import pytest

from studio.cli.plot import plot
from studio.gui.flight.playlist import View
from studio.gui.training.state import State
from studio.lab.config import presets
from studio.lab.pilots import open_pilot
from studio.policy import GraphPolicy


def test_the_picker_lists_presets_by_family_and_keys_skip_the_headings(user):
    picker = user.form.preset
    assert picker.currentText() == "ga"
    listed, family = {}, None
    for row in range(picker.count()):
        if picker.model().item(row).isEnabled():
            listed[picker.itemText(row)] = family
        else:
            family = picker.itemText(row)
    assert listed == {name: preset.family for name, preset in presets().items()}
    assert "Your own" not in listed.values()
    assert all(preset.title and preset.description.endswith(".") for preset in presets().values())

    user.press("Up", picker)
    for name in listed:
        assert user.form.config.preset == name
        user.press("Down", picker)
    user.qtbot.keyClicks(picker, "neat")
    assert user.form.config.preset == "neat"


def test_a_cell_of_the_archive_is_watched_and_saved(user, tmp_path):
    user.choose(user.form.preset, "map-elites")
    user.train(population=150, cells=10, iterations=3)
    view, archive = user.workspace.curves.plots["archive"], user.training.record.overview
    user.wait(lambda: np.array_equal(view.figure.values[0], archive.fitness[::-1], equal_nan=True))

    def click(row, column):
        user.click(view.viewport(), view.item.cell((0, 9 - row, column)).center().toPoint())

    click(*np.argwhere(np.isnan(archive.fitness))[0].tolist())
    assert user.workspace.selection.chosen is None
    row, column = np.argwhere(np.isfinite(archive.fitness))[-1].tolist()
    click(row, column)
    playlist = user.workspace.player.playlist
    user.wait(lambda: playlist.recording and playlist.recording.seed == archive.seed)
    flight = playlist.recording.panels[0].flight
    assert archive.places[column] - 1 < flight.poses[-1, 0, 0] - 10 < archive.places[column + 1] + 1
    assert view.figure.ringed == (0, 9 - row, column)

    user.answer(tmp_path / "style")
    user.press("Ctrl+S")
    saved = open_pilot(tmp_path / "style.genome").policy
    assert np.array_equal(saved.network.genes, archive.genes[row, column])
    user.workspace.card.back.trigger()
    assert view.figure.ringed is None


def test_neat_shows_its_graph_and_its_species_and_is_continued(user):
    user.choose(user.form.preset, "neat")
    user.train(iterations=5)
    workspace = user.workspace
    species = workspace.curves.plots["species"]
    user.wait(lambda: len(species.figure.series[0].x) == 5)
    assert sum(area.y for area in species.figure.series).tolist() == [12] * 5
    assert user.commands.export_onnx.isEnabled()

    workspace.player.playlist.open(View.POPULATION)
    user.wait(lambda: any(panel.ghosts for panel in workspace.player.viewport.panels))
    workspace.network.grab()
    fittest = workspace.player.moment.pilot.policy
    assert isinstance(fittest, GraphPolicy)
    assert len(workspace.network.activations.wires) == fittest.links

    user.choose(user.form.preset, "es")
    workspace.card.evolve.trigger()
    user.wait(lambda: "grown from graph" in user.form.summary.text())
    user.train(iterations=1)
    assert user.training.state is State.FINISHED and not user.complaint


@pytest.mark.parametrize(("preset", "metric"), [("map-elites", "archive"), ("neat", "species")])
def test_a_stored_run_exports_its_overview(trained, tmp_path, preset, metric):
    run = trained(preset=preset, population=20, episodes_per_genome=1, iterations=3)
    for suffix in "csv", "svg":
        plot([run.folder], tmp_path / f"plot.{suffix}", metric)
    _, *rows = csv.reader((tmp_path / "plot.csv").read_text().splitlines())
    total = sum(float(row[-1]) for row in rows)
    if metric == "archive":
        assert total + 600 * len(rows) == pytest.approx(run.history()["qd_score"][-1])
    else:
        assert total == 3 * 20
