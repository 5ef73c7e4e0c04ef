import numpy as np
import pytest

import studio
from studio.errors import Halted, InputError
from studio.formats.reading import Reading, Unclear
from studio.lab import guessing
from studio.lab.names import CHAMPION, rename
from studio.lab.pilots import GuessedPilot, open_pilot, save_pilot
from studio.seeds import FIRST_TRAINING, FIRST_VALIDATION
from studio.sim.engine import Halt
from studio.sim.fast.engine import FastEngine
from tests.formats import samples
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
    pilot = open_pilot(path := saved(flying_layers(activation, continuous=True)))
    assert pilot.reading.activation == activation
    assert f"Assumed {activation} hidden layers and " in " ".join(pilot.notes)
    again = open_pilot(path, pilot.reading)
    np.testing.assert_array_equal(again.policy.alone.genes, pilot.policy.alone.genes)
    assert again.policy.shape == pilot.policy.shape


def test_a_rare_activation_is_chosen_when_only_it_flies(saved):
    (w1, b1), (w2, b2) = flying_layers("tanh")  # tanh(x) = 2 sigmoid(2x) - 1
    pilot = open_pilot(saved([(2 * w1, 2 * b1), (2 * w2, b2 - w2.sum(0))]))
    assert pilot.reading.activation == "sigmoid"


def test_a_near_tie_goes_to_tanh_beside_a_critic(tmp_path):
    (w1, b1), (w2, b2) = flying_layers("relu", continuous=True)
    # Small positive inputs, for which tanh and relu nearly agree.
    layers = [(w1 / 200, b1 / 1000), (w2 * 200, b2 + 16 * w2.sum(0))]
    state = samples.sequence("actor", layers) | samples.sequence("critic", random_layers(8, 9, 1))
    (path := tmp_path / "ppo.pth").write_bytes(samples.torch_zip(state))
    assert open_pilot(path).reading.activation == "tanh"


def test_trials_use_only_validation_seeds(saved, monkeypatch):
    flown, score = [], FastEngine.score

    def watched(engine, task, policy, seeds):
        flown.extend(seeds)
        return score(engine, task, policy, seeds)

    monkeypatch.setattr(FastEngine, "score", watched)
    open_pilot(saved(flying_layers("relu")))
    assert FIRST_VALIDATION <= min(flown) <= max(flown) < FIRST_TRAINING


def test_when_nothing_flies_the_user_is_asked_and_obeyed(saved):
    path = saved(layers := random_layers(8, 16, 2))
    with pytest.raises(Unclear, match="no reading flies like a trained pilot") as unclear:
        open_pilot(path)
    assert unclear.value.needed == ("activation", "output")
    assert unclear.value.best.layers == (8, 16, 2)
    policy = studio.load_policy(path, activation="tanh", output="tanh")
    assert_acts_like(policy, np.tanh(outputs(layers, "tanh")))


def test_the_users_choice_beats_the_trials(saved):
    layers = flying_layers("relu")
    pilot = open_pilot(saved(layers), Reading(activation="tanh"))
    assert pilot.policy.shape.activations == ("tanh", "linear")
    assert "could not confirm" in " ".join(pilot.notes)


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
