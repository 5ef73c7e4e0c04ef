"""`plot`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from studio.cli.window import missing_libraries
from studio.errors import InputError
from studio.files import write_file
from studio.gui.figures.curves import curves
from studio.gui.figures.grid import cell_table, sweep_heatmap
from studio.gui.figures.overlay import grouped, metrics, overlay
from studio.gui.figures.record import Record
from studio.gui.plots.figure import Figure
from studio.gui.plots.style import Style, check_format
from studio.gui.plots.table import csv_bytes
from studio.lab.exports import check_export
from studio.lab.run import Run
from studio.lab.sweep import METRICS, Sweep, is_sweep
from studio.render.colours import DARK, LIGHT
from studio.typed import check_name

_METRIC_HELP = f"""One run: fitness, or for a Q-learner returns, greedy, episode_steps or
episode_time; and outcomes. Any runs: champion, mean, best, landed or another column of history.csv.
A sweep: {", ".join(METRICS)}."""


def plot(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Runs, or one sweep.")],
    out: Annotated[Path, typer.Option(help="A .png, .svg, .pdf or .csv file.")],
    metric: Annotated[str | None, typer.Option(help=_METRIC_HELP)] = None,
    by: Annotated[
        Literal["iteration", "episodes", "steps", "seconds"] | None,
        typer.Option(help="The x axis of overlaid runs."),
    ] = None,
    smooth: Annotated[int, typer.Option(min=1, max=10**6, help="Average this many points.")] = 1,
    fold: Annotated[bool, typer.Option(help="Draw runs that differ only by seed as one.")] = True,
    width: Annotated[int, typer.Option(help="In pixels.")] = Style.width,
    height: Annotated[int, typer.Option(help="In pixels.")] = Style.height,
    dark: Annotated[bool, typer.Option("--dark", help="For slides, not for print.")] = False,
) -> None:
    """Draw runs as curves, or a sweep as heatmaps. Needs no display."""
    suffix, style = check_format(out), Style(width, height, DARK if dark else LIGHT)
    check_export(out)
    if not any(map(is_sweep, paths)):
        figure = _runs_figure(paths, metric, by, smooth, fold)
    elif len(paths) == 1:
        figure = _sweep_figure(Sweep.open(paths[0]), metric or "last100")
    else:
        raise InputError("A sweep is plotted by itself: give one sweep, or any number of runs.")
    if suffix == ".csv":
        write_file(out, csv_bytes(figure))
    elif missing := missing_libraries():
        raise InputError(f"Cannot draw {out}: {missing}\nA .csv file needs none of them.")
    else:
        from studio.gui.app import start_offscreen
        from studio.gui.plots.export import export_figure

        start_offscreen()
        export_figure(figure, out, style)
    print(f"Plot: {out}")


def _sweep_figure(sweep: Sweep, metric: str) -> Figure:
    metric = check_name("sweep metric", metric, METRICS)
    results = [cell.result() for cell in sweep.cells]
    return sweep_heatmap(sweep.grid, results, metric, table=cell_table(sweep, results))


def _runs_figure(
    paths: list[Path], metric: str | None, by: str | None, smooth: int, fold: bool
) -> Figure:
    records = [Record.read(Run.open(path)) for path in paths]
    for record in records:
        if not record.history:
            raise InputError(f"Cannot plot {record.run.folder}: it has no history yet.")
    own = curves(records[0]) if len(records) == 1 and not by and smooth == 1 else {}
    metric = metric or next(iter(own), "champion")
    metric = check_name("metric", metric, dict.fromkeys([*own, *metrics(records)]))
    if metric in own:
        return own[metric].make()
    return overlay(grouped(records, fold), metric, by or "iteration", smooth)
