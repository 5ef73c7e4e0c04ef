import numpy as np

from studio.gui.training.state import State
from studio.lab.sweep import Sweep, list_sweeps


def test_a_sweep_fills_pauses_resumes_and_opens_its_cells(user):
    tab, sweeping = user.workspace.sweep, user.workspace.sweep.sweeping
    user.set(iterations=2, validation_episodes=8, episodes_per_genome=1)
    user.press("Ctrl+4")
    (_, across), (down, sizes), _ = tab.axes.rows
    user.type(across, "4, 1")
    assert "population cannot be 1" in tab.status.text() and not tab.button.isEnabled()
    user.type(across, "4, 6")
    user.choose(down, "Hidden layers")
    user.type(sizes, "3, 3x2")
    assert tab.status.text().startswith("4 runs")

    user.click(tab.button)
    user.wait(lambda: sweeping.done and tab.button.text() == "Pause sweep")
    user.click(tab.button)
    user.wait(lambda: tab.button.text() == "Resume sweep")
    assert 0 < np.isfinite(tab.plot.figure.values).sum() < 4
    user.click(tab.button)
    user.wait(lambda: tab.button.text() == "Edit as new")

    sweep = Sweep.open(*list_sweeps())
    user.choose(tab.measure, "Gain over first 100")
    cell = next(c for c in sweep.cells if c.point == {"population": 6, "hidden": [3]})
    assert tab.plot.figure.values[0, 0, 1] == cell.result().metrics["gain"]
    user.click(tab.plot.viewport(), tab.plot.item.cell((0, 0, 1)).center().toPoint())
    user.wait(lambda: user.training.run == cell.run)
    user.click(tab.winner)
    user.wait(lambda: user.training.run == sweep.winner().run)
    user.go("Train further")
    user.reach(State.FINISHED)
    assert user.training.progress.iteration == 4


def test_the_studys_grid_is_on_offer(user):
    tab = user.workspace.sweep
    user.press("Ctrl+4")
    user.choose(tab.source, "New sweep: q-study")
    user.wait(lambda: tab.status.text().startswith("48 runs of q-rbf-classic"))
    assert tab.plot.figure.values.shape == (3, 4, 4)
    assert tab.source.currentText() == "New sweep: q-study"
