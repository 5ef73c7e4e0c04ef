"""The figures that go into a comparison's report."""

from contextlib import suppress
from dataclasses import replace

from studio.errors import InputError
from studio.experiments.comparison import Comparison
from studio.experiments.experiment import Experiment
from studio.experiments.grouping import champion_episodes
from studio.gui.figures.comparison import (
    final_scores,
    learning_curves,
    read_histories,
    shown_groups,
)
from studio.gui.figures.episodes import each_return
from studio.gui.figures.grid import experiment_grid
from studio.gui.plots.figure import Figure
from studio.halt import Halt


def report_figures(
    comparison: Comparison, experiment: Experiment | None, halt: Halt
) -> list[Figure]:
    """It flies the winner's test again, so it takes a second or two."""
    shown = shown_groups(comparison)
    histories = read_histories(shown)
    figures: list[Figure] = [final_scores(comparison, shown)]
    for axis in "steps", "seconds":
        figures.append(learning_curves(comparison, shown, histories, "champion", axis))
    if experiment and len(experiment.design.dimensions) > 1:
        figures.append(experiment_grid(experiment, comparison, "score").heatmap)
    if winner := comparison.winner:
        best = comparison.groups[0]
        with suppress(InputError):  # It may have been deleted.
            if winner.run.progress().validation == winner.metric("validation"):  # or trained on
                chart = each_return(champion_episodes(winner.run, halt), best.config.task)
                title = f"{chart.title}: {best.label}, seed {winner.seed}"
                figures.append(replace(chart, title=title))
    return [figure for figure in figures if not figure.blank]
