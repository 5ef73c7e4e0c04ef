"""What pressing Start would train. It is worked out on a worker thread, and has no Qt in it."""

from dataclasses import dataclass

from studio.errors import InputError
from studio.experiments.comparison import Comparison, Group
from studio.experiments.design import Design
from studio.experiments.experiment import Experiment
from studio.experiments.labels import budget_text, counted
from studio.gui.figures.grid import empty_grid
from studio.gui.plots.figure import Chart, Figure

_MOST_NAMED = 8


@dataclass(frozen=True, eq=False)
class Plan:
    words: str
    figure: Figure
    more: int | None = None
    """How many runs it would add to the experiment. None if it makes a new one."""


def plan(design: Design, experiment: Experiment | None) -> Plan:
    """Raises an InputError for a design that cannot train at all."""
    design.check_axes()
    variants = design.variants
    budgets = {budget_text(variant.settings) for variant in variants}
    each = f" of {budgets.pop()}" if len(budgets) == 1 else ""
    size = f"{counted(len(variants), 'variant')} × {counted(len(variants[0].seeds), 'seed')}"
    words = f"{size}: {counted(design.runs, 'run')}{each}."
    if len(design.dimensions) > 1 or len(variants) > _MOST_NAMED:
        figure: Figure = empty_grid(design, "score")
    else:
        groups = Comparison([Group(v.config, v.settings, (), v.name) for v in variants]).listed
        names = "  ·  ".join(group.label for group in groups)
        verb = "compare" if len(groups) > 1 else "repeat"
        figure = Chart("", empty=f"This experiment will {verb}\n{names}")
    if not experiment:
        return Plan(words, figure)
    try:
        planned = experiment.planned(design)
    except InputError:
        return Plan(f"{words} That leaves out runs of {experiment.name}, which stays.", figure)
    return Plan(f"{words} What is trained stays.", figure, len(planned.cells) - planned.done)
