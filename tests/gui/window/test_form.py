import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt

from studio.lab import pilots
from studio.lab.config import make_config
from studio.lab.robustness import AXES, Grid, Survey
from studio.ranges import ends
from studio.task import Episodes, Task


def test_the_pilot_to_continue_from_is_opened_once_however_much_is_typed(user, monkeypatch):
    reads, read = [], pilots.read_file
    monkeypatch.setattr(pilots, "read_file", lambda path: reads.append(path) or read(path))
    user.form.fill(make_config({"start_from": "es"}))
    user.wait(lambda: "weights" in user.form.summary.text())
    user.set(population=123, iterations=4567)
    assert len(reads) == 1 and user.form.config.options.population == 123


def test_a_mistake_marks_its_own_field(user):
    user.set(hidden="1,200")
    marked = [key for key, f in user.form.fields.items() if f.input.property("role") == "problem"]
    assert marked == ["hidden"] and user.form.config is None
    assert user.form.summary.text().startswith(user.form.fields["hidden"].option.title)
    user.set(hidden="1,024")
    assert user.form.config.options.hidden == (1024,)


def test_an_option_without_effect_is_greyed_out_and_says_why(user):
    user.click(user.form.advanced)
    selection, temperature = (user.form.fields[key].input for key in ("selection", "temperature"))
    user.choose(selection, "truncation")
    assert not temperature.isEnabled() and "has an effect only" in temperature.toolTip()
    user.choose(selection, "boltzmann")
    assert temperature.isEnabled()


def test_the_form_and_the_curves_have_one_word_for_a_step(user):
    user.train()
    label = user.form.fields["iterations"].label.text()
    assert label == f"{user.workspace.curves.plots['fitness'].figure.x_label}s" == "Generations"


def test_a_slider_opens_into_a_range_and_follows_what_is_typed(user):
    user.click(user.form.advanced)
    user.qtbot.wait(20)
    field = user.form.fields["wind_power"]
    slider, button = field.slider, Qt.MouseButton.LeftButton

    def drag(start, end):
        start, end = (QPoint(round(slider.position(value)), 10) for value in (start, end))
        user.qtbot.mousePress(slider, button, pos=start)
        user.qtbot.mouseMove(slider, end)
        user.qtbot.mouseRelease(slider, button, pos=end)
        return ends(user.form.config.task.wind_power)

    assert drag(15, 0) == pytest.approx((0, 15), abs=0.11) and user.form.config.task.wind
    assert drag(15, 20) == pytest.approx((0, 20), abs=0.11)
    user.set(wind_power="12 to 4,5")
    assert slider.ends == (4.5, 12)
    assert drag(4.5, 12) == (12, 12) and field.value in ("12", "12.0")
    user.set(wind_power="3..")
    assert user.form.config is None and slider.ends == (3, 3)


def test_the_robustness_page_trains_a_pilot_for_its_worlds(user):
    page, grid = user.workspace.evaluation.robustness_page, Grid(*AXES[1:3])
    pilot = pilots.open_pilot("es-discrete")
    page.show_result(Survey(grid, (pilot,), {(0, 0): (Episodes.blank(np.arange(2)),)}))
    page.train.click()
    user.wait(lambda: user.training.progress.iteration)
    assert user.training.config == user.form.config
    assert user.training.config.task == Task(
        actions="discrete", wind_power="0..20", turbulence="0..2", sensor_noise="0..0.1"
    )
