import numpy as np
from PIL import Image

from studio.gui.training.state import State
from studio.lab.evaluation import Estimate, evaluate
from studio.lab.pilots import open_pilot
from studio.sim.gym_engine import GymEngine


def test_the_newcomers_path(launch, trained, tmp_path):
    user = launch()
    assert user.window.windowTitle() == "Lander Studio"
    user.wait(
        lambda: user.flying == ["Bundled ga"] and user.workspace.card.verdict.text() == "solved"
    )

    user.set(iterations=60)
    for _ in range(3):
        user.press("Ctrl+[")
    user.go("Start")
    user.wait(lambda: user.training.progress.iteration >= 5 and user.flying == ["ga-1"])
    assert "s left" in user.workspace.controls.detail.text()
    user.go("Pause")
    user.reach(State.PAUSED)
    paused_at = user.training.progress.iteration
    assert 0 < user.workspace.controls.bar.value() < 1000
    user.press("Ctrl+Q")
    assert not user.window.isVisible()

    user = launch()
    assert user.training.progress.iteration == paused_at < 60
    user.wait(lambda: user.workspace.runs.rowCount() == 1)
    user.go("Resume")
    user.reach(State.FINISHED)
    fitness = user.workspace.curves.plots["fitness"].figure
    unbroken = trained(tmp_path / "unbroken", **user.training.config.settings()).history()
    for line, column in zip(fitness.series, ("mean", "best", "champion"), strict=True):
        np.testing.assert_array_equal(line.y, unbroken[column])
    assert [rule.value for rule in fitness.rules] == [200]

    user.answer(tmp_path / "my pilot")
    user.press("Ctrl+S")
    user.wait(lambda: user.workspace.selection.tested)
    pilot = open_pilot(tmp_path / "my pilot.genome")
    with GymEngine(1) as engine:
        truth = Estimate.of(evaluate(engine, pilot.policy, pilot.task).returns)
    card = user.workspace.card
    assert f"{card.mean.text()} {card.interval.text()}" == str(truth)

    user.drop(tmp_path / "my pilot.genome")
    user.wait(lambda: user.flying == ["my pilot"] and user.workspace.selection.tested)
    assert (card.name.text(), card.mean.text()) == ("my pilot", f"{truth.mean:.1f}")
    assert user.training.state is State.FINISHED

    user.answer(lambda dialog: dialog.save.click(), tmp_path / "plot")
    user.press("Ctrl+E")
    assert Image.open(tmp_path / "plot.png").size == (1600, 900)
