"""A comparison as tables: one of its variants, and one of its pairs."""

from collections.abc import Sequence
from math import inf

from studio.experiments.comparison import Comparison, Group, Pair
from studio.experiments.labels import budget_text, shown
from studio.experiments.results import COSTS
from studio.experiments.tables import Rows, Table, as_csv, as_markup, as_text

NOTHING = "–"
VARIANT_COLUMNS = {
    "Variant": "Best mean validation first.",
    "Runs": "Those that have a score.",
    "Mean": "The mean Gymnasium score of its runs, with its 95% interval over seeds.",
    "Median": "Of its runs' Gymnasium scores.",
    "IQM": "The interquartile mean: the mean without the best and the worst quarter of the runs.",
    "Solved": "Runs with a Gymnasium score of 200 or more.",
} | {
    f"{cost.capitalize()} to solve": f"The median {cost} until a champion validated at 200. A run "
    "that never did counts as the slowest."
    for cost in COSTS
}
PAIR_COLUMNS = {
    "A": "The one with the better validation.",
    "B": "",
    "A − B": "The difference of their mean Gymnasium scores, with its 95% interval.",
    "p": "From Welch's test, corrected by Holm's method for the number of pairs.",
    "Verdict": "One is better if p is below 0.05. More seeds are for each of the two.",
}
_VARIANTS_METHOD = (
    "Mean ± 95% interval over seeds. To solve: the median cost until a champion validated at 200, "
    "counting runs that never did."
)
_PAIRS_METHOD = "Difference ± 95% interval, by Welch's test. Holm's method corrects p."


def figure(value: float | None, ci95: float | None = None) -> str:
    if value is None:
        return NOTHING
    return f"{value:.1f}".replace("-", "−") + ("" if ci95 is None else f" ± {ci95:.1f}")


def variant_row(group: Group) -> list[str]:
    count, planned = len(group.scores), len(group.members)
    return [
        group.label,
        f"{count:,}" if count == planned else f"{count:,} of {planned:,}",
        figure(group.mean, group.ci95),
        figure(group.median),
        figure(group.iqm),
        f"{group.solved:,}" if count else NOTHING,
        *(_cost(group.to_solve(cost), whole=cost != "seconds") for cost in COSTS),
    ]


def pair_row(pair: Pair) -> list[str]:
    p = NOTHING if pair.p is None else "<0.001" if pair.p < 0.001 else f"{pair.p:.3f}"
    return [pair.a.label, pair.b.label, figure(pair.difference, pair.ci95), p, pair.verdict]


def scores_table(comparison: Comparison) -> Table:
    rows, notes = [*map(variant_row, comparison.groups)], [_VARIANTS_METHOD, *comparison.notes]
    return Table(_titled("Gymnasium scores", comparison), list(VARIANT_COLUMNS), rows, notes)


def verdicts_table(comparison: Comparison) -> Table:
    rows, title = [*map(pair_row, comparison.pairs)], _titled("Verdicts", comparison)
    return Table(title, list(PAIR_COLUMNS), rows, [_PAIRS_METHOD], (1, 4))


def tables(comparison: Comparison) -> list[Table]:
    """With no verdicts where none can be given."""
    judged = any(pair.p is not None for pair in comparison.pairs)
    return [scores_table(comparison), *([verdicts_table(comparison)] if judged else [])]


def _titled(title: str, comparison: Comparison) -> str:
    return f"{title} ({comparison.world})" if comparison.world else title


def summary_text(comparison: Comparison) -> str:
    return "\n\n".join([*map(as_text, tables(comparison)), comparison.headline])


def table_bytes(comparison: Comparison, suffix: str) -> bytes:
    """As CSV, Markdown or LaTeX."""
    if suffix == ".csv":
        return as_csv(_numbers(comparison))
    return as_markup(tables(comparison), suffix)


def _numbers(comparison: Comparison) -> Rows:
    """A row for each variant, unrounded, with how it stands against the winner."""
    against = {pair.b: pair for pair in comparison.pairs if pair.a is comparison.groups[0]}
    keys = list(dict.fromkeys(key for group in comparison.groups for key in group.settings or ()))
    header = ["label", *keys, "runs", "failed", "mean", "ci95", "median", "iqm", "solved"]
    header += [*(f"{cost}_to_solve" for cost in COSTS), "validation", "world", "budget"]
    rows: list[Sequence[object]] = [[*header, "behind_winner", "behind_ci95", "p", "verdict"]]
    for group in comparison.groups:
        pair = against.get(group)
        rows.append(
            [
                group.label,
                *(_typed(group.all_settings.get(key)) for key in keys),
                *(len(group.scores), group.failed, group.mean, group.ci95, group.median),
                *(group.iqm, group.solved),
                *("never" if (c := group.to_solve(cost)) == inf else c for cost in COSTS),
                group.validation if group.scores else None,
                *(group.world, budget_text(group.all_settings)),
                *((pair.difference, pair.ci95, pair.p, pair.verdict) if pair else [None] * 4),
            ]
        )
    return rows


def _typed(value: object) -> object:
    return shown(value) if isinstance(value, bool | list) else value


def _cost(value: float | None, *, whole: bool) -> str:
    if value is None or value == inf:
        return NOTHING if value is None else "never"
    for size, letter in (1e9, "G"), (1e6, "M"):
        if value >= size:
            return f"{value / size:.1f}{letter}"
    return f"{value:,.0f}" if whole else f"{value:,.{1 if value >= 1 else 2}f}"
