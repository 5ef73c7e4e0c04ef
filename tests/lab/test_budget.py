"""A run stops where it was told to, and its config always repeats it."""

import pytest

from studio.errors import InputError
from studio.halt import Halt
from studio.lab import session
from studio.lab.config import make_config, read_config
from studio.lab.events import Started
from studio.lab.setup import create_run


def finish(run, stop=None):
    return list(session.train(run, stop))[-1].progress


def limits(config):
    return config.stop.model_dump(exclude_none=True)


def next_limits(run, stop=None):
    halt = Halt()
    for event in session.train(run, stop, halt=halt):
        if isinstance(event, Started):
            config = event.config
            halt.set()
    return limits(config)


@pytest.fixture
def repeats(fingerprint):
    def check(run):
        finish(again := create_run(read_config(run.folder / "config.toml")))
        return fingerprint(again) == fingerprint(run)

    return check


@pytest.mark.parametrize(("key", "limit"), [("episodes", 40), ("steps", 9000)])
def test_a_budget_ends_the_first_iteration_that_reaches_it(tiny, key, limit):
    finish(run := create_run(tiny(**{key: limit})))
    assert run.history()[key][-2] < limit <= run.history()[key][-1]


def test_a_finished_run_goes_on_only_with_a_larger_budget(tiny):
    run = create_run(tiny(until=-9000))
    assert finish(run).ended == "target"
    assert finish(run).iteration == 1
    assert finish(run, {"iterations": 3}).iteration == 3
    assert limits(run.config()) == {"iterations": 3}


@pytest.mark.parametrize(
    "stop", [{"iterations": 3}, {"episodes": 17}, {"steps": 9}, {"patience": 1}]
)
def test_a_limit_that_the_run_is_past_is_refused_and_changes_nothing(tiny, stop):
    finish(run := create_run(tiny(iterations=20)))
    before = {path: path.read_bytes() for path in run.folder.glob("*.*")}
    with pytest.raises(InputError, match=f"Option {next(iter(stop))} cannot be .* past that"):
        finish(run, stop)
    assert {path: path.read_bytes() for path in before} == before


def test_a_target_that_was_passed_long_ago_ends_the_run_and_is_not_kept(tiny, repeats):
    finish(run := create_run(tiny(iterations=4)))
    assert finish(run, {"iterations": 9, "until": -9000}).ended == "target"
    assert limits(run.config()) == {"iterations": 4}
    assert repeats(run)


def test_a_time_limit_replaces_only_the_presets_budget(tmp_path):
    (path := tmp_path / "mine.toml").write_text("iterations = 7")
    assert limits(read_config(path, {"max_seconds": 5})) == {"iterations": 7, "max_seconds": 5}
    assert limits(make_config({"max_seconds": 5})) == {"max_seconds": 5}
    assert limits(read_config(path, {"episodes": 5})) == {"episodes": 5}


def test_a_time_limit_is_for_one_sitting_and_the_config_repeats_the_run(tiny, repeats):
    run = create_run(tiny(iterations=9000, max_seconds=0.03))
    assert finish(run).ended == "time"
    assert repeats(run)
    assert finish(run, {"max_seconds": 0.02}).ended == "time"
    assert repeats(run)
    assert next_limits(run) == {"iterations": 9000}


def test_after_a_time_limit_alone_the_presets_budget_remains(tiny):
    finish(run := create_run(tiny(iterations=None, max_seconds=0.01)))
    assert next_limits(run) == limits(make_config())
    assert next_limits(run, {"max_seconds": 50}) == {"max_seconds": 50}


def test_a_time_limit_trains_a_finished_run_further(tiny):
    finish(run := create_run(tiny(iterations=2)))
    assert finish(run, {"max_seconds": 0.02}).iteration > 2
