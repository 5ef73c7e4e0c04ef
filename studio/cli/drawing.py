"""Starts Qt for the commands that draw, with no display."""

from pathlib import Path

from studio.cli.window import missing_libraries
from studio.errors import InputError
from studio.files import write_file
from studio.gui.plots.figure import Figure
from studio.gui.plots.style import Style, check_format
from studio.gui.plots.table import csv_bytes


def start_drawing(out: Path) -> None:
    if missing := missing_libraries():
        raise InputError(f"Cannot draw {out}: {missing}\nA .csv file needs none of them.")
    from studio.gui.app import start_offscreen

    start_offscreen()


def write_figure(figure: Figure, out: Path, style: Style) -> None:
    if check_format(out) == ".csv":
        write_file(out, csv_bytes(figure))
    else:
        start_drawing(out)
        from studio.gui.plots.export import export_figure

        export_figure(figure, out, style)
