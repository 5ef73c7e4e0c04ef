"""`compare`."""

from pathlib import Path
from typing import Annotated

import typer

from studio.cli import flags
from studio.cli.drawing import start_drawing
from studio.cli.terminal import report, say
from studio.errors import InputError
from studio.experiments.comparison import Comparison
from studio.experiments.experiment import Experiment, is_experiment
from studio.experiments.grouping import compare_experiment, compare_folders
from studio.experiments.summaries import summary_text, table_bytes
from studio.experiments.tables import check_format
from studio.files import write_file
from studio.halt import NEVER
from studio.lab.exports import check_export


def compare(
    paths: Annotated[
        list[Path], typer.Argument(metavar="RUN|SWEEP...", help="Folders of runs and experiments.")
    ],
    out: Annotated[
        Path | None, typer.Option(help="Tables as .csv, .md or .tex, or a report as .html.")
    ] = None,
    as_json: flags.Json = False,
) -> None:
    """Say which settings are better, over their seeds."""
    if out:
        check_format(out)
        check_export(out)
    alone = len(paths) == 1 and is_experiment(paths[0])
    experiment = Experiment.open(paths[0]) if alone else None
    comparison = compare_experiment(experiment) if experiment else compare_folders(paths, NEVER)
    if not comparison.winner:
        raise InputError(f"Cannot compare {paths[0]}: no run has a score yet. Resume it first.")
    if out:
        write_file(out, _document(comparison, experiment, out))
        say(f"Saved {out}")
    report(
        as_json, comparison.fields() if as_json else {}, "" if as_json else summary_text(comparison)
    )


def _document(comparison: Comparison, experiment: Experiment | None, out: Path) -> bytes:
    if (suffix := check_format(out)) != ".html":
        return table_bytes(comparison, suffix)
    start_drawing(out)
    from studio.gui.experiments.report import report_page
    from studio.gui.figures.published import report_figures

    return report_page(comparison, experiment, report_figures(comparison, experiment, NEVER))
