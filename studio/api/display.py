"""How runs and results look in a notebook. It has no Qt, and takes the page's own text colour."""

from collections.abc import Mapping
from html import escape

import numpy as np

from studio.task import SOLVED, Array

WIDTH, HEIGHT, LEFT, TOP, BOTTOM = 560, 210, 46, 24, 36
MAX_POINTS = 500
BLUE, ORANGE = "#3b82f6", "#f59e0b"


def html_card(facts: Mapping[str, str], picture: str) -> str:
    cell = 'style="text-align:left;padding:2px 12px 2px 0"'
    rows = "".join(
        f"<tr><th {cell}>{escape(name)}</th><td {cell}>{escape(text)}</td></tr>"
        for name, text in facts.items()
    )
    return f"<div><table>{rows}</table>{picture}</div>"


def curves_svg(history: Mapping[str, Array]) -> str:
    if not {"iteration", "mean", "champion"} <= history.keys():
        return ""
    series = {"Training mean": history["mean"], "Champion (validation)": history["champion"]}
    return _chart(history["iteration"], series, "Iteration", dots=len(history["mean"]) == 1)


def returns_svg(returns: Array) -> str:
    return _chart(np.arange(1, len(returns) + 1), {"Return": returns}, "Episode", dots=True)


def _text(x: float, y: float, words: str, anchor: str, colour: str = "currentColor") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" fill="{colour}">{words}</text>'


def _chart(x: Array, series: Mapping[str, Array], x_label: str, *, dots: bool) -> str:
    shown = np.unique(np.linspace(0, len(x) - 1, MAX_POINTS).round().astype(int))
    values = np.concatenate([[0, SOLVED], *series.values()])
    step = 100 * max(int(np.ceil((np.nanmax(values) - np.nanmin(values)) / 600)), 1)
    low, high = np.floor(np.nanmin(values) / step) * step, np.ceil(np.nanmax(values) / step) * step
    right, floor = WIDTH - 14, HEIGHT - BOTTOM
    across = LEFT + (x[shown] - x[0]) / max(x[-1] - x[0], 1) * (right - LEFT)
    parts = [_text((LEFT + right) / 2, HEIGHT - 6, x_label, "middle")]
    parts += [_text(across[i], floor + 16, f"{x[i]:,.0f}", "middle") for i in (0, -1)]
    for level in np.arange(low, high + 1, step):
        y = np.interp(level, [low, high], [floor, TOP])
        parts.append(f'<path d="M{LEFT} {y:.1f}H{right}" stroke="currentColor" opacity=".15"/>')
        parts.append(_text(LEFT - 6, y + 4, f"{level + 0:.0f}", "end"))
    for index, ((name, own), colour) in enumerate(
        zip(series.items(), (BLUE, ORANGE), strict=False)
    ):
        points = zip(across, np.interp(own[shown], [low, high], [floor, TOP]), strict=True)
        spots = [f"{a:.1f} {b:.1f}" for a, b in points if np.isfinite(b)]
        path = "".join(f"M{spot}h0" for spot in spots) if dots else "M" + "L".join(spots)
        pen = f'stroke="{colour}" stroke-width="{5 if dots else 1.6}" stroke-linecap="round"'
        parts += [
            f'<path d="{path}" fill="none" {pen}/>',
            _text(LEFT + 110 * index, 13, name, "start", colour),
        ]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{HEIGHT}" role="img" '
        f'font-size="12" font-family="sans-serif">{"".join(parts)}</svg>'
    )
