"""Tables as text, CSV, Markdown, LaTeX and HTML. Users' text stays text in each."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape
from math import isnan
from pathlib import Path

from studio.errors import InputError

type Rows = Sequence[Sequence[object]]

FORMATS = {".csv": "CSV", ".md": "Markdown", ".tex": "LaTeX", ".html": "Web page"}
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_LATEX = str.maketrans(
    {mark: f"\\{mark}" for mark in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}"}
    | {"±": r"$\pm$", "−": "$-$", "–": "--", "×": r"$\times$"}
)


@dataclass(frozen=True)
class Table:
    """As people read it. The first column and those in `words` are text, and the rest figures."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    notes: Sequence[str] = ()
    words: Sequence[int] = ()

    def is_text(self, column: int) -> bool:
        return column == 0 or column in self.words

    @property
    def lines(self) -> list[list[str]]:
        """The header and rows, with each cell on one line."""
        return [[" ".join(cell.split()) for cell in row] for row in (self.header, *self.rows)]


def check_format(path: Path) -> str:
    """The suffix that chooses the format."""
    if (suffix := path.suffix.lower()) not in FORMATS:
        raise InputError(f"Cannot write {path}: its name should end in {', '.join(FORMATS)}.")
    return suffix


def as_csv(rows: Iterable[Sequence[object]]) -> bytes:
    file = io.StringIO()
    csv.writer(file).writerows(map(_csv_cell, row) for row in rows)
    text = file.getvalue()
    return text.encode(
        "ascii" if text.isascii() else "utf-8-sig", "replace"
    )  # Excel needs the mark.


def _csv_cell(value: object) -> object:
    if isinstance(value, float):
        return "" if isnan(value) else int(value) if value.is_integer() else value
    if isinstance(value, str) and value.lstrip(" ").startswith(_FORMULA_STARTS):
        is_number = value[0] == "-" and value[1:].replace(".", "", 1).isdecimal()
        return value if is_number else f"'{value}"
    return value


def as_text(table: Table) -> str:
    lines = [[cell.replace("−", "-").replace("–", "-") for cell in row] for row in table.lines]
    return "\n".join(["  ".join(row).rstrip() for row in _padded(table, lines)] + [*table.notes])


def as_markdown(table: Table) -> str:
    header, *rows = _padded(table, [[*map(_markdown, row)] for row in table.lines])
    rule = [
        ":" + "-" * (len(name) - 1) if table.is_text(column) else "-" * (len(name) - 1) + ":"
        for column, name in enumerate(header)
    ]
    grid = "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))
    return "\n\n".join([f"**{_markdown(table.title)}**", grid, *map(_markdown, table.notes)]) + "\n"


def _markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$#]", r"\\\g<0>", " ".join(text.split()))


def as_latex(table: Table) -> str:
    """A float that needs no package. Long headings are stacked, so that it fits a page."""

    def latex(text: str) -> str:
        return " ".join(text.split()).translate(_LATEX)

    def heading(text: str) -> str:
        first, *rest = latex(text).split(" ", 1)
        stacked = rest and len(text) > 10
        return rf"\shortstack[r]{{{first}\\{rest[0]}}}" if stacked else latex(text)

    columns = "".join("l" if table.is_text(n) else "r" for n in range(len(table.header)))
    lines = [
        r"\begin{table}[htbp]",
        r"\centering\footnotesize\setlength{\tabcolsep}{3pt}",
        rf"\caption{{{latex(' '.join([f'{table.title}.', *table.notes]))}}}",
        rf"\begin{{tabular}}{{{columns}}}",
        r"\hline",
        " & ".join(map(heading, table.header)) + r" \\",
        r"\hline",
        *(" & ".join(map(latex, row)) + r" \\" for row in table.rows),
        r"\hline",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def as_html(table: Table) -> str:
    def row(cells: Sequence[str], tag: str) -> str:
        sides = ("left" if table.is_text(column) else "right" for column in range(len(cells)))
        parts = (
            f'<{tag} style="text-align: {side}">{escape(cell)}</{tag}>'
            for side, cell in zip(sides, cells, strict=True)
        )
        return f"<tr>{''.join(parts)}</tr>\n"

    body = row(table.header, "th") + "".join(row(cells, "td") for cells in table.rows)
    notes = "".join(f"<p><small>{escape(note)}</small></p>\n" for note in table.notes)
    return f"<table>\n{body}</table>\n{notes}"


def as_markup(tables: Sequence[Table], suffix: str) -> bytes:
    """Markdown or LaTeX."""
    write = {".md": as_markdown, ".tex": as_latex}[suffix]
    return "\n".join(map(write, tables)).encode(errors="replace")


def _padded(table: Table, lines: list[list[str]]) -> list[list[str]]:
    widths = [max(3, *map(len, column)) for column in zip(*lines, strict=True)]
    pads = [str.ljust if table.is_text(column) else str.rjust for column in range(len(widths))]
    return [[pad(c, w) for pad, c, w in zip(pads, row, widths, strict=True)] for row in lines]
