"""A run's logs: tables of numbers that only grow, and the CSV files that show them."""

import csv
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from math import nan
from pathlib import Path

import numpy as np

from studio.task import Array

type Columns = Mapping[str, Array]

_WHOLE = frozenset({"iteration", "episodes", "steps", "episode", "length"})


@dataclass(frozen=True, eq=False)
class Log:
    names: tuple[str, ...] = ()
    rows: Array = field(default_factory=lambda: np.zeros((0, 0)))

    @staticmethod
    def of(columns: Mapping[str, Array | float]) -> Log:
        """From columns, or from one row."""
        return Log(
            tuple(columns),
            np.array([*columns.values()], float, ndmin=2).reshape(len(columns), -1).T,
        )

    def __len__(self) -> int:
        return len(self.rows)

    def columns(self) -> dict[str, Array]:
        return dict(zip(self.names, self.rows.T.copy(), strict=True)) if len(self) else {}

    def extended(self, others: Sequence[Log]) -> Log:
        """A column that some parts lack is NaN in their rows."""
        if not others:
            return self
        names = tuple(dict.fromkeys(name for part in (self, *others) for name in part.names))
        return Log(names, np.concatenate([part._spread(names) for part in (self, *others)]))

    def amended(self, values: Mapping[str, float]) -> Log:
        """With other values in its last row."""
        rows = self.rows.copy()
        for name in values.keys() & self.names:
            rows[-1:, self.names.index(name)] = values[name]
        return Log(self.names, rows)

    def text(self, first: int = 0) -> str:
        """As CSV, from this row on. The header goes with row 0."""
        columns = (
            [*map("{:.0f}".format if name in _WHOLE else str, column)]
            for name, column in zip(self.names, self.rows[first:].T.tolist(), strict=True)
        )
        lines = [self.names] * (first == 0) + [*zip(*columns, strict=True)]
        return "".join(",".join(line) + "\n" for line in lines)

    def _spread(self, names: tuple[str, ...]) -> Array:
        if names == self.names:
            return self.rows
        rows = np.full((len(self), len(names)), nan)
        rows[:, [names.index(name) for name in self.names]] = self.rows
        return rows


def read_text(path: Path) -> str:
    """Empty if it is gone, or cannot be read just now."""
    try:
        return path.read_text("utf-8-sig", "replace")
    except OSError:
        return ""


def salvage(path: Path, counter: str, last: float) -> Log:
    """What a CSV file still holds, as a spreadsheet may have saved it, up to `counter` = `last`."""
    text = read_text(path)
    if not (header := re.search(rf'^"?{counter}"?([,;\t])', text, re.MULTILINE)):
        return Log()
    lines = text[header.start() :].splitlines()
    try:
        names, *cells = csv.reader(lines, delimiter=header[1])
    except csv.Error:
        return Log()
    kept = {name: index for index, name in enumerate(names) if name}
    rows = np.array([_numbers(row, kept.values()) for row in cells]).reshape(-1, len(kept))
    rows = rows[rows[:, 0] <= last]
    return Log(tuple(kept), rows[np.unique(rows[:, 0], return_index=True)[1]])


def _numbers(cells: Sequence[str], wanted: Iterable[int]) -> list[float]:
    values = []
    for index in wanted:
        try:
            values.append(float(cells[index].replace(",", ".")))
        except ValueError, IndexError:
            values.append(nan)
    return values
