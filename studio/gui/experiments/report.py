"""A comparison's report, with its figures drawn. That needs the GUI thread."""

from collections.abc import Sequence

from studio.experiments.comparison import Comparison
from studio.experiments.experiment import Experiment
from studio.experiments.pages import comparison_page
from studio.gui.plots.export import svg_bytes
from studio.gui.plots.figure import Chart, Figure
from studio.gui.plots.style import Style


def report_page(
    comparison: Comparison, experiment: Experiment | None, figures: Sequence[Figure]
) -> bytes:
    pictures = [(figure.title, svg_bytes(figure, _style(figure))) for figure in figures]
    return comparison_page(comparison, pictures, experiment.design if experiment else None)


def _style(figure: Figure) -> Style:
    rows = len(figure.rows) if isinstance(figure, Chart) else 0
    return Style(880, min(max(100 + 34 * rows, 200), 560) if rows else 330)
