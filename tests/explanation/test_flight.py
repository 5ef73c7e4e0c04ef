import json
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.explanations import contradictions, mixed_flights, rounding
from studio.cli.app import run
from studio.ending import Cause
from studio.explanation.flight import Explanation
from studio.explanation.values import discount_of, returns_to_go
from studio.lab.pilots import open_pilot
from studio.sim.recording import record


def test_terms_sum_to_the_return_and_the_record_bears_out_each_cause(real):
    explanations = [Explanation.of(*pair) for pair in mixed_flights(real, 60)]
    for explanation in explanations:
        assert sum(explanation.terms.values()) == pytest.approx(explanation.flight.score, abs=1e-6)
        assert rounding(explanation) < 1e-3
        assert not contradictions(explanation.flight, explanation.ending)
    assert len({explanation.ending.cause for explanation in explanations}) >= 7


def test_a_wrong_cause_would_be_noticed(real):
    pilot = open_pilot("heuristic")
    [flight] = record(real, pilot.task, pilot.policy, np.array([0]))
    ending = Explanation.of(flight).ending
    assert [c for c in Cause if not contradictions(flight, replace(ending, cause=c))] == [
        Cause.ON_PAD
    ]


def test_returns_are_discounted_from_each_frame_on():
    assert returns_to_go(np.array([0, 1, 2, 4.0]), 0.5).tolist() == [3, 4, 4, 0]


@pytest.mark.parametrize(
    ("name", "discount"),
    [("dqn", 0.995), ("q-rbf-classic", 0.96), ("es-discrete", None), ("heuristic", None)],
)
def test_only_value_learners_have_values(name, discount):
    assert discount_of(open_pilot(name)) == discount


def test_the_command_explains_the_flight_that_evaluate_scores(capsys):
    def answer(*arguments):
        with pytest.raises(SystemExit) as stopped:
            run([*arguments, "--gravity", "-11", "--json"])
        assert not stopped.value.code
        return json.loads(capsys.readouterr().out)

    told = answer("explain", "dqn", "--seed", "3")
    scored = answer("evaluate", "dqn", "--first-seed", "3", "--episodes", "1", "--threads", "1")
    assert (told["outcome"], told["world"]) == (scored["outcomes"][0], "gravity -11")
    assert told["return"] == pytest.approx(scored["mean"], abs=1e-9)
    assert sum(told["terms"].values()) == pytest.approx(told["return"], abs=1e-6)
    assert " m/s, tilted " in told["cause"]
    assert told["value"]["predicted"] == pytest.approx(told["value"]["followed"], abs=40)
