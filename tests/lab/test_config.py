import pytest

from studio.errors import InputError
from studio.lab.config import dump_settings, make_config, presets, read_config

TEXT = '# Café run\npreset = "es"\npairs = 7\nhidden = [4, 5]\n'


@pytest.mark.parametrize("preset", presets())
def test_a_config_survives_its_file(tmp_path, preset):
    config = make_config({"preset": preset, "wind": True, "until": 100})
    (tmp_path / "c.toml").write_bytes(dump_settings(config.settings()))
    assert read_config(tmp_path / "c.toml") == config


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_configs_from_windows_editors_read_like_clean_ones(tmp_path, encoding):
    path = tmp_path / "мой config é.toml"
    path.write_text(TEXT, encoding, newline="\r\n")
    assert read_config(path) == make_config({"preset": "es", "pairs": 7, "hidden": [4, 5]})


@pytest.mark.parametrize("typed", ["32,16", "32x16", "[32, 16]", " 32  16 "])
def test_lists_can_be_typed_in_several_ways(typed):
    assert make_config({"hidden": typed}).options.hidden == (32, 16)


def test_a_budget_replaces_the_presets_but_a_target_does_not():
    assert make_config({"steps": 5}).stop.model_dump(exclude_none=True) == {"steps": 5}
    assert make_config({"until": 5}).stop.iterations == make_config().stop.iterations


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"populaton": 5}, "no ga option named 'populaton'. Did you mean population?"),
        ({"preset": "qrbf"}, "Did you mean q-rbf?"),
        ({"population": 1}, r"population cannot be 1 \(allowed: 2 to 100,000\)"),
        ({"population": "many"}, "population cannot be 'many'.*integer"),
        ({"gravity": 3}, r"gravity cannot be 3 \(allowed: above -12.0 and below 0.0\)"),
        ({"mutation_size": "nan"}, "mutation_size cannot be 'nan'"),
        ({"selection": "best"}, "allowed: truncation, tournament, boltzmann"),
        ({"hidden": [0]}, r"hidden cannot be \[0\]"),
        ({"seed": -1}, "seed cannot be -1"),
        ({"preset": ["ga"]}, "no preset named"),
    ],
)
def test_a_bad_setting_is_named(settings, message):
    with pytest.raises(InputError, match=message):
        make_config(settings)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "no settings"),
        (b"pairs = ", "not a TOML"),
        (b"\x00\xff\x13", "not a TOML"),
        (b"#" * 2_000_000, "over 1 MB"),
    ],
    ids=["empty", "cut", "binary", "huge"],
)
def test_a_bad_file_is_named(tmp_path, content, cause):
    (tmp_path / "c.toml").write_bytes(content)
    with pytest.raises(InputError, match=f"c.toml.*{cause}"):
        read_config(tmp_path / "c.toml")
