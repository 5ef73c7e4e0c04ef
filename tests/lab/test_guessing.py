import numpy as np
import pytest

import studio
from studio.errors import Halted, InputError
from studio.formats.reading import Reading, Unclear
from studio.halt import Halt
from studio.lab import guessing
from studio.lab.names import CHAMPION, rename
from studio.lab.pilots import GuessedPilot, open_pilot, save_pilot
from studio.seeds import FIRST_TRAINING, FIRST_VALIDATION
from studio.sim.fast.engine import FastEngine
from tests.formats import learners, samples
from tests.formats.samples import assert_acts_like, flying_layers, outputs, random_layers


@pytest.fixture
def saved(tmp_path):
    def save(layers):
        (path := tmp_path / "weights.pth").write_bytes(
            samples.torch_zip(samples.state_dict(layers))
        )
        return path

    return save


@pytest.mark.parametrize("activation", ["relu", "tanh"])
def test_what_was_assumed_is_said_and_can_be_repeated(saved, activation):
    pilot = open_pilot(path := saved(flying_layers(activation)))
    assert pilot.reading.activation == activation
    assert f"Assumed {activation} hidden layers, as no other" in " ".join(pilot.notes)
    again = open_pilot(path, pilot.reading)
    np.testing.assert_array_equal(again.policy.alone.genes, pilot.policy.alone.genes)
    assert again.policy.shape == pilot.policy.shape


def test_a_rare_activation_is_never_chosen_by_flight(saved):
    (w1, b1), (w2, b2) = flying_layers("tanh")  # tanh(x) = 2 sigmoid(2x) - 1
    with pytest.raises(Unclear) as unclear:
        open_pilot(saved([(2 * w1, 2 * b1), (2 * w2, b2 - w2.sum(0))]))
    assert {answer.activation for answer in unclear.value.answers} == {"relu", "tanh"}


def test_a_named_activation_is_never_overruled_by_flight(tmp_path):
    state = samples.state_dict(layers := flying_layers("tanh"))
    (path := tmp_path / "a.pth").write_bytes(samples.torch_zip(state | {"activation": "elu"}))
    with pytest.raises(Unclear) as unclear:
        open_pilot(path)
    assert [answer.activation for answer in unclear.value.answers] == ["tanh", "elu"]
    state = samples.state_dict(layers := random_layers(8, 16, 4))
    path.write_bytes(samples.torch_zip(state | {"activation": "Tanh"}))
    assert_acts_like(open_pilot(path).policy, outputs(layers, "tanh"))


def test_readings_that_both_land_are_asked_about(saved):
    with pytest.raises(Unclear) as unclear:
        open_pilot(saved(flying_layers("relu", continuous=True)))
    assert unclear.value.needed == ("output",)
    assert {(x.activation, x.output) for x in unclear.value.answers} == {
        ("relu", "clip"),
        ("relu", "tanh"),
    }


def test_no_network_of_any_skill_is_read_wrongly_without_a_question(tmp_path):
    tally = learners.survey(60, tmp_path)
    assert {result for *_, result in tally} - {"asked, first answer", "asked, later answer"} == {
        "right"
    }
    assert len({kind[:3] for kind in tally}) == 8  # both landers, activations and skills


def test_trials_use_only_validation_seeds(saved, monkeypatch):
    flown, score = [], FastEngine.score

    def watched(engine, task, policy, seeds, **options):
        flown.extend(seeds)
        return score(engine, task, policy, seeds, **options)

    monkeypatch.setattr(FastEngine, "score", watched)
    open_pilot(saved(flying_layers("relu")))
    assert FIRST_VALIDATION <= min(flown) <= max(flown) < FIRST_TRAINING


def test_when_nothing_flies_the_user_is_asked_and_obeyed(saved):
    path = saved(layers := random_layers(8, 16, 2))
    with pytest.raises(Unclear, match="trial flights cannot tell") as unclear:
        open_pilot(path)
    assert unclear.value.needed == ("activation", "output")
    assert unclear.value.answers[0].layers == (8, 16, 2)
    policy = studio.load_policy(path, activation="tanh", output="tanh")
    assert_acts_like(policy, np.tanh(outputs(layers, "tanh")))


def test_the_users_choice_beats_the_trials(saved):
    layers = flying_layers("relu")
    pilot = open_pilot(saved(layers), Reading(activation="tanh"))
    assert pilot.policy.shape.activations == ("tanh", "linear")
    assert "as you said" in " ".join(pilot.notes) and not pilot.assumed


def test_a_network_too_large_to_try_is_asked_about(saved, monkeypatch):
    monkeypatch.setattr(guessing, "MAX_TRIAL_WEIGHTS", 100)
    with pytest.raises(Unclear, match="too large"):
        open_pilot(saved(flying_layers("relu")))


def test_trials_can_be_halted(saved):
    (halt := Halt()).set()
    with pytest.raises(Halted):
        open_pilot(saved(flying_layers("relu")), halt=halt)


def test_a_saved_import_keeps_its_notes_and_needs_no_reading(saved, tmp_path):
    pilot = open_pilot(saved(flying_layers("relu")))
    save_pilot(pilot, tmp_path / CHAMPION)
    rename(tmp_path, "My run")
    again = open_pilot(tmp_path, Reading(activation="tanh"))
    assert (again.name, again.policy.shape) == ("My run", pilot.policy.shape)
    assert again.notes[:-1] == pilot.notes
    assert pilot.assumed and again.assumed and not open_pilot("ga").assumed
    assert "was not used" in again.notes[-1]
    assert not isinstance(again, GuessedPilot)


@pytest.mark.parametrize(
    ("names", "cause"),
    [((), "no pilot"), (("a.zip", "b.pth"), "choose one"), (("config.toml",), "no champion yet")],
)
def test_a_folder_without_one_pilot_says_why(tmp_path, names, cause):
    for name in names:
        (tmp_path / name).touch()
    with pytest.raises(InputError, match=cause):
        open_pilot(tmp_path)
