import pytest
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication

from studio.formats.reading import Reading, Unclear
from studio.gui.reading_dialog import ReadingDialog, ask_reading
from studio.lab.pilots import open_pilot
from tests.formats import samples


@pytest.fixture
def guessed(tmp_path):
    state = samples.state_dict(samples.flying_layers("relu"))
    (path := tmp_path / "mine & yours.pth").write_bytes(samples.torch_zip(state))
    return path, open_pilot(path)


def test_it_shows_what_was_assumed_and_takes_a_change(qtbot, guessed):
    qtbot.addWidget(dialog := ReadingDialog(None, *guessed))
    assert "Assumed relu" in dialog.story.text()
    assert dialog.story.textFormat() == Qt.TextFormat.PlainText
    assert dialog.reading == guessed[1].reading
    dialog.fields["activation"].input.setCurrentText("elu")
    assert open_pilot(guessed[0], dialog.reading).policy.shape.activations[0] == "elu"
    qtbot.mouseClick(dialog.reset, Qt.MouseButton.LeftButton)
    assert dialog.reading == Reading()


def test_a_question_is_answered_in_one_click(qtbot, tmp_path):
    state = samples.state_dict(samples.random_layers(8, 16, 4))
    (path := tmp_path / "weights.pth").write_bytes(samples.torch_zip(state))
    with pytest.raises(Unclear) as unclear:
        open_pilot(path)
    qtbot.addWidget(dialog := ReadingDialog(None, path, unclear.value))
    dialog.show()
    first, second = dialog.answers.buttons()
    assert (first.text(), first.isChecked()) == ("ReLU hidden layers (likeliest)", True)
    assert dialog.reading == unclear.value.answers[0] and not dialog.form.isVisible()
    second.click()
    assert open_pilot(path, dialog.reading).policy.shape.activations[0] == "tanh"
    qtbot.mouseClick(dialog.other, Qt.MouseButton.LeftButton)
    dialog.fields["activation"].input.setCurrentText("elu")
    assert dialog.form.isVisible() and dialog.answers.checkedButton() is None


def test_it_asks_for_layer_sizes_and_takes_only_sound_ones(qtbot, tmp_path):
    genes = samples.flat(samples.random_layers(8, 601, 599, 4))
    (path := tmp_path / "genes.npy").write_bytes(samples.npy(genes))
    with pytest.raises(Unclear) as unclear:
        open_pilot(path)
    qtbot.addWidget(dialog := ReadingDialog(None, path, unclear.value))
    box = dialog.fields["layers"].input
    qtbot.keyClicks(box, "601 many")
    assert not dialog.fly.isEnabled()
    assert "layers" in dialog.problem.text()
    box.clear()
    qtbot.keyClicks(box, "601, 599")
    assert dialog.fly.isEnabled()
    assert dialog.reading.layers == (601, 599)


@pytest.mark.parametrize("key", [Qt.Key.Key_Return, Qt.Key.Key_Escape])
def test_enter_gives_the_reading_and_escape_none(qtbot, guessed, key):
    QTimer.singleShot(0, lambda: qtbot.keyClick(QApplication.activeModalWidget(), key))
    expected = guessed[1].reading if key == Qt.Key.Key_Return else None
    assert ask_reading(None, *guessed) == expected
