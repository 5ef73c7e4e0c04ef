from studio.lab import pilots
from studio.lab.config import make_config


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
