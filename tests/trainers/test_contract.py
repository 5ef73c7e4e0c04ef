"""What every preset of every trainer promises. A new one is picked up by itself."""

import numpy as np
import pytest

from studio.errors import InputError
from studio.genome_file import checksum
from studio.halt import Halt
from studio.lab import session
from studio.lab.config import make_config, presets, read_config
from studio.lab.events import Iterated
from studio.lab.setup import create_run, make_trainer
from studio.seeds import FIRST_TRAINING
from studio.sim.simulator import Simulator
from studio.task import Outcome
from studio.trainers import TRAINERS

every_preset = pytest.mark.parametrize("preset", presets())


def finish(run, **options):
    return list(session.train(run, **options))[-1]


class HaltAfter(Halt):
    """Pauses in the middle of an iteration: at the n-th time that the engine looks."""

    def __init__(self, looks):
        super().__init__()
        self.looks = looks

    def check(self):
        self.looks -= 1
        if self.looks < 0:
            self.set()
        super().check()


@pytest.mark.parametrize("name", TRAINERS)
def test_a_trainer_has_a_preset_of_its_name_and_explains_its_options(name):
    config = make_config({"preset": name})
    assert config.trainer == name
    keys = [option.key for group in config.groups for option in group.declared()]
    assert len(keys) == len(set(keys))
    assert all(option.title and option.help.endswith(".") for option in config.options.declared())


@every_preset
def test_a_step_is_a_pure_function_of_its_state(tiny, fast, first_step, preset):
    trainer = make_trainer(tiny(preset))
    state = dict(first_step(trainer).state)
    before = checksum(state)
    first, again = (
        trainer.step(state, 1, Simulator(fast, trainer.task)),
        make_trainer(tiny(preset)).step(state, 1, Simulator(fast, trainer.task)),
    )
    assert checksum(state) == before != checksum(dict(first.state)) == checksum(dict(again.state))
    assert list(first.metrics) == [curve.key for curve in trainer.curves]
    assert first.episodes.seeds.min() >= FIRST_TRAINING
    assert (first.episodes.outcomes != Outcome.FLYING).all()
    assert {policy.continuous for policy in first.candidates} == {trainer.task.continuous}


@every_preset
def test_pauses_threads_and_a_raised_budget_change_nothing(tiny, fingerprint, preset):
    unbroken, broken = create_run(tiny(preset)), create_run(tiny(preset, iterations=3))
    finish(unbroken, threads=1)
    pauses = 0
    while not finish(broken, threads=1 + pauses % 3, halt=HaltAfter(2**pauses)).progress.ended:
        pauses += 1
    assert pauses >= 2
    assert finish(broken, stop={"iterations": 6}).progress.iteration == 6
    assert fingerprint(broken) == fingerprint(unbroken)


@pytest.mark.parametrize("preset", TRAINERS)
def test_on_gymnasium_too(tiny, fingerprint, preset):
    config = tiny(preset, engine="gymnasium", iterations=2)
    unbroken, broken = create_run(config), create_run(config)
    finish(unbroken, threads=1)
    halt = HaltAfter(10**9)
    for event in session.train(broken, threads=2, halt=halt):
        if isinstance(event, Iterated):  # A learner looks at every step, a whole flight seldom.
            halt.looks = 30 if config.kind.launches_fleets else 2
    assert event.progress.iteration and not event.progress.ended
    finish(broken, threads=2)
    assert fingerprint(broken) == fingerprint(unbroken)


@every_preset
def test_the_saved_config_repeats_the_run_and_another_seed_does_not(tiny, fingerprint, preset):
    first = create_run(tiny(preset, seed=3, iterations=2))
    saved = read_config(first.folder / "config.toml")
    again, other = create_run(saved), create_run(saved.changed({"seed": 4}))
    for run in first, again, other:
        finish(run)
    assert fingerprint(first) == fingerprint(again)
    assert not np.array_equal(first.history()["mean"], other.history()["mean"])


@every_preset
def test_training_weights_change_learning_but_not_what_is_logged(tiny, fast, first_step, preset):
    configs = tiny(preset), tiny(preset, fuel_weight=50)
    steps = [first_step(make_trainer(config), objective=config.objective) for config in configs]
    assert checksum(dict(steps[0].state)) != checksum(dict(steps[1].state))
    if steps[0].generation:
        assert np.array_equal(steps[0].episodes.returns, steps[1].episodes.returns)


@every_preset
def test_each_lander_is_trained_or_refused_before_starting(tiny, data_folder, preset):
    for actions in "discrete", "continuous":
        config = tiny(preset, actions=actions, iterations=1)
        if actions not in TRAINERS[config.trainer].landers:
            with pytest.raises(InputError, match=f"actions cannot be '{actions}'"):
                create_run(config, data_folder / "refused")
            assert not (data_folder / "refused").exists()
        else:
            assert finish(create_run(config)).champion.task.actions == actions
