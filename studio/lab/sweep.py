"""A grid of ordinary runs: every combination of some options' values, times some seeds."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from studio.errors import InputError
from studio.files import data_folder, resource, write_file
from studio.lab.budget import Settings, Stop
from studio.lab.config import Config, dump_settings, make_config, read_settings
from studio.lab.folders import claim_folder, locked, refuse_if_used
from studio.lab.names import display_name
from studio.lab.run import SWEEP, Run
from studio.lab.setup import make_trainer

MAX_CELLS = 10_000
METRICS = {
    "last100": "Mean of the last 100 training episodes",
    "gain": "Gain of the last 100 training episodes over the first 100",
    "score": "Gymnasium score",
    "validation": "Champion's validation score",
}
_RESULT = "cell.json"


@dataclass(frozen=True)
class Grid:
    """`base` is laid under each cell's own values. Seeds count up from the base's."""

    base: Settings
    axes: Mapping[str, Sequence[Any]]
    seeds: int = 1

    def points(self) -> list[tuple[dict[str, Any], Config]]:
        """Each cell's values on the axes, and its config. Raises an InputError for a bad one."""
        if type(self.seeds) is not int or self.seeds < 1:
            raise InputError(f"Option seeds cannot be {self.seeds!r} (allowed: 1 or more).")
        for key, values in self.axes.items():
            if not isinstance(values, list | tuple) or not values:
                raise InputError(f"Axis {key} needs a list of values.")
        if (count := self.seeds * prod(map(len, self.axes.values()))) > MAX_CELLS:
            raise InputError(f"This sweep has {count:,} cells, and the limit is {MAX_CELLS:,}.")
        points = []
        for values in product(*self.axes.values()):
            config = make_config(self.base, dict(zip(self.axes, values, strict=True)))
            point = {key: config.settings()[key] for key in self.axes}
            seeds = range(config.run.seed, config.run.seed + self.seeds)
            points += [(point, config.changed({"seed": seed})) for seed in seeds]
        return points

    def settings(self) -> dict[str, Any]:
        base = {key: value for key, value in self.base.items() if value is not None}
        return {**base, "seeds": self.seeds, "axes": dict(self.axes)}


def bundled_grids() -> dict[str, Path]:
    return {path.stem: path for path in sorted(resource("sweeps").glob("*.toml"))}


def read_grid(path: Path) -> Grid:
    """A config file with an optional `[axes]` table and `seeds`, or a bundled one by name."""
    base = read_settings(path if path.exists() else bundled_grids().get(str(path), path))
    if not isinstance(axes := base.pop("axes", {}), dict):
        raise InputError(f"In {path}: axes must be a table of lists.")
    seeds = base.pop("seeds", 1)
    return Grid(base, axes, seeds)


@dataclass(frozen=True)
class Result:
    """Kept apart from the run, so that training a cell further leaves the sweep's figures alone."""

    metrics: Mapping[str, float]
    """By the keys of METRICS. Empty for a cell that failed."""
    error: str | None = None


@dataclass(frozen=True)
class Cell:
    point: Mapping[str, Any]
    """Its value on each axis."""
    config: Config
    run: Run

    def result(self) -> Result | None:
        """None until the cell has finished its present budget, or failed."""
        try:
            saved = json.loads((self.run.folder / _RESULT).read_bytes())
            current = Stop.parse(saved["stop"]) == self.config.stop
            return Result(saved["metrics"], saved["error"]) if current else None
        except OSError, ValueError, KeyError, TypeError:
            return None

    def save_result(self, result: Result) -> None:
        saved = {"stop": self.config.stop.model_dump(), **vars(result)}
        claim_folder(self.run.folder, self.run.folder, "")
        write_file(self.run.folder / _RESULT, json.dumps(saved, indent=2).encode())


def training_means(run: Run) -> tuple[float, float]:
    """The means of the first and last 100 training episodes, by generation where none is logged."""
    if log := run.episode_log():
        returns = log["return"]
    else:
        history = run.history()
        counts = np.diff(history["episodes"], prepend=0).clip(max=100).astype(int)
        returns = np.repeat(history["mean"], counts)
    return float(returns[:100].mean()), float(returns[-100:].mean())


def sweeps_folder() -> Path:
    return data_folder() / "sweeps"


@dataclass(frozen=True)
class Sweep:
    folder: Path
    grid: Grid

    @staticmethod
    def open(folder: Path) -> Sweep:
        return Sweep(folder, read_grid(folder / SWEEP))

    @staticmethod
    def create(grid: Grid, folder: Path | None = None) -> Sweep:
        """A new sweep, under the user's data folder unless one is given."""
        configs = [config for _, config in grid.points()]
        _refuse_if_none_can_train(configs)
        if not {"preset", "trainer"} & grid.axes.keys():  # Later presets must not change it.
            fixed = {k: v for k, v in configs[0].settings().items() if k not in grid.axes}
            grid = Grid(fixed, grid.axes, grid.seeds)
        folder = claim_folder(folder, sweeps_folder(), f"{configs[0].preset}-sweep")
        refuse_if_used(folder)
        with locked(folder):
            return Sweep(folder, grid).save()

    def save(self) -> Sweep:
        write_file(self.folder / SWEEP, dump_settings(self.grid.settings()))
        return self

    @property
    def name(self) -> str:
        return display_name(self.folder)

    @cached_property
    def cells(self) -> list[Cell]:
        """The last axis varies fastest, and the seed faster still."""
        return [
            Cell(point, config, Run(self.folder / f"cell-{number:03}"))
            for number, (point, config) in enumerate(self.grid.points(), 1)
        ]

    def winner(self) -> Cell | None:
        """The finished cell with the best validation score."""
        results = [(cell.result(), cell) for cell in self.cells]
        scored = [(r.metrics["validation"], cell) for r, cell in results if r and r.metrics]
        return max(scored, key=lambda pair: pair[0])[1] if scored else None


def _refuse_if_none_can_train(configs: Sequence[Config]) -> None:
    for config in configs:
        try:
            make_trainer(config)
        except InputError:
            if config is configs[-1]:
                raise
        else:
            return


def is_sweep(folder: Path) -> bool:
    return (folder / SWEEP).is_file()


def list_sweeps() -> list[Path]:
    """The folders of the sweeps under the user's data folder."""
    return [path.parent for path in sorted(sweeps_folder().glob(f"*/{SWEEP}"))]
