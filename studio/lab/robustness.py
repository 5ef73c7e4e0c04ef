"""A pilot's score over a grid of worlds, alone or beside a rival's."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any, Self

import numpy as np

from studio.errors import InputError
from studio.halt import NEVER, Halt
from studio.lab.evaluation import Estimate, evaluate
from studio.pilot import Pilot
from studio.ranges import Range
from studio.seeds import TEST_EPISODES
from studio.sim.engine import Engine
from studio.task import Array, Episodes, Task
from studio.typed import as_key, check_name

type Cell = tuple[int, int]
"""A row and a column."""


@dataclass(frozen=True)
class Axis:
    key: str
    word: str
    values: tuple[float, ...]
    standard: float = 0.0

    @property
    def title(self) -> str:
        return str(Task.model_fields[self.key].title)

    @property
    def labels(self) -> list[str]:
        return [f"{value:g}" if value else "none" for value in self.values]

    @property
    def keys(self) -> tuple[str, ...]:
        """The options that it sets."""
        return tuple(self.settings(self.values[-1]))

    def settings(self, value: float) -> dict[str, Any]:
        """Turbulence grows with the wind, in the proportion of Gymnasium's defaults."""
        if self.key != "wind_power":
            return {self.key: value}
        return {"wind": True, self.key: value, "turbulence": value / 10} if value else {}


AXES = (
    Axis("gravity", "gravity", (-4.0, -6.0, -8.0, -10.0, -11.9), -10.0),  # -12 is not allowed.
    Axis("wind_power", "wind", (0.0, 5.0, 10.0, 15.0, 20.0)),
    Axis("sensor_noise", "noise", (0.0, 0.01, 0.02, 0.05, 0.1)),
    Axis("engine_failure", "failure", (0.0, 0.05, 0.1, 0.2, 0.3)),
)


@dataclass(frozen=True)
class Grid:
    rows: Axis = AXES[0]
    columns: Axis = AXES[1]
    base: Task = Task()  # noqa: RUF009  It is frozen.
    """What every cell has, apart from the axes' options."""

    @classmethod
    def parse(cls, axes: str | None, world: Mapping[str, Any]) -> Self:
        """From two axes' names as typed, and the world's options that were given."""
        known = {name: axis for axis in AXES for name in (axis.key, axis.word)}
        names = re.findall(r"[^,;×\s]+", "gravity,wind" if axes is None else axes)
        chosen = [known[check_name("axis", as_key(name), known)] for name in names]
        if len(chosen) != 2 or chosen[0] is chosen[1]:
            words = ", ".join(axis.word for axis in AXES)
            raise InputError(f"Option axes cannot be {axes!r} (it should be two of {words}).")
        for key in (key for axis in chosen for key in axis.keys if key in world):
            raise InputError(f"Option {key} cannot be given: the grid varies it.", key=key)
        return cls(chosen[0], chosen[1], Task.parse(world))

    @classmethod
    def around(cls, task: Task) -> Self:
        """The faults' grid for a pilot that trained with one, and otherwise the weather's."""
        return cls(AXES[2], AXES[3]) if task.sensor_noise or task.engine_failure else cls()

    @property
    def name(self) -> str:
        return f"{self.rows.word} and {self.columns.word}"

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows.values), len(self.columns.values)

    @property
    def standard(self) -> Cell:
        """Where both axes have their standard values."""
        row, column = (axis.values.index(axis.standard) for axis in (self.rows, self.columns))
        return row, column

    @property
    def cells(self) -> list[Cell]:
        """From the standard one outward."""
        (row, column), (height, width) = self.standard, self.shape
        cells = product(range(height), range(width))
        return sorted(cells, key=lambda cell: abs(cell[0] - row) + abs(cell[1] - column))

    def place(self, cell: Cell) -> dict[str, float]:
        row, column = self.rows.values[cell[0]], self.columns.values[cell[1]]
        return {self.rows.key: row, self.columns.key: column}

    def world(self, cell: Cell, actions: str) -> Task:
        row, column = self.place(cell).values()
        settings = self.rows.settings(row) | self.columns.settings(column)
        return self.base.changed(actions=actions, **settings)

    def mix(self, actions: str) -> Task:
        """The ranges that span every cell."""
        ranges: dict[str, Any] = {}
        for axis in self.rows, self.columns:
            for key in set(axis.keys) - {"wind"}:
                values = [axis.settings(value).get(key, 0.0) for value in axis.values]
                ranges[key] = Range(min(values), max(values))
        return self.base.changed(actions=actions, **ranges)


@dataclass(frozen=True, eq=False)
class Survey:
    """The cells flown so far, each with the episodes of a pilot and of any rival."""

    grid: Grid
    pilots: tuple[Pilot, ...]
    cells: Mapping[Cell, tuple[Episodes, ...]]

    @property
    def done(self) -> float:
        return len(self.cells) / len(self.grid.cells)

    @property
    def scores(self) -> dict[Cell, Estimate]:
        return {cell: Estimate.of(flown[0].returns) for cell, flown in self.cells.items()}

    @property
    def landed(self) -> dict[Cell, float]:
        return {cell: flown[0].shares()["landed"] for cell, flown in self.cells.items()}

    @property
    def leads(self) -> dict[Cell, Estimate]:
        """The pilot's return less the rival's, paired by seed."""
        return {cell: Estimate.of(a.returns - b.returns) for cell, (a, b) in self.cells.items()}

    @property
    def worst(self) -> Cell:
        return min(self.cells, key=lambda cell: self.cells[cell][0].returns.mean())

    @property
    def score(self) -> Estimate:
        """Over all cells. They share their seeds, so the interval is over seeds."""
        return Estimate.of(self._by_seed(0))

    @property
    def lead(self) -> Estimate:
        return Estimate.of(self._by_seed(0) - self._by_seed(1))

    def _by_seed(self, pilot: int) -> Array:
        return np.mean([flown[pilot].returns for flown in self.cells.values()], axis=0)

    def world(self, cell: Cell) -> Task:
        return self.grid.world(cell, self.pilots[0].task.actions)

    def records(self) -> list[dict[str, float]]:
        """A row for each cell, as JSON and CSV have it."""
        scores, landed = self.scores, self.landed
        leads = self.leads if len(self.pilots) > 1 else {}
        return [
            self.grid.place(cell)
            | {"episodes": score.count, "mean": score.mean, "ci95": score.ci95}
            | {"landed": landed[cell]}
            | ({"lead": leads[cell].mean, "lead_ci95": leads[cell].ci95} if leads else {})
            for cell, score in sorted(scores.items())
        ]


def survey(
    engine: Engine,
    pilots: Sequence[Pilot],
    grid: Grid,
    episodes: int = TEST_EPISODES,
    first_seed: int = 0,
    *,
    sample: bool = False,
    halt: Halt = NEVER,
) -> Iterator[Survey]:
    """Fly the same test seeds in every world. Yields the survey so far, after each."""

    def fly(part: Engine, cell: Cell) -> tuple[Episodes, ...]:
        test = partial(evaluate, episodes=episodes, first_seed=first_seed, sample=sample, halt=halt)
        return tuple(test(part, p.policy, grid.world(cell, p.task.actions)) for p in pilots)

    cells: dict[Cell, tuple[Episodes, ...]] = {}
    with closing(engine.map(fly, grid.cells)) as flown:
        for cell, each in zip(grid.cells, flown, strict=True):
            cells[cell] = each
            yield Survey(grid, tuple(pilots), dict(cells))
