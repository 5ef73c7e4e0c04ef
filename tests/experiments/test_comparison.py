"""Winners, intervals, verdicts and tables, on given scores."""

import csv
import io
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from studio.experiments import statistics
from studio.experiments.comparison import Comparison, Group, Member
from studio.experiments.curves import mean_curve
from studio.experiments.pages import comparison_page
from studio.experiments.results import Result
from studio.experiments.suggestions import suggested
from studio.experiments.summaries import table_bytes, variant_row
from studio.lab.config import make_config, presets
from studio.lab.run import Run

A, B, C = [281, 270, 265, 290, 275], [240, 150, 255, 230, 210, 199], [272, 285, 251, 262, 268]


def group(scores, validations=None, name="", costs=(), **settings):
    config, members = make_config(settings), []
    for seed, (score, validation) in enumerate(zip(scores, validations or scores, strict=True)):
        cost = (
            dict.fromkeys(("steps", "episodes", "seconds"), costs[seed]) if costs[seed:] else None
        )
        result = Result({"score": score, "validation": validation}, to_solve=cost)
        members.append(Member(Run(Path(f"{config.options.population}-{seed}")), seed, result))
    return Group(config, config.settings(), members, name)


def test_the_winner_has_the_best_mean_validation_and_the_test_only_reports():
    lucky = group([300, 300], [290, 100], population=32)
    steady = group([10, 20], [240, 250], population=64)
    comparison = Comparison([lucky, steady])
    assert [each.label for each in comparison.groups] == ["population 64", "population 32"]
    assert comparison.winner.run.folder == Path("64-1")
    assert comparison.pairs[0].difference == -285


def test_the_figures_are_scipys():
    found = Comparison([group(s, population=n) for s, n in ((A, 8), (B, 9), (C, 10))])
    for each in found.groups:
        low, high = stats.ttest_1samp(each.scores, 0).confidence_interval()
        assert (each.mean, each.ci95) == pytest.approx(((low + high) / 2, (high - low) / 2))
        assert (each.median, each.iqm) == (
            np.median(each.scores),
            stats.trim_mean(each.scores, 0.25),
        )
    tests = [stats.ttest_ind(p.a.scores, p.b.scores, equal_var=False) for p in found.pairs]
    for pair, test in zip(found.pairs, tests, strict=True):
        ends = pair.difference - pair.ci95, pair.difference + pair.ci95
        assert ends == pytest.approx(test.confidence_interval())
    a_c, a_b, c_b = (test.pvalue for test in tests)
    assert [pair.p for pair in found.pairs] == pytest.approx([a_c, 3 * a_b, max(2 * c_b, 3 * a_b)])
    assert found.pairs[1].verdict == "population 8 is better"
    assert [each.solved for each in found.groups] == [5, 5, 4]


def test_paired_tests_are_scipys():
    returns = np.random.default_rng(0).normal(size=(3, 20))
    found = statistics.paired(returns, np.array([0, 1]), np.array([2, 2]))
    assert found == pytest.approx([stats.ttest_rel(row, returns[2]).pvalue for row in returns[:2]])


def test_the_seeds_that_a_verdict_asks_for_settle_it_four_times_in_five():
    (pair,) = Comparison([group(A, population=8), group(C, population=9)]).pairs
    assert pair.verdict == f"cannot tell yet; about {pair.more_seeds} more seeds"
    rng, shape = np.random.default_rng(0), (2000, 5 + pair.more_seeds)
    draws = (rng.normal(side.mean, side.deviation, shape) for side in (pair.a, pair.b))
    assert 0.75 < (stats.ttest_ind(*draws, axis=1, equal_var=False).pvalue < 0.05).mean() < 0.86


def test_one_run_or_no_spread_gives_no_false_figure():
    alone, same, twin = (group(s, population=n) for s, n in (([9], 8), ([5, 5], 9), ([5, 5], 10)))
    fields = Comparison([alone, same, twin]).fields()
    assert [each["ci95"] for each in fields["groups"]] == [None, 0, 0]
    assert [(p["p"], p["significant"]) for p in fields["pairs"]] == [(None, False)] * 2 + [
        (1, False)
    ]


def test_runs_that_never_solved_count_towards_the_cost():
    assert variant_row(group([250, 250, 0], costs=[10, 30]))[-3] == "30"
    assert variant_row(group([250, 0, 0], costs=[10]))[-3] == "never"


def test_unequal_worlds_are_named():
    comparison = Comparison([group(A), group(B, wind=True)])
    assert "unequal worlds" in comparison.pairs[0].verdict
    assert comparison.notes == [
        "Unequal worlds: standard for wind off; wind 15, turbulence 1.5 for wind on."
    ]


def test_a_run_that_stops_early_does_not_bend_the_mean():
    runs = [
        {"steps": np.arange(n + 0.0), "mean": np.full(n, y), "champion": np.full(n, y)}
        for n, y in ((4, 100.0), (9, 0.0))
    ]
    for metric, end in ("mean", 3), ("champion", 8):
        curve = mean_curve(runs, metric, "steps", 1, finished=True)
        assert (set(curve.y), curve.x[-1]) == ({50}, end)
        assert curve.ci95 == pytest.approx(50 * stats.t.ppf(0.975, 1))


def test_a_name_stays_text_in_every_table():
    comparison = Comparison([group(A, name="=1+1 <b>a_b & 5%|"), group(B, population=9)])
    rows = list(csv.DictReader(io.StringIO(table_bytes(comparison, ".csv").decode())))
    assert (rows[0]["label"], float(rows[0]["mean"])) == ("'=1+1 <b>a_b & 5%|", np.mean(A))
    assert rb"\<b\>a\_b \& 5%\|" in table_bytes(comparison, ".md")
    assert rb"\textless{}b\textgreater{}a\_b \& 5\%\textbar{}" in table_bytes(comparison, ".tex")
    assert b"<b>" not in comparison_page(comparison, [])


@pytest.mark.parametrize("preset", presets())
def test_every_option_has_values_to_suggest(preset):
    config = make_config({"preset": preset})
    offered = {o.key: suggested(o, config) for o in config.options.declared() if o.kind != "text"}
    assert {key for key, values in offered.items() if len(values) < 2} == set()
    assert min(offered.get("discount", [1])) >= 0.8
