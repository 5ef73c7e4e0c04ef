import json
import sys

import pytest

import studio
from studio.cli import main
from tests.formats import samples

LAYERS = samples.random_layers(8, 16, 4)


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "weights.pth").write_bytes(samples.torch_zip(samples.state_dict(LAYERS)))

    def run(line):
        monkeypatch.setattr(sys, "argv", ["lander-studio", *line.split()])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code, *capsys.readouterr()

    return run


def test_a_pilot_passes_through_both_formats(command):
    assert command("convert weights.pth --activation tanh --out a.onnx")[0] == 0
    status, out, _ = command("convert a.onnx --out b.GENOME")
    assert (status, "8-16-4 tanh" in out) == (0, True)
    samples.assert_acts_like(studio.load_policy("b.GENOME"), samples.outputs(LAYERS, "tanh"))


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--out old.onnx", "--activation relu|tanh|"),
        ("--out old.onnx --activation rellu", "allowed: auto, relu"),
        ("--out old.onnx --layers many", "Option layers"),
        ("--out old.txt --activation relu", ".genome or .onnx"),
        ("--out nowhere/old.onnx --activation relu", "Cannot write"),
    ],
)
def test_bad_input_gets_one_line_and_loses_nothing(command, tmp_path, flags, cause):
    (tmp_path / "old.onnx").write_text("earlier")
    status, out, err = command(f"convert weights.pth {flags}")
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cause in err
    assert (tmp_path / "old.onnx").read_text() == "earlier"


def test_evaluate_takes_the_flags_and_reports_the_reading(command):
    status, out, _ = command(
        "evaluate weights.pth --activation elu --episodes 2 --threads 1 --json"
    )
    assert status == 0
    assert "elu hidden layers" in " ".join(json.loads(out)["notes"])
    assert json.loads(out)["assumed"] is False


def test_a_question_lists_the_flags_of_each_answer(command):
    status, _, err = command("evaluate weights.pth")
    assert status == 2 and "Likeliest first: --activation relu; --activation tanh" in err


def test_a_score_that_rests_on_an_assumption_says_so(command, tmp_path):
    state = samples.state_dict(samples.flying_layers("relu"))
    (tmp_path / "good.pth").write_bytes(samples.torch_zip(state))
    assert command("convert good.pth --out good.genome")[0] == 0
    assert "episodes (assumed)" in command("evaluate good.pth --episodes 2 --threads 1")[1]
    assert "good (assumed)" in command("explain good.genome")[1]
    assert json.loads(command("explain good.genome --json")[1])["assumed"] is True
    out = command("evaluate good.genome --episodes 2 --threads 1 --json")[1]
    assert json.loads(out)["assumed"] is True
