import csv
import os
import subprocess
import sys

import pytest
from PIL import Image

from studio.cli import demo, window
from studio.cli.plot import plot
from studio.errors import InputError
from studio.experiments.design import Design
from studio.experiments.experiment import Experiment
from studio.experiments.records import Record, save_records, stop_of
from studio.experiments.results import METRICS, Result
from studio.lab import config, session
from studio.lab.run import list_runs
from studio.lab.setup import create_run

TINY = {"population": 8, "episodes_per_genome": 1, "iterations": 5, "validation_episodes": 8}
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux can lack a display.")


def trained(**settings):
    list(session.train(run := create_run(config.make_config(TINY, settings)), threads=1))
    return run


def without_display(*arguments):
    hidden = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM", "XDG_SESSION_TYPE")
    environment = {key: value for key, value in os.environ.items() if key not in hidden}
    command = [sys.executable, "-m", "studio", *map(str, arguments)]
    return subprocess.run(command, env=environment, capture_output=True, text=True)


def rows(path):
    with path.open() as file:
        return list(csv.DictReader(file))


def test_plot_needs_no_display(tmp_path):
    result = without_display("plot", trained().folder, "--out", tmp_path / "a.png", "--width", 800)
    assert (result.returncode, result.stderr) == (0, "")
    assert Image.open(tmp_path / "a.png").size == (800, 900)


def test_one_run_gives_its_fitness_and_several_an_overlay(tmp_path):
    first, second = trained(), trained(population=10)
    plot([first.folder], out := tmp_path / "a.csv")
    assert [float(row["best"]) for row in rows(out)] == first.history()["best"].tolist()
    plot([first.folder, second.folder], out, "landed")
    assert [float(row["population 10"]) for row in rows(out)] == second.history()["landed"].tolist()


def test_a_sweep_gives_small_multiples_and_a_row_for_each_cell(qapp, tmp_path):
    axes = {"population": [4, 6], "elitism": [0.1, 0.2], "activation": ["relu", "tanh"]}
    sweep = Experiment.create(Design(TINY, axes, seeds=2))
    for number, cell in enumerate(sweep.cells[:-2]):
        settings, result = cell.config.settings(), Result(dict.fromkeys(METRICS, 10 * number))
        save_records(sweep.folder, [Record(number + 1, settings, result, stop_of(settings))])
    plot([sweep.folder], tmp_path / "a.csv")
    cells = rows(tmp_path / "a.csv")
    assert [cells[3][key] for key in (*axes, "seed", "score")] == ["4", "0.1", "tanh", "1", "30"]
    assert len(cells) == 16 and cells[-1]["score"] == ""
    plot([sweep.folder], tmp_path / "a.svg", "gain")
    drawing = (tmp_path / "a.svg").read_text("utf-8")
    assert ">activation = tanh<" in drawing and ">25<" in drawing and "mean of 2 seeds" in drawing


def test_words_and_ranges_can_be_changed(qapp, tmp_path):
    runs = [trained(seed=seed, population=size).folder for size in (8, 10) for seed in (0, 1)]
    plot(runs, out := tmp_path / "a.svg", title="A <b>", labels=["few"], y_range="-9000,-5000")
    drawing = out.read_text("utf-8")
    for text in "A &lt;b&gt;", "few", "population 10", "-7,000":
        assert f">{text}<" in drawing


def test_each_test_episode_is_plotted(tmp_path):
    plot([(run := trained()).folder], out := tmp_path / "a.csv", "test")
    assert [int(row["seed"]) for row in rows(out)] == list(range(100))
    plot([run.folder], scores := tmp_path / "b.csv", "seeds")
    mean = sum(float(row["return"]) for row in rows(out)) / 100
    assert float(rows(scores)[0]["score"]) == pytest.approx(mean)


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("a.jpg", {}, "should end in"),
        ("a.png", {"metric": "champoin"}, "Did you mean champion"),
        ("a.png", {"width": 10**6}, "width cannot be"),
        ("a.png", {"x_range": "5,1"}, "the lower first"),
        ("a.png", {"labels": list("abcd")}, "this plot has 3"),
        ("missing/a.csv", {}, "Cannot write"),
    ],
)
def test_bad_input_is_named_and_writes_nothing(tmp_path, name, options, cause):
    with pytest.raises(InputError, match=cause):
        plot([trained().folder], tmp_path / name, **options)
    assert not list(tmp_path.iterdir())


@linux_only
def test_with_no_display_the_window_says_what_to_run():
    result = without_display()
    assert result.returncode == 2 and "Traceback" not in result.stderr
    assert "DISPLAY is not set" in result.stderr and "lander-studio train" in result.stderr


def test_where_no_window_opens_the_demo_trains_and_plots(qapp, monkeypatch, capsys):
    monkeypatch.setattr(window, "obstacle", lambda: "there is no display.")
    monkeypatch.setitem(config.presets(), "ga", config.Preset("ga", "", {"trainer": "ga"} | TINY))
    demo.demo()
    (run,), said = list_runs(), capsys.readouterr()
    assert "there is no display" in said.err and str(run.score().estimate) in said.out
    assert Image.open(said.out.split("Plot: ")[1].strip()).size == (1600, 900)
