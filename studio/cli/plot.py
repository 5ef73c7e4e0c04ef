"""`plot`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from studio.cli.drawing import write_figure
from studio.errors import InputError
from studio.experiments.comparison import Comparison
from studio.experiments.experiment import Experiment, is_experiment
from studio.experiments.grouping import (
    champion_episodes,
    compare_experiment,
    compare_folders,
    groups_at,
    pooled,
    unfolded,
)
from studio.experiments.results import METRICS
from studio.gui.figures import comparison as charts
from studio.gui.figures.curves import curves
from studio.gui.figures.episodes import each_return
from studio.gui.figures.grid import experiment_grid
from studio.gui.figures.record import Record
from studio.gui.plots.edits import Edits, edited, read_range
from studio.gui.plots.figure import Figure
from studio.gui.plots.style import Style, check_format
from studio.halt import NEVER
from studio.lab.exports import check_export
from studio.lab.run import Run
from studio.render.colours import DARK, LIGHT
from studio.typed import check_name, find_name

EACH_SEED, EACH_EPISODE = "seeds", "test"
_METRIC_HELP = f"""Any runs or experiments: champion, mean, best, landed or another column of
history.csv; {EACH_SEED} for each run's final score. One experiment, as heatmaps:
{", ".join(METRICS)}. One run: fitness, or for a Q-learner returns, greedy, episode_steps or
episode_time; outcomes; {EACH_EPISODE} for the return of each test episode."""

Span = Annotated[str | None, typer.Option(metavar="A,B", help="The ends of this axis.")]


def plot(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Runs and experiments.")],
    out: Annotated[Path, typer.Option(help="A .png, .svg, .pdf or .csv file.")],
    metric: Annotated[str | None, typer.Option(help=_METRIC_HELP)] = None,
    by: Annotated[
        Literal["iteration", "episodes", "steps", "seconds"] | None,
        typer.Option(case_sensitive=False, help="The x axis of learning curves."),
    ] = None,
    smooth: Annotated[int, typer.Option(min=1, max=10**6, help="Average this many points.")] = 1,
    fold: Annotated[bool, typer.Option(help="Draw runs that differ only by seed as one.")] = True,
    title: Annotated[str | None, typer.Option(help="In place of the plot's own.")] = None,
    labels: Annotated[
        list[str] | None, typer.Option("--label", help="A name for the legend's next entry.")
    ] = None,
    x_label: Annotated[str | None, typer.Option(help="In place of the axis's own.")] = None,
    y_label: Annotated[str | None, typer.Option(help="In place of the axis's own.")] = None,
    x_range: Span = None,
    y_range: Span = None,
    width: Annotated[int, typer.Option(help="In pixels.")] = Style.width,
    height: Annotated[int, typer.Option(help="In pixels.")] = Style.height,
    dark: Annotated[bool, typer.Option("--dark", help="For slides, not for print.")] = False,
) -> None:
    """Draw learning curves, final scores or heatmaps. Needs no display."""
    check_format(out)
    style = Style(width, height, DARK if dark else LIGHT)
    check_export(out)
    ranges = read_range("x-range", x_range), read_range("y-range", y_range)
    as_curves = bool(by or smooth > 1 or not fold)
    if len(paths) == 1 and is_experiment(paths[0]):
        experiment = Experiment.open(paths[0])
        if not (metric or as_curves or labels or any(ranges) or experiment.design.named):
            metric = "last100"
        figure = _of_experiment(experiment, metric, by, smooth, fold)
    else:
        own = (
            _of_run(Run.open(paths[0]), metric)
            if len(paths) == 1 and not by and smooth == 1
            else None
        )
        figure = own or _of_folders(paths, metric, by, smooth, fold)
    figure = edited(figure, Edits(title, x_label, y_label, labels or (), *ranges))
    write_figure(figure, out, style)
    print(f"Plot: {out}")


def _of_run(run: Run, metric: str | None) -> Figure | None:
    """One of the figures that only a single run has."""
    if not (record := Record.read(run)).history:
        raise InputError(f"Cannot plot {run.folder}: it has no history yet.")
    own = curves(record)
    known = [*own, *charts.metrics_in([record.history]), EACH_SEED, EACH_EPISODE]
    metric = check_name("metric", metric or known[0], dict.fromkeys(known))
    if metric == EACH_EPISODE:
        return each_return(champion_episodes(run, NEVER), record.config.task)
    return own[metric].make() if metric in own else None


def _of_experiment(
    experiment: Experiment, metric: str | None, by: str | None, smooth: int, fold: bool
) -> Figure:
    comparison = compare_experiment(experiment)
    if name := find_name(metric, METRICS):
        return experiment_grid(experiment, comparison, name).heatmap
    if find_name(metric, [EACH_SEED]):
        return charts.final_scores(comparison, charts.shown_groups(comparison))
    comparison = comparison if fold else unfolded(comparison.listed)
    shown = charts.shown_groups(comparison)
    return _curves(comparison, shown, metric, by or "steps", smooth, list(METRICS))


def _of_folders(
    paths: list[Path], metric: str | None, by: str | None, smooth: int, fold: bool
) -> Figure:
    scores = find_name(metric, [EACH_SEED])
    comparison = compare_folders(paths, NEVER) if scores else pooled(groups_at(paths))
    comparison = comparison if fold else unfolded(comparison.listed)
    shown = {group: colour for colour, group in enumerate(comparison.listed)}
    if scores:
        return charts.final_scores(comparison, shown)
    return _curves(comparison, shown, metric, by or "iteration", smooth, [])


def _curves(
    comparison: Comparison,
    shown: charts.Shown,
    metric: str | None,
    by: str,
    smooth: int,
    others: list[str],
) -> Figure:
    histories = charts.read_histories(shown)
    known = [*charts.metrics_in(histories.values()), EACH_SEED, *others]
    metric = check_name("metric", metric or "champion", known)
    chart = charts.learning_curves(comparison, shown, histories, metric, by, smooth)
    if chart.blank:
        folder = comparison.listed[0].members[0].run.folder
        raise InputError(f"Cannot plot {folder}: it has no history yet.")
    return chart
