"""What a user may change in a figure before exporting it: its words and its ranges."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import isfinite

from studio.errors import InputError
from studio.gui.plots.figure import Chart, Figure
from studio.gui.plots.thinning import Range
from studio.typed import plain_real


@dataclass(frozen=True)
class Edits:
    """What is None or missing stays as it is."""

    title: str | None = None
    x_label: str | None = None
    y_label: str | None = None
    names: Sequence[str] = ()
    x_range: Range | None = None
    y_range: Range | None = None


def names_of(figure: Figure) -> list[str]:
    """What can be renamed: the legend, or else the rows of a chart or the columns of a heatmap."""
    if isinstance(figure, Chart):
        return list(figure.rows) or [series.label for series in figure.series if series.label]
    return list(figure.columns)


def read_range(name: str, text: str | None) -> Range | None:
    """From `-200,300`, `-200 to 300` or `0,5; 1,5`. A blank is none."""
    if not (text := (text or "").strip()):
        return None
    ends = re.split(r"\s*;\s*|\s+to\s+|,\s+", text)
    try:
        low, high = (
            float(plain_real(end, lambda _: True))
            for end in (ends if len(ends) > 1 else re.split(r",|\s+", text))
        )
    except ValueError:
        low = high = 0.0
    if not (isfinite(high - low) and high - low > 1e-9 * abs(high)):
        raise InputError(
            f"Option {name} cannot be {text!r:.80} (it should be two numbers, the lower first, "
            "as in -200,300)."
        )
    return low, high


def edited(figure: Figure, edits: Edits) -> Figure:
    names = names_of(figure)
    if len(edits.names) > len(names):
        raise InputError(
            f"Option label gives {len(edits.names)} names, and this plot has {len(names)}"
            + (f": {'; '.join(names[:12])}." if names else ".")
        )
    names[: len(edits.names)] = (n or old for n, old in zip(edits.names, names, strict=False))
    words = {key: getattr(edits, key) for key in ("title", "x_label", "y_label")}
    figure = replace(figure, **{key: text for key, text in words.items() if text is not None})
    if not isinstance(figure, Chart):
        if edits.x_range:
            raise InputError("Option x-range is for charts. A heatmap's y-range sets its colours.")
        return replace(figure, columns=names, limits=edits.y_range or figure.limits)
    figure = replace(
        figure, x_range=edits.x_range or figure.x_range, y_range=edits.y_range or figure.y_range
    )
    if figure.rows:
        return replace(figure, rows=names)
    renamed = iter(names)
    series = [replace(each, label=next(renamed)) if each.label else each for each in figure.series]
    return replace(figure, series=series)
