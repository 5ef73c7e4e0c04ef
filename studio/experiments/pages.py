"""A comparison or a leaderboard as one HTML file that needs nothing else."""

from base64 import b64encode
from collections.abc import Sequence
from html import escape
from pathlib import Path
from string import Template

from studio import __version__
from studio.experiments.comparison import Comparison
from studio.experiments.design import Design
from studio.experiments.labels import brief
from studio.experiments.ranking import Leaderboard
from studio.experiments.summaries import tables
from studio.experiments.tables import Table, as_csv, as_html, as_markup
from studio.files import resource
from studio.lab.config import dump_settings

type Picture = tuple[str, bytes]
"""A figure's title, and the figure as SVG."""

MOST_COLUMNS = 8  # variants whose settings stand side by side


def comparison_page(
    comparison: Comparison, pictures: Sequence[Picture], design: Design | None = None
) -> bytes:
    parts = [f'<p class="lead">{escape(comparison.headline)}</p>']
    parts += [f"<h2>{escape(table.title)}</h2>\n{as_html(table)}" for table in tables(comparison)]
    parts += ["<h2>Figures</h2>", *map(_picture, pictures)] if pictures else []
    parts += ["<h2>Settings</h2>", *_settings(comparison)]
    if design:
        named = design.with_files(lambda _, name: Path(name).name)
        parts.append(
            "<details><summary>To repeat it, save this as <code>sweep.toml</code> and open that in "
            f"Lander Studio</summary><pre>{escape(dump_settings(named.settings()).decode())}</pre>"
            "</details>"
        )
    return _page(comparison.name, parts)


def leaderboard_bytes(leaderboard: Leaderboard, suffix: str) -> bytes:
    """In any format of a table."""
    if suffix == ".csv":
        return as_csv(leaderboard.numbers())
    table = leaderboard.table()
    return _page(table.title, [as_html(table)]) if suffix == ".html" else as_markup([table], suffix)


def _settings(comparison: Comparison) -> list[str]:
    """Those that differ as a table, then those that are shared."""
    groups = comparison.groups
    keys = dict.fromkeys(key for group in groups for key in group.all_settings if key != "seed")
    values = {
        key: [brief(key, g.all_settings[key]) if key in g.all_settings else "–" for g in groups]
        for key in keys
    }
    values["seeds"] = [_seeds([member.seed for member in group.members]) for group in groups]
    shared = {key: row[0] for key, row in values.items() if len(set(row)) == 1}
    rows = [["", *(group.label for group in groups)]]
    rows += [[key, *row] for key, row in values.items() if key not in shared]
    if len(groups) > MOST_COLUMNS:
        rows = [list(column) for column in zip(*rows, strict=True)]
    terms = (f"<div><dt>{escape(k)}</dt><dd>{escape(v)}</dd></div>\n" for k, v in shared.items())
    differing = [as_html(Table("", rows[0], rows[1:]))] if len(values) > len(shared) else []
    return [*differing, f"<dl>\n{''.join(terms)}</dl>"]


def _seeds(seeds: list[int]) -> str:
    in_a_row = len(seeds) > 2 and sorted(seeds) == list(range(min(seeds), min(seeds) + len(seeds)))
    return f"{min(seeds)} to {max(seeds)}" if in_a_row else ", ".join(map(str, sorted(seeds)))


def _picture(picture: Picture) -> str:
    source = f"data:image/svg+xml;base64,{b64encode(picture[1]).decode()}"
    return f'<img alt="{escape(picture[0])}" src="{source}">'


def _page(title: str, parts: Sequence[str]) -> bytes:
    template = Template(resource("page.html").read_text("utf-8"))
    page = template.substitute(title=escape(title), body="\n".join(parts), version=__version__)
    return page.encode(errors="replace")
