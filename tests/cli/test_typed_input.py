"""Flags mean what they say, and an export never takes the place of the user's work."""

import json
import os
import shutil

import pytest

from studio.cli.app import run
from studio.errors import InputError
from studio.lab import session
from studio.lab.pilots import bundled_pilots
from studio.lab.run import Run
from studio.lab.setup import create_run

TINY = ["--iterations", 1, "--threads", 1, "--set", "validation_episodes=8"]


@pytest.fixture
def command(capsys):
    def call(*arguments):
        with pytest.raises(SystemExit) as ended:
            run([*map(str, arguments)])
        printed = capsys.readouterr()
        assert not ended.value.code, printed.err
        return json.loads(printed.out) if "--json" in arguments else printed.out

    return call


@pytest.fixture
def trained(tiny, tmp_path):
    list(session.train(made := create_run(tiny(), tmp_path / "run"), threads=1))
    return made.folder


def test_a_wind_strength_flies_in_wind(command, tmp_path):
    few = "evaluate", "ga", "--episodes", 2, "--threads", 1, "--json", "--wind-power", 20
    assert command(*few) == command(*few, "--wind") != command(*few, "--no-wind")
    film = "replay", "ga", "--size", "160x90", "--out", tmp_path / "a.gif"
    assert "turbulence 2" in command(*film, "--turbulence", 2)


def test_a_wind_strength_on_an_axis_is_wind_even_over_a_calm_config(command, tmp_path):
    (tmp_path / "calm.toml").write_text("wind = false\npopulation = 4")
    done = command("sweep", tmp_path / "calm.toml", "--axis", "Wind-Power=5,20", *TINY, "--json")
    assert [cell["world"].split(",")[0] for cell in done["cells"]] == ["wind 5", "wind 20"]


def test_an_option_switched_off_stays_off_on_resume(command, tmp_path):
    command("TRAIN", "--Preset", "DQN", "--set", "Rate_Half_Life=none", *TINY, "--out", tmp_path)
    command("resume", tmp_path, "--iterations", 2, "--threads", 1)
    assert Run(tmp_path).config().options.rate_half_life is None


def test_letter_case_in_choices(command, trained, tmp_path):
    fast = command("evaluate", "GA", "--engine", "Fast", "--episodes", 2, "--json")
    assert fast["engine"] == "fast"
    command("plot", trained, "--metric", "Champion", "--by", "STEPS", "--out", tmp_path / "a.csv")
    assert command("presets", "DQN") == command("presets", "dqn")


@pytest.mark.parametrize("first", [2**32, 2**32 - 1, 2**33])
def test_a_test_cannot_reach_the_seeds_that_pick_or_train(command, first):
    with pytest.raises(InputError, match=r"first-seed.*validation"):
        command("evaluate", "ga", "--episodes", 2, "--first-seed", first)


def test_no_export_replaces_a_runs_file(command, trained, tmp_path):
    alias = trained / "champions" / ".."
    if os.name != "nt":  # There a symbolic link needs an administrator.
        (alias := tmp_path / "link").symlink_to(trained)
    before = {path: path.read_bytes() for path in trained.rglob("*") if path.is_file()}
    for arguments in (
        ("plot", trained, "--out", trained / "history.csv"),
        ("plot", trained, "--out", alias / "History.CSV"),
        ("convert", "ga", "--out", trained / "champion.genome"),
        ("convert", "ga", "--out", trained / "champions" / "000001.genome"),
    ):
        with pytest.raises(InputError, match="belongs to the run"):
            command(*arguments)
    assert before == {path: path.read_bytes() for path in trained.rglob("*") if path.is_file()}
    for _ in range(2):
        command("plot", trained, "--out", trained / "fitness.csv")


def test_every_file_of_a_run_or_sweep_is_guarded(command, tmp_path):
    from studio.lab.exports import check_export

    command("sweep", "--preset", "q-table", "--seeds", 1, *TINY, "--out", tmp_path / "sweep")
    small = "--set", "population=4", "--set", "snapshot_every=1", "--set", "start_from=ga"
    command("train", *small, *TINY, "--out", tmp_path / "run")
    for path in filter(lambda path: path.is_file(), tmp_path.rglob("*")):
        with pytest.raises(InputError, match="belongs to the"):
            check_export(path)


def test_no_export_replaces_its_input(command, tmp_path):
    command("convert", "ga", "--out", tmp_path / "model.onnx")
    for source in tmp_path / "model.onnx", tmp_path:
        with pytest.raises(InputError, match="being exported from"):
            command("convert", source, "--out", tmp_path / "model.onnx")
    odd = shutil.copy(bundled_pilots()["ga"], tmp_path / "genome.gif")
    with pytest.raises(InputError, match="being exported from"):
        command("replay", odd, "--out", odd)


def test_a_config_of_ones_own_does_not_make_a_run(command, tmp_path):
    (tmp_path / "config.toml").write_text("seed = 1")
    for _ in range(2):
        assert "Wrote" in command("convert", "ga", "--out", tmp_path / "champion.genome")


def test_a_score_says_which_mix_and_faults_it_is_from(command):
    flags = "--gravity=-11,9..-4", "--sensor-noise", "0.05", "--engine-failure", "0 to 0.2"
    result = command("evaluate", "es", "--episodes", 2, *flags, "--json")
    assert result["world"] == "gravity -11.9 to -4, sensor noise 0.05, engine failure 0 to 0.2"


def test_the_grids_cells_are_what_evaluate_gives_in_their_worlds(command):
    few = "evaluate", "es", "--episodes", 3, "--engine", "fast", "--engine-failure", 0.1
    grid = command(*few, "--grid", "--json")
    cells = {(cell["gravity"], cell["wind_power"]): cell for cell in grid["cells"]}
    assert len(cells) == 25 and grid["world"] == "grid of gravity and wind, engine failure 0.1"
    assert grid["mean"] == pytest.approx(sum(cell["mean"] for cell in cells.values()) / 25)
    alone = command(*few, "--gravity", -6, "--wind-power", 10, "--turbulence", 1, "--json")
    assert cells[-6, 10]["mean"] == pytest.approx(alone["mean"])
    assert cells[-6, 10]["landed"] == alone["outcomes"].count("landed") / 3
    assert cells[-10, 0]["mean"] == pytest.approx(command(*few, "--json")["mean"])
    table = command(*few, "--axes", "Sensor-Noise, wind")
    assert "grid of noise and wind" in table and f"{cells[-10, 20]['mean']:.1f}" in table


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--axes", "wind"], "two of gravity"),
        (["--axes", "wind,wind_power"], "two of gravity"),
        (["--axes", "wind,nois"], "Did you mean noise"),
        (["--grid", "--turbulence", "1"], "turbulence cannot be given: the grid varies it"),
    ],
)
def test_a_grid_that_makes_no_sense_is_refused(flags, cause):
    with pytest.raises(InputError, match=cause):
        run(["evaluate", "es", *flags])
