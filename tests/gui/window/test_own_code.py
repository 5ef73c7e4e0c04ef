"""A user's pilot, reward and trainer in the window."""

import shutil

import pytest
from PySide6.QtWidgets import QMessageBox

import studio
from studio.files import resource
from studio.gui.training.state import State

IDLE = "continuous = False\ndef act(observation):\n    return {}\n"


def yes(box):
    next(button for button in box.buttons() if button.text() == "Run it").click()


def template(folder, name):
    return resource("templates", name).copy_into(folder)


def test_a_pilot_runs_only_after_a_yes(user, tmp_path):
    (path := tmp_path / "mine.py").write_text(
        f"open({str(tmp_path / 'ran')!r}, 'w')\n{IDLE.format(0)}"
    )
    user.answer(QMessageBox.reject)
    user.drop(path)
    assert not (tmp_path / "ran").exists() and not user.complaint
    user.answer(yes)
    user.drop(path)
    user.wait(lambda: user.flying == ["mine"])
    assert not user.commands.save.isEnabled()


def test_a_pilot_reloads_when_saved_and_may_fail(user, tmp_path):
    (path := tmp_path / "mine.py").write_text(IDLE.format(0))
    user.answer(yes)
    user.drop(path)

    def fires():
        return any(panel.flight.power.any() for panel in user.workspace.player.viewport.panels)

    user.wait(lambda: user.flying == ["mine"])
    assert not fires()
    path.write_text(IDLE.format("1 / 0"))
    user.wait(lambda: "mine.py, line 3: ZeroDivisionError" in user.complaint)
    (swap := tmp_path / "swap").write_text(IDLE.format(2))
    swap.replace(path)
    user.wait(fires)
    user.wait(lambda: user.workspace.selection.tested)
    assert not user.complaint
    user.window.grab()
    assert user.workspace.network.activations.firing == (False, False, True, False)


def test_templates_train_pause_and_take_up_edits(user, tmp_path):
    for action, name in zip(
        user.commands.templates.actions()[1:], ["reward.py", "cem.py"], strict=True
    ):
        user.answer(tmp_path / name, yes)
        action.trigger()
        user.wait(lambda: name in str(user.form.config))  # noqa: B023
    assert user.form.preset.currentText() == "cem.py" and user.form.config.reward
    user.set(population=24, validation_episodes=8, iterations=5000)
    user.go("Start")
    user.wait(lambda: user.training.progress.iteration >= 2)
    user.go("Pause")
    user.reach(State.PAUSED)
    assert {"spread", "objective"} <= user.workspace.curves.chips.keys()
    path = tmp_path / "cem.py"
    path.write_text(path.read_text().replace("option(20,", "option(7,"))
    user.wait(lambda: user.form.config.options.elites == 7)
    assert user.form.config.options.population == 24
    assert user.workspace.controls.button.text().strip() == "Start"


@pytest.mark.parametrize("agreed", [False, True])
def test_a_strangers_run_opens_and_asks_before_it_resumes(user, tmp_path, agreed):
    code = template(tmp_path, "trainer.py")
    made = studio.train(trainer=code, run_code=True, population=24, iterations=1)
    user.drop(shutil.copytree(made.path, tmp_path / "sent"))
    user.wait(lambda: user.flying == ["sent"])
    user.answer(yes if agreed else QMessageBox.reject)
    user.go("Train further")
    user.reach(State.FINISHED)
    assert user.training.progress.iteration == 1 + agreed
