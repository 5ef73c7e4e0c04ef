"""What the user typed reads as meant, or gets a message."""

import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from studio.errors import InputError
from studio.lab.config import dump_settings, make_config, read_config
from studio.task import Task


def from_file(tmp_path, text, **changes):
    (tmp_path / "c.toml").write_text(text)
    return read_config(tmp_path / "c.toml", changes)


@pytest.mark.parametrize("strength", [{"wind_power": 20}, {"turbulence": "1"}])
def test_a_wind_strength_means_wind(tmp_path, strength):
    assert make_config(strength).task.wind
    assert make_config().changed(strength).task.wind
    assert Task().changed(**strength).wind and Task(**strength).wind
    assert from_file(tmp_path, "wind = false", **strength).task.wind
    assert from_file(tmp_path, dump_settings(strength).decode()).task.wind


def test_a_word_on_wind_stands(tmp_path):
    assert not from_file(tmp_path, "wind = false\nwind_power = 20", seed=3).task.wind
    assert not Task(wind=True).changed(wind=False, wind_power=5).wind
    assert not make_config().changed({"gravity": -5}).task.wind


@pytest.mark.parametrize("off", ["", " ", "none", "None", None])
def test_an_optional_option_can_be_switched_off_for_good(tmp_path, off):
    config = make_config({"preset": "dqn", "rate_half_life": off})
    assert config.options.rate_half_life is None
    assert config.changed({"episodes": 9}).options.rate_half_life is None
    assert from_file(tmp_path, dump_settings(config.settings()).decode()) == config
    assert make_config({"until": 200}, {"until": off}).stop.until is None
    assert make_config({"start_from": "ga"}, {"start_from": off}).start_from is None


def test_the_last_budget_cannot_be_switched_off():
    with pytest.raises(InputError, match="needs a budget") as raised:
        make_config({"preset": "dqn", "episodes": ""})
    assert raised.value.key == "episodes"
    assert make_config({"iterations": "", "steps": 5}).stop.iterations is None
    assert make_config({"steps": "none"}).stop == make_config().stop


@pytest.mark.parametrize(
    ("key", "typed", "meant"),
    [
        ("hidden", "1,024", [1024]),
        ("hidden", "1.024", [1024]),
        ("hidden", "1,024, 512", [1024, 512]),
        ("hidden", "2,048x1,024", [2048, 1024]),
        ("hidden", "64,128", [64, 128]),
        ("hidden", "1, 200", [1, 200]),
        ("hidden", "32 , 16", [32, 16]),
        ("hidden", "32 X 16", [32, 16]),
        ("hidden", "None", []),
        ("episodes", "1.000", 1000),
        ("episodes", "1,000", 1000),
        ("episodes", "1.000.000", 10**6),
        ("episodes", "10\N{NARROW NO-BREAK SPACE}000", 10_000),
        ("episodes", "12'500", 12_500),
        ("steps", "2.5e6", 2_500_000),
        ("discount", "0,995", 0.995),
        ("discount", "1.000", 1.0),
        ("learning_rate", "2,5e-4", 0.00025),
        ("rate_half_life", "1.500.000", 1.5e6),
        ("gravity", "−9,81", -9.81),
        ("gravity", "-10.000", -10),
    ],
)
def test_numbers_read_as_meant(key, typed, meant):
    assert make_config({"preset": "dqn", key: typed}).settings()[key] == meant


@pytest.mark.parametrize("typed", ["0,5; 1,5", "0,5 1,5", "0.5,1.5", "[0.5, 1.500]"])
def test_lists_of_real_numbers(typed):
    config = make_config({"preset": "q-rbf", "kernel_gammas": typed})
    assert config.options.kernel_gammas == (0.5, 1.5)


@pytest.mark.parametrize(
    ("key", "typed", "advice"),
    [
        ("hidden", "1,200", "1200 for one number, or 1, 200 for two"),
        ("hidden", "4,096", "2048"),
        ("rate_half_life", "1.500", "write 1500, or 1.5"),
        ("max_seconds", "3,600", "write 3600, or 3.6"),
        ("episodes", True, "a number"),
        ("episodes", "1,5", "integer"),
    ],
)
def test_what_is_unclear_gets_a_message_with_its_key(key, typed, advice):
    with pytest.raises(InputError, match=advice) as raised:
        make_config({"preset": "dqn", key: typed})
    assert pickle.loads(pickle.dumps(raised.value)).key == key


def test_a_thousand_in_a_german_config_file(tmp_path):
    assert from_file(tmp_path, "iterations = 1.000").stop.iterations == 1000
    with pytest.raises(InputError, match=r"c\.toml.*two ways") as raised:
        from_file(tmp_path, "max_seconds = 1.800")
    assert raised.value.key == "max_seconds"


@given(st.integers(1000, 999_999))
def test_what_the_studio_writes_it_reads_back(tmp_path_factory, thousandths):
    from studio.typed import unmistakable

    config = make_config({"max_seconds": thousandths / 1000})
    folder = tmp_path_factory.mktemp("config")
    assert from_file(folder, dump_settings(config.settings()).decode()) == config
    assert make_config({"max_seconds": unmistakable(thousandths / 1000)}) == config


def test_letter_case_does_not_matter(tmp_path):
    clean = make_config({"preset": "ga-classic", "selection": "tournament", "wind_power": 3})
    text = 'Preset = "GA_Classic"\nSELECTION = "Tournament"\nWind-Power = 3\nTrainer = "GA"'
    assert from_file(tmp_path, text) == clean
    with pytest.raises(InputError, match="seed is given twice"):
        from_file(tmp_path, "seed = 1\nSeed = 2")


@pytest.mark.parametrize(
    ("typed", "values"),
    [
        ("1,000,2,000", ["1,000", "2,000"]),
        ("100,200, 300,", ["100", "200", "300"]),
        ("0,1; 0,2", ["0,1", "0,2"]),
        ("[32, 16],8x8", ["[32, 16]", "8x8"]),
    ],
)
def test_the_values_of_an_axis(typed, values):
    from studio.typed import split_axis

    assert split_axis(typed) == values
