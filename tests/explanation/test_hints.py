import pytest

from benchmarks.hints import TROUBLED, trained, troubles_along
from studio.explanation.hints import hint_for
from studio.lab.config import make_config


@pytest.mark.parametrize("trouble", TROUBLED)
def test_a_run_with_a_trouble_is_told_which_and_what_to_try(trouble):
    run = trained(TROUBLED[trouble])
    config, history, said = run.config(), run.history(), troubles_along(run)
    assert set(said) == {"", trouble}
    end = said.index(trouble) + 1
    hint = hint_for(config, {key: column[:end] for key, column in history.items()})
    assert config.changed(hint.changes).recipe() != config.recipe()


@pytest.mark.parametrize("preset", ["ga", "q-rbf"])
def test_a_preset_solves_without_a_word(preset):
    run = trained({"preset": preset, "until": 200})
    assert run.progress().validation > 200
    assert set(troubles_along(run)) == {""}


def test_a_history_that_lost_columns_gets_no_hint():
    run = trained(TROUBLED["collapsed"] | {"iterations": 30})
    for lost in "champion", "episodes", "diversity":
        history = {key: column for key, column in run.history().items() if key != lost}
        assert hint_for(make_config(), history) is None
